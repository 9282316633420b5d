"""Which edition, language and split a file belongs to, from its columns, its labels, its ids and its name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from hasoc_kit.core.task import Task, all_tasks
from hasoc_kit.data.file_names import language_in, split_in, split_of_folder
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, key, opening
from hasoc_kit.data.layout import LabelReader, Layout
from hasoc_kit.data.opening import open_posts
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace

__all__ = ["Unrecognised", "identify", "language_in", "recognise_task", "split_in"]

T = TypeVar("T")


class Unrecognised(NoHeader):
    """The file is no edition's data."""


@dataclass(frozen=True)
class Identity:
    task: Task
    lang: str | None
    split: str | None
    subtask: str | None
    labels_only: bool


def recognise_task(path: Path | Source, workspace: Workspace) -> tuple[str, str | None]:
    """The edition and, if anything tells it, the language."""
    found = identify(Source.of(path, limited=False), all_tasks(workspace))
    return found.task.name, found.lang


def recognised(sources: list[tuple[Source, bool]], read: Callable[[Source], T]) -> list[tuple[Source, T]]:
    """What `read` makes of each file. One that was found among others, and is not data, is left out with a note."""
    found = []
    for source, named in sources:
        try:
            found.append((source, read(source)))
        except NoHeader:
            if named or len(sources) == 1:
                raise
            progress.note(f"Left out {source.name}: it does not have the columns of the data.")
    return found


def identify(source: Source, tasks: list[Task], certain: bool = False) -> Identity:
    """The best of `tasks`. Of editions that fit equally and read alike, the first is taken, unless `certain`."""
    if len(tasks) > 1:
        fits, faults = {}, []
        for task in (task for task in tasks if not task.bundled):
            try:
                fits[task.name] = _fit(source, task)
            except NoHeader:
                continue
            except HasocError as error:
                faults.append(error)
        best = max(filter(None, fits.values()), default=None)
        tasks = [task for task in tasks if best and fits.get(task.name) == best]
        if not tasks:
            raise next(iter(faults), None) or Unrecognised(
                f"{source.name} does not have the columns of any edition: {opening(source)}. Pass --edition to see "
                "what is missing, or describe the file with `hasoc-kit tasks new NAME --from FILE`."
            )
        readings = [(task.metric, [each.labels for each in task.subtasks.values()], task.run_file) for task in tasks]
        if tasks[1:] and (certain or any(reading != readings[0] for reading in readings)):
            raise HasocError(f"{source.name} could belong to {listing(t.name for t in tasks)}. Pass --edition.")
    task, path = tasks[0], Path(source.name)
    split, subtask, labels_only = _by_rule(source, task) or (None, None, False)
    split = split_in(path.name) or split or split_of_folder(path.parent)
    return Identity(task, _language(source, task), split, subtask, labels_only)


def _language(source: Source, task: Task) -> str | None:
    if len(task.languages) == 1:
        return task.languages[0]
    path = Path(source.name)
    try:
        table = open_posts(source, task)
        at = Layout.of(table, task).id
        ids = [] if at is None else [cells[at] for _, cells in islice(table, 50)]
    except HasocError:
        ids = []  # reading the file will say what is wrong
    in_ids = {language_in(name, task) if "_" in name else None for name in ids}
    hints = [in_ids.pop() if len(in_ids) == 1 else None, *(language_in(part, task) for part in path.parts[:-3:-1])]
    return next(filter(None, hints), None)


def _by_rule(source: Source, task: Task) -> tuple[str | None, str | None, bool] | None:
    for rule in task.files:
        if match := re.search(rule.match, Path(source.name).name, re.IGNORECASE):
            subtask = match.groupdict().get("subtask") or rule.subtask
            return rule.split, subtask and task.subtask(subtask).name, rule.labels_only
    return None


def _fit(source: Source, task: Task) -> tuple[int, ...] | None:
    """How well a file fits a task, for comparing; None if it does not."""
    path, rule = Path(source.name), _by_rule(source, task)
    named = 2 * (key(task.name) in key(path.name) or bool(rule)) + (key(task.name) in key("".join(path.parts[-3:-1])))
    if rule and rule[2]:
        return (2, True, named, 0)
    table = open_posts(source, task, plain_text=bool(named) and "text" in task.dialect.headerless)
    if table.find(task.columns.text) is None:
        return None
    layout = Layout.of(table, task)
    rows: list[list[str]] = []
    try:
        rows.extend(cells for _, cells in islice(table, 50))
    except HasocError:
        if not rows and not table.header_row:
            return None
    readers = [(at, LabelReader(task.subtasks[name])) for name, at in layout.labels.items()]
    known = [cells[at] in reader for at, reader in readers for cells in rows if cells[at].strip()]
    labels_fit = 2 * sum(known) >= len(known)
    declared = [task.columns.text, task.columns.id, *([name] for name in task.columns.extra)]
    places = {table.find(names) for names in declared} - {None} | set(layout.labels.values())
    if not (labels_fit or table.header_row) or (
        len(places - {0} if "" in task.columns.id else places) < 2 and not named
    ):
        return None
    spelt = {name for names in declared for name in names} | {n for s in task.subtasks.values() for n in s.columns}
    in_ids = layout.id is not None and any(key(task.name) in key(cells[layout.id]) for cells in rows[:1])
    return (len(places), labels_fit, named + 4 * in_ids, len(spelt & set(table.header)))
