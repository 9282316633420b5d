"""Where the posts of a file are stored: their language, split and subtask must all be known."""

from dataclasses import replace

from hasoc_kit.core.posts import Posts
from hasoc_kit.data.incoming import Part
from hasoc_kit.data.splits import Entry
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing

_FEWEST_TO_BE_A_PLACEHOLDER = 4


def placed(part: Part, others: list[Part]) -> tuple[Entry, Posts]:
    """The part's place in the workspace, and its posts as they are to be stored. Posts with no labels are a test.

    `others` are added together with it.
    """
    task, posts, name = part.task, part.posts, part.posts.source
    if part.lang is None:
        raise HasocError(f"Nothing tells the language of {name}. Pass --lang with one of: {listing(task.languages)}.")
    if part.split is None and posts.labels:
        raise HasocError(f"The name of {name} does not tell its split. Pass --split with one of: train, dev, test.")
    split = part.split or "test"
    if split == "train" and not posts.labels and not _has_gold_file(part, others):
        wanted = [task.subtasks[part.subtask]] if part.subtask else task.subtasks_for(part.lang)
        columns = listing(dict.fromkeys(repr(subtask.columns[0]) for subtask in wanted))
        raise HasocError(
            f"{name} has no labels to train on. Add a column {columns}, or pass --split test. "
            "If its labels are in another file, add the two together."
        )
    if split == "test" and not part.labels_only:
        posts = _without_placeholders(posts)
    return Entry.of(task.name, part.lang, split, part.subtask or _subtask(part), posts), posts


def _has_gold_file(part: Part, others: list[Part]) -> bool:
    place = part.task, part.lang, part.split
    return any(other.labels_only and (other.task, other.lang, other.split) == place for other in others)


def _subtask(part: Part) -> str | None:
    """For a task whose subtasks each have their own training posts: the one that a file of another name labels."""
    rules = [rule for rule in part.task.files if rule.subtask and rule.split != "test" and not rule.labels_only]
    if not rules or len(part.task.subtasks) == 1 or len(part.posts.labels) > 1:
        return None
    if not part.posts.labels:
        raise HasocError(
            f"Each subtask of {part.task.name} has its own posts, and nothing tells whose {part.posts.source} holds. "
            f"Pass --task with one of: {listing(part.task.subtasks)}."
        )
    return next(iter(part.posts.labels))


def _without_placeholders(posts: Posts) -> Posts:
    """Organisers hide a test file's labels behind one value, and it may be one of the task's labels, such as 0."""
    constant = all(len(set(labels)) == 1 for labels in posts.labels.values())
    if posts.labels and constant and len(posts) >= _FEWEST_TO_BE_A_PLACEHOLDER:
        progress.note(f"Every test post in {posts.source} has the same label, which is taken for a placeholder.")
        return replace(posts, labels={}, votes={})
    return posts
