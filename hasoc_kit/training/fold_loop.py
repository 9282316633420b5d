"""The one fold loop. Each finished piece is renamed into place, so an interrupted run carries on from there."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit.core.agreement import reconcile
from hasoc_kit.models.base import BuildInputs, FitCallbacks, Model
from hasoc_kit.runs.run import fold_folder
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.training.job import Job
from hasoc_kit.util import progress
from hasoc_kit.util.cores import cores, torch_threads
from hasoc_kit.util.files import atomic, digest, read_json, write_arrays, write_json
from hasoc_kit.util.workspace import Workspace

CLOCK = "seconds.json"  # in an unfinished run: the time spent on it so far


class Stopped(Exception):
    """Ends the other training threads when one has failed, or on Ctrl-C."""


def build_inputs(job: Job, workspace: Workspace) -> BuildInputs:
    return BuildInputs(
        replace(job.dataset, labels={}, votes={}),
        job.extra.examples if job.extra else None,
        job.lang,
        job.seed,
        workspace,
    )


def build_shared(job: Job, model: Model[Any, Any], folder: Path, workspace: Workspace) -> None:
    """The part that all folds share. Only this step reads the files that a recipe names."""
    with atomic(folder / "shared") as draft:
        draft.mkdir()
        write_json(draft / "facts.json", model.build(draft, build_inputs(job, workspace)))


def train_folds(job: Job, model: Model[Any, Any], folder: Path, workspace: Workspace, folds: Sequence[int]) -> float:
    """Build the shared part and these folds in `folder`, as far as they are missing. Returns all seconds spent."""
    clock = folder / CLOCK
    began = time.monotonic() - (read_json(clock) if clock.exists() else 0)
    if not (folder / "shared").exists():
        build_shared(job, model, folder, workspace)
        write_json(clock, time.monotonic() - began)
    pending = [fold for fold in folds if not fold_folder(folder, fold).exists()]
    if len(pending) < len(folds):
        progress.note(f"Resuming: {len(folds) - len(pending)} of {len(folds)} folds are done.")
    model.open(folder / "shared")
    features, stop = model.encode(job.dataset, workspace.cache), threading.Event()

    # A thread a core, and one more for each fold left over, so that no core idles while the last folds finish.
    workers = min(job.folds, cores() + job.folds % cores()) if model.concurrent else 1
    threads = max(1, cores() // workers)
    with progress.bar(f"Training {job.recipe.model}", len(pending)) as advance, torch_threads(threads):

        def tick(share: float) -> None:
            if stop.is_set():
                raise Stopped
            advance(share)

        def work(fold: int) -> None:
            tick(0)
            _train_fold(job, model, features, fold, folder, tick)

        with ThreadPoolExecutor(workers) as pool:
            try:
                for finished in as_completed([pool.submit(work, fold) for fold in pending]):
                    finished.result()
                    write_json(clock, time.monotonic() - began)
            finally:
                stop.set()
    return time.monotonic() - began


def _train_fold(
    job: Job, model: Model[Any, Any], features: Any, fold: int, folder: Path, advance: Callable[[float], None]
) -> None:
    """The held-out posts are scored for the learning curve only. The last epoch is kept, whatever it scores."""
    targets, gold, curve = job.examples.targets, job.examples.gold, []
    train, held = np.flatnonzero(job.assignment != fold), np.flatnonzero(job.assignment == fold)
    held_out = features.take(held)

    def score(raw: np.ndarray) -> dict[str, float]:
        found, subtasks = reconcile(targets, raw), dict.fromkeys(each.subtask for each in targets)
        return {name: Scorecard.of(name, targets, gold.take(held), found).macro_f1 for name in subtasks}

    def epoch(loss: float, predict: Callable[[Any], np.ndarray] | None) -> None:
        curve.append({"loss": loss, "macro_f1": score(predict(held_out)) if predict else None})

    seed = int(digest([job.seed, fold]), 16) % 2**31
    weights = model.fit(features.take(train), gold.take(train), seed, FitCallbacks(advance, epoch))
    raw = model.load(weights)(held_out).astype(np.float32)
    scores = score(raw)
    with atomic(fold_folder(folder, fold)) as draft:
        write_arrays(draft / "weights.safetensors", weights)
        write_arrays(draft / "oof.safetensors", {"raw": raw})
        if curve:
            write_json(draft / "curve.json", [*curve[:-1], curve[-1] | {"macro_f1": scores}])
    progress.note(f"Fold {fold + 1} of {job.folds}: macro-F1 {scores[job.subtask]:.4f}")
