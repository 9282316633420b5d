"""What speaks for a file being one task's data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hasoc_kit.core.task import Task
from hasoc_kit.data import file_names
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, Table, key
from hasoc_kit.data.layout import ID_NAMES, TEXT_NAMES, Layout, first_rows, knows_labels
from hasoc_kit.data.opening import PlainText, open_labels, open_posts

_COMMON_NAMES = {"", "_id", *ID_NAMES, *TEXT_NAMES, "label", "labels", "class"}


@dataclass(frozen=True)
class Surroundings:
    """What is known besides the file. The pairs are an edition and the name of a file of it."""

    own: Collection[str] = ()
    """The tasks that are the user's own, and not built in."""
    held: Sequence[tuple[str, str]] = ()
    beside: Sequence[tuple[str, str]] = ()
    """Training files that are being added together with this one."""


class Fit(NamedTuple):
    """The evidence for one task, the strongest kind first. Of two fits, the greater is the better."""

    labels_agree: bool
    """No label column holds mostly labels that the task does not have."""
    drafted_from_it: bool
    """The task is the user's own, and names this file or its training file."""
    namesake: bool
    """A file of the task has the same name, apart from the split."""
    named: bool
    """The file's name or its ids hold the edition's name, or the task file knows it as a file of labels."""
    has_own_tasks_labels: bool
    has_every_column: bool
    columns_found: int
    rules_matched: int
    in_its_folder: bool
    beside_its_files: bool
    in_use: bool
    """The task is the user's own, or the workspace holds data of it."""


class Contents(NamedTuple):
    """What a file's first rows show, when it is read as one task's."""

    columns: set[str]
    """The task's columns that the file has, in lower case."""
    has_every_column: bool = True
    """Apart from labels."""
    labels_agree: bool | None = None
    """None if the file has no labels."""
    ids: Sequence[str] = ()
    """The first row's ids."""
    is_plain_text: bool = False
    has_other_columns: bool = False


def fit(source: Source, task: Task, around: Surroundings) -> Fit | None:
    """None unless something speaks for the task: columns such as `id` and `text` alone speak for none."""
    path, found = Path(source.name), contents(source, task)
    names = [path.name, *found.ids] if found else []
    own = task.name in around.own
    if found is None or (not own and any(file_names.mentions_another_year(name, task.name) for name in names)):
        return None
    told, family = file_names.told_by_name(source.name, task), file_names.family_name(path)
    labelled, usable = found.labels_agree is True, found.has_every_column or own
    kin = [Path(name) for edition, name in (*around.held, *around.beside) if edition == task.name]
    ruled = any(file_names.told_by_name(name, task).rules for name in file_names.with_training_names(path))
    result = Fit(
        labels_agree=found.labels_agree is not False,
        drafted_from_it=own and ruled and (labelled or file_names.is_telling(path)),
        namesake=usable and family in map(file_names.family_name, kin),
        named=told.labels_only or any(file_names.mentions(name, task.name) for name in names),
        has_own_tasks_labels=own and labelled and found.has_every_column,
        has_every_column=found.has_every_column,
        columns_found=len(found.columns),
        rules_matched=told.rules,
        in_its_folder=any(file_names.mentions(part, task.name) for part in path.parts[-4:-1]),
        beside_its_files=any(edition == task.name for edition, _ in around.beside),
        in_use=own or any(edition == task.name for edition, _ in around.held),
    )
    if result.drafted_from_it or result.namesake or result.named:
        return result
    nearby = result.in_its_folder or result.beside_its_files or result.in_use
    if found.is_plain_text:
        return result if nearby and told.split else None
    if holds_only_labels(source, task):
        return result if nearby and labelled else None
    unusual = bool(found.columns - _COMMON_NAMES)
    if not found.has_every_column:
        return result if labelled and (unusual or own) else None
    many = len(found.columns) > 2 and result.labels_agree
    expected = nearby and (told.split or not found.has_other_columns)
    return result if labelled or unusual or many or told.rules or expected else None


def contents(source: Source, task: Task) -> Contents | None:
    """None if the file cannot be the task's. Remembered, since files are weighed alone and then beside each other."""
    if (memo := (contents, repr(task))) not in source.memo:
        try:
            source.memo[memo] = (_of_labels if holds_only_labels(source, task) else _of_posts)(source, task)
        except NoHeader:
            source.memo[memo] = None
    return source.memo[memo]  # type: ignore[no-any-return]


def holds_only_labels(source: Source, task: Task) -> bool:
    """Whether the task file says so, or the file is named as gold labels are and has no texts."""
    if (told := file_names.told_by_name(source.name, task)).labels_only:
        return told.labels_only
    if not file_names.suggests_gold(Path(source.name).name):
        return False
    try:
        Layout.of(open_posts(source, task, plain_text=False), task)
    except NoHeader:
        return True
    return False


def id_cells(table: Table, row: list[str]) -> list[str]:
    """The ids in a row that may spell out an edition and a language, as `hasoc_2020_de_1` does."""
    cells = zip(table.header, row, strict=True)
    return [cell for name, cell in cells if key(name).endswith("id") and "_" in cell]


def _of_posts(source: Source, task: Task) -> Contents | None:
    table, declared = open_posts(source, task), task.columns
    if isinstance(table, PlainText):
        return Contents(set(), is_plain_text=True) if task.dialect.headerless or task.dialect.line else None
    if table.find(declared.text) is None:
        return None
    layout, rows = Layout.of(table, task), first_rows(table)
    header = {_plain(name) for name in table.header} | ({""} if table.find([""]) == 0 else set())
    wanted = [declared.id, declared.text, declared.context, declared.group, *([name] for name in declared.extra)]
    present = [header.intersection(map(_plain, names)) for names in wanted if names]
    labels = [header.intersection(map(_plain, task.subtasks[name].columns)) for name in layout.labels]
    agree = _labels_agree(task, layout.labels, rows)
    if task.dialect.headerless or task.dialect.line:
        if agree is False and not table.header_row:
            return None
        if agree is None and not table.header_row:  # any file of this width would have these columns
            return Contents(set(), is_plain_text=True)
    ids = id_cells(table, rows[0]) if rows else []
    columns = set().union(*present, *labels)
    return Contents(columns, all(present), agree, ids, has_other_columns=bool(header - columns - _COMMON_NAMES))


def _of_labels(source: Source, task: Task) -> Contents:
    table, _, places = open_labels(source, task, task.subtasks_for(None))
    return Contents(set(), labels_agree=_labels_agree(task, places, first_rows(table)))


def _labels_agree(task: Task, places: dict[str, int], rows: list[list[str]]) -> bool | None:
    """None if no column has labels. One value in every row may be a placeholder, and then says nothing."""
    verdicts = []
    for name, at in places.items():
        column = [cells[at] for cells in rows if cells[at].strip()]
        if (known := knows_labels(task.subtasks[name], column)) or len(set(column)) > 1:
            verdicts.append(known)
    return all(verdicts) if verdicts else None


def _plain(name: str) -> str:
    """Unlike `key`, this keeps `_id` apart from `ID`, and `task_1` from `task1`."""
    return "_".join(name.strip("\ufeff").casefold().split())
