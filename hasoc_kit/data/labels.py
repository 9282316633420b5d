"""From the cells of a label column to labels, and to shares of annotators' votes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.layout import LabelReader, ballots, share_in
from hasoc_kit.util.errors import HasocError, listing


def with_labels(posts: Posts, task: Task, required: Collection[str] = (), may_hide: bool = True) -> Posts:
    """`posts.labels` holds cells as the file has them. Gives the posts with the labels and votes that they mean.

    An empty column is left out unless its subtask is `required`. So is one that `may_hide` its labels, as a test
    file may, and holds a placeholder such as -1 in every row.
    """
    labels, votes = {}, {}
    for name, column in posts.labels.items():
        subtask, cells = task.subtasks[name], [cell or "" for cell in column]
        spellings = set(cells)
        meanings = votes_in(spellings, subtask) if subtask.votes else labels_in(spellings, subtask)
        hidden = may_hide and len(spellings) == 1 and not meanings
        if name not in required and (hidden or not any(spellings)):
            continue
        if len(meanings) < len(spellings):
            raise _unknown(posts, subtask, [(at, cell) for at, cell in enumerate(cells) if cell not in meanings])
        labels[name] = [meanings[cell][0] for cell in cells]
        if subtask.votes:
            votes[name] = [meanings[cell][1] for cell in cells]
    return replace(posts, labels=labels, votes=votes)


Meanings = dict[str, tuple[str | None, list[float]]]
"""For each cell that can be read: its label, and the share of the votes for each of the subtask's labels."""


def labels_in(cells: Collection[str], subtask: Subtask) -> Meanings:
    reader = LabelReader(subtask)
    return {cell: (reader[cell], []) for cell in cells if cell in reader}


def votes_in(cells: Collection[str], subtask: Subtask) -> Meanings:
    """A cell holds each annotator's label, or the share of them that chose the second of two labels."""
    reader, found = LabelReader(subtask), {}
    for cell in cells:
        if all(ballot in reader for ballot in ballots(cell, reader)):
            counts = Counter(reader[ballot] for ballot in ballots(cell, reader))
            total = counts.total() - counts[None]
            found[cell] = [counts[label] / total for label in subtask.labels] if total else []
    shares = {cell: share for cell in cells if (share := share_in(cell)) is not None}
    if len(subtask.labels) == 2 and shares.keys() - found.keys():  # then a 0 or a 1 is a share too, and not a label
        found |= {cell: [1 - share, share] for cell, share in shares.items()}
    return {cell: (majority(row, subtask), row) for cell, row in found.items()}


def majority(shares: list[float], subtask: Subtask) -> str | None:
    """The label with the most votes, and the earliest of them on a tie."""
    return subtask.labels[shares.index(max(shares))] if shares else None


def _unknown(posts: Posts, subtask: Subtask, wrong: list[tuple[int, str]]) -> HasocError:
    (place, cell), *others = wrong
    reader, table = LabelReader(subtask), f"[subtasks.{subtask.name}] in the task file"
    cell = next((line for line in ballots(cell, reader) if line not in reader), cell) if subtask.votes else cell
    fix = f"Use one of {listing(subtask.labels)}"
    if not cell:
        fix += f', or allow unlabelled posts with `not_applicable = [""]` under {table}'
    elif len(subtask.labels) == 2 and not subtask.votes and share_in(cell) not in (None, 0, 1):
        fix += f". If the column holds shares of annotators, set `votes = true` under {table}"
    else:
        fix += f", or add it to `labels`, `aliases` or `not_applicable` under {table}"
    more = f" Also wrong: rows {listing(posts.rows[at] for at, _ in others)}." if others else ""
    found = f"unknown label {cell[:40]!r}" if cell else "no label"
    return HasocError(f"{posts.source}, row {posts.rows[place]}: {found} for subtask {subtask.name}. {fix}.{more}")
