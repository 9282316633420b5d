"""Lines of text as rows of cells: delimited, or matched by a pattern."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from hasoc_kit.data.formats import limits
from hasoc_kit.data.formats.sources import Record, Source, once_a_source
from hasoc_kit.util.errors import HasocError

SEPARATORS = "\t,;|"
WHOLE_LINE = "\0"
"""The separator of a file with one column."""

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class Marked(str):
    """An empty cell that was written out, unlike a blank line. Alone in its row, it still makes a row."""


ABSENT = Marked()
"""A field that a row of JSON or Parquet does not have."""
EMPTY = Marked()
"""An empty text that was written out, as `""` is."""

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))


def quoted(source: Source, separator: str, spaced: bool = False) -> Iterator[Record]:
    """By the rules of CSV, strictly, so that a stray quote is an error and not the start of one long cell."""
    rows, number = csv.reader(source.lines(), delimiter=separator, skipinitialspace=spaced, strict=True), 0
    try:
        for number, cells in enumerate(rows, 1):
            yield number, [EMPTY] if cells == [""] else cells
    except csv.Error as error:
        raise HasocError(
            f"{source.name}, row {number + 1}: a quote opens a cell and does not close it ({error}). "
            'Put the whole cell in quotes and double each quote inside it: "she said ""no""".'
        ) from None


def plain(source: Source, separator: str, unescape: bool = False) -> Iterator[Record]:
    """A row a line, with quotes as plain text. `unescape` still undoes a cell that has clearly been CSV-quoted."""
    for number, line in enumerate(source.lines(), 1):
        cells = line.removesuffix("\n").split(separator)
        if unescape and '""' in line:
            cells = [cell[1:-1].replace('""', '"') if _escaped(cell) else cell for cell in cells]
        yield number, cells


def delimited(source: Source, separator: str, plain_quotes: bool = False, spaced: bool = False) -> Iterator[Record]:
    """Tab-separated files come with and without CSV's quoting, so the whole file is asked which it has.

    `spaced` says that a space follows each separator.
    """
    if separator == "\t" and not _follows_csv(source, plain_quotes):
        return plain(source, separator, unescape=not plain_quotes)
    return quoted(source, separator, spaced)


def _escaped(cell: str) -> bool:
    return '""' in cell[1:-1] and bool(_QUOTED.fullmatch(cell))


@once_a_source
def _follows_csv(source: Source, plain_quotes: bool) -> bool:
    lines, evidence = source.lines(), not plain_quotes
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter="\t", strict=True):
            if len(raw) > 1:
                if len(cells) > 1 and all(line.count("\t") == len(cells) - 1 for line in raw if line.strip()):
                    return False  # two stray quotes have paired up across complete rows
                evidence = True
            elif not evidence and '"' in raw[0]:
                parts = raw[0].removesuffix("\n").split("\t")
                evidence = any(map(_escaped, parts)) or (len(parts) > 1 and all(map(_QUOTED.fullmatch, parts)))
            raw.clear()
    except csv.Error:
        return False
    return evidence


def glance(lines: Iterable[str], separator: str) -> list[Record]:
    """The first rows that hold something, read leniently: enough to find a header."""
    rows = enumerate(csv.reader(lines, delimiter=separator), 1)
    try:
        return list(islice(((number, cells) for number, cells in rows if "".join(cells).strip()), 40))
    except csv.Error:
        return []


def matched(source: Source, pattern: re.Pattern[str]) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        if match := pattern.fullmatch(line.removesuffix("\n")):
            yield number, list(match.groupdict("").values())
        elif line.strip():
            raise HasocError(
                f"{source.name}, row {number}: {line.strip()[:40]!r} does not match the task's line pattern "
                f"{pattern.pattern}. Correct the row or the task file."
            )
