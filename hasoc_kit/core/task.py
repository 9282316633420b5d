"""Finding and loading task files."""

import tomllib
from pathlib import Path

from hasoc_kit.core.run_format import RunFormat
from hasoc_kit.core.task_schema import Subtask, Task
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace, shipped

__all__ = ["RunFormat", "Subtask", "Task", "all_tasks", "load_task", "task_files", "task_path"]


def task_files(workspace: Workspace | None = None) -> dict[str, Path]:
    """By name. A workspace's `tasks/` overrides the built-in files, and those the copies kept with stored data."""
    paths = list(shipped("tasks").glob("*.toml"))
    if workspace:
        kept = [path for path in workspace.data.glob("*/*.toml") if path.stem == path.parent.name]
        paths = [*kept, *paths, *workspace.tasks.glob("[!.]*.toml")]
    return dict(sorted({path.stem: path for path in paths}.items()))


def task_path(edition: str | Path, workspace: Workspace | None = None) -> Path:
    known = task_files(workspace)
    path = known.get(str(edition)) or known.get(str(edition).lower()) or Path(edition)
    if not path.is_file():
        raise HasocError(
            f"{str(edition)!r} is neither an edition nor a task file. Choose one of {listing(known, 20)}, "
            "or draft your own with `hasoc-kit tasks new NAME --from FILE`."
        )
    return path


def load_task(edition: str | Path, workspace: Workspace | None = None) -> Task:
    """The task with this name, or in the file at this path."""
    path = task_path(edition, workspace)
    try:
        declared = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise HasocError(f"{path} is not valid TOML in UTF-8: {error}. Correct that place.") from None
    return Task.from_dict(declared | {"name": path.stem}, str(path))


def all_tasks(workspace: Workspace | None = None) -> list[Task]:
    return [load_task(path) for path in task_files(workspace).values()]
