"""An offset for each class's log-probability, tuned for the sum of the subtasks' macro-F1.

All heads are tuned at once, since a head that refines another takes its neutral decisions from that one.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from hasoc_kit.core.targets import Head, columns, head_matrix, reconcile
from hasoc_kit.scoring import metrics

BLUR = 0.3  # in log-odds; smooths macro-F1, so that offsets do not chase single posts
PULL = 0.01  # towards no offset


def helpful_offsets(heads: Sequence[Head], scores: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Offsets for `scores` (posts, all columns), or zeros unless they help on folds that they were not tuned on."""
    shifted = scores.copy()
    for fold in np.unique(folds):
        if (rest := folds != fold).any():
            shifted[~rest] += _tuned(heads, scores[rest], targets[rest])
    helps = _total_f1(heads, shifted, targets) > _total_f1(heads, scores, targets)
    return _tuned(heads, scores, targets) if helps else np.zeros(scores.shape[1])


def soft_f1(
    offsets: np.ndarray, heads: Sequence[Head], scores: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sum of the heads' macro-F1 with soft decisions, and its gradient."""
    place, named, logits = columns(heads), {head.name: head for head in heads}, (scores + offsets) / BLUR
    own, decided, slopes, total = {}, dict[str, np.ndarray](), {}, 0.0
    for head, gold in zip(heads, targets.T, strict=True):
        is_neutral = np.arange(len(head.labels)) == (head.neutral if head.parent else None)
        own[head.name] = softmax(np.where(is_neutral, -np.inf, logits[:, place[head.name]]), 1)
        gate = decided[head.parent][:, named[head.parent].neutral, None] if head.parent else 0
        decided[head.name] = gate * is_neutral + (1 - gate) * own[head.name]
        truth = gold[:, None] == np.arange(len(head.labels))
        known = truth.any(1, keepdims=True)
        size = truth.sum(0) + (known * decided[head.name]).sum(0) + 1e-9
        f1 = 2 * (truth * decided[head.name]).sum(0) / size
        slopes[head.name], total = known * (2 * truth - f1) / size / len(f1), total + f1.mean()

    gradient = np.zeros_like(offsets)
    for head in reversed(heads):
        slope = slopes[head.name] - (slopes[head.name] * own[head.name]).sum(1, keepdims=True)
        if head.parent:
            neutral = named[head.parent].neutral
            slopes[head.parent][:, neutral] += slope[:, head.neutral]
            slope *= 1 - decided[head.parent][:, neutral, None]
        gradient[place[head.name]] = (own[head.name] * slope).sum(0) / BLUR
    return total, gradient


def _tuned(heads: Sequence[Head], scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    def loss(offsets: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = soft_f1(offsets, heads, scores, targets)
        return PULL * offsets @ offsets - value, 2 * PULL * offsets - gradient

    return np.asarray(minimize(loss, np.zeros(scores.shape[1]), jac=True, method="L-BFGS-B").x)


def _total_f1(heads: Sequence[Head], scores: np.ndarray, targets: np.ndarray) -> float:
    decided = reconcile(heads, np.hstack([softmax(scores[:, at], 1) for at in columns(heads).values()]))
    return float(sum(metrics.macro_f1(head_matrix(heads, head.name, targets, decided)) for head in heads))
