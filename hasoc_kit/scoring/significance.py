"""Intervals and a paired test for macro-F1. They resample counts, not posts, so their cost does not grow with data."""

from dataclasses import dataclass

import numpy as np

from hasoc_kit.scoring import metrics

DRAWS = 10_000
LEVEL = 0.05


@dataclass(frozen=True)
class Comparison:
    difference: float
    """The first system's macro-F1 minus the second's."""
    interval: tuple[float, float]
    p_value: float


def interval(matrix: np.ndarray) -> tuple[float, float]:
    """The 95% bootstrap interval of a confusion matrix's macro-F1."""
    draws = _bootstrap(matrix.ravel(), np.random.default_rng(0), _draws(len(matrix)))
    return _bounds(metrics.macro_f1(draws.reshape(-1, *matrix.shape)))


def paired(gold: np.ndarray, first: np.ndarray, second: np.ndarray, classes: int) -> Comparison:
    """A paired bootstrap interval, and the two-sided p-value of swapping the systems' answers post by post."""
    cells, counts = np.unique((gold * classes + first) * classes + second, return_counts=True)
    one = cells // classes  # the cell's place in the first system's confusion matrix
    two = cells // classes**2 * classes + cells % classes

    def matrices(places: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        total = np.zeros((classes**2, len(amounts)))
        np.add.at(total, places, amounts.T)
        return total.T.reshape(-1, classes, classes)

    def difference(kept: np.ndarray, swapped: np.ndarray) -> np.ndarray:
        ours, theirs = (matrices(a, kept) + matrices(b, swapped) for a, b in ((one, two), (two, one)))
        return metrics.macro_f1(ours) - metrics.macro_f1(theirs)

    random, draws, none = np.random.default_rng(0), _draws(classes), np.zeros((1, len(counts)))
    observed = float(difference(counts[None], none)[0])
    swapped = random.binomial(counts, 0.5, (draws, len(counts)))
    extreme = np.abs(difference(counts - swapped, swapped)) >= abs(observed) - 1e-12
    resampled = difference(_bootstrap(counts, random, draws), none)
    return Comparison(observed, _bounds(resampled), float((extreme.sum() + 1) / (draws + 1)))


def _draws(classes: int) -> int:
    """Fewer for very many labels, which bounds the memory."""
    return max(1_000, min(DRAWS, 4_000_000 // classes**2))


def _bootstrap(counts: np.ndarray, random: np.random.Generator, draws: int) -> np.ndarray:
    return random.multinomial(counts.sum(), counts / counts.sum(), draws)


def _bounds(values: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(values, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)
