"""Makes a run folder under a hidden name, and gives it its real name only when it is whole."""

import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np
import regex
from filelock import FileLock

from hasoc_kit import __version__
from hasoc_kit.core.agreement import reconcile
from hasoc_kit.core.targets import Gold
from hasoc_kit.runs.run import Record, Run
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import file_digest, remove, write_arrays, write_json
from hasoc_kit.util.workspace import Workspace

LIBRARIES = ("numpy", "scipy", "sklearn", "torch", "transformers", "gensim")


def make_run(
    workspace: Workspace, record: Record, name: str | None, label: str, force: bool, fill: Callable[[Path], None]
) -> Run:
    """The run that `record` describes. Unless it exists, `fill(folder)` makes it, or carries on with it.

    Without a `name` the run is called EDITION-LANG-SUBTASK-`label`, plus a part of its key if that is taken.
    """
    if name is not None and not regex.fullmatch(r"\w[\w.+@=,-]{0,119}", name):
        raise HasocError(f"A run cannot be called {name!r}. Use up to 120 letters, digits, '-', '_' and '.'.")
    usual = f"{record.task.name}-{record.lang}-{record.subtask}-{label}"
    workspace.runs.mkdir(parents=True, exist_ok=True)
    for candidate in [name] if name else [usual, f"{usual}-{record.key[:6]}"]:
        target, draft = workspace.runs / candidate, workspace.runs / f".unfinished-{candidate}-{record.key}"
        replaced = workspace.runs / f".replaced-{candidate}"
        with _locked(workspace, candidate):
            if replaced.exists() and not target.exists():  # killed between the two renames below
                replaced.rename(target)
            if target.exists() and not force:
                if not (existing := _same(target, record)):
                    continue
                progress.note(f"The run {candidate} already has these settings and data. --force trains it again.")
                return existing
            draft.mkdir(exist_ok=True)
            for stale in draft.glob(".tmp-*"):
                remove(stale)
            try:
                fill(draft)
            finally:
                if not any(path.is_dir() for path in draft.iterdir()):  # nothing to resume from
                    remove(draft)
            remove(replaced)
            if target.exists():
                target.rename(replaced)
            draft.rename(target)
            remove(replaced)
            return Run.open(target)
    raise HasocError(
        f"{target} exists, with other settings or data. Choose another --name, or replace it with --force."
    )


def seal(folder: Path, record: Record, *, raw: np.ndarray, gold: Gold, folds: np.ndarray) -> None:
    """Write the out-of-fold probabilities, and last the record, with their scores."""
    probabilities = reconcile(record.targets, raw)
    arrays = {"probabilities": probabilities, "raw": raw, "targets": gold.indices, "folds": folds}
    write_arrays(folder / "oof.safetensors", arrays)
    scores = Scorecard.of(record.subtask, record.targets, gold, probabilities).to_dict()
    scores["fold_macro_f1"] = [
        Scorecard.of(record.subtask, record.targets, gold.take(held), probabilities[held]).macro_f1
        for held in (folds == fold for fold in range(record.folds))
    ]
    checked = [folder / "oof.safetensors", folder / "ids.json", *folder.glob("shared/**/*"), *folder.glob("fold-*/w*")]
    record = msgspec.structs.replace(
        record,
        scores=scores,
        files={path.relative_to(folder).as_posix(): file_digest(path) for path in sorted(checked) if path.is_file()},
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        versions=versions() | record.versions,
    )
    write_json(folder / "run.json", msgspec.to_builtins(record))


def versions() -> dict[str, str]:
    """Of this package, Python, and the libraries that this process has loaded."""
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in LIBRARIES}
    libraries = {name: str(version) for name, version in found.items() if version}
    return {"hasoc-kit": __version__, "python": platform.python_version(), **libraries}


@contextmanager
def _locked(workspace: Workspace, name: str) -> Iterator[None]:
    lock = FileLock(workspace.cache / "locks" / f"{name}.lock")
    try:
        held = lock.acquire(blocking=False)
    except TimeoutError:
        progress.note(f"Waiting for another command that is making the run {name}.")
        held = lock.acquire()
    with held:
        yield


def _same(folder: Path, record: Record) -> Run | None:
    try:
        run = Run.open(folder)
        if (run.record.key, run.record.subtask) == (record.key, record.subtask):
            run.verify()
            return run
    except HasocError as error:
        progress.note(str(error))
    return None
