"""Combines members' probabilities: a weighted mean of their logarithms, plus an offset for each class.

Shapes: M members, N posts, C labels of one head. Arrays of all heads have their columns side by side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax

from hasoc_kit.core.targets import SMALLEST, UNLABELLED, Head, class_weights, columns, neutral_odds, with_neutral
from hasoc_kit.ensembles.offsets import helpful_offsets

PULL = 20.0  # towards equal weights; worth about this many posts
BALANCE = 0.5


@dataclass(frozen=True)
class Stacking:
    """Which steps are used."""

    inform: bool = True
    weights: bool = True
    offsets: bool = True


@dataclass(frozen=True)
class Stack:
    heads: tuple[Head, ...]
    inform: bool
    weights: dict[str, np.ndarray]
    offsets: dict[str, np.ndarray]

    @classmethod
    def fit(
        cls, heads: tuple[Head, ...], members: np.ndarray, targets: np.ndarray, folds: np.ndarray, steps: Stacking
    ) -> Self:
        """`members` (M, N, all columns) are out-of-fold probabilities."""
        weights, offsets, logs = {}, {}, _logs(heads, members, steps.inform)
        for head, gold in zip(heads, targets.T, strict=True):
            known = gold != UNLABELLED
            own, gold = logs[head.name][:, known], gold[known]
            weight, offset = np.full(len(own), 1 / len(own)), np.zeros(len(head.labels))
            if steps.weights:
                weight, offset = _pool(own, gold)
            weights[head.name], offsets[head.name] = weight, offset
        if steps.offsets:
            scores = np.hstack([np.tensordot(weights[name], logs[name], 1) + offsets[name] for name in logs])
            more = helpful_offsets(heads, scores, targets, folds)
            offsets = {name: offsets[name] + more[at] for name, at in columns(heads).items()}
        return cls(heads, steps.inform, weights, offsets)

    def __call__(self, members: np.ndarray) -> np.ndarray:
        logs = _logs(self.heads, members, self.inform)
        return np.hstack([softmax(np.tensordot(self.weights[h], logs[h], 1) + self.offsets[h], 1) for h in logs])

    def shares(self, head: str) -> np.ndarray:
        weights = self.weights[head] + 1e-9
        return weights / weights.sum()

    def to_dict(self) -> dict[str, Any]:
        listed = {name: {h: values.tolist() for h, values in getattr(self, name).items()} for name in _ARRAYS}
        return {"inform": self.inform, **listed}

    @classmethod
    def from_dict(cls, heads: tuple[Head, ...], stored: dict[str, Any]) -> Self:
        arrays = [{head: np.array(values) for head, values in stored[name].items()} for name in _ARRAYS]
        return cls(heads, stored["inform"], *arrays)


_ARRAYS = ("weights", "offsets")


def cross_fit(
    heads: tuple[Head, ...], members: np.ndarray, targets: np.ndarray, folds: np.ndarray, steps: Stacking
) -> np.ndarray:
    """Each fold's probabilities from a stack that was fitted, offsets and all, without that fold."""
    result = np.empty(members.shape[1:], np.float32)
    for fold in np.unique(folds):
        rest = folds != fold
        result[~rest] = Stack.fit(heads, members[:, rest], targets[rest], folds[rest], steps)(members[:, ~rest])
    return result


def _logs(heads: Sequence[Head], members: np.ndarray, inform: bool) -> dict[str, np.ndarray]:
    """(M, N, C) by head. With `inform`, a head and those that refine it share their mean log-odds of neutral."""
    parts = {name: members[..., at].astype(float).clip(SMALLEST, 1 - SMALLEST) for name, at in columns(heads).items()}
    for parent in heads if inform else ():
        if len(family := [parent, *(head for head in heads if head.parent == parent.name)]) > 1:
            neutral = {head.name: head.neutral for head in family if head.neutral is not None}
            shared = np.mean([neutral_odds(parts[name], index) for name, index in neutral.items()], 0)
            parts |= {name: with_neutral(parts[name], index, shared) for name, index in neutral.items()}
    return {name: np.log(part) for name, part in parts.items()}


def _pool(logs: np.ndarray, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Non-negative weights (M,) and offsets (C,) with the least class-weighted log loss."""
    from scipy.optimize import minimize

    count, _, classes = logs.shape
    truth, importance = np.eye(classes)[gold], class_weights(gold, classes, BALANCE)[gold, None]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weight, offset = values[:count], values[count:]
        predicted, spread = log_softmax(np.tensordot(weight, logs, 1) + offset, 1), weight - weight.mean()
        error = importance * (np.exp(predicted) - truth)
        value = -(importance * truth * predicted).sum() + PULL * spread @ spread + offset @ offset
        return value, np.append(np.tensordot(logs, error, 2) + 2 * PULL * spread, error.sum(0) + 2 * offset)

    start, bounds = (
        np.append(np.full(count, 1 / count), np.zeros(classes)),
        [(0, None)] * count + [(None, None)] * classes,
    )
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count], best[count:]
