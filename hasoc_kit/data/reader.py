"""A task's files as datasets. Every row is read or refused: none is dropped."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.findings import SCIENTIFIC
from hasoc_kit.data.formats import limits
from hasoc_kit.data.formats.records import ABSENT
from hasoc_kit.data.formats.sources import Record, Source, rereadable
from hasoc_kit.data.formats.table import NoHeader, Table, headerless_table, open_table, read_table
from hasoc_kit.data.layout import LabelReader, Layout, open_posts
from hasoc_kit.util.errors import HasocError, listing

__all__ = ["read_dataset", "read_labels", "read_table", "stream_posts"]


def read_dataset(
    path: Path | str | Source, task: Task, *, lang: str | None = None, need: str | None = None, check_ids: bool = True
) -> Posts:
    """Posts, with whichever labels the file has. `need` names a subtask whose labels must be there."""
    table = open_posts(Source.of(path), task, plain_text=not need)
    layout = Layout.of(table, task, lang, need)
    dataset, cells = _collect(table, table, task, layout)
    if not dataset:
        raise HasocError(f"{table.name} holds no posts. Give a file with one post a row.")
    if len(dataset) > 1 and not any(dataset.texts):
        raise HasocError(f"{table.name}: the column {table.header[layout.text]!r} is empty. Put the posts there.")
    for name, values in cells.items():
        if name == (need or "").upper() or any(map(str.strip, values)):
            dataset.labels[name] = _labels(values, task.subtasks[name], dataset)
    if check_ids:
        _require_ids(dataset, unique=True)
    return dataset


def stream_posts(path: Path | None, task: Task, size: int) -> Iterator[Posts]:
    """The posts in order, `size` at a time, without labels. None is standard input."""
    with rereadable(path) as source:
        table = open_posts(source, task)
        layout, rows, done = Layout.of(table, task), iter(table), 0
        while chunk := _collect(islice(rows, size), table, task, layout, done)[0]:
            _require_ids(chunk, unique=False)
            done += len(chunk)
            yield chunk
        if not done:
            raise HasocError(f"{table.name} holds no posts. Give a file with one post a row.")


def read_labels(path: Path | Source, task: Task, subtask: str) -> Posts:
    """Gold labels that stand in a file of their own, by id, with or without a header. The texts are empty."""
    source, declared = Source.of(path), task.subtask(subtask)
    ids, labels = [*task.columns.id, "id"], [*declared.columns, "label"]
    try:
        table = open_table(source, ids + labels)
    except NoHeader:
        if (headerless := headerless_table(source, ["id", "label"])) is None:
            raise
        table = headerless
    at_id, at_label, rows = table.require(ids, "ids"), table.require(labels, "labels"), list(table)
    names, numbers = [cells[at_id].strip() for _, cells in rows], [number for number, _ in rows]
    dataset = Posts(names, [""] * len(rows), rows=numbers, source=source.name)
    dataset.labels[declared.name] = _labels([cells[at_label] for _, cells in rows], declared, dataset)
    _require_ids(dataset, unique=True)
    return dataset


def _collect(
    rows: Iterable[Record], table: Table, task: Task, layout: Layout, done: int = 0
) -> tuple[Posts, dict[str, list[str]]]:
    """The posts, and each subtask's label cells as they stand."""
    dataset = Posts([], [], columns={name: [] for name in layout.extra}, source=table.name)
    labels: dict[str, list[str]] = {name: [] for name in layout.labels}
    kept = [(dataset.columns[name], at) for name, at in layout.extra.items()]
    kept += [(labels[name], at) for name, at in layout.labels.items()]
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
        dataset.ids.append(str(count) if layout.id is None else cells[layout.id].strip())
        dataset.texts.append(text)
        dataset.rows.append(number)
        for values, at in kept:
            values.append(cells[at].strip())
    return dataset, labels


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


def _labels(cells: list[str], subtask: Subtask, dataset: Posts) -> list[str | None]:
    reader, spellings = LabelReader(subtask), set(cells)
    if unknown := {cell for cell in spellings if cell not in reader}:
        wrong = [index for index, cell in enumerate(cells) if cell in unknown]
        found = f"unknown label {cells[wrong[0]][:40]!r}" if cells[wrong[0]] else "no label"
        more = f" Also wrong: rows {listing(dataset.rows[index] for index in wrong[1:])}." if wrong[1:] else ""
        raise HasocError(
            f"{dataset.source}, row {dataset.rows[wrong[0]]}: {found} for subtask {subtask.name}. Use one of "
            f"{listing(subtask.labels)}, or declare the label in the task file.{more}"
        )
    meaning = {cell: reader[cell] for cell in spellings}
    return [meaning[cell] for cell in cells]


def _require_ids(dataset: Posts, unique: bool) -> None:
    first: dict[str, int] = {}
    for name, row in zip(dataset.ids, dataset.rows, strict=True):
        if not name:
            raise HasocError(f"{dataset.source}, row {row}: the id is empty. Give the post an id, or remove the row.")
        if unique and first.setdefault(name, row) != row:
            rounded = SCIENTIFIC.fullmatch(name)
            fix = "A spreadsheet has rounded the ids: use the original file" if rounded else "Give each post its own id"
            raise HasocError(f"{dataset.source}, row {row}: the id {name!r} is also in row {first[name]}. {fix}.")
