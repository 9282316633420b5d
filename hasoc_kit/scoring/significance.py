"""Intervals and a paired test for a subtask's official score.

They resample groups, such as the copies of a post or a thread, since a group's posts are right or wrong together.
A score depends only on tallies: the cells of confusion matrices, or a sum of distances. Groups with the same tallies
are drawn as one kind, so the cost hardly grows with the data.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.scorecard import Scorecard

DRAWS = 10_000
LEVEL = 0.05
_MOST_VALUES = 4_000_000  # drawn at a time, which bounds the memory


@dataclass(frozen=True)
class Comparison:
    difference: float
    """The first system's official score minus the second's."""
    interval: tuple[float, float]
    p_value: float


def interval(card: Scorecard, groups: np.ndarray, metric: str | None = None) -> tuple[float, float]:
    """The 95% bootstrap interval of the official score, or of `metric`. `groups` has a number for each scored post."""
    metric = metric or card.metric
    (kinds,), counts = _kinds([card], groups, metric)
    random = np.random.default_rng(0)
    draws = (random.multinomial(counts.sum(), counts / counts.sum(), size) for size in _batches(kinds))
    return _bounds([_score(card, metric, drawn @ kinds) for drawn in draws])


def paired(first: Scorecard, second: Scorecard, groups: np.ndarray) -> Comparison:
    """A paired bootstrap interval, and the two-sided p-value of swapping the systems' answers group by group."""
    (one, two), counts = _kinds([first, second], groups, first.metric)

    def difference(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        return _score(first, first.metric, ours) - _score(first, first.metric, theirs)

    totals = counts[None] @ one, counts[None] @ two
    random, observed, extreme, resampled = np.random.default_rng(0), float(difference(*totals)[0]), [], []
    for size in _batches(one):
        moved = random.binomial(counts, 0.5, (size, len(counts))) @ (two - one)
        extreme.append(np.abs(difference(totals[0] + moved, totals[1] - moved)) >= abs(observed) - 1e-12)
        drawn = random.multinomial(counts.sum(), counts / counts.sum(), size)
        resampled.append(difference(drawn @ one, drawn @ two))
    swaps = np.concatenate(extreme)
    return Comparison(observed, _bounds(resampled), float((swaps.sum() + 1) / (len(swaps) + 1)))


def _kinds(cards: list[Scorecard], groups: np.ndarray, metric: str) -> tuple[list[Any], np.ndarray]:
    """For each system, the tallies of each kind of group (sparse); and how many groups there are of each kind."""
    from scipy.sparse import coo_array, hstack

    rows, systems = np.unique(groups, return_inverse=True)[1], []
    for card in cards:
        blocks = []
        for each in card.scored:
            if metric == metrics.DISTANCE:
                sums = [np.bincount(rows, each.distances), np.bincount(rows)]
                blocks.append(coo_array(np.column_stack(sums)))
            else:
                size = len(each.target.labels)
                cells = (rows, each.gold * size + each.predicted)
                blocks.append(coo_array((np.ones(len(rows)), cells), shape=(rows.max() + 1, size * size)))
        systems.append(hstack(blocks, format="csr"))
    random = np.random.default_rng(0)  # groups with the same random mix of their tallies have the same tallies
    mixes = sum(tallies @ random.random(tallies.shape[1]) for tallies in systems)
    _, examples, counts = np.unique(mixes, return_index=True, return_counts=True)
    return [tallies[examples] for tallies in systems], counts


def _score(card: Scorecard, metric: str, tallies: np.ndarray) -> np.ndarray:
    """A score for each row of tallies."""
    if metric == metrics.DISTANCE:
        return np.mean(tallies[:, ::2] / tallies[:, 1::2], 1)
    sizes = [len(each.target.labels) for each in card.scored]
    blocks = np.split(tallies, np.cumsum(np.square(sizes))[:-1], 1)
    return np.mean(
        [metrics.official(block.reshape(-1, n, n), metric) for block, n in zip(blocks, sizes, strict=True)], 0
    )


def _batches(kinds: Any) -> Iterator[int]:
    """How many draws to make at a time. With very many labels or kinds, there are as few as 1,000 in all."""
    size = max(1, _MOST_VALUES // max(kinds.shape))
    draws = max(1_000, min(DRAWS, size))
    return (min(size, draws - done) for done in range(0, draws, size))


def _bounds(values: list[np.ndarray]) -> tuple[float, float]:
    low, high = np.quantile(np.concatenate(values), [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)
