"""The columns of a file that no task describes yet."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from hasoc_kit.data.drafting import names
from hasoc_kit.data.drafting.cells import with_votes_apart
from hasoc_kit.data.formats import records
from hasoc_kit.data.formats.objects import has_objects
from hasoc_kit.data.formats.sources import Record, Source
from hasoc_kit.data.formats.table import Table, filled, glances, headerless_table, key, open_table, usual_width
from hasoc_kit.util.errors import HasocError

# Lines that start with their label: fastText's way, a label of two levels, and one word.
_LINES = (
    r"__label__(?P<label>\S+) +(?P<text>.*)",
    r"(?P<fine>(?P<coarse>[^\s:,;]+):[^\s,;]+) +(?P<text>.*)",
    r"(?P<label>[^\s,;|]+) +(?P<text>[^\t]*)",
)
_LABEL_LAST = r"(?P<text>.*);(?P<label>[^;]+);?"


@dataclass(eq=False)
class Sample:
    """A file's cells, and what has been found out about it so far."""

    source: Source
    table: Table
    dialect: dict[str, Any]
    """What a task file must declare to read it."""
    columns: dict[str, list[str]]
    rows: list[int]
    """Each row's number in the file."""
    named: bool = True
    """The user named the file itself, and not a folder or zip that holds it."""
    roles: dict[str, str] = field(default_factory=dict)
    """The column for each of `text`, `id`, `context`, `group` and `split` that it has."""
    split: str | None = None
    lang: str | None = None
    subtask: str | None = None
    """Set if the file serves one subtask alone."""
    labels: dict[str, str] = field(default_factory=dict)
    """The column of each subtask that it has labels for."""
    joined: dict[str, tuple["Sample", str]] = field(default_factory=dict)
    """For each of `columns` that was joined by id from a file of labels: that file, and the column's name there."""

    @property
    def name(self) -> str:
        return PurePath(self.source.name).name

    @property
    def gold_files(self) -> list["Sample"]:
        return list(dict.fromkeys(file for file, _ in self.joined.values()))

    @property
    def has_header(self) -> bool:
        return bool(self.table.header_row) or has_objects(self.source)

    def find(self, name: str) -> str | None:
        """The column of this name, in whatever letter case and punctuation."""
        return name if name in self.columns else next((own for own in self.columns if key(own) == key(name)), None)

    def cells(self, role: str) -> list[str]:
        return self.columns[self.roles[role]] if role in self.roles else []

    def free(self) -> dict[str, list[str]]:
        """The columns that have no role yet."""
        return {name: cells for name, cells in self.columns.items() if name not in self.roles.values()}


def sample_of(source: Source, named: bool = True, may_be_empty: bool = False) -> Sample:
    table, dialect = _open(source)
    rows = list(table)
    if not rows and not may_be_empty:
        raise HasocError(f"{source.name} holds no posts. Give a file with one post a row.")
    columns: dict[str, list[str]] = {}
    for at, name in enumerate(table.header):
        columns.setdefault(name, with_votes_apart([cells[at].strip() for _, cells in rows]))
    if "line" in dialect and "coarse" in columns:  # the outer group comes first in the pattern
        columns = {"coarse": columns["coarse"]} | columns
    return Sample(source, table, dialect, columns, [number for number, _ in rows], named)


def _open(source: Source) -> tuple[Table, dict[str, Any]]:
    if has_objects(source):
        return open_table(source, None), {}
    views, known = glances(source), set(map(key, names.HEADERS))
    if not any(views.values()):
        raise HasocError(f"{source.name} is empty. Give a file with one post a row.")
    for rows in views.values():
        start = next((at for at, (_, cells) in enumerate(rows) if len(filled(cells)) >= usual_width(rows) - 1), 0)
        for _, cells in rows[: start + 3]:
            if known & set(map(key, cells)) and (len(cells) > 1 or _best_view(source) is None):
                return open_table(source, cells), {}
    view = _best_view(source)
    if not source.is_workbook and view != "\t" and (by_pattern := _by_pattern(source, *_LINES)):
        return by_pattern
    if view is None:
        return _one_column(source)
    rows, width = views[view], usual_width(views[view])
    full = [cells for _, cells in rows if len(filled(cells)) + (not cells[0]) >= min(width, max(3, width - 1))]
    if full and _is_header(full[0], full[1:]):
        return open_table(source, full[0]), {}
    if view == ";" and width == 2 and _has_bare_semicolons(source) and (by_pattern := _by_pattern(source, _LABEL_LAST)):
        return by_pattern
    columns = [f"column_{number}" for number in range(1, width + 1)]
    # Where every line has as many tabs, no quote can be there to protect one.
    plain = view == "\t" and not source.is_workbook and len({line.count("\t") for line in filled(source.head)}) == 1
    if (table := headerless_table(source, columns, plain, view)) is None:
        return open_table(source, None), {}
    return table, {"headerless": columns} | ({"plain_quotes": True} if plain else {})


def _best_view(source: Source) -> str | None:
    """The sheet or separator under which most rows have the same number of cells, and more than one."""

    def evenness(view: str) -> float:
        rows: list[Record] = glances(source)[view]
        if view == "\t" and not source.is_workbook:  # where a stray quote does not join rows
            rows = [(0, line.split("\t")) for line in source.head if line.strip()]
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        return round(max(widths.values(), default=0) / max(1, len(rows)), 1)

    widths = {view: usual_width(rows) for view, rows in glances(source).items()}
    best = max(widths, key=lambda view: (evenness(view), view == "\t", widths[view]))
    return best if evenness(best) >= 0.7 and widths[best] > 1 else None


def _has_bare_semicolons(source: Source) -> bool:
    """Whether some line has more cells than a text and a label, and no quotes to show where its text ends."""
    return any(len(filled(line.split(";"))) > 2 and not line.startswith('"') for line in source.lines())


def _by_pattern(source: Source, *patterns: str) -> tuple[Table, dict[str, Any]] | None:
    lines = [line.removesuffix("\n") for line in source.head if line.strip()]
    for pattern in map(re.compile, patterns):
        found = [match[pattern.groupindex.get("label", 1)] for line in lines if (match := pattern.fullmatch(line))]
        fits = len(found) == len(lines) >= 2 * len(set(found)) > 2
        if fits and not (pattern.pattern == _LINES[-1] and _are_ordinary_words(found, lines)):
            table = Table(source.name, list(pattern.groupindex), records.matched(source, pattern))
            return table, {"line": pattern.pattern}
    return None


def _are_ordinary_words(first_words: list[str], lines: list[str]) -> bool:
    """Posts' own first words repeat as labels do. But many come only once, or they are common inside the posts too."""
    counts = Counter(first_words)
    once = sum(count == 1 for count in counts.values())
    inside = sum(word in counts for line in lines for word in line.split()[1:])
    return once > 1 + len(lines) / 20 or inside > len(lines)


def _one_column(source: Source) -> tuple[Table, dict[str, Any]]:
    """A first line of one word is a header, unless it comes again, as a label does."""
    lines = [] if source.is_workbook else [line.strip() for line in source.head]
    if source.is_workbook or (re.fullmatch(r"[^\W\d]+", lines[0]) and lines[0] not in lines[1:]):
        return open_table(source, None), {}
    return Table(source.name, ["text"], records.plain(source, records.WHOLE_LINE)), {}


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    """Each column votes on whether its first cell is like the cells below it."""
    if first == [str(number) for number in range(len(first))]:  # pandas' names for columns that have none
        return True
    votes = []
    for at, cell in enumerate(map(str.strip, first)):
        column = filled(row[at].strip() for row in below if at < len(row))
        if not cell or not column:
            continue
        if 2 * len(set(column)) <= len(column) + 1 or cell in column:  # labels
            votes.append(cell in column or cell.isdecimal())
        elif all(re.fullmatch(r"\S*\d\S*", each) for each in column):  # ids or numbers
            votes.append(bool(re.search(r"\d", cell)))
        else:
            votes.append(len(cell.split()) > 2 or len(cell) > 30 or (len(cell) > 7 and not cell.isascii()))
    return 2 * sum(votes) < len(votes)
