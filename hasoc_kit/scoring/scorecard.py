"""One subtask's predictions beside the right answers. Every score that the toolkit shows or chooses by comes from here.

Most subtasks have one scored target. One that derives several from votes is scored by their mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hasoc_kit.core.targets import UNLABELLED, Gold, Target, columns
from hasoc_kit.scoring import metrics


@dataclass(frozen=True)
class Answers:
    """One target's predictions and right answers, for the posts that it applies to."""

    target: Target
    first_right: np.ndarray
    shares: np.ndarray
    probabilities: np.ndarray

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(1)

    @cached_property
    def gold(self) -> np.ndarray:
        """Where no label has the most votes, any that got one is right, and a wrong one is scored against the first."""
        tied, chosen = (self.shares == self.shares.max(1, keepdims=True)).sum(1) > 1, self.shares > 0
        is_right = chosen[np.arange(len(chosen)), self.predicted]
        return np.where(tied, np.where(is_right, self.predicted, chosen.argmax(1)), self.first_right)

    @cached_property
    def matrix(self) -> np.ndarray:
        return metrics.confusion(self.gold, self.predicted, len(self.target.labels))

    @property
    def distances(self) -> np.ndarray:
        return metrics.jensen_shannon(self.shares, self.probabilities)

    @property
    def official(self) -> float:
        if self.target.metric == metrics.DISTANCE:
            return float(self.distances.sum() / max(1, len(self.shares)))
        return float(metrics.official(self.matrix, self.target.metric))


@dataclass(frozen=True)
class Scorecard:
    own: Answers
    """For the subtask's own labels."""
    scored: tuple[Answers, ...]
    posts: np.ndarray
    """The indices of the posts that the subtask applies to."""

    @classmethod
    def of(cls, subtask: str, targets: Sequence[Target], gold: Gold, probabilities: np.ndarray) -> "Scorecard":
        """`gold` and `probabilities` have the columns of all `targets`, of which some may be other subtasks'."""
        place, chosen = columns(targets), [(at, each) for at, each in enumerate(targets) if each.subtask == subtask]
        posts = np.flatnonzero(gold.indices[:, chosen[0][0]] != UNLABELLED)
        found = [
            Answers(
                each, gold.indices[posts, at], *(all_[posts, place[each.name]] for all_ in (gold.shares, probabilities))
            )
            for at, each in chosen
        ]
        return cls(found[0], tuple(each for each in found if each.target.output is not None), posts)

    @property
    def metric(self) -> str:
        return self.own.target.metric

    @cached_property
    def official(self) -> float:
        return float(np.mean([each.official for each in self.scored]))

    @property
    def merit(self) -> float:
        """The official score, negated if it is a distance, so that higher is always better."""
        return metrics.merit(self.official, self.metric)

    @property
    def macro_f1(self) -> float:
        return float(np.mean([metrics.macro_f1(each.matrix) for each in self.scored]))

    def __str__(self) -> str:
        return f"{metrics.NAMES[self.metric]} {self.official:.4f}"

    def to_dict(self) -> dict[str, Any]:
        """Every figure, ready for JSON. The figures by class are those of the subtask's own labels."""
        outputs = {each.target.output: each.official for each in self.scored if each.target.output}
        formula = metrics.FORMULAS[self.metric] + (f", averaged over {', '.join(outputs)}" if outputs else "")
        figures = {"macro_f1": self.macro_f1, "official": self.official, "metric": self.metric, "formula": formula}
        return (
            figures
            | metrics.details(self.own.matrix, self.own.target.labels)
            | ({"outputs": outputs} if outputs else {})
        )


def total_merit(targets: Sequence[Target], gold: Gold, probabilities: np.ndarray) -> float:
    """The sum of `Scorecard.merit` over all the subtasks that the targets belong to."""
    subtasks = dict.fromkeys(each.subtask for each in targets)
    return sum(Scorecard.of(name, targets, gold, probabilities).merit for name in subtasks)
