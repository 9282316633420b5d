"""Stratified folds that keep copies of a post together."""

import numpy as np


def assign_folds(targets: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold, from 0, for each post. `targets` has a column for every subtask, so all subtasks get the same folds.

    A stratum is a combination of labels. Groups go, largest first and else in random order, to the fold that has
    least of their strata.
    """
    strata = np.unique(targets, axis=0, return_inverse=True)[1].ravel()
    groups = np.unique(groups, return_inverse=True)[1]
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    order = np.random.RandomState(seed).permutation(len(members))  # the one generator that NumPy never changes
    held, sizes = [[0] * folds for _ in range(strata.max() + 1)], [0] * folds
    totals, result = np.bincount(strata).tolist(), np.empty(len(strata), np.int64)
    for posts in sorted((members[group] for group in order), key=len, reverse=True):
        own = strata[posts].tolist()
        fold = min((sum(held[s][f] / totals[s] for s in own), sizes[f], f) for f in range(folds))[2]
        result[posts] = fold
        sizes[fold] += len(own)
        for stratum in own:
            held[stratum][fold] += 1
    return result
