"""Scores from confusion matrices, whose last two axes are (gold, predicted). Leading axes are kept, for bootstraps.

A class with no gold post and no prediction is left out of the means, as in scikit-learn.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

FORMULAS = {
    "macro_f1": "mean of the per-class F1",
    "harmonic_macro_f1": "harmonic mean of macro-precision and macro-recall",
    "weighted_f1": "mean of the per-class F1, weighted by support",
    "accuracy": "share of posts labelled correctly",
    "jensen_shannon": "mean Jensen-Shannon distance from the annotators' shares; lower is better",
}
NAMES = {
    "macro_f1": "macro-F1",
    "harmonic_macro_f1": "harmonic macro-F1",
    "weighted_f1": "weighted F1",
    "accuracy": "accuracy",
    "jensen_shannon": "Jensen-Shannon distance",
}
DISTANCE = "jensen_shannon"
"""The one metric that compares shares, not labels, and for which lower is better."""


def confusion(gold: ArrayLike, predicted: ArrayLike, classes: int) -> np.ndarray:
    cells = np.asarray(gold, dtype=np.int64) * classes + np.asarray(predicted, dtype=np.int64)
    return np.bincount(cells, minlength=classes * classes).reshape(classes, classes)


def per_class(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision, recall and F1."""
    hits, gold, predicted = np.diagonal(matrix, axis1=-2, axis2=-1), matrix.sum(-1), matrix.sum(-2)
    return _ratio(hits, predicted), _ratio(hits, gold), _ratio(2 * hits, gold + predicted)


def macro_f1(matrix: np.ndarray) -> np.ndarray:
    return _mean(per_class(matrix)[2], matrix)


def harmonic_macro_f1(matrix: np.ndarray) -> np.ndarray:
    precision, recall = (_mean(values, matrix) for values in per_class(matrix)[:2])
    return _ratio(2 * precision * recall, precision + recall)


def weighted_f1(matrix: np.ndarray) -> np.ndarray:
    return _ratio((per_class(matrix)[2] * matrix.sum(-1)).sum(-1), matrix.sum((-2, -1)))


def accuracy(matrix: np.ndarray) -> np.ndarray:
    return _ratio(np.trace(matrix, axis1=-2, axis2=-1), matrix.sum((-2, -1)))


_METRICS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    metric.__name__: metric for metric in (macro_f1, harmonic_macro_f1, weighted_f1, accuracy)
}


def official(matrix: np.ndarray, metric: str) -> np.ndarray:
    """The score that a task's `metric` names."""
    return _METRICS[metric](matrix)


def merit(score: float, metric: str) -> float:
    """The score, negated if it is a distance, so that higher is always better."""
    return -score if metric == DISTANCE else score


def jensen_shannon(shares: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The distance, to base 2, between the distributions in each row."""
    shares, predicted = (side.astype(float) for side in (shares, predicted))
    mean = (shares + predicted) / 2
    bits = sum(side * np.log2(np.where(side > 0, _ratio(side, mean), 1)) for side in (shares, predicted))
    return np.sqrt((np.sum(bits, -1) / 2).clip(min=0))


def details(matrix: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    """The figures that stand beside the official one, ready for JSON."""
    classes = zip(labels, *per_class(matrix), matrix.sum(-1), strict=True)
    return {
        "weighted_f1": float(weighted_f1(matrix)),
        "accuracy": float(accuracy(matrix)),
        "per_class": {
            label: {"precision": float(precision), "recall": float(recall), "f1": float(f1), "support": int(support)}
            for label, precision, recall, f1, support in classes
        },
        "confusion": matrix.tolist(),
        "rows": int(matrix.sum()),
    }


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below == 0, 1, below)


def _mean(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return _ratio(values.sum(-1), (matrix.sum(-1) + matrix.sum(-2) > 0).sum(-1))
