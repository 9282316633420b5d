"""An offset for each label's log-probability, tuned for the sum of the targets' official scores.

All targets are tuned at once, since a target that refines another takes its neutral decisions from that one.
Targets whose probabilities are submitted as shares get no offsets, which would favour classes, but one factor.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from hasoc_kit.core.agreement import reconcile
from hasoc_kit.core.targets import Gold, Target, columns
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.scorecard import total_merit

BLUR = 0.3  # in log-odds; smooths the score, so that offsets do not chase single posts
PULL = 0.01  # towards no offset


def helpful_offsets(targets: Sequence[Target], logits: np.ndarray, gold: Gold, folds: np.ndarray) -> np.ndarray:
    """Offsets for `logits` (posts, all columns), or zeros unless they help on folds that they were not tuned on."""
    shifted = logits.copy()
    for fold in np.unique(folds):
        if (rest := folds != fold).any():
            shifted[~rest] += _tuned(targets, logits[rest], gold.indices[rest])
    helps = _merit(targets, shifted, gold) > _merit(targets, logits, gold)
    return _tuned(targets, logits, gold.indices) if helps else np.zeros(logits.shape[1])


def best_sharpness(logits: np.ndarray, shares: np.ndarray) -> float:
    """The factor for one target's logits that gives the least Jensen-Shannon distance from the annotators' shares."""
    from scipy.optimize import minimize_scalar

    logits, shares = logits[shares.any(1)], shares[shares.any(1)]
    found = minimize_scalar(
        lambda factor: metrics.jensen_shannon(shares, softmax(factor * logits, 1)).mean(),
        bounds=(0.5, 10),
        options={"xatol": 0.01},
    )
    return float(found.x)


def smooth_score(
    offsets: np.ndarray, targets: Sequence[Target], logits: np.ndarray, indices: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sum of the targets' official scores with soft decisions, and its gradient."""
    place, named, blurred = columns(targets), {each.name: each for each in targets}, (logits + offsets) / BLUR
    own, decided, slopes, total = {}, dict[str, np.ndarray](), {}, 0.0
    for each, right in zip(targets, indices.T, strict=True):
        is_neutral = np.arange(len(each.labels)) == (each.neutral if each.parent else None)
        own[each.name] = softmax(np.where(is_neutral, -np.inf, blurred[:, place[each.name]]), 1)
        gate = decided[each.parent][:, named[each.parent].neutral, None] if each.parent else 0
        decided[each.name] = soft = gate * is_neutral + (1 - gate) * own[each.name]
        truth = right[:, None] == np.arange(len(each.labels))
        known = truth.any(1, keepdims=True)
        counts = (truth * soft).sum(0), truth.sum(0) + 1e-9, (known * soft).sum(0) + 1e-9
        score, by_hit, by_prediction = _with_slopes(each.metric, *counts)
        slopes[each.name], total = truth * by_hit + known * by_prediction, total + score

    gradient = np.zeros_like(offsets)
    for each in reversed(targets):
        slope = slopes[each.name] - (slopes[each.name] * own[each.name]).sum(1, keepdims=True)
        if each.parent:
            neutral = named[each.parent].neutral
            slopes[each.parent][:, neutral] += slope[:, each.neutral]
            slope *= 1 - decided[each.parent][:, neutral, None]
        gradient[place[each.name]] = (own[each.name] * slope).sum(0) / BLUR
    return total, gradient


def _with_slopes(
    metric: str, hits: np.ndarray, right: np.ndarray, predicted: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """A score from counts by label, and its derivatives by the hits and by the predictions."""
    flat, classes = np.zeros_like(hits), len(hits)
    if metric == metrics.DISTANCE:
        return 0.0, flat, flat
    if metric == "accuracy":
        return hits.sum() / right.sum(), flat + 1 / right.sum(), flat
    if metric == "harmonic_macro_f1":
        precision, recall = (hits / predicted).mean(), (hits / right).mean()
        both = precision + recall + 1e-9
        by_precision, by_recall = (2 * (other / both) ** 2 / classes for other in (recall, precision))
        by_hit = by_precision / predicted + by_recall / right
        return 2 * precision * recall / both, by_hit, -by_precision * hits / predicted**2
    weights, size = right / right.sum() if metric == "weighted_f1" else flat + 1 / classes, right + predicted
    f1 = 2 * hits / size
    return weights @ f1, 2 * weights / size, -weights * f1 / size


def _tuned(targets: Sequence[Target], logits: np.ndarray, indices: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    def loss(offsets: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = smooth_score(offsets, targets, logits, indices)
        return PULL * offsets @ offsets - value, 2 * PULL * offsets - gradient

    return np.asarray(minimize(loss, np.zeros(logits.shape[1]), jac=True, method="L-BFGS-B").x)


def _merit(targets: Sequence[Target], logits: np.ndarray, gold: Gold) -> float:
    raw = np.hstack([softmax(logits[:, at], 1) for at in columns(targets).values()])
    return total_merit(targets, gold, reconcile(targets, raw))
