"""Where a task's ids, texts and labels stand in a file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.file_names import told_by_name
from hasoc_kit.data.formats.table import Table
from hasoc_kit.util.errors import HasocError

# Tried after the names that a task declares.
ID_NAMES = ("id", "text_id", "tweet_id", "post_id", "comment_id")
TEXT_NAMES = ("text", "tweet", "post", "comment", "tweet_text", "comment_text", "sentence", "test_case")


class LabelReader:
    """Reads a subtask's labels in any letter case, with stray spaces, and under their aliases."""

    def __init__(self, subtask: Subtask) -> None:
        self.exact: dict[str, str | None] = {**{label: label for label in subtask.labels}, **subtask.aliases}
        if subtask.not_applicable:
            self.exact |= dict.fromkeys(("", *subtask.not_applicable))
        meanings: dict[str, set[str | None]] = {}
        for spelling, label in self.exact.items():
            meanings.setdefault(self.fold(spelling), set()).add(label)
        self.folded = {spelling: labels.pop() for spelling, labels in meanings.items() if len(labels) == 1}

    @staticmethod
    def fold(cell: str) -> str:
        return re.sub(r"(?<=\d)[.,]0+$", "", " ".join(cell.split()).casefold())

    def __contains__(self, cell: str) -> bool:
        return cell.strip() in self.exact or self.fold(cell) in self.folded

    def __getitem__(self, cell: str) -> str | None:
        return self.exact[cell.strip()] if cell.strip() in self.exact else self.folded[self.fold(cell)]


def ballots(cell: str, reader: LabelReader | None = None) -> list[str]:
    """Each annotator's label in a cell of votes: one a line, or a list as exports write it: `['a', 'b']`, `0,1,1`."""
    cell = cell.strip()
    if "\n" in cell or (reader and cell in reader):
        items = cell.splitlines()
    elif cell[:1] + cell[-1:] in ("[]", "()"):
        items = [text for _, text in re.findall(r"""(['"])(.*?)\1""", cell)] or re.split(r"[,\s]", cell[1:-1])
    else:
        items = re.split("[,;|]", cell)
    return [item.strip() for item in items if item.strip()] or [""]


def share_in(cell: str) -> float | None:
    """The number from 0 to 1 that a cell holds, with a decimal point or comma."""
    is_share = re.fullmatch(r"0(?:[.,]\d*)?|1(?:[.,]0*)?|[.,]\d+|\d(?:\.\d+)?[eE]-0*[1-9]\d*", cell := cell.strip())
    return float(cell.replace(",", ".")) if is_share else None


def knows_labels(subtask: Subtask, cells: Sequence[str], every: bool = False) -> bool:
    """Whether half of a column's cells, or `every` one, can be read as the subtask's labels."""
    reader = LabelReader(subtask)

    def knows(cell: str) -> bool:
        if not subtask.votes:
            return cell in reader
        is_share = len(subtask.labels) == 2 and share_in(cell) is not None
        return is_share or all(ballot in reader for ballot in ballots(cell, reader))

    return sum(map(knows, cells)) >= max(1, len(cells) if every else len(cells) / 2)


def first_rows(table: Table) -> list[list[str]]:
    """Enough rows to tell what a table holds. A fault ends them early: reading the whole file will report it."""
    rows: list[list[str]] = []
    with suppress(HasocError):
        rows.extend(cells for _, cells in islice(table, 50))
    return rows


@dataclass(frozen=True)
class Layout:
    """The places of a task's columns in a table. None for a column that the table lacks."""

    text: int
    id: int | None
    extra: dict[str, int]
    labels: dict[str, int]
    context: int | None
    group: int | None
    split: int | None

    @classmethod
    def of(
        cls, table: Table, task: Task, lang: str | None = None, need: str | None = None, owner: str | None = None
    ) -> "Layout":
        """`need` names a subtask whose labels must be there.

        A file that belongs to one subtask, its `owner`, labels only that one. By default the file's name tells.
        """
        text = table.require([*task.columns.text, *TEXT_NAMES], "the posts' text")
        owner = owner or told_by_name(table.name, task).subtask
        subtasks = [each for each in task.subtasks_for(lang) if owner in (None, each.name)]
        labels = {each.name: at for each in subtasks if (at := table.find(each.columns)) is not None}
        if need:
            subtask = task.subtask(need, lang)
            at = table.require([*subtask.columns, "label"], f"the labels of subtask {subtask.name}")
            if owner and owner != subtask.name and labels.get(owner, at) == at:
                raise HasocError(f"{table.name} is the file of subtask {owner}. Give the file of {subtask.name}.")
            labels[subtask.name] = at
        extra = {name: at for name in task.columns.extra if (at := table.find([name])) is not None}
        return cls(
            text=text,
            id=table.find([*task.columns.id, *ID_NAMES]),
            extra=extra,
            labels=labels,
            context=table.find(task.columns.context),
            group=table.find(task.columns.group),
            split=table.find([*task.columns.split, "split"]),
        )
