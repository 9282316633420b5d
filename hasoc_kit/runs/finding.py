"""Finding runs in a workspace: by name, by filters, or by the weights that they hold."""

import os
from collections.abc import Iterable
from pathlib import Path

from hasoc_kit.runs.held_data import HeldData
from hasoc_kit.runs.record import Record
from hasoc_kit.runs.run import Run
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace, WorkspaceLike

RunLike = str | os.PathLike[str] | Run


def find_run(run: RunLike, workspace: WorkspaceLike) -> Run:
    """By its name in the workspace, or by its path. With no workspace named, a `Run` stays in its own."""
    if isinstance(run, Run):
        return Run(run.folder, run.record, HeldData(Workspace.find(workspace or run.held.workspace)))
    home = Workspace.find(workspace)
    for folder in (home.runs / run, Path(run)):
        if str(run) and folder.is_dir():
            return Run.open(folder.resolve(), HeldData(home))
    names = [folder.name for folder in _folders(home)]
    hint = f"It has {listing(names)}." if names else "It has none yet: make one with `hasoc-kit train`."
    raise HasocError(f"There is no run {str(run)!r} in {home.runs}. {hint}")


def list_runs(
    workspace: Workspace,
    *,
    edition: str | None = None,
    lang: str | None = None,
    subtask: str | None = None,
    model: str | None = None,
    quiet: bool = False,
) -> list[Run]:
    """The finished runs that pass the filters. One whose record is damaged is left out, and named unless `quiet`."""
    runs, held = [], HeldData(workspace)
    wanted = (edition and Path(edition).stem.lower(), lang and lang.lower(), subtask and subtask.upper())
    for folder in _folders(workspace):
        try:
            run = Run.open(folder, held)
        except HasocError as error:
            if not quiet:
                progress.note(f"Leaving out the run {folder.name}: {error}")
            continue
        found = (run.contest[0].lower(), *run.contest[1:])
        if model in (None, run.model) and all(want in (None, have) for want, have in zip(wanted, found, strict=True)):
            runs.append(run)
    return runs


def is_sound(run: Run, quickly: bool = False) -> bool:
    """Whether the run's files are whole; if not, a note says so. `quickly` reads only what its scores need."""
    try:
        run.verify(quickly=quickly)
        for each in [run, *run.members] if quickly else ():
            each.verify(*(path for path in each.paths.checked_files() if path.parent == each.folder))
    except HasocError as error:
        progress.note(f"Leaving out the run {run.name}: {error}")
        return False
    return True


def reusable(runs: Iterable[Run], record: Record, *, any_subtask: bool = False) -> Run | None:
    """A sound run that is the one `record` describes. With `any_subtask`, it need only have the same weights."""
    contest = (record.task.name, record.lang, record.subtask)
    same = (run for run in runs if run.record.key == record.key and (any_subtask or run.contest == contest))
    return next(filter(is_sound, same), None)


def _folders(workspace: Workspace) -> list[Path]:
    return sorted(path for path in workspace.runs.glob("[!.]*") if path.is_dir())
