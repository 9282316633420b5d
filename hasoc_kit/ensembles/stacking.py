"""Combines members' probabilities: a weighted mean of their logarithms, plus an offset for each class.

Shapes: M members, N posts, C labels of one target. Arrays of all targets have their columns side by side.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax

from hasoc_kit.core.agreement import share_neutral_odds
from hasoc_kit.core.targets import SMALLEST, Gold, Target, class_weights, columns
from hasoc_kit.ensembles.offsets import best_sharpness, helpful_offsets
from hasoc_kit.scoring import metrics

PULL = 20.0  # towards equal weights; worth about this many posts
BALANCE = 0.5
LEAST_SHARE = 0.1  # pruning keeps a member that has this share of some target's weight


@dataclass(frozen=True)
class Stacking:
    """Which steps are used. docs/auto.md describes them."""

    inform: bool = True
    weights: bool = True
    offsets: bool = True
    prune: bool = False
    """Drop the members that get little weight."""


@dataclass(frozen=True)
class Stack:
    targets: tuple[Target, ...]
    inform: bool
    weights: dict[str, np.ndarray]
    offsets: dict[str, np.ndarray]

    @classmethod
    def fit(
        cls, targets: tuple[Target, ...], members: np.ndarray, gold: Gold, folds: np.ndarray, steps: Stacking
    ) -> Self:
        """`members` (M, N, all columns) are out-of-fold probabilities."""
        logs, kept = _logs(targets, members, steps.inform), np.arange(len(members))
        weights, offsets = dict[str, np.ndarray](), dict[str, np.ndarray]()
        while True:
            for target, place in zip(targets, columns(targets).values(), strict=True):
                weight, offset = np.full(len(kept), 1 / len(kept)), np.zeros(len(target.labels))
                if steps.weights:
                    weight, offset = _pool(logs[target.name][kept], gold.shares[:, place], target.balance(BALANCE))
                weights[target.name], offsets[target.name] = np.bincount(kept, weight, len(members)), offset
            shares = np.max([each[kept] / (each.sum() + 1e-9) for each in weights.values()], 0)
            if not steps.prune or len(kept) == 1 or shares.min() >= LEAST_SHARE:
                break
            kept = np.delete(kept, shares.argmin())
        if steps.offsets:
            scores = np.hstack([np.tensordot(weights[name], logs[name], 1) + offsets[name] for name in logs])
            more = helpful_offsets(targets, scores, gold, folds)
            offsets = {name: offsets[name] + more[at] for name, at in columns(targets).items()}
            for target, at in zip(targets, columns(targets).values(), strict=True):
                if target.metric == metrics.DISTANCE:
                    factor = best_sharpness(scores[:, at], gold.shares[:, at])
                    weights[target.name], offsets[target.name] = (
                        factor * each[target.name] for each in (weights, offsets)
                    )
        return cls(targets, steps.inform, weights, offsets)

    def __call__(self, members: np.ndarray) -> np.ndarray:
        logs = _logs(self.targets, members, self.inform)
        return np.hstack(
            [softmax(np.tensordot(self.weights[name], logs[name], 1) + self.offsets[name], 1) for name in logs]
        )

    def shares(self, target: str) -> np.ndarray:
        weights = self.weights[target] + 1e-9
        return weights / weights.sum()

    def used(self) -> list[int]:
        """The members that have any weight."""
        return np.flatnonzero(np.any(list(self.weights.values()), 0)).tolist() or [0]

    def only(self, members: list[int]) -> Self:
        return replace(self, weights={name: weights[members] for name, weights in self.weights.items()})

    def to_dict(self) -> dict[str, Any]:
        listed = {name: {h: values.tolist() for h, values in getattr(self, name).items()} for name in _ARRAYS}
        return {"inform": self.inform, **listed}

    @classmethod
    def from_dict(cls, targets: tuple[Target, ...], stored: dict[str, Any]) -> Self:
        arrays = [{target: np.array(values) for target, values in stored[name].items()} for name in _ARRAYS]
        return cls(targets, stored["inform"], *arrays)


_ARRAYS = ("weights", "offsets")


def cross_fit(
    targets: tuple[Target, ...], members: np.ndarray, gold: Gold, folds: np.ndarray, steps: Stacking
) -> np.ndarray:
    """Each fold's probabilities from a stack that was fitted, offsets and all, without that fold."""
    result = np.empty(members.shape[1:], np.float32)
    for fold in np.unique(folds):
        rest = folds != fold
        result[~rest] = Stack.fit(targets, members[:, rest], gold.take(rest), folds[rest], steps)(members[:, ~rest])
    return result


def _logs(targets: Sequence[Target], members: np.ndarray, inform: bool) -> dict[str, np.ndarray]:
    """(M, N, C) by target. With `inform`, a target and those that refine it share their mean log-odds of neutral."""
    parts = {name: members[..., at].astype(float).clip(SMALLEST, 1 - SMALLEST) for name, at in columns(targets).items()}
    parts = share_neutral_odds(targets, parts) if inform else parts
    return {name: np.log(part) for name, part in parts.items()}


def _pool(logs: np.ndarray, shares: np.ndarray, balance: float) -> tuple[np.ndarray, np.ndarray]:
    """Non-negative weights (M,) and offsets (C,) with the least class-weighted log loss."""
    from scipy.optimize import minimize

    count, _, classes = logs.shape
    truth = shares * class_weights(shares, balance)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weight, offset = values[:count], values[count:]
        predicted, spread = log_softmax(np.tensordot(weight, logs, 1) + offset, 1), weight - weight.mean()
        error = truth.sum(1, keepdims=True) * np.exp(predicted) - truth
        value = -(truth * predicted).sum() + PULL * spread @ spread + offset @ offset
        return value, np.append(np.tensordot(logs, error, 2) + 2 * PULL * spread, error.sum(0) + 2 * offset)

    start, bounds = (
        np.append(np.full(count, 1 / count), np.zeros(classes)),
        [(0, None)] * count + [(None, None)] * classes,
    )
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count], best[count:]
