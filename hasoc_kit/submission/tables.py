"""Writing rows in any format: the generic ones, and whichever an edition declares."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit.core.run_format import RunFormat
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic
from hasoc_kit.util.tables import spreadsheet_text

Row = Sequence[str | float]
WriteRow = Callable[[Row], object]

_NAME, _CELLS = "{edition}_{lang}_{subtask}_{number}", ("id", "label", "text")
GENERIC = {
    "csv": RunFormat(name=f"{_NAME}.csv", cells=_CELLS),
    "tsv": RunFormat(name=f"{_NAME}.tsv", cells=_CELLS, separator="\t"),
    "jsonl": RunFormat(name=f"{_NAME}.jsonl", cells=_CELLS, syntax="jsonl"),
    "json": RunFormat(name=f"{_NAME}.json", cells=_CELLS, syntax="json"),
    "xlsx": RunFormat(name=f"{_NAME}.xlsx", cells=_CELLS, syntax="xlsx"),
}
_SYNONYMS = {"tab": "tsv", "ndjson": "jsonl"}
_NOT_WRITTEN = re.compile(
    "parquet|pq|feather|arrow|avro|orc|h5|hdf5|npy|npz|pkl|pickle|db|sqlite|xls|xlsb|xlsm|ods|numbers"
    "|zip|gz|tgz|bz2|xz|zst|7z|rar|tar|xml|html?|ya?ml|toml|md|tex|pdf|docx?"
)
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767  # Excel's limits


def format_of(path: Path) -> str | None:
    """The generic format that the extension asks for. None if it promises nothing, as `.txt` does."""
    extension = path.suffix.lower().removeprefix(".")
    if _NOT_WRITTEN.fullmatch(extension):
        zipped = " For a zip, pass --zip as well." if extension == "zip" else ""
        raise HasocError(
            f"{path}: hasoc-kit does not write tables as .{extension}. "
            f"End the name in one of {listing(f'.{name}' for name in GENERIC)}.{zipped}"
        )
    return extension if extension in GENERIC else _SYNONYMS.get(extension)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    """In the format that the extension says, else as CSV. No cell runs as a formula."""
    with atomic(path) as draft, row_writer(draft, GENERIC[format_of(path) or "csv"], header) as write:
        for row in rows:
            write(row)


def protected(text: str) -> str:
    """With an apostrophe before it if a spreadsheet would run it as a formula. `unprotected` undoes this."""
    return "'" + text if _is_formula(text.lstrip("'")) else text


def unprotected(text: str) -> str:
    return text.removeprefix("'") if _is_formula(text.lstrip("'")) else text


def _is_formula(text: str) -> bool:
    return spreadsheet_text(text) != text and not _NEGATIVE_NUMBER.fullmatch(text)


def is_official(declared: RunFormat) -> bool:
    """Whether a task file declares this format for its leaderboard, which needs every cell byte for byte."""
    return declared not in (RunFormat(), *GENERIC.values())


def delimited_cells(row: Row, declared: RunFormat) -> tuple[str, ...]:
    """A row as it stands in a file with separators. Only an official format goes without protection."""
    cells = (cell if isinstance(cell, str) else np.format_float_positional(cell, trim="-") for cell in row)
    return tuple(cells if is_official(declared) else map(protected, cells))


@contextmanager
def row_writer(path: Path, declared: RunFormat, names: Sequence[str], header: bool = True) -> Iterator[WriteRow]:
    """Yield a function that writes one row to `path`. The columns' `names` are JSON's keys, or else the `header`."""
    if declared.syntax in ("json", "jsonl"):
        with _json_writer(path, _json_keys(declared, names), array=declared.syntax == "json") as write:
            yield write
        return
    with _sheet_writer(path) if declared.syntax == "xlsx" else _delimited_writer(path, declared) as write:
        if header:
            write(names)
        yield write


@contextmanager
def _delimited_writer(path: Path, declared: RunFormat) -> Iterator[WriteRow]:
    with path.open("w", encoding="utf-8", newline="") as file:
        if declared.syntax == "plain":
            yield lambda row: file.write(declared.separator.join(delimited_cells(row, declared)) + "\n")
        else:
            table = csv.writer(file, delimiter=declared.separator, lineterminator="\n")
            yield lambda row: table.writerow(map(line_feeds, delimited_cells(row, declared)))


def line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _json_keys(declared: RunFormat, names: Sequence[str]) -> list[list[str]]:
    """The keys that lead to each cell. A share whose declared name is like `value.YES` stands in an inner object."""
    shares = {name for name, cell in zip(declared.header or (), declared.cells, strict=False) if "share:" in cell}
    return [name.split(".", 1) if name in shares and re.match(r"[^\W\d]+\.\S", name) else [name] for name in names]


@contextmanager
def _json_writer(path: Path, keys: list[list[str]], array: bool) -> Iterator[WriteRow]:
    with path.open("w", encoding="utf-8", newline="") as file:
        written = count()

        def write(row: Row) -> None:
            post: dict[str, Any] = {}
            for (*outer, last), cell in zip(keys, row, strict=True):
                (post.setdefault(outer[0], {}) if outer else post)[last] = cell
            line = json.dumps(post, ensure_ascii=False, default=np.generic.item)
            file.write((",\n" if next(written) else "\n") + line if array else line + "\n")

        file.write("[" if array else "")
        yield write
        file.write("\n]\n" if array else "")


@contextmanager
def _sheet_writer(path: Path) -> Iterator[WriteRow]:
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file, {"constant_memory": True}) as book:
        sheet, numbers = book.add_worksheet(), count()
        style = book.add_format({"num_format": "@", "quote_prefix": True})

        def write(row: Row) -> None:
            if (number := next(numbers)) == _SHEET_ROWS:
                raise HasocError(f"A sheet holds only {_SHEET_ROWS:,} rows. Write a .csv file.")
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    write_text_cell(sheet, number, column, cell, style)
                else:
                    sheet.write_number(number, column, cell)

        yield write


def write_text_cell(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """Write to an XlsxWriter sheet, never as a formula, a link or a number. Text past Excel's limit ends in "…"."""
    text = line_feeds(text if len(text) <= CELL_CHARACTERS else text[: CELL_CHARACTERS - 1] + "…")
    if text.startswith("<r>") and text.endswith("</r>"):  # write_string would store this as raw XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
