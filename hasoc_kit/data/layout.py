"""Where a task's ids, texts and labels stand in a file."""

import re
from dataclasses import dataclass

from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.formats.table import Table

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
    def of(cls, table: Table, task: Task, lang: str | None = None, need: str | None = None) -> "Layout":
        text = table.require([*task.columns.text, *TEXT_NAMES], "the posts' text")
        labels = {each.name: at for each in task.subtasks_for(lang) if (at := table.find(each.columns)) is not None}
        if need:
            subtask = task.subtask(need, lang)
            labels[subtask.name] = table.require([*subtask.columns, "label"], f"the labels of subtask {subtask.name}")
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
