"""What a run keeps about the dev and test splits: probabilities, and the test labels that were written."""

from contextlib import suppress

import msgspec
import numpy as np

from hasoc_kit.core.agreement import reconcile
from hasoc_kit.core.examples import examples_of
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import Gold, Target, columns, select
from hasoc_kit.runs.run import Run
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import damaged, digest, read_arrays, read_json, write_arrays, write_json


class _About(msgspec.Struct):
    ids: list[str]
    identity: str | None
    """`Posts.identity`. None for imported test predictions that came before their posts."""
    checksum: str


class _TestLabels(msgspec.Struct, omit_defaults=True):
    posts: str
    labels: dict[str, str]
    probabilities: list[list[float]] = []
    """Only where the labels do not tell the score: for derived outputs and for shares."""


def keep_probabilities(run: Run, split: str, ids: list[str], raw: np.ndarray, identity: str | None) -> None:
    about = msgspec.json.encode(_About(ids, identity, digest(raw.tolist())))
    write_arrays(run.paths.probabilities(split), {"raw": raw, "about": np.frombuffer(about, np.uint8)})


def kept_probabilities(run: Run, split: str, posts: Posts) -> np.ndarray | None:
    """The raw probabilities of all the run's targets, if it keeps them for these posts."""
    if not (path := run.paths.probabilities(split)).exists():
        return None
    arrays = read_arrays(path)
    try:
        about, raw = msgspec.json.decode(arrays["about"].tobytes(), type=_About), arrays["raw"]
    except (KeyError, ValueError) as error:
        raise damaged(path, error) from None
    if about.checksum != digest(raw.tolist()):
        raise damaged(path, "its checksum differs")
    if about.identity not in (None, posts.identity):
        return None
    place, applies = {post: at for at, post in enumerate(about.ids)}, posts.labels.get(run.record.subtask)
    missing = [post for at, post in enumerate(posts.ids) if post not in place and (not applies or applies[at])]
    if strangers := [*missing, *sorted(set(place) - set(posts.ids))]:
        raise HasocError(
            f"The {split} predictions of {run.name} are not for the posts of {posts.source}: {len(strangers):,} ids "
            f"are in only one of them ({listing(strangers, 3)}). Add the right ones with `hasoc-kit import --{split}`."
        )
    uniform = np.concatenate([np.full(len(each.labels), 1 / len(each.labels)) for each in run.targets])
    return np.vstack([raw, uniform])[[place.get(post, -1) for post in posts.ids]]


def keep_test_labels(run: Run, posts: Posts, probabilities: np.ndarray) -> None:
    """`probabilities` are those of `own_targets(run)`, as they were written to a run file."""
    targets = own_targets(run)
    labels = [run.labels[at] for at in probabilities[:, columns(targets)[run.record.subtask]].argmax(1)]
    needed = len(targets) > 1 or targets[0].metric == metrics.DISTANCE
    kept = _TestLabels(
        posts.identity, dict(zip(posts.ids, labels, strict=True)), probabilities.tolist() if needed else []
    )
    with suppress(OSError):  # a read-only run still predicts
        write_json(run.paths.test_labels, msgspec.to_builtins(kept))


def card_on_test(run: Run) -> Scorecard | None:
    """None unless the run has labelled the very posts that the workspace has gold labels for."""
    if not (run.paths.test_labels.exists() and (posts := labelled_split(run, "test"))):
        return None
    try:
        kept = msgspec.convert(read_json(run.paths.test_labels), _TestLabels)
        if kept.posts != posts.identity:
            return None
        rows = kept.probabilities or np.eye(len(run.labels))[[run.labels.index(each) for each in kept.labels.values()]]
        place = {post: at for at, post in enumerate(kept.labels)}
        return _card(run, posts, np.array(rows)[[place[post] for post in posts.ids]])
    except (KeyError, IndexError, ValueError):
        progress.note(
            f"The run {run.name} has no test score: {run.paths.test_labels} is damaged. "
            f"`hasoc-kit predict {run.name}` writes it again."
        )
        return None


def card_of_raw(run: Run, posts: Posts, raw: np.ndarray) -> Scorecard:
    return _card(run, posts, select(run.targets, reconcile(run.targets, raw), own_targets(run)))


def own_targets(run: Run) -> list[Target]:
    return [each for each in run.targets if each.subtask == run.record.subtask]


def labelled_split(run: Run, split: str) -> Posts | None:
    """The workspace's dev or test posts, if they have labels that the run can be scored against."""
    with suppress(HasocError):
        posts = run.held.posts(run.task, run.record.lang, split, run.record.subtask)
        labels = set(posts.labels.get(run.record.subtask, ())) - {None} if posts else set()
        if labels and labels <= set(run.labels):
            return posts
    return None


def gold_of(run: Run, posts: Posts) -> Gold:
    """The right answers for `own_targets(run)`, in the run's order of labels."""
    task = run.record.task
    return examples_of(task, posts, [task.subtasks[run.record.subtask]]).gold


def _card(run: Run, posts: Posts, probabilities: np.ndarray) -> Scorecard:
    return Scorecard.of(run.record.subtask, own_targets(run), gold_of(run, posts), probabilities)
