"""Other tasks' training posts as extra data. Dev and test splits are read only for the texts to keep out."""

from dataclasses import replace

import numpy as np

from hasoc_kit.core.examples import examples_of, labelled_subtasks
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import UNLABELLED, Examples, Gold
from hasoc_kit.core.task import load_task
from hasoc_kit.data.copies import are_copies
from hasoc_kit.data.splits import Entry, load_split, stored
from hasoc_kit.runs.held_data import HeldData
from hasoc_kit.training.job import Extra, Job
from hasoc_kit.training.split import Split
from hasoc_kit.util import progress
from hasoc_kit.util.errors import listing
from hasoc_kit.util.workspace import Workspace

MOST_POSTS = 16_000  # in all; the largest sources are sampled down to one size


def with_extra_data(job: Job, workspace: Workspace) -> Job:
    """The job with the workspace's other training sets: of its language, and with `multilingual` of its edition."""
    extra = gather_extra(workspace, job.split, getattr(job.recipe, "multilingual", False))
    if extra is None:
        languages = listing(job.split.languages)
        progress.note(f"The workspace holds no other training set in {languages}, so there is no extra data.")
    return replace(job, extra=extra)


def gather_extra(workspace: Workspace, split: Split, every_language: bool, most: int | None = None) -> Extra | None:
    """No copy of a training, dev or test post is let in: every training post is held out by some fold.

    `every_language` adds the task's own edition in its other languages.
    """
    task, held = split.task, HeldData(workspace)
    if not (entries := [entry for entry in stored(workspace) if _is_extra(entry, split, every_language)]):
        return None
    held_out = [
        held.posts(task, lang, name, subtask.name)
        for lang in split.languages
        for name in ("dev", "test")
        for subtask in task.subtasks_for(lang)
    ]
    protected = list(dict.fromkeys(text for posts in (split.posts, *held_out) if posts for text in posts.texts))
    tasks = [load_task(entry.edition, workspace) for entry in entries]
    others = [load_split(workspace, each, e.lang, "train", e.subtask) for each, e in zip(tasks, entries, strict=True)]
    is_copy = are_copies([text for posts in others for text in posts.texts], protected)

    parts, sources = [], []
    copies = np.split(is_copy, np.cumsum([len(posts) for posts in others])[:-1])
    each_most = _fair_share([int((~copy).sum()) for copy in copies], most or MOST_POSTS)
    for entry, other, posts, copy in zip(entries, tasks, others, copies, strict=True):
        kept = posts.take(np.sort(np.random.RandomState(0).permutation(np.flatnonzero(~copy))[:each_most]))
        if subtasks := labelled_subtasks(other, entry.lang, kept):
            part = examples_of(other, kept, subtasks)
            named = (replace(each, name=f"{other.name}/{entry.lang}/{each.name}", parent=None) for each in part.targets)
            parts.append(replace(part, targets=tuple(named)))
            source = {"edition": other.name, "lang": entry.lang, "split": "train", "subtask": entry.subtask}
            counts = {"rows": len(kept), "copies_removed": int(copy.sum())}
            sources.append(source | counts | {"fingerprint": kept.fingerprint, "source_fingerprint": posts.fingerprint})
    return Extra(_side_by_side(parts), tuple(sources)) if parts else None


def _is_extra(entry: Entry, split: Split, every_language: bool) -> bool:
    """Where each subtask has a training file of its own, the other subtasks' files are extra data too."""
    own_edition, own_language = entry.edition == split.task.name, entry.lang in split.languages
    if own_edition and own_language:
        return entry.split == "train" and entry.subtask not in (None, *(each.name for each in split.subtasks))
    return entry.split == "train" and (own_language or (every_language and own_edition))


def _fair_share(sizes: list[int], total: int) -> int:
    """The most that one source may give, if what the smaller ones leave of the total is shared equally."""
    ordered = sorted(sizes)
    return max((total - sum(ordered[:small])) // (len(sizes) - small) for small in range(len(sizes)))


def _side_by_side(parts: list[Examples]) -> Examples:
    """Each source's posts are unlabelled for the others' targets. Contexts go, as they differ in kind between tasks."""
    from scipy.linalg import block_diag

    indices = block_diag(*(part.gold.indices - UNLABELLED for part in parts)) + UNLABELLED
    gold = Gold(indices, block_diag(*(part.gold.shares for part in parts)))
    posts = Posts.of([text for part in parts for text in part.posts.texts])
    return Examples(posts, tuple(target for part in parts for target in part.targets), gold)
