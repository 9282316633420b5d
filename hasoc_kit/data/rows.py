"""A table's rows as posts, before their labels are read."""

import re
from collections.abc import Iterable
from typing import Any

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.formats import limits
from hasoc_kit.data.formats.records import ABSENT
from hasoc_kit.data.formats.sources import Record
from hasoc_kit.data.formats.table import Table
from hasoc_kit.data.layout import LabelReader, Layout
from hasoc_kit.data.opening import PlainText
from hasoc_kit.util.errors import HasocError


def collect(rows: Iterable[Record], table: Table, task: Task, layout: Layout, done: int = 0) -> tuple[Posts, list[str]]:
    """The posts, whose `labels` hold the cells as they stand, and the cells of the `split` column.

    Posts without ids are numbered on from `done`, and those of plain text by their lines.
    """
    posts = Posts([], [], {name: [] for name in layout.labels}, {name: [] for name in layout.extra}, source=table.name)
    splits: list[str] = []
    places: list[tuple[list[Any], int | None]] = [
        *((posts.columns[name], at) for name, at in layout.extra.items()),
        *((posts.labels[name], at) for name, at in layout.labels.items()),
        (posts.contexts, layout.context),
        (posts.groups, layout.group),
        (splits, layout.split),
    ]
    kept = [(values, at) for values, at in places if at is not None]
    readers = {at: LabelReader(task.subtasks[name]) for name, at in layout.labels.items()}
    for count, (number, cells) in enumerate(rows, done + 1):
        text = cells[layout.text]
        if text is ABSENT:
            raise HasocError(f"{table.name}, row {number}: no {table.header[layout.text]!r}. Give the post its text.")
        if len(text) > limits.POST_CHARACTERS:
            raise HasocError(
                f"{table.name}, row {number}: the post has {len(text):,} characters, above the limit of "
                f"{limits.POST_CHARACTERS:,}. Shorten it, or look for a quote that is not closed."
            )
        if table.separator and "\n" in text and _swallows_rows(cells, table.separator, layout, readers):
            raise HasocError(
                f"{table.name}, row {number}: a stray quote has joined the following rows to the post "
                f"{text[:40]!r}. Put the post in quotes and double each quote inside it."
            )
        if layout.id is None:
            posts.ids.append(str(number if isinstance(table, PlainText) else count))
        else:
            posts.ids.append(cells[layout.id].strip())
        posts.texts.append(text)
        posts.rows.append(number)
        for values, at in kept:
            values.append(cells[at].strip())
    return posts, splits


def _swallows_rows(cells: list[str], separator: str, layout: Layout, readers: dict[int, LabelReader]) -> bool:
    """Whether a post's first line ends as a row does, and its last line starts as one: two stray quotes have met."""
    at, lines = layout.text, cells[layout.text].split("\n")
    after = len(cells) - at - 1
    start, end = lines[-1].split(separator), lines[0].split(separator)
    if len(start) <= at or len(end) <= after:
        return False
    other = [*start[:at], "", *end[len(end) - after :]]
    signs = [other[place] in reader for place, reader in readers.items() if cells[place].strip()]
    if layout.id is not None:
        own, found = cells[layout.id].strip(), other[layout.id].strip()
        if not signs and own.isdecimal() and len(own) < 5:  # a line may well start with a small number
            return found == str(int(own) + len(lines) - 1)
        signs.append(re.sub(r"\d+", "0", own) == re.sub(r"\d+", "0", found) and bool(re.search(r"\d", own)))
    return bool(signs) and all(signs)
