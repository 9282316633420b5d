"""The columns of a file that no task describes yet."""

import re
from dataclasses import dataclass
from typing import Any

from hasoc_kit.data.formats import records
from hasoc_kit.data.formats.objects import has_objects
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, Table, headerless_table, open_table
from hasoc_kit.data.layout import ID_NAMES, TEXT_NAMES
from hasoc_kit.util.errors import HasocError

# Lines that start with their label: fastText's way, a label of two levels, and one word.
_LINES = (
    r"__label__(?P<label>\S+) +(?P<text>.*)",
    r"(?P<fine>(?P<coarse>[^\s:,;]+):[^\s,;]+) +(?P<text>.*)",
    r"(?P<label>[^\s,;|]+) +(?P<text>[^\t]*)",
)


@dataclass(frozen=True)
class Sample:
    table: Table
    dialect: dict[str, Any]
    """What a task file must declare to read it."""
    columns: dict[str, list[str]]


def sample_of(source: Source) -> Sample:
    table, dialect = _open(source)
    rows = [cells for _, cells in table]
    if not rows:
        raise HasocError(f"{source.name} holds no posts. Give a file with one post a row.")
    return Sample(table, dialect, {name: [row[at].strip() for row in rows] for at, name in enumerate(table.header)})


def _open(source: Source) -> tuple[Table, dict[str, Any]]:
    try:
        return open_table(source, [*TEXT_NAMES, *ID_NAMES, "label"]), {}
    except NoHeader:
        pass
    if not source.is_workbook:
        if has_objects(source):
            return open_table(source, None), {}
        lines = [line.removesuffix("\n") for line in source.head if line.strip()]
        for pattern in map(re.compile, _LINES):
            found = [match[1] for line in lines if (match := pattern.fullmatch(line))]
            if found and len(found) == len(lines) and 2 * len(set(found)) <= len(found):
                table = Table(source.name, list(pattern.groupindex), records.matched(source, pattern))
                return table, {"line": pattern.pattern}
    table = open_table(source, None)
    # A first row whose cell recurs further down its column is a post with its label, not a header.
    if not any(name and name == cell.strip() for _, row in table for name, cell in zip(table.header, row, strict=True)):
        return open_table(source, None), {}
    names = [f"column_{number}" for number in range(1, len(table.header) + 1)]
    return headerless_table(source, names) or table, {"headerless": names}
