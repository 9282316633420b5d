"""Turns a job into a run."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from hasoc_kit.core.targets import columns
from hasoc_kit.data.copies import post_hashes
from hasoc_kit.models.base import Model
from hasoc_kit.runs.finding import list_runs, reusable
from hasoc_kit.runs.folder import RunFolder, facts_file
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.signature import short
from hasoc_kit.runs.writer import Contents, OutOfFold, make_run
from hasoc_kit.training.fold_loop import build_inputs, model_for, train_folds
from hasoc_kit.training.job import Job
from hasoc_kit.util import progress
from hasoc_kit.util.errors import listing
from hasoc_kit.util.files import link_or_copy, read_arrays, read_json
from hasoc_kit.util.workspace import Workspace


class TrainingReport(NamedTuple):
    seconds: float
    versions: dict[str, str]
    """Of the libraries, if another process did the training."""


def cross_validate(
    job: Job,
    workspace: Workspace,
    *,
    device: str = "auto",
    name: str | None = None,
    label: str | None = None,
    force: bool = False,
    retrain: bool = True,
    trainer: Callable[[Job, RunFolder], TrainingReport] | None = None,
) -> Run:
    """Train the job's folds, or take them from a run that has them already, such as a jointly trained subtask's.

    `force` replaces the run of that name and, with `retrain`, takes no other run's folds.
    A `trainer` puts the shared part and the folds into a folder, in place of this process and its `device`.
    """
    train = trainer or partial(_train_here, model_for(job, device), workspace)

    def fill(folder: RunFolder) -> Contents:
        _name_rare_classes(job)
        if (
            twin := None
            if force and retrain
            else reusable(list_runs(workspace, quiet=True), job.record, any_subtask=True)
        ):
            progress.note(f"Taking the folds of {twin.name}, which has the same settings and data.")
            for piece in [folder.shared, *(folder.fold(fold).path for fold in range(job.folds))]:
                if not piece.exists():
                    link_or_copy(twin.folder / piece.name, piece)
            report = TrainingReport(twin.record.seconds, twin.record.versions)
        else:
            report = train(job, folder)
        record = structs.replace(job.record, facts=read_json(facts_file(folder.shared)), **report._asdict())
        extra = job.extra.examples.posts.texts if job.extra else []
        return Contents(record, _out_of_fold(job, folder), job.split.learnt_hashes, post_hashes(extra))

    return make_run(workspace, job.record, fill, name=name, label=label, force=force)


def _out_of_fold(job: Job, folder: RunFolder) -> OutOfFold:
    split, gold, rows = job.split, job.examples.gold, job.split.rows(job.lang)
    raw = np.empty(gold.shares.shape, np.float32)
    for fold in range(job.folds):
        raw[split.assignment == fold] = read_arrays(folder.fold(fold).out_of_fold)["raw"]
    return OutOfFold(split.scored(job.lang).ids, raw[rows], gold.take(rows), split.assignment[rows], split.groups[rows])


def _train_here(model: Model[Any, Any], workspace: Workspace, job: Job, folder: RunFolder) -> TrainingReport:
    record = job.record
    changed = "".join(f", {key}={short(value)}" for key, value in record.changes.items())
    subtasks = "+".join(dict.fromkeys(each.subtask for each in record.targets))
    progress.note(
        f"Training {record.model} (recipe {job.preset}{changed}) on {job.task.name} {'+'.join(job.split.languages)} "
        f"{subtasks}: {len(job.split.posts):,} posts{' of train and dev' * record.lineage.with_dev}, {job.folds} folds."
    )
    if left_out := len(job.split.left_out):
        progress.note(f"{left_out:,} training posts are copies of dev or test posts, and are not learnt.")
    for source in record.extra_data:
        progress.note(
            f"Extra data: {source['rows']:,} posts of {source['edition']} {source['lang']} "
            f"({source['copies_removed']:,} copies of this task's posts left out)."
        )
    if (seconds := model.estimate(build_inputs(job, workspace), job.folds)) is not None:
        progress.note(f"Estimated time: about {progress.duration(seconds)}.")
    return TrainingReport(train_folds(job, model, folder, workspace, range(job.folds)), {})


def _name_rare_classes(job: Job) -> None:
    shares = job.examples.gold.shares[:, columns(job.examples.targets)[job.subtask]] > 0
    everywhere = np.all([shares[job.split.assignment == fold].any(0) for fold in range(job.folds)], 0)
    counts = zip(job.task.subtasks[job.subtask].labels, shares.sum(0), everywhere, strict=True)
    if rare := [f"{label} ({count} in all)" for label, count, common in counts if not common]:
        progress.note(f"Some folds have no post of the class {listing(rare)}, so its scores say little.")
