"""Which edition, language and split a file belongs to, from its columns, its labels, its ids and its name."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hasoc_kit.core.task import Task, all_tasks, task_files
from hasoc_kit.data.evidence import Surroundings, contents, fit, holds_only_labels, id_cells
from hasoc_kit.data.file_names import language_in, split_in, told_by_name, words
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, opening
from hasoc_kit.data.layout import first_rows
from hasoc_kit.data.opening import open_posts
from hasoc_kit.data.splits import stored
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace

__all__ = ["Ambiguous", "Identity", "Unrecognised", "identify", "language_in", "recognise_task", "split_in", "words"]


class Unrecognised(NoHeader):
    """Nothing shows that the file is any edition's data."""


class Ambiguous(HasocError):
    """Several editions fit a file equally well."""

    def __init__(self, name: str, editions: list[str]) -> None:
        super().__init__(f"{name} could belong to {listing(editions)}. Pass --edition with one of them.")
        self.editions = editions


@dataclass(frozen=True)
class Identity:
    """What a file is. None for whatever nothing tells."""

    task: Task
    lang: str | None
    split: str | None
    subtask: str | None
    labels_only: bool


def recognise_task(path: Path | Source, workspace: Workspace) -> tuple[str, str | None]:
    """The edition and, if anything tells it, the language."""
    found = identify(Source.of(path, limited=False), all_tasks(workspace), workspace=workspace)
    return found.task.name, found.lang


def identify(
    source: Source,
    tasks: list[Task],
    certain: bool = False,
    *,
    workspace: Workspace | None = None,
    beside: Sequence[tuple[str, str]] = (),
) -> Identity:
    """The one of `tasks` with the best evidence; a single task needs none.

    Of editions that fit equally and are read and scored alike, the first is taken, unless `certain`.
    `beside` holds the edition and the name of each training file that comes with this one.
    """
    if len(tasks) > 1:
        own = {task.name for task in tasks} - task_files().keys()
        tasks = _best(source, [task for task in tasks if not task.bundled], Surroundings(own, _held(workspace), beside))
        readings = [(task.metric, [each.labels for each in task.subtasks.values()], task.run_file) for task in tasks]
        if tasks[1:] and (certain or any(reading != readings[0] for reading in readings)):
            raise Ambiguous(source.name, [task.name for task in tasks])
    task = tasks[0]
    told, labels_only = told_by_name(source.name, task), holds_only_labels(source, task)
    split = told.split or ("test" if labels_only else None)
    return Identity(task, told.lang or _language(source, task), split, told.subtask, labels_only)


def _best(source: Source, tasks: list[Task], around: Surroundings) -> list[Task]:
    fits, faults, readable = {}, [], []
    for task in tasks:
        try:
            fits[task.name] = fit(source, task, around)
            if (found := contents(source, task)) and found.has_every_column and len(found.columns) > 1:
                readable.append(task.name)
        except HasocError as error:
            faults.append(error)
    if best := max(filter(None, fits.values()), default=None):
        return [task for task in tasks if fits.get(task.name) == best]
    if faults and not any(contents(source, task) for task in tasks if task.name in fits):
        raise faults[0]
    example = f" (its columns would suit {listing(readable)})" if readable else ""
    raise Unrecognised(
        f"Nothing shows which edition {source.name} belongs to: {opening(source)}. Pass --edition{example}, or "
        "describe a task of your own with `hasoc-kit tasks new NAME --from FILE`."
    )


def _held(workspace: Workspace | None) -> list[tuple[str, str]]:
    with suppress(HasocError):  # damaged data is mended by adding its file again, so it must not stand in the way
        return [(entry.edition, entry.source) for entry in stored(workspace)] if workspace else []
    return []


def _language(source: Source, task: Task) -> str | None:
    """From the ids, else the file's name, else its folder's."""
    if len(task.languages) == 1:
        return task.languages[0]
    in_ids: set[str | None] = set()
    with suppress(HasocError):  # reading the file will say what is wrong
        table = open_posts(source, task)
        in_ids = {language_in(" ".join(id_cells(table, row)), task) for row in first_rows(table)}
    in_names = (language_in(part, task) for part in Path(source.name).parts[:-3:-1])
    return next(filter(None, [in_ids.pop() if len(in_ids) == 1 else None, *in_names]), None)
