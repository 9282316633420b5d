"""A file as the table that a task reads: by its header, by the task's dialect, or as plain text."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.formats import records
from hasoc_kit.data.formats.objects import has_objects
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, Table, filled, glances, headerless_table, key, open_table
from hasoc_kit.data.layout import ID_NAMES, TEXT_NAMES, Layout, first_rows, knows_labels
from hasoc_kit.util.errors import HasocError

_TABLES = (".csv", ".tsv")


class PlainText(Table):
    """One post a line."""


def open_posts(source: Source, task: Task, plain_text: bool = True) -> Table:
    """By the file's header; else as the task's dialect says; else, if `plain_text`, one post a line.

    A file that is not named as a table is cut into cells only if a header or the task's labels show that it is one.
    """
    dialect, texts, others = task.dialect, *_column_names(task)
    by_header = partial(open_table, source, [*texts, *others], dialect.plain_quotes)
    is_text = not (source.is_workbook or has_objects(source))
    maybe_plain = plain_text and is_text and not _has_header(source, texts, others)
    named_as_table = source.suffix in _TABLES
    if named_as_table or not maybe_plain:
        with suppress(NoHeader):
            return by_header(least=2)
    for open_it in _by_dialect(source, task):
        try:
            table = open_it()
            if table and (not maybe_plain or _is_meant(table, task, named_as_table)):
                return open_it() or table  # the rows that were looked at are used up
        except HasocError:
            if not maybe_plain or _most(["\t" in line for line in source.head if line.strip()]):
                raise
    if maybe_plain and not named_as_table:
        return PlainText(source.name, ["text"], records.plain(source, "\n"))
    first_line = next(iter(filled(source.head)), "") if maybe_plain else ""
    if first_line and len(_unlabelled_columns(task)) == 1 and key(first_line) not in map(key, texts):
        return PlainText(source.name, ["text"], records.delimited(source, "\t", dialect.plain_quotes))
    return by_header()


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
    table = replace(table, body=list(table))
    places = {each.name: at for each in subtasks if (at := table.find(each.columns)) is not None}
    if not places:  # a column `label` belongs to the first subtask that has its labels
        at = table.require([*declared, *common], "labels")
        column = [cells[at] for _, cells in table]
        owner = next((each for each in subtasks if knows_labels(each, column, every=True)), subtasks[0])
        places = {owner.name: at}
    return table, at_id, places


def _column_names(task: Task) -> tuple[list[str], list[str]]:
    """What the column of texts may be called, and what the task's other columns may."""
    columns, labels = task.columns, [name for subtask in task.subtasks.values() for name in subtask.columns]
    return [*columns.text, *TEXT_NAMES], [*columns.id, *columns.extra, *columns.context, *ID_NAMES, *labels]


def _has_header(source: Source, texts: list[str], others: list[str]) -> bool:
    """Whether one of the first rows is surely a header, and not a post such as `like, comment, share`."""
    text_keys, other_keys = set(map(key, texts)), set(map(key, others)) - {""}
    for rows in glances(source).values():
        for place, (_, cells) in enumerate(rows[:20]):
            as_wide = [len(below) == len(cells) > 1 for _, below in rows[place + 1 :]]
            text_names, other_names = text_keys.intersection(map(key, cells)), other_keys.intersection(map(key, cells))
            unspaced = not any(cell.startswith(" ") for cell in cells)
            if bool(text_names) + len(other_names) > 1 and (unspaced or place == 0) and _most(as_wide):
                return True
            if len(text_names) == 1 and unspaced and place == 0 and as_wide and all(as_wide):
                return True
    return False


def _by_dialect(source: Source, task: Task) -> Iterator[Callable[[], Table | None]]:
    """The ways in which the task says that a file with no header is read. Each gives None if it does not fit."""
    dialect, unlabelled = task.dialect, _unlabelled_columns(task)
    if dialect.headerless:
        yield partial(headerless_table, source, dialect.headerless, dialect.plain_quotes, "\t")
    if 1 < len(unlabelled) < len(dialect.headerless):
        yield partial(headerless_table, source, unlabelled, dialect.plain_quotes, "\t")
    if dialect.line and not (source.is_workbook or has_objects(source)):
        pattern = re.compile(dialect.line)
        if _most([bool(pattern.fullmatch(line.removesuffix("\n"))) for line in filled(source.head)]):
            yield lambda: Table(source.name, list(pattern.groupindex), records.matched(source, pattern))


def _is_meant(table: Table, task: Task, named_as_table: bool) -> bool:
    """Whether the cells of a table without a header are real, and not pieces of posts that hold commas or spaces."""
    places, rows = Layout.of(table, task).labels, first_rows(table)
    if not places:
        return table.separator in ("\t", None) or named_as_table
    if any(knows_labels(task.subtasks[name], [cells[at] for cells in rows]) for name, at in places.items()):
        return True
    few_values = all(2 * len({cells[at] for cells in rows}) <= len(rows) for at in places.values())
    return table.separator == "\t" and (named_as_table or few_values)


def _unlabelled_columns(task: Task) -> list[str]:
    """The columns of a test file that has neither a header nor labels."""
    labels = {column for subtask in task.subtasks.values() for column in subtask.columns}
    return [column for column in task.dialect.headerless if column not in labels]


def _most(answers: list[bool]) -> bool:
    return 2 * sum(answers) > len(answers)
