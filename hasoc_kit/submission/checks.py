"""The checks of one run file: its form, its labels, and its rows against the test posts."""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.data.findings import SCIENTIFIC, Finding, count, repeated_ids, scientific_ids
from hasoc_kit.data.layout import LabelReader
from hasoc_kit.submission.formats import Form
from hasoc_kit.submission.runfile import RunFile, strict_rows
from hasoc_kit.util.errors import listing


def form_faults(run: RunFile) -> Iterator[Finding]:
    """What a person reads past and a leaderboard's script does not."""
    source, form, table, name = run.source, run.form, run.table, run.source.name
    declared = form.declared
    if source.is_workbook:
        yield Finding(name, "format", "this is a workbook. A run file is text: write it with `hasoc-kit predict`.")
        return
    with source.path.open("rb") as file:
        marked = file.read(3) == codecs.BOM_UTF8
    if marked or source.encoding not in ("utf_8_sig", "ascii"):
        found = "starts with a byte-order mark" if marked else f"is in {source.encoding}"
        yield Finding(name, "encoding", f"the file {found}. Save it as plain UTF-8.")
    separator = None if declared.syntax == "jsonl" else declared.separator
    if table.separator != separator:
        found, wanted = (f"separated by {each!r}" if each else "JSON Lines" for each in (table.separator, separator))
        yield Finding(name, "separator", f"the file is {found}; it must be {wanted}.")
    elif separator:
        first = source.head[0].rstrip("\n")
        if form.header and [cell.strip('"') for cell in first.split(separator)] != form.header:
            message = f"the header must be {separator.join(form.header)!r}; the first row is {first[:80]!r}."
            yield Finding(name, "header", message, [1])
        elif table.header_row and not form.header:
            yield Finding(name, "header", f"this format has no header. Remove {first[:80]!r}.", [table.header_row])
        if gaps := sorted(set(range(table.header_row + 1, run.posts.rows[-1])) - set(run.posts.rows)):
            yield Finding(name, "empty_rows", "a row is empty or repeats the header. Remove it.", gaps)
        if len(table.header) == len(form.cells):
            yield from _padding(run)


def name_faults(run: RunFile, others: Iterable[Form]) -> Iterator[Finding]:
    """An unusual name is easily changed. The name of another subtask's file would be scored as that."""
    form, name = run.form, Path(run.source.name).name
    if not form.generic and not form.fits_name(name):
        message = f"this is a run of subtask {form.subtask.name}, and such files are named {form.name}."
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


def label_faults(run: RunFile, exact: bool) -> Iterator[Finding]:
    subtask = run.form.subtask
    reader = LabelReader(subtask)
    unknown = {cell for cell in set(run.cells) if cell not in reader or not reader[cell]}
    if exact:
        unknown = set(run.cells) - set(subtask.labels)
    if unknown:
        rows = [row for row, cell in zip(run.posts.rows, run.cells, strict=True) if cell in unknown]
        found = listing(sorted(repr(cell[:30]) for cell in unknown), 4)
        message = f"unknown label {found}. Subtask {subtask.name} has exactly {listing(subtask.labels)}."
        yield Finding(run.source.name, "unknown_labels", message, rows)


def damaged_ids(run: RunFile) -> Iterator[Finding]:
    for column, values in {"the id": run.posts.ids, **run.posts.columns}.items():
        yield from scientific_ids(run.source.name, column, values, run.posts.rows)


def row_faults(run: RunFile, test: Posts) -> Iterator[Finding]:
    """Whether the rows are the test posts, each once. A post that the subtask does not apply to may be left out."""
    posts, name = run.posts, run.source.name
    if not run.has_ids and len(posts) != len(test):
        message = (
            f"found {count(len(posts), 'row')} and {test.source} has {len(test):,}. Rows are matched by their order: "
            "give one for each post, and check that this is the right split."
        )
        yield Finding(name, "row_count", message)
        return
    place = places(run, test)
    yield from repeated_ids(name, posts.ids, posts.rows)
    if extra := [index for index, at in enumerate(place) if at is None]:
        message = (
            f"{count(len(extra), 'id')} not in {test.source}, such as {posts.ids[extra[0]]!r}. "
            "Check that this is the right split and language."
        )
        yield Finding(name, "extra_ids", message, [posts.rows[index] for index in extra])
    gold, present = test.labels.get(run.form.subtask.name), set(place)
    if missing := [each for at, each in enumerate(test.ids) if at not in present and (gold is None or gold[at])]:
        message = (
            f"{count(len(missing), 'id')} of {test.source} missing ({listing(missing, 3)}). "
            "Give a label for every post, and check that this is the right split."
        )
        yield Finding(name, "missing_ids", message)
    if run.has_texts and any(test.texts):
        pairs = zip(posts.rows, posts.texts, place, strict=True)
        if other := [row for row, text, at in pairs if at is not None and _gist(text) != _gist(test.texts[at])]:
            message = f"the text is not that of {test.source} in {count(len(other), 'row')}. Check split and order."
            yield Finding(name, "other_texts", message, other)


def order_faults(run: RunFile, test: Posts) -> Iterator[Finding]:
    """What matters to a leaderboard that matches rows by their order."""
    posts, name = run.posts, run.source.name
    known = [(index, at) for index, at in enumerate(places(run, test)) if at is not None]
    if run.form.declared.ordered and len(set(posts.ids)) == len(posts):
        wanted = sorted(at for _, at in known)
        if moved := [posts.rows[index] for (index, at), due in zip(known, wanted, strict=True) if at != due]:
            yield Finding(name, "order", f"the rows are not in the order of {test.source}. Restore it.", moved)


def changed_ids(run: RunFile, test: Posts) -> Iterator[Finding]:
    """Rows whose further columns, such as the tweet's id, are not those of the post with their id."""
    posts, name = run.posts, run.source.name
    known = [(index, at) for index, at in enumerate(places(run, test)) if at is not None]
    for column in posts.columns.keys() & test.columns.keys():
        own, theirs = posts.columns[column], test.columns[column]
        if changed := [(i, at) for i, at in known if own[i] != theirs[at] and not SCIENTIFIC.fullmatch(own[i])]:
            index, at = changed[0]
            message = (
                f"{column} is {own[index]!r} where {test.source} has {theirs[at]!r}. "
                "Copy it as text, and check that this is the right split."
            )
            yield Finding(name, "changed_ids", message, [posts.rows[index] for index, _ in changed])


def other_posts(run: RunFile, test: Posts) -> Iterator[Finding]:
    """Splits may share their ids. Further ids that differ by more than rounding show that the posts are others."""
    for column in run.posts.columns.keys() & test.columns.keys():
        pairs = zip(run.posts.columns[column], places(run, test), strict=True)
        ids = [(own, test.columns[column][at]) for own, at in pairs if at is not None]
        if 2 * sum(own.isdecimal() and theirs.isdecimal() and own[:14] != theirs[:14] for own, theirs in ids) > len(
            ids
        ):
            message = f"the ids are those of {test.source}, but {column} differs. Check that this is the right split."
            yield Finding(run.source.name, "other_posts", message)


def places(run: RunFile, test: Posts) -> list[int | None]:
    """Where each row's post stands in `test`: by id, or by order if the file has no ids."""
    if not run.has_ids:
        return [at if at < len(test) else None for at in range(len(run.posts))]
    place = {name: at for at, name in enumerate(test.ids)}
    return [place.get(name) for name in run.posts.ids]


def _gist(text: str) -> str:
    """A text without the quotes and spaces that writing it may change."""
    return re.sub(r"[\s\"'\ufeff]+", "", text)
