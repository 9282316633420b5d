"""What `data check` and `validate` report, and the checks that they share."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hasoc_kit.util.errors import listing

SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+")


@dataclass(frozen=True)
class Finding:
    path: str
    kind: str
    message: str
    rows: Sequence[int] = ()
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        where = f", row{'s' * (len(self.rows) > 1)} {listing(self.rows, 5)}" if self.rows else ""
        return f"{self.path}{where}: {self.message}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def repeats(values: Iterable[Hashable]) -> list[list[int]]:
    """The places of each value that occurs more than once."""
    first: dict[Hashable, int] = {}
    groups: dict[int, list[int]] = {}
    for place, value in enumerate(values):
        if (earliest := first.setdefault(value, place)) != place:
            groups.setdefault(earliest, [earliest]).append(place)
    return list(groups.values())


def scientific_ids(path: str, column: str, ids: Sequence[str], rows: Sequence[int]) -> Iterator[Finding]:
    if wrong := [place for place, name in enumerate(ids) if SCIENTIFIC.fullmatch(name)]:
        message = (
            f"{column} is in scientific notation in {count(len(wrong), 'row')}, such as {ids[wrong[0]]}: a spreadsheet "
            "has rounded it. Go back to the original file, and do not save it from a spreadsheet."
        )
        yield Finding(path, "scientific_ids", message, [rows[place] for place in wrong])


def repeated_ids(path: str, ids: Sequence[str], rows: Sequence[int]) -> Iterator[Finding]:
    if groups := repeats(ids):
        message = f"{count(len(groups), 'id')} repeated, such as {ids[groups[0][0]]!r}. Keep one row for each id."
        yield Finding(path, "repeated_ids", message, [rows[place] for group in groups for place in group])
