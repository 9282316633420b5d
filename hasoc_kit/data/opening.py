"""A file as the table that a task reads: by its header, by the task's dialect, or as plain text."""

import re
from collections.abc import Sequence
from contextlib import suppress

from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.formats import records
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, Table, headerless_table, open_table
from hasoc_kit.data.layout import ID_NAMES, TEXT_NAMES

_TABLES = (".csv", ".tsv")


class PlainText(Table):
    """One post a line."""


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
    return PlainText(source.name, ["text"], body)


def open_labels(source: Source, task: Task, subtasks: Sequence[Subtask]) -> tuple[Table, int, dict[str, int]]:
    """A file of ids and labels, the place of its ids, and the place of each of these subtasks' labels."""
    ids, common = [*task.columns.id, *ID_NAMES], ["label", "labels"]
    declared = [column for each in subtasks for column in each.columns]
    try:
        table = open_table(source, [*ids, *declared, *common])
    except NoHeader:
        if (headerless := headerless_table(source, ["id", "label"])) is None:
            raise
        table = headerless
    at_id = table.require(ids, "ids")
    places = {each.name: at for each in subtasks if (at := table.find(each.columns)) is not None}
    if not places:  # a column `label` belongs to the first subtask, and to those that read the same column
        at = table.require([*declared, *common], "labels")
        places = {each.name: at for each in subtasks if each.columns == subtasks[0].columns}
    return table, at_id, places
