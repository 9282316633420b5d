"""What the runs of one subtask got wrong out of fold, and which labels they doubt."""

from dataclasses import dataclass

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.prediction.standings import Group
from hasoc_kit.report.suspects import Suspect, run_weights, suspects
from hasoc_kit.runs.run import Run


@dataclass(frozen=True)
class Mistake:
    post: int
    """The post's place in `run.oof`."""
    id: str
    gold: str
    predicted: str
    confidence: float
    """The probability of the predicted label."""
    fold: int
    """The fold that held the post out, from 0."""


@dataclass(frozen=True)
class Review:
    """What the runs of one group got wrong."""

    group: Group
    posts: Posts | None
    """In the order of `run.oof`. None if their texts are not to be had."""
    mistakes: list[list[Mistake]]
    """For each of `runs`, the most confident first."""
    suspects: list[Suspect]
    weights: list[float]
    """How much each of `runs` counts towards `suspects`."""
    confident: float

    @property
    def runs(self) -> list[Run]:
        return [each.run for each in self.group.standings]

    def text(self, post: int) -> str | None:
        return self.posts.texts[post] if self.posts else None

    def context(self, post: int) -> str:
        return self.posts.contexts[post] if self.posts and self.posts.contexts else ""


def review(group: Group, confident: float = 0) -> Review:
    runs = [each.run for each in group.standings]
    answers = [run.card.own for run in runs]
    posts = next(filter(None, (run.oof_posts() for run in runs)), None)
    mistakes = [mistakes_of(run) for run in runs]
    return Review(group, posts, mistakes, suspects(answers, confident), run_weights(answers).tolist(), confident)


def mistakes_of(run: Run) -> list[Mistake]:
    ids, labels, folds = run.oof.ids, run.labels, run.arrays["folds"][run.posts]
    gold, predicted, confidence = run.card.own.gold, run.card.own.predicted, run.card.own.probabilities.max(1)
    wrong = np.flatnonzero(predicted != gold)
    return [
        Mistake(at, ids[at], labels[gold[at]], labels[predicted[at]], float(confidence[at]), int(folds[at]))
        for at in wrong[np.argsort(-confidence[wrong], kind="stable")].tolist()
    ]
