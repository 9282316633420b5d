"""Where a task's ids, texts and labels stand in a file."""

import re
from contextlib import suppress
from dataclasses import dataclass

from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.formats import records
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, Table, headerless_table, open_table

# Tried after the names that a task declares.
ID_NAMES = ("id", "text_id", "tweet_id", "post_id", "comment_id")
TEXT_NAMES = ("text", "tweet", "post", "comment", "tweet_text", "comment_text", "sentence", "test_case")
_TABLES = (".csv", ".tsv")


def open_posts(source: Source, task: Task, plain_text: bool = True) -> Table:
    """By the file's header; else as the task's dialect says; else, if `plain_text`, one post a line."""
    dialect = task.dialect
    names = [*task.columns.text, *task.columns.id, *task.columns.extra, *TEXT_NAMES, *ID_NAMES]
    names += [column for subtask in task.subtasks.values() for column in subtask.columns]
    with suppress(NoHeader):
        return open_table(source, names, dialect.plain_quotes, least=2)
    if dialect.headerless and (headerless := headerless_table(source, dialect.headerless, dialect.plain_quotes)):
        return headerless
    lines = [] if source.is_workbook else [line.removesuffix("\n") for line in source.head if line.strip()]
    if dialect.line:
        pattern = re.compile(dialect.line)
        if 2 * sum(bool(pattern.fullmatch(line)) for line in lines) > len(lines):
            return Table(source.name, list(pattern.groupindex), records.matched(source, pattern))
    tabular = source.suffix in _TABLES or 2 * sum("\t" in line.strip() for line in lines) > len(lines) > 1
    if not plain_text or source.is_workbook or tabular:
        return open_table(source, names, dialect.plain_quotes)
    if source.suffix != ".txt":  # where a first post may well read "Text"
        with suppress(NoHeader):
            return open_table(source, names, dialect.plain_quotes)
    body = ((number, [line.removesuffix("\n")]) for number, line in enumerate(source.lines(), 1))
    return Table(source.name, ["text"], body)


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
    text: int
    id: int | None
    extra: dict[str, int]
    labels: dict[str, int]

    @classmethod
    def of(cls, table: Table, task: Task, lang: str | None = None, need: str | None = None) -> "Layout":
        text = table.require([*task.columns.text, *TEXT_NAMES], "the posts' text")
        labels = {each.name: at for each in task.subtasks_for(lang) if (at := table.find(each.columns)) is not None}
        if need:
            subtask = task.subtask(need, lang)
            labels[subtask.name] = table.require([*subtask.columns, "label"], f"the labels of subtask {subtask.name}")
        extra = {name: at for name in task.columns.extra if (at := table.find([name])) is not None}
        return cls(text, table.find([*task.columns.id, *ID_NAMES]), extra, labels)
