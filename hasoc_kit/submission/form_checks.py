"""The checks of a run file's form: its encoding, separator, header and name."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from hasoc_kit.data.findings import Finding
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.submission.form import Form
from hasoc_kit.submission.runfile import RunFile, generic_format, strict_rows, syntax_of
from hasoc_kit.submission.tables import delimited_cells
from hasoc_kit.util.errors import listing


def form_faults(run: RunFile) -> Iterator[Finding]:
    """What a person reads past and a leaderboard's script does not."""
    source, form, table, name = run.source, run.form, run.table, run.source.name
    declared = form.declared
    if source.is_gzip or source.is_parquet:
        found = "compressed with gzip" if source.is_gzip else "in Parquet"
        yield Finding(name, "format", f"the file is {found}. Write it with `hasoc-kit predict`.")
        return
    if source.is_workbook != (declared.syntax == "xlsx"):
        found = "this is a workbook, and the run file is text" if source.is_workbook else "this must be a workbook"
        yield Finding(name, "format", f"{found}. Write it with `hasoc-kit predict`.")
        return
    if not source.is_workbook:
        yield from _encoding(source)
    found, wanted = (
        _syntax(table.separator or syntax_of(source)),
        _syntax(declared.separator if form.delimited else declared.syntax),
    )
    if found != wanted:
        yield Finding(name, "separator", f"the file is {found}; it must be {wanted}.")
    elif form.delimited:
        yield from _line_faults(run)
    elif sorted(table.header) != sorted(form.names):
        yield Finding(name, "header", f"the columns must be {listing(form.names)}; found {listing(table.header)}.")


def _syntax(separator_or_name: str) -> str:
    names = {"jsonl": "JSON Lines", "json": "a JSON array", "xlsx": "a workbook"}
    return names.get(separator_or_name, f"separated by {separator_or_name!r}")


def _encoding(source: Source) -> Iterator[Finding]:
    with source.path.open("rb") as file:
        marked = file.read(3) == codecs.BOM_UTF8
    if marked or source.encoding not in ("utf_8_sig", "ascii"):
        found = "starts with a byte-order mark" if marked else f"is in {source.encoding}"
        yield Finding(source.name, "encoding", f"the file {found}. Save it as plain UTF-8.")


def _line_faults(run: RunFile) -> Iterator[Finding]:
    form, table, name, separator = run.form, run.table, run.source.name, run.form.declared.separator
    first, header = run.source.head[0].rstrip("\n"), list(delimited_cells(form.header, form.declared))
    if header and next(csv.reader([first], delimiter=separator), []) != header:
        message = f"the header must be {separator.join(header)!r}; the first row is {first[:80]!r}."
        if generic := generic_format(run.source, form.task):
            message += f" To check a file that is not for the leaderboard, pass --format {generic}."
        yield Finding(name, "header", message, [1])
    elif (table.header_row or table.title) and not header:
        yield Finding(name, "header", f"this format has no header. Remove {first[:80]!r}.", [table.header_row or 1])
    if gaps := sorted(set(range(table.header_row + 1, run.posts.rows[-1])) - set(run.posts.rows)):
        yield Finding(name, "empty_rows", "a row is empty or repeats the header. Remove it.", gaps)
    if len(table.header) == len(form.cells):
        yield from _padding(run)


def name_faults(run: RunFile, others: Iterable[Form]) -> Iterator[Finding]:
    """An unusual name is easily changed. The name of another subtask's file would be scored as that."""
    form, name = run.form, Path(run.source.name).name
    if not form.generic and not form.fits_name(name):
        held = listing(each.name for each in form.subtasks)
        message = f"this is a run of subtask {held}, and such files are named {form.name}."
        misleading = any(other.fits_name(name) for other in others)
        yield Finding(run.source.name, "name", message, severity="error" if misleading else "warning")


def _padding(run: RunFile) -> Iterator[Finding]:
    cells, rows = run.form.cells, set(run.posts.rows)
    keys = [at for at, cell in enumerate(cells) if cell in ("id", *run.form.extra)]
    padded = [
        number
        for number, row in strict_rows(run.source, run.form)
        if number in rows and (len(row) != len(cells) or any(row[at] != row[at].strip() for at in keys))
    ]
    if padded:
        message = "an id has spaces around it, or the row has empty cells to spare. Remove them."
        yield Finding(run.source.name, "padding", message, padded)
