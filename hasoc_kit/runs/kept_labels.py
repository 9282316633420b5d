"""A run's labels for the test split, kept by `predict`, and scored whenever the workspace holds the gold labels."""

from typing import Any

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import Gold
from hasoc_kit.data.store import has_split, load_split
from hasoc_kit.runs.run import Run
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.util.files import read_json, write_json
from hasoc_kit.util.workspace import Workspace


def keep_test_labels(run: Run, posts: Posts, labels: list[str]) -> None:
    write_json(run.folder / "test.json", {"posts": posts.identity, "labels": dict(zip(posts.ids, labels, strict=True))})


def scores_on_test(run: Run, workspace: Workspace) -> dict[str, Any] | None:
    """None unless the run has predicted the very posts that the workspace has gold labels for."""
    path, task, (_, lang, subtask) = run.folder / "test.json", run.record.task, run.contest
    if not (path.exists() and has_split(workspace, task, lang, "test", subtask)):
        return None
    kept, posts = read_json(path), load_split(workspace, task, lang, "test", subtask)
    if kept["posts"] != posts.identity or not any(posts.labels.get(subtask, ())):
        return None
    pairs = [(gold, kept["labels"][post]) for post, gold in zip(posts.ids, posts.labels[subtask], strict=True) if gold]
    gold, predicted = ([run.labels.index(label) for label in side] for side in zip(*pairs, strict=True))
    own = [each for each in run.record.targets if each.name == subtask]
    return Scorecard.of(subtask, own, Gold.of(own, np.c_[gold]), np.eye(len(run.labels))[predicted]).to_dict()
