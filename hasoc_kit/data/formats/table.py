"""Any file as a header and rows of equal width. Knows nothing of tasks."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from pathlib import Path

from hasoc_kit.data.formats import records
from hasoc_kit.data.formats.objects import has_objects, object_rows
from hasoc_kit.data.formats.sources import Record, Source, once_a_source
from hasoc_kit.util.errors import HasocError, listing


class NoHeader(HasocError):
    """The file lacks the columns that were looked for."""


def key(name: str) -> str:
    """What is left of a column's name without letter case, spaces and punctuation."""
    return re.sub(r"[\s_.\-\ufeff\u200b\"]+", "", name.casefold())


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    body: Iterable[Record]
    separator: str | None = None
    header_row: int = 0
    """0 if the file has no header row."""
    title: str = ""
    """What was passed over above the rows of a file with no header."""

    def find(self, names: Iterable[str]) -> int | None:
        """The place of the first of these columns that the table has."""
        for name in names:
            places = [place for place, found in enumerate(self.header) if key(found) == key(name)]
            if not key(name):  # the unnamed index column that pandas writes
                places = [0] if key(self.header[0]) in ("", "unnamed:0") else []
            elif len(places) > 1:
                places = [place for place in places if self.header[place] == name] or places
            if len(places) > 1:
                raise HasocError(f"{self.name} has {len(places)} columns named {name!r}. Rename or remove all but one.")
            if places:
                return places[0]
        return None

    def require(self, names: Sequence[str], what: str) -> int:
        if (place := self.find(names)) is None:
            raise NoHeader(
                f"{self.name} has no column for {what}: its columns are {listing(map(repr, self.header), 12)}. "
                f"Name that column {names[0]!r}, or pass the --edition that the file belongs to."
            )
        return place

    def __iter__(self) -> Iterator[Record]:
        """The rows that hold something. A row of the wrong width is an error, since its cells may have shifted."""
        width, header = len(self.header), self.header
        for number, cells in self.body:
            blank = not (cells and cells[0].strip()) and not "".join(cells).strip()
            if blank and not (width == len(cells) == 1 and isinstance(cells[0], records.Marked)):
                continue
            if len(cells) != width:
                if len(cells) < width or "".join(cells[width:]).strip():
                    raise HasocError(
                        f"{self.name}, row {number}: found {len(cells)} cells where {width} are expected "
                        f"({listing(header)}), starting {cells[0][:40]!r}. Complete the row, or put a text that holds "
                        "the separator or a line break in double quotes."
                    )
                del cells[width:]
            if width == 1 or cells != header:  # files that were joined repeat their header
                yield number, cells


def open_table(source: Source, names: Collection[str] | None, plain_quotes: bool = False, least: int = 1) -> Table:
    """The table whose header holds most of `names`, and `least` or more; for None, the first full row is the header."""
    if has_objects(source):
        return Table(source.name, *object_rows(source))
    wanted = {key(name) for name in names or ()} - {""}

    def worth(cells: list[str]) -> int:
        return len(wanted & set(map(key, cells))) if names else len(filled(cells))

    views = glances(source)
    found = {view: row for view, rows in views.items() if (row := _header(rows, worth)) and worth(row[1]) >= least}
    if not found:
        raise NoHeader(
            f"{source.name} has no header that names a column such as {listing(dict.fromkeys(filled(names or ())), 4)}"
            f": {opening(source)}. Add or correct the header, "
            "pass the right --edition, or describe the file with `hasoc-kit tasks new NAME --from FILE`."
        )
    merit = {view: (worth(cells), 0 if source.is_workbook else len(cells)) for view, (_, cells) in found.items()}
    view, *rivals = (view for view in found if merit[view] == max(merit.values()))
    if source.is_workbook and rivals:
        raise HasocError(f"{source.name} has posts on several sheets: {listing([view, *rivals])}. Save each apart.")
    number, header = found[view]
    if source.is_workbook:
        separator, rows = None, iter(source.sheets[view])
    else:
        separator = view if len(header) > 1 else records.WHOLE_LINE
        spaced = [cell.startswith(" ") for cell in header] == [False] + [True] * max(1, len(header) - 1)
        rows = records.delimited(source, separator, plain_quotes, spaced)
    for above, cells in rows:
        if above == number:
            break
        if len(filled(cells)) >= max(2, len(filled(header))):
            raise HasocError(f"{source.name}, row {above}: data stands above the header in row {number}. Move it down.")
    return _trimmed(Table(source.name, [cell.strip() for cell in header], rows, separator, number))


def headerless_table(
    source: Source, columns: Sequence[str], plain_quotes: bool = False, separator: str | None = None
) -> Table | None:
    """The file under these column names, if most of its first rows are that wide. `separator` is tried first."""
    if has_objects(source):
        return None
    for view, rows in sorted(glances(source).items(), key=lambda glance: glance[0] != separator):
        if view == "\t" and not source.is_workbook and usual_width(rows) != len(columns):  # quotes may be plain text
            rows = [(number, line.split("\t")) for number, line in enumerate(source.head, 1) if line.strip()]
        if usual_width(rows) == len(columns):
            body = source.sheets[view] if source.is_workbook else records.delimited(source, view, plain_quotes)
            number, title = _title(source, rows)
            below = (row for row in body if row[0] > number)
            return Table(source.name, list(columns), below, None if source.is_workbook else view, title=title)
    return None


def _title(source: Source, rows: list[Record]) -> tuple[int, str]:
    """The row and text of a title above rows that have no header: a cell that stands alone, and is no id."""
    alone = list(takewhile(lambda row: len(filled(row[1])) == 1, rows))
    rest = rows[len(alone) :]
    if not alone or not rest or any(len(filled(cells)) == 1 for _, cells in rest):
        return 0, ""
    number, title = alone[-1][0], filled(alone[-1][1])[0].strip()
    if all(re.fullmatch(r"\S*\d\S*", cells[0].strip()) for _, cells in rest):  # the first column holds ids
        return (0, "") if any(re.fullmatch(r"\S*\d\S*", filled(cells)[0]) for _, cells in alone) else (number, title)
    if rest[0][0] > number + 1 or title.startswith("sep="):  # an empty row sets it apart
        return number, title
    raise HasocError(
        f"{source.name}, row {number}: {title[:40]!r} stands alone, and the rows below have {usual_width(rest)} cells. "
        "If it is a title, delete it. If it is a post, complete its row."
    )


def read_table(path: Path | Source, columns: Sequence[str], optional: Sequence[str] = ()) -> dict[str, list[str]]:
    """The named columns of any table. An optional column that is absent is left out."""
    table = open_table(Source.of(path), [*columns, *optional])
    places = {name: table.require([name], name) for name in columns}
    places |= {name: place for name in optional if (place := table.find([name])) is not None}
    rows = [cells for _, cells in table]
    return {name: [cells[place] for cells in rows] for name, place in places.items()}


@once_a_source
def glances(source: Source) -> dict[str, list[Record]]:
    """The first rows of each sheet, or under each separator."""
    if has_objects(source):
        return {"": [(0, header)] if filled(header := object_rows(source)[0]) else []}
    if source.is_workbook:
        return {name: list(islice((row for row in rows if filled(row[1])), 40)) for name, rows in source.sheets.items()}
    if any("\0\0" in line or line.count("\0") > len(line) // 4 + 2 for line in source.head):
        raise HasocError(f"{source.name} is binary, or UTF-16 with no byte-order mark. Save it as CSV in UTF-8.")
    return {separator: records.glance(source.head, separator) for separator in records.SEPARATORS}


def opening(source: Source) -> str:
    """How a file starts, for a message."""
    first = next((rows[0][1] for rows in sorted(glances(source).values(), key=usual_width, reverse=True) if rows), None)
    return f"its first row is {listing((repr(cell[:30]) for cell in first), 6)}" if first else "it is empty"


def filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def usual_width(rows: list[Record]) -> int:
    """The commonest number of cells, not counting empty ones at the end."""
    widths = [max(place for place, cell in enumerate(cells, 1) if cell.strip()) for _, cells in rows]
    return max(widths, key=widths.count, default=0)


def _header(rows: list[Record], worth: Callable[[list[str]], int]) -> Record | None:
    """The best of the first rows. One known word further down is more likely a post than a header."""
    best = max(rows[:20], key=lambda row: min(worth(row[1]), max(2, usual_width(rows))), default=None)
    if best is None or not worth(best[1]):
        return None
    below = [row for row in rows if row[0] > best[0]]
    convincing = best is rows[0] or worth(best[1]) > 1 or 1 < usual_width([best]) == usual_width(below)
    return best if convincing else None


def _trimmed(table: Table) -> Table:
    """Without the empty, unnamed columns that a spreadsheet leaves at either side."""
    body = iter(table.body)
    first = list(islice(body, 40))
    header = table.header
    used = [i for i, name in enumerate(header) if name or any(filled(cells[i : i + 1]) for _, cells in first)]
    rows: Iterable[Record] = chain(first, body)
    if start := used[0]:
        rows = ((number, cells if filled(cells[:start]) else cells[start:]) for number, cells in rows)
    return Table(table.name, header[start : used[-1] + 1], rows, table.separator, table.header_row)
