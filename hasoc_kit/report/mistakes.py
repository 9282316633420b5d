"""Out-of-fold errors, and the posts whose label every run disputes."""

from dataclasses import dataclass

import numpy as np

from hasoc_kit.prediction.standings import Group
from hasoc_kit.runs.run import Run

CONFIDENT = 0.7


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
    texts: list[str] | None
    mistakes: list[list[Mistake]]
    """For each of `runs`, the most confident first."""
    suspects: list[list[Mistake]]
    """For each likely label error, every run's mistake."""
    confident: float

    @property
    def runs(self) -> list[Run]:
        return [each.run for each in self.group.standings]


def review(group: Group, confident: float = CONFIDENT) -> Review:
    runs = [each.run for each in group.standings]
    mistakes = [mistakes_of(run) for run in runs]
    sure = [{each.post: each for each in own if each.confidence >= confident} for own in mistakes]
    suspects = [[own[post] for own in sure] for post in sure[0] if all(post in own for own in sure)]
    suspects.sort(key=lambda votes: -min(vote.confidence for vote in votes))
    return Review(
        group, next((posts.texts for run in runs if (posts := run.oof_posts())), None), mistakes, suspects, confident
    )


def mistakes_of(run: Run) -> list[Mistake]:
    oof, gold, folds = run.oof, run.gold, run.arrays["folds"][run.posts]
    predicted, confidence = oof.probabilities.argmax(1), oof.probabilities.max(1)
    wrong = np.flatnonzero(predicted != gold)
    return [
        Mistake(at, oof.ids[at], oof.labels[gold[at]], oof.labels[predicted[at]], float(confidence[at]), int(folds[at]))
        for at in wrong[np.argsort(-confidence[wrong], kind="stable")].tolist()
    ]
