"""Rows that name their own fields (JSON, Parquet, a DataFrame) as a header and rows of text.

A list becomes one cell with an item on each line. A nested object gives dotted columns (`user.name`), and so does a
list of objects (`annotations.label`, again with an item on each line).
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from hasoc_kit.data.formats import conversations, limits
from hasoc_kit.data.formats.records import ABSENT, EMPTY
from hasoc_kit.data.formats.sources import Record, Source, once_a_source
from hasoc_kit.data.formats.workbooks import as_text
from hasoc_kit.util.errors import HasocError

Objects = Iterator[tuple[int, dict[str, Any]]]
"""Each row's number, and its values by name."""

_JSON_LINES = (".jsonl", ".ndjson")


def has_objects(source: Source) -> bool:
    """Whether the rows name their own fields, so that there is no header or separator to look for."""
    if source.frame is not None or source.is_parquet:
        return True
    if source.is_workbook or not source.start:
        return False
    if source.suffix in _JSON_LINES or (source.suffix == ".json" and source.start[0] in "[{"):
        return True
    return bool(re.match(r'(\[\s*)?\{\s*"[^"]*"\s*:', source.start))


def object_rows(source: Source) -> tuple[list[str], Iterator[Record]]:
    """The header and the rows. A field that a row of a file leaves out, or sets to null, gives `ABSENT`."""
    header, missing = _header(source), ABSENT if source.frame is None else EMPTY
    rows = ((number, _cells(values)) for number, values in _objects(source))
    return header, ((number, [cells.get(name, missing) for name in header]) for number, cells in rows)


def class_names(source: Source, column: str) -> list[str]:
    """What the numbers in a column stand for, if it is in a Parquet file from the Hugging Face hub that says so."""
    if not source.is_parquet:
        return []
    import pyarrow.parquet

    with source.open() as file, suppress(KeyError, TypeError, msgspec.DecodeError):
        described = msgspec.json.decode(pyarrow.parquet.read_schema(file).metadata[b"huggingface"])
        return list(map(str, described["info"]["features"][column]["names"]))
    return []


@once_a_source
def _header(source: Source) -> list[str]:
    names: dict[str, bool] = {}
    for _, values in _objects(source):
        for name, cell in _flattened(values):
            names[name] = names.get(name) or bool(cell)
        if len(names) > limits.FIELDS:
            raise HasocError(f"{source.name} has more than {limits.FIELDS:,} fields. Give every post the same ones.")
    # Where a list of objects is empty in some rows, its own name is no column beside the dotted ones.
    outer = {name.rpartition(".")[0] for name in names if "." in name}
    return [name for name, used in names.items() if used or name not in outer] or [""]


def _cells(values: dict[str, Any]) -> dict[str, str]:
    return {name: cell or EMPTY for name, cell in _flattened(values) if cell is not None}


def _flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    for field, value in values.items():
        name = f"{prefix}{field}"
        if hasattr(value, "tolist"):  # NumPy's arrays and numbers
            value = value.tolist()
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}.")
        elif not isinstance(value, list | tuple):
            yield name, _text(value)
        elif value and all(isinstance(item, dict) for item in value):
            items = [{inner: _line(each) for inner, each in item.items()} for item in value]
            for inner in dict.fromkeys(inner for item in items for inner in item):
                yield f"{name}.{inner}", "\n".join(item.get(inner, "") for item in items)
        else:
            yield name, "\n".join(map(_line, value))


def _text(value: object) -> str | None:
    if value is None or (isinstance(value, float) and value != value):
        return None
    if isinstance(value, bytes):  # text from an old Parquet writer, or an image
        return None if b"\0" in value else value.decode(errors="replace")
    return as_text(value)


def _line(item: object) -> str:
    """One item of a list. If it is itself a list or an object, it is written as JSON."""
    if isinstance(item, list | dict):
        return msgspec.json.encode(item, enc_hook=str).decode()
    return " ".join((_text(item) or "").splitlines())


def _objects(source: Source) -> Objects:
    if source.frame is not None:
        return _frame(source)
    if source.is_parquet:
        return _parquet(source)
    return _json_lines(source) if _is_json_lines(source) else enumerate(_json_document(source), 1)


def _frame(source: Source) -> Objects:
    """Column by column, since pandas turns a row's integers into floats if another of its cells is one."""
    frame = source.frame
    if not frame.columns.is_unique:
        name = frame.columns[frame.columns.duplicated()][0]
        raise HasocError(f"{source.name} has several columns named {name!r}. Rename or remove all but one.")
    columns = [cells.astype(object).where(cells.notna(), None).tolist() for _, cells in frame.items()]
    return enumerate((dict(zip(frame.columns, row, strict=True)) for row in zip(*columns, strict=True)), 1)


def _parquet(source: Source) -> Objects:
    import pyarrow
    import pyarrow.parquet

    number = size = 0
    try:
        with source.open() as file:
            table = pyarrow.parquet.ParquetFile(file)
            if source.limited and table.metadata.num_rows * table.metadata.num_columns > limits.SHEET_CELLS:
                raise HasocError(f"{source.name} is above the limit of {limits.SHEET_CELLS:,} cells. Split it.")
            for batch in table.iter_batches(batch_size=256, use_threads=False):
                size += batch.nbytes * source.limited
                limits.refuse_unpacking_above(size, source.name)
                yield from enumerate(batch.to_pylist(), number + 1)
                number += len(batch)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise HasocError(f"{source.name} is not a readable Parquet file ({error}). Download it again.") from None


@once_a_source
def _is_json_lines(source: Source) -> bool:
    """Whether the file holds an object on each line, and not one JSON document."""
    if source.start.startswith("["):
        return False
    with source.text() as file:
        first, _, rest = file.read(2 * limits.LINE_CHARACTERS).strip().partition("\n")
    return source.suffix in _JSON_LINES or (first.rstrip().endswith("}") and bool(rest))


def _json_lines(source: Source) -> Objects:
    decoder = msgspec.json.Decoder(dict[str, Any])
    for number, line in enumerate(source.lines(), 1):
        try:
            if line.strip():
                yield number, decoder.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise HasocError(
                f"{source.name}, row {number}: {line.strip()[:40]!r} is not a JSON object ({error}). "
                "Put one whole object on each line."
            ) from None


@once_a_source
def _json_document(source: Source) -> list[dict[str, Any]]:
    """The rows of an array, of an object that holds the rows or the columns, or of a conversation."""
    document = source.json()
    if conversations.is_thread(document):
        return conversations.posts_of(document, source.name)
    if isinstance(document, dict):
        document = _rows_of(document)
    if all(isinstance(row, str) for row in document):
        return [{"text": row} for row in document]
    if not any(isinstance(row, dict) for row in document):
        return [{"value": row} for row in document]
    for number, row in enumerate(document, 1):
        if not isinstance(row, dict):
            raise HasocError(f"{source.name}, row {number}: {str(row)[:40]!r} is not a JSON object. Make it one.")
    return list(document)


def _rows_of(document: dict[str, Any]) -> list[Any]:
    values = list(document.values())
    if values and all(isinstance(value, dict) for value in values):
        if all(name.isdecimal() for value in values for name in value):  # pandas' default: {column: {row: cell}}
            return [{name: cells.get(row) for name, cells in document.items()} for row in values[0]]
        return [row if "id" in row else {"id": name} | row for name, row in document.items()]
    lists = {name: value for name, value in document.items() if isinstance(value, list) and value}
    tables = {name: rows for name, rows in lists.items() if all(isinstance(row, dict) for row in rows)}
    if len(tables) == len(document) > 1:  # {"train": [...], "test": [...]}
        return [{"split": name} | row for name, rows in tables.items() for row in rows]
    if len(tables) == 1 and not {"text", "tweet"} & set(document):  # {"version": 1, "data": [...]}
        return next(iter(tables.values()))
    if len(lists) == len(document) and len(set(map(len, values))) == 1:  # {column: [cells]}
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]
