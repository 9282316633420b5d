"""A run's predictions for the dev split. They are made when first needed, and kept in the run's folder."""

from contextlib import suppress

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.prediction.classifier import Classifier
from hasoc_kit.prediction.predictors import stacked
from hasoc_kit.runs.kept import card_of_raw, keep_probabilities, kept_probabilities, labelled_split
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError


def card_on_dev(run: Run, device: str = "auto") -> Scorecard | None:
    """None if the workspace has no labelled dev posts, or the run was meant to learn them, or it cannot label them."""
    if run.with_dev or not (posts := labelled_split(run, "dev")):
        return None
    try:
        raw = _raw(run, posts, device)
    except HasocError as error:
        progress.note(f"The run {run.name} has no dev score: {error}")
        return None
    return None if raw is None else card_of_raw(run, posts, raw)


def _raw(run: Run, posts: Posts, device: str) -> np.ndarray | None:
    """An ensemble's are worked out afresh, since an imported member's may have been replaced."""
    if run.record.model == IMPORTED:
        return kept_probabilities(run, "dev", posts)
    if run.members:
        found = [each for member in run.members if (each := _raw(member, posts, device)) is not None]
        if len(found) < len(run.members):
            return None
        raw = stacked(run, found)
    else:
        with suppress(HasocError):  # damaged ones are made again
            if (kept := kept_probabilities(run, "dev", posts)) is not None:
                return kept
        with progress.bar(f"Labelling the dev posts with {run.name}"):
            raw = Classifier(run, device).raw(posts)
    with suppress(OSError):  # a read-only run is still scored
        keep_probabilities(run, "dev", posts.ids, raw, posts.identity)
    return raw
