"""Makes a run folder under a hidden name, and gives it its real name only when it is whole."""

import platform
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import numpy as np
import regex
from msgspec import structs

from hasoc_kit import __version__
from hasoc_kit.core.agreement import reconcile
from hasoc_kit.core.targets import Gold
from hasoc_kit.runs.finding import reusable
from hasoc_kit.runs.folder import RunFolder
from hasoc_kit.runs.held_data import HeldData
from hasoc_kit.runs.record import ENSEMBLE, Record, write_record
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.signature import variant
from hasoc_kit.runs.status import why_stale
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import clear_leftovers, digest, file_digest, remove, write_arrays, write_json
from hasoc_kit.util.locks import locked
from hasoc_kit.util.workspace import Workspace

LIBRARIES = ("numpy", "scipy", "sklearn", "torch", "transformers", "gensim")
LONGEST_VARIANT = 60


@dataclass(frozen=True)
class OutOfFold:
    """For each scored post: the probabilities of all targets from a model that did not learn it, and its facts."""

    ids: list[str]
    raw: np.ndarray
    gold: Gold
    folds: np.ndarray
    groups: np.ndarray


@dataclass(frozen=True)
class Contents:
    """What a finished run holds beside its weights."""

    record: Record
    out_of_fold: OutOfFold
    learnt: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    extra: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    """These two are the `post_hashes` of the task's posts and of the extra posts that were learnt."""


def make_run(
    workspace: Workspace,
    record: Record,
    fill: Callable[[RunFolder], Contents],
    *,
    name: str | None = None,
    label: str | None = None,
    force: bool = False,
) -> Run:
    """The run that `record` describes. Unless it exists, `fill` puts its weights in a folder, or carries on with that.

    Without a `name` it is called EDITION-LANG-SUBTASK-`label`, where `label` defaults to the model. If that is taken,
    the name goes on with what sets the run apart. A stale run gives up such a name.
    """
    if name is not None and not regex.fullmatch(r"\w[\w.+@=,-]{0,119}", name):
        raise HasocError(f"A run cannot be called {name!r}. Use up to 120 letters, digits, '-', '_' and '.'.")
    workspace.runs.mkdir(parents=True, exist_ok=True)
    for candidate in [name] if name else _names(record, label):
        target, replaced = workspace.runs / candidate, workspace.runs / f".replaced-{candidate}"
        with locked(
            workspace.cache / "locks" / f"{candidate}.lock", f"Waiting for another command making {candidate}."
        ):
            if replaced.exists() and not target.exists():  # killed between the two renames below
                replaced.rename(target)
            if target.exists() and not force:
                existing = _opened(target, workspace)
                if existing and reusable([existing], record):
                    progress.note(f"The run {candidate} already has these settings and data. --force makes it again.")
                    return existing
                if name or not (existing and why_stale(existing)):
                    continue
            draft = _filled(workspace.runs / f".unfinished-{candidate}-{record.key}", fill)
            remove(replaced)
            if target.exists():
                target.rename(replaced if force else _name_when_stale(target))
            draft.rename(target)
            remove(replaced)
            return Run.open(target, HeldData(workspace))
    raise HasocError(
        f"{target} exists, with other settings, data or code. Choose another name, or replace it with --force."
    )


def label_of(record: Record) -> str:
    """The model and what sets this run of it apart, fit for a file's name."""
    words = regex.sub(r"[^\w.+=-]", "_", "-".join(variant(record)))
    short = words if len(words) <= LONGEST_VARIANT else digest(words)[:8]
    return "-".join(filter(None, [record.shown_as or record.model, short]))


def versions() -> dict[str, str]:
    """Of this package, Python, and the libraries that this process has loaded."""
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in LIBRARIES}
    libraries = {name: str(version) for name, version in found.items() if version}
    return {"hasoc-kit": __version__, "python": platform.python_version(), **libraries}


def _names(record: Record, label: str | None) -> Iterator[str]:
    start = f"{record.task.name}-{record.lang}-{record.subtask}-"
    yield (name := start + (label or record.shown_as or record.model))
    if not label and record.model != ENSEMBLE:
        yield (name := start + label_of(record) + "-default" * (not variant(record)))
    yield from (f"{name}-{number}" for number in count(2))


def _name_when_stale(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}-stale" + f"-{number}" * (number > 1)) for number in count(1))
    free = next(path for path in names if not path.exists())
    progress.note(f"The earlier {folder.name} is stale, and is now called {free.name}.")
    return free


def _opened(folder: Path, workspace: Workspace) -> Run | None:
    try:
        return Run.open(folder, HeldData(workspace))
    except HasocError as error:
        progress.note(str(error))
        return None


def _filled(draft: Path, fill: Callable[[RunFolder], Contents]) -> Path:
    draft.mkdir(exist_ok=True)
    clear_leftovers(draft)
    try:
        _seal(RunFolder(draft), fill(RunFolder(draft)))
    except BaseException:
        if not RunFolder(draft).shared.exists():  # nothing to resume from
            remove(draft)
        raise
    return draft


def _seal(folder: RunFolder, contents: Contents) -> None:
    """Write the out-of-fold probabilities, and last the record, with their scores."""
    record, oof = contents.record, contents.out_of_fold
    probabilities = reconcile(record.targets, oof.raw)
    arrays = {"probabilities": probabilities, "raw": oof.raw, "folds": oof.folds, "groups": oof.groups}
    write_arrays(folder.out_of_fold, arrays | {"targets": oof.gold.indices, "shares": oof.gold.shares})
    write_arrays(folder.post_hashes, {"posts": np.unique(contents.learnt), "extra": np.unique(contents.extra)})
    write_json(folder.ids, oof.ids)

    def card(posts: np.ndarray) -> Scorecard:
        return Scorecard.of(record.subtask, record.targets, oof.gold.take(posts), probabilities[posts])

    by_fold = [card(oof.folds == fold).macro_f1 for fold in range(record.folds)]
    record = structs.replace(
        record,
        scores=card(np.arange(len(oof.ids))).to_dict() | {"fold_macro_f1": by_fold},
        files={path.relative_to(folder.path).as_posix(): file_digest(path) for path in folder.checked_files()},
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        versions=versions() | record.versions,
    )
    write_record(folder.record, record)
    folder.clock.unlink(missing_ok=True)
