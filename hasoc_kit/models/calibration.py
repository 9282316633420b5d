"""Calibration within a fold, for targets whose probabilities are scored against the annotators' shares."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from hasoc_kit.core.targets import SMALLEST, Gold, columns
from hasoc_kit.models.base import FitCallbacks, Model, Weights
from hasoc_kit.scoring.metrics import DISTANCE

PARTS = 5  # one part of the fold's training posts is held out
PENALTY = 2.0  # for moving away from no correction, so that a few held-out posts change little


class Calibration(NamedTuple):
    """The calibrated probability of each label is in proportion to `probability ** power × exp(shift)`."""

    powers: np.ndarray
    shifts: np.ndarray

    @classmethod
    def stored(cls, weights: Weights, labels: int) -> "Calibration":
        """The one among a fold's weights, or else no correction."""
        none = np.zeros(labels, np.float32)
        return cls(weights.get("powers", none + 1), weights.get("shifts", none))


def calibration(
    model: Model[Any, Any],
    fit: Callable[[Any, Gold, int, FitCallbacks], Weights],
    features: Any,
    gold: Gold,
    seed: int,
    callbacks: FitCallbacks,
) -> Calibration:
    """Makes a trial fit without some posts, and finds the correction that suits those. Other targets get none."""
    found, place = Calibration.stored({}, gold.shares.shape[1]), columns(model.targets)
    wanted = [place[each.name] for each in model.targets if each.metric == DISTANCE]
    if wanted and len(gold) >= PARTS:
        held, rest = np.split(np.random.default_rng(seed).permutation(len(gold)), [len(gold) // PARTS])
        unreported = FitCallbacks(lambda share: callbacks.advance(0))  # the call may still stop the training
        trial = model.load(fit(features.take(rest), gold.take(rest), seed, unreported))(features.take(held))
        for at in wanted:
            found.powers[at], found.shifts[at] = _likeliest(trial[:, at], gold.shares[held, at])
    return found


def _likeliest(probabilities: np.ndarray, shares: np.ndarray) -> tuple[float, np.ndarray]:
    """The power, and a shift for each label, with the least cross-entropy."""
    from scipy.optimize import minimize

    logs = np.log(probabilities.astype(float).clip(min=SMALLEST**2))

    def loss(values: np.ndarray) -> float:
        corrected = log_softmax(np.exp(values[0]) * logs + values[1:], axis=1)
        return float(PENALTY * values @ values - (shares * corrected).sum())

    best = minimize(loss, np.zeros(1 + logs.shape[1]), method="L-BFGS-B").x
    return np.exp(best[0]), best[1:]
