"""Reading a run file as people save it. Whether a leaderboard would take it is the validator's question."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.formats import records
from hasoc_kit.data.formats.sources import Record, Source
from hasoc_kit.data.formats.table import NoHeader, Table, headerless_table, open_table
from hasoc_kit.data.layout import ID_NAMES, LabelReader
from hasoc_kit.submission.columns import LABEL_NAMES, prediction_columns
from hasoc_kit.submission.form import Form
from hasoc_kit.submission.tables import is_official, unprotected
from hasoc_kit.util.errors import HasocError, listing


@dataclass(frozen=True)
class RunFile:
    source: Source
    forms: list[Form]
    """One for each subtask that the file holds."""
    table: Table
    posts: Posts
    """Without ids or texts in the file, the ids are row numbers and the texts are empty."""
    cells: dict[str, list[str]]
    """The labels and shares as they stand, under their cells' names, such as `label:A`."""
    has_ids: bool
    has_texts: bool

    @property
    def form(self) -> Form:
        return self.forms[0]

    def parts(self) -> list["RunFile"]:
        """The file as each of its subtasks sees it."""
        return [replace(self, forms=[form]) for form in self.forms]


def read_run_file(source: Source, task: Task, subtask: str | None = None, format: str | None = None) -> RunFile:
    """Without `subtask`, the header tells which it holds, else the labels, else the file's name."""
    asked = [Form.of(task, subtask, format)] if subtask else []
    forms = asked + [form for form in Form.all(task, format) if form not in asked]
    table = _open(source, forms)
    rows = list(table)
    if not rows:
        raise HasocError(f"{source.name} holds no predictions. Write it again with `hasoc-kit predict`.")
    protects = not is_official(forms[0].declared) and table.separator is not None

    def column(at: int) -> list[str]:
        return [unprotected(cells[at]) if protects else cells[at] for _, cells in rows]

    places = prediction_columns(table, forms)
    cells = {cell: column(at) for own in places.values() for cell, at in own.items()}
    found = [form for form in forms if form.subtask.name in places]
    if not found or (subtask and found[0] is not forms[0]):
        held = f"it is a run of subtask {listing(places)}" if found else f"its columns are {listing(table.header)}"
        raise HasocError(
            f"{source.name} has no labels for subtask {forms[0].subtask.name}: {held}. "
            f"Expected {listing(forms[0].names)}."
        )
    held_forms = _held(source, found, places, cells, asked=bool(subtask))
    form, named = held_forms[0], dict(zip(held_forms[0].cells, held_forms[0].names, strict=True))
    at_id = table.find([named.get("id", "id"), *filter(None, task.columns.id), *ID_NAMES])
    if at_id is None and "id" in named:
        raise HasocError(f"{source.name} has no column of ids, only {listing(table.header)}. Add {named['id']!r}.")
    at_text = table.find([named.get("text", "text")])
    extra = {name: at for name in form.extra if (at := table.find([named[name], name])) is not None}
    posts = Posts(
        ids=[str(n) for n in range(1, len(rows) + 1)] if at_id is None else [name.strip() for name in column(at_id)],
        texts=[""] * len(rows) if at_text is None else column(at_text),
        columns={name: [value.strip() for value in column(at)] for name, at in extra.items()},
        rows=[number for number, _ in rows],
        source=source.name,
    )
    return RunFile(source, held_forms, table, posts, cells, at_id is not None, at_text is not None)


def generic_format(source: Source, task: Task) -> str | None:
    """The generic format that a file is in, if any. Their columns run from `id` to `text`."""
    try:
        table = open_table(source, ["id", "text"], least=2)
    except HasocError:
        return None
    if (table.header[0], table.header[-1]) != ("id", "text") or table.header in (f.header for f in Form.all(task)):
        return None
    if table.separator:
        return "tsv" if table.separator == "\t" else "csv"
    return syntax_of(source)


def syntax_of(source: Source) -> str:
    """Of a file that has no separator: `xlsx`, `json` or `jsonl`."""
    if source.is_workbook:
        return "xlsx"
    return "json" if source.start.startswith("[") else "jsonl"


def strict_rows(source: Source, form: Form) -> Iterator[Record]:
    """The rows of a delimited file, read exactly as its format declares."""
    read = records.plain if form.declared.syntax == "plain" else records.quoted
    return islice(read(source, form.declared.separator), bool(form.header), None)


def _open(source: Source, forms: list[Form]) -> Table:
    """By its header, else under the names of the declared cells."""
    first = forms[0]
    names = [name for form in forms for name in (*form.header, *form.subtask.columns, *form.subtask.derived)]
    names += [*first.task.columns.id, *ID_NAMES, *LABEL_NAMES, "text"]
    plain = first.declared.syntax == "plain"
    try:
        return open_table(source, names, plain, least=1 if first.header else 2)
    except NoHeader:
        for form in forms:
            cells = form.declared.cells if len(form.declared.cells) == len(form.cells) else form.cells
            if table := headerless_table(source, cells, plain, form.declared.separator):
                return table
    raise HasocError(
        f"{source.name} is not a run file of {first.task.name}, which has the columns {listing(first.names)}. "
        "Check the file, or pass the right --edition."
    )


def _held(
    source: Source, forms: list[Form], places: dict[str, dict[str, int]], cells: dict[str, list[str]], asked: bool
) -> list[Form]:
    """Of the subtasks that the columns could be for, those that the file holds. If one was `asked` for, it is first."""

    def known(form: Form) -> float:
        """The share of the subtask's spellings in the file that are its labels; for shares, whether there are any."""
        reader, found = LabelReader(form.subtask), set(cells.get(f"label:{form.subtask.name}", ()))
        return sum(bool(cell) and cell in reader for cell in found) / len(found) if found else 1

    first, columns = forms[0], [at for own in places.values() for at in own.values()]
    if len(set(columns)) == len(columns):  # each subtask has columns of its own
        if first.declared.joint or (first.generic and first.subtasks[1:]):
            held = [f for f in forms if f.subtask in first.subtasks and (known(f) or not f.subtask.languages)] or forms
            names = [form.subtask.name for form in held]
            return [
                replace(f, subtasks=tuple(s for s in f.subtasks if s.name in names)) if f.generic else f for f in held
            ]
        if not asked and "label" in first.declared.cells and (filled := [form for form in forms if known(form)]):
            return filled
    if asked:
        return [first]
    best = max(map(known, forms))
    fitting = [form for form in forms if known(form) == best]
    chosen = [form for form in fitting if form.fits_name(Path(source.name).name)] or fitting
    if len(chosen) > 1 and best:
        raise HasocError(f"{source.name} could be a run of {listing(f.subtask.name for f in chosen)}. Pass --task.")
    return chosen[:1]
