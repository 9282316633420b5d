"""Ranks likely label errors: the posts for which the runs, taken together, prefer another label to the given one.

Shapes: N posts, C labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hasoc_kit.scoring.scorecard import Answers

HALVING = 0.1  # a run's weight halves with each such step by which its squared error exceeds the lowest


@dataclass(frozen=True)
class Suspect:
    post: int
    """The post's place among the out-of-fold predictions."""
    given: int
    preferred: int
    """The indices of the label in the data, and of the one that the runs prefer."""
    given_probability: float
    preferred_probability: float


def run_weights(runs: Sequence[Answers]) -> np.ndarray:
    """How much each run counts, by its Brier score, so that a weak or timid run cannot drown a good one.

    A run without a single error has nothing to tell, and may have seen the labels: it counts only if all are such.
    """
    errs = np.array([(run.predicted != run.gold).any() for run in runs])
    if not errs.any():
        return np.full(len(runs), 1 / len(runs))
    brier = np.where(errs, [np.square(run.probabilities - run.shares).sum(1).mean() for run in runs], np.inf)
    weights: np.ndarray = 0.5 ** ((brier / brier.min() - 1) / HALVING)
    return weights / weights.sum()


def suspects(runs: Sequence[Answers], confident: float = 0) -> list[Suspect]:
    """The widest lead over the given label first. The preferred label has a probability of at least `confident`."""
    pooled = np.average([run.probabilities for run in runs], axis=0, weights=run_weights(runs))  # (N, C)
    shares, posts = runs[0].shares, np.arange(len(pooled))
    is_right = shares == shares.max(1, keepdims=True)  # where annotators tie, several labels are
    given, preferred = np.where(is_right, pooled, -1).argmax(1), pooled.argmax(1)
    low, high = pooled[posts, given], pooled[posts, preferred]
    doubted = np.flatnonzero((high > low) & (high >= confident))
    return [
        Suspect(at, int(given[at]), int(preferred[at]), float(low[at]), float(high[at]))
        for at in doubted[np.argsort((low - high)[doubted], kind="stable")].tolist()
    ]
