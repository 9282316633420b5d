"""Other editions' training posts as auxiliary tasks. Test splits are read only for texts to keep out."""

from dataclasses import replace

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import UNLABELLED, Examples, Gold
from hasoc_kit.core.task import Task, load_task
from hasoc_kit.data.copies import copy_groups
from hasoc_kit.data.store import has_split, load_split, stored
from hasoc_kit.training.job import Extra, examples_of, labelled_subtasks
from hasoc_kit.util.workspace import Workspace

MOST_POSTS = 16_000  # in all; the largest sources are sampled down to one size


def gather_extra(workspace: Workspace, task: Task, lang: str, dataset: Posts, every_language: bool) -> Extra | None:
    """Every training post of `dataset` is some fold's validation post, so no copy of one is let in.

    `every_language` adds the task's own edition in its other languages.
    """
    entries = [
        entry
        for entry in stored(workspace)
        if entry.split == "train" and (entry.edition, entry.lang) != (task.name, lang)
        if entry.lang == lang or (every_language and entry.edition == task.name)
    ]
    if not entries:
        return None
    tests = [
        load_split(workspace, task, lang, "test", each.name)
        for each in task.subtasks_for(lang)
        if has_split(workspace, task, lang, "test", each.name)
    ]
    protected = list(dict.fromkeys(text for split in (dataset, *tests) for text in split.texts))
    others = [
        (other := load_task(e.edition, workspace), load_split(workspace, other, e.lang, "train")) for e in entries
    ]
    groups = copy_groups(protected + [text for _, posts in others for text in posts.texts])
    is_copy = np.isin(groups, groups[: len(protected)])[len(protected) :]

    parts, sources = [], []
    copies = np.split(is_copy, np.cumsum([len(posts) for _, posts in others])[:-1])
    most = _fair_share([int((~copy).sum()) for copy in copies])
    for entry, (other, posts), copy in zip(entries, others, copies, strict=True):
        kept = posts.take(np.sort(np.random.RandomState(0).permutation(np.flatnonzero(~copy))[:most]))
        if subtasks := labelled_subtasks(other, entry.lang, kept):
            part = examples_of(other, kept, subtasks)
            heads = (replace(head, name=f"{other.name}/{entry.lang}/{head.name}", parent=None) for head in part.targets)
            parts.append(replace(part, targets=tuple(heads)))
            facts = {"rows": len(kept), "copies_removed": int(copy.sum()), "fingerprint": kept.fingerprint}
            sources.append({"edition": other.name, "lang": entry.lang, "split": "train", **facts})
    return Extra(_side_by_side(parts), tuple(sources)) if parts else None


def _fair_share(sizes: list[int]) -> int:
    """The most that one source may give, if what the smaller ones leave of MOST_POSTS is shared equally."""
    ordered = sorted(sizes)
    return max((MOST_POSTS - sum(ordered[:small])) // (len(sizes) - small) for small in range(len(sizes)))


def _side_by_side(parts: list[Examples]) -> Examples:
    from scipy.linalg import block_diag

    indices = block_diag(*(part.gold.indices - UNLABELLED for part in parts)) + UNLABELLED
    gold = Gold(indices, block_diag(*(part.gold.shares for part in parts)))
    posts = Posts.joined([replace(part.posts, labels={}, votes={}) for part in parts])
    return Examples(posts, tuple(target for part in parts for target in part.targets), gold)
