"""Probabilities for posts: what scoring, ensembles and run files all consume."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Predictions:
    """`probabilities[i, j]` is for post `ids[i]` and label `labels[j]`."""

    ids: Sequence[str]
    labels: tuple[str, ...]
    probabilities: np.ndarray

    @property
    def decisions(self) -> list[str]:
        """The one decision rule: the most probable label, and the earlier label on a tie."""
        return [self.labels[index] for index in self.probabilities.argmax(axis=1)]
