"""Reading a run file as people save it. Whether a leaderboard would take it is the validator's question."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.formats import records
from hasoc_kit.data.formats.sources import Record, Source
from hasoc_kit.data.formats.table import NoHeader, Table, headerless_table, open_table
from hasoc_kit.data.layout import ID_NAMES, LabelReader
from hasoc_kit.submission.formats import Form
from hasoc_kit.util.errors import HasocError, listing

_LABEL_NAMES = ("label", "labels", "prediction", "predicted", "pred")


@dataclass(frozen=True)
class RunFile:
    source: Source
    form: Form
    table: Table
    posts: Posts
    """Without ids or texts in the file, the ids are row numbers and the texts are empty."""
    cells: list[str]
    """The labels as they stand."""
    has_ids: bool
    has_texts: bool


def open_run_file(source: Source, task: Task, forms: list[Form]) -> Table:
    """By its header, else under the names of the declared cells."""
    declared = forms[0].declared
    names = [name for form in forms for name in (*form.header, *form.subtask.columns)]
    names += [*task.columns.id, *ID_NAMES, *_LABEL_NAMES, "text"]
    plain = declared.syntax == "plain"
    try:
        return open_table(source, names, plain, least=1 if forms[0].header else 2)
    except NoHeader:
        if table := headerless_table(source, declared.cells, plain):
            return table
    raise HasocError(
        f"{source.name} is not a run file of {task.name}, which has the columns "
        f"{listing(forms[0].header or forms[0].cells)}. Check the file, or pass the right --edition."
    )


def read_run_file(source: Source, task: Task, subtask: str | None = None, format: str | None = None) -> RunFile:
    """Without `subtask`, the header tells it, else the file's name, else the labels."""
    forms = [Form.of(task, subtask, format)] if subtask else []
    forms += [form for form in Form.all(task, format) if form not in forms]
    table = open_run_file(source, task, forms)
    rows = list(table)
    if not rows:
        raise HasocError(f"{source.name} holds no predictions. Write it again with `hasoc-kit predict`.")
    places = {form.subtask.name: at for form in forms if (at := _label_column(table, form, forms)) is not None}
    found = [form for form in forms if form.subtask.name in places]
    if not found or (subtask and found[0] is not forms[0]):
        held = (
            f"it is a run of subtask {found[0].subtask.name}" if found else f"its columns are {listing(table.header)}"
        )
        wanted = listing(forms[0].header or forms[0].cells)
        raise HasocError(f"{source.name} has no labels for subtask {forms[0].subtask.name}: {held}. Expected {wanted}.")
    form = found[0] if subtask else _choose(source, found, {n: {c[at] for _, c in rows} for n, at in places.items()})

    def column(*names: str) -> list[str] | None:
        at = table.find(names)
        return None if at is None else [cells[at] for _, cells in rows]

    named = dict(zip(form.cells, form.header or form.cells, strict=True))
    ids = column(named.get("id", "id"), *filter(None, task.columns.id), *ID_NAMES)
    if ids is None and "id" in named:
        raise HasocError(f"{source.name} has no column of ids, only {listing(table.header)}. Add {named['id']!r}.")
    texts = column(named.get("text", "text"))
    posts = Posts(
        ids=[name.strip() for name in ids] if ids else [str(number) for number in range(1, len(rows) + 1)],
        texts=texts or [""] * len(rows),
        columns={name: [v.strip() for v in values] for name in form.extra if (values := column(named[name], name))},
        rows=[number for number, _ in rows],
        source=source.name,
    )
    labels = [cells[places[form.subtask.name]] for _, cells in rows]
    return RunFile(source, form, table, posts, labels, ids is not None, texts is not None)


def strict_rows(source: Source, form: Form) -> Iterator[Record]:
    """The rows exactly as the declaration says to read them."""
    declared = form.declared
    if declared.syntax == "jsonl":
        return records.json_lines(source)[1]
    read = records.plain if declared.syntax == "plain" else records.quoted
    return islice(read(source, declared.separator), bool(form.header), None)


def _label_column(table: Table, form: Form, forms: list[Form]) -> int | None:
    def own(form: Form) -> int | None:
        at = form.cells.index("label")
        return table.find([(form.header or form.declared.cells)[at], form.declared.cells[at], *form.subtask.columns])

    if any(own(other) is not None for other in forms):
        return own(form)
    return table.find(_LABEL_NAMES)


def _choose(source: Source, forms: list[Form], labels: dict[str, set[str]]) -> Form:
    def known(form: Form) -> float:
        reader, found = LabelReader(form.subtask), labels[form.subtask.name]
        return sum(cell in reader for cell in found) / len(found)

    best = max(map(known, forms))
    fitting = [form for form in forms if known(form) == best]
    chosen = [form for form in fitting if form.fits_name(Path(source.name).name)] or fitting
    if len(chosen) > 1 and best:
        raise HasocError(f"{source.name} could be a run of {listing(f.subtask.name for f in chosen)}. Pass --task.")
    return chosen[0]
