"""The one fold loop. Each finished piece is renamed into place, so an interrupted run carries on from there."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import Any

import numpy as np

from hasoc_kit.core.agreement import reconcile
from hasoc_kit.models import model_class
from hasoc_kit.models.base import BuildInputs, FitCallbacks, Model
from hasoc_kit.runs.folder import FoldFolder, RunFolder, facts_file
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.training.job import Job
from hasoc_kit.util import progress
from hasoc_kit.util.cancellation import CancelToken
from hasoc_kit.util.cores import cores, torch_threads
from hasoc_kit.util.files import atomic, digest, read_json, write_arrays, write_json
from hasoc_kit.util.workspace import Workspace


def model_for(job: Job, device: str) -> Model[Any, Any]:
    return model_class(job.recipe.model)(job.recipe, job.examples.targets, device)


def build_inputs(job: Job, workspace: Workspace) -> BuildInputs:
    unlabelled, extra = replace(job.examples.posts, labels={}, votes={}), job.extra.examples if job.extra else None
    return BuildInputs(unlabelled, extra, "+".join(job.split.languages), job.seed, workspace)


def build_shared(job: Job, model: Model[Any, Any], folder: RunFolder, workspace: Workspace) -> None:
    """The part that all folds share. Only this step reads the files that a recipe names."""
    with atomic(folder.shared) as draft:
        draft.mkdir()
        write_json(facts_file(draft), model.build(draft, build_inputs(job, workspace)))


def seconds_so_far(folder: RunFolder) -> float:
    return float(read_json(folder.clock)) if folder.clock.exists() else 0.0


def train_folds(
    job: Job, model: Model[Any, Any], folder: RunFolder, workspace: Workspace, folds: Sequence[int]
) -> float:
    """Build the shared part and these folds in `folder`, as far as they are missing. Returns all seconds spent."""
    began = time.monotonic() - seconds_so_far(folder)
    if not folder.shared.exists():
        build_shared(job, model, folder, workspace)
        write_json(folder.clock, time.monotonic() - began)
    pending = [fold for fold in folds if not folder.fold(fold).path.exists()]
    if len(pending) < len(folds):
        progress.note(f"Resuming: {len(folds) - len(pending)} of {len(folds)} folds are done.")
    model.open(folder.shared)
    features = model.encode(job.examples.posts, workspace.cache)

    # A thread a core, and one more for each fold left over, so that no core idles while the last folds finish.
    workers = min(job.folds, cores() + job.folds % cores()) if model.concurrent else 1
    threads, others = max(1, cores() // workers), CancelToken()  # ends the other folds when one fails, or on Ctrl-C
    with progress.bar(f"Training {job.recipe.model}", len(pending)) as advance, torch_threads(threads):

        def tick(share: float) -> None:
            others.check()
            advance(share)

        def work(fold: int) -> None:
            tick(0)
            _train_fold(job, model, features, fold, folder, tick)

        with ThreadPoolExecutor(workers) as pool:
            try:
                for finished in as_completed([pool.submit(work, fold) for fold in pending]):
                    finished.result()
                    write_json(folder.clock, time.monotonic() - began)
            finally:
                others.cancel()
    return time.monotonic() - began


def _train_fold(
    job: Job, model: Model[Any, Any], features: Any, fold: int, folder: RunFolder, advance: Callable[[float], None]
) -> None:
    """The held-out posts are scored for the learning curve only. The last epoch is kept, whatever it scores."""
    targets, gold, curve = job.examples.targets, job.examples.gold, []
    learnt, held = job.split.fold(fold)
    held_out = features.take(held)

    def cards(raw: np.ndarray) -> dict[str, Scorecard]:
        found = reconcile(targets, raw)
        return {each.subtask: Scorecard.of(each.subtask, targets, gold.take(held), found) for each in targets}

    def macro_f1(raw: np.ndarray) -> dict[str, float]:
        return {name: card.macro_f1 for name, card in cards(raw).items()}

    def epoch(loss: float, predict: Callable[[Any], np.ndarray] | None) -> None:
        curve.append({"loss": loss, "macro_f1": macro_f1(predict(held_out)) if predict else None})

    seed = int(digest([job.seed, fold]), 16) % 2**31
    weights = model.fit(features.take(learnt), gold.take(learnt), seed, FitCallbacks(advance, epoch))
    raw = model.load(weights)(held_out).astype(np.float32)
    with atomic(folder.fold(fold).path) as draft:
        files = FoldFolder(draft)
        write_arrays(files.weights, weights)
        write_arrays(files.out_of_fold, {"raw": raw})
        if curve:
            write_json(files.curve, [*curve[:-1], curve[-1] | {"macro_f1": macro_f1(raw)}])
    progress.note(f"Fold {fold + 1} of {job.folds}: {cards(raw)[job.subtask]}")
