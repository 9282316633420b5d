"""Turns a job into a run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from hasoc_kit.core.recipes import make_recipe
from hasoc_kit.models import model_class
from hasoc_kit.models.base import Model
from hasoc_kit.runs.run import Run, fold_folder, list_runs
from hasoc_kit.runs.writer import make_run, seal
from hasoc_kit.training.fold_loop import CLOCK, build_inputs, train_folds
from hasoc_kit.training.job import Job
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import link_or_copy, read_arrays, read_json, write_json
from hasoc_kit.util.workspace import Workspace


class TrainingReport(NamedTuple):
    """What training took: its time, and the libraries of another process that did it."""

    seconds: float
    versions: dict[str, str]


def cross_validate(
    job: Job,
    workspace: Workspace,
    *,
    device: str = "auto",
    name: str | None = None,
    label: str | None = None,
    force: bool = False,
    trainer: Callable[[Job, Path], TrainingReport] | None = None,
) -> Run:
    """Train the job's folds, or take them from a run that has them already, such as a jointly trained subtask's.

    A `trainer` puts the shared part and the folds into a folder, in place of this process and its `device`.
    """
    train = trainer or partial(_train_here, model_for(job, device), workspace)

    def fill(folder: Path) -> None:
        record = job.record
        if twin := None if force else finished_twin(job, workspace):
            progress.note(f"Taking the folds of {twin.name}, which has the same settings and data.")
            for part in ["shared", *(fold_folder(folder, fold).name for fold in range(job.folds))]:
                if not (folder / part).exists():
                    link_or_copy(twin.folder / part, folder / part)
            record = structs.replace(record, seconds=twin.record.seconds, versions=twin.record.versions)
        else:
            record = structs.replace(record, **train(job, folder)._asdict())
        raw = np.empty((len(job.dataset), sum(len(head.labels) for head in record.targets)), np.float32)
        for fold in range(job.folds):
            raw[job.assignment == fold] = read_arrays(fold_folder(folder, fold) / "oof.safetensors")["raw"]
        write_json(folder / "ids.json", job.dataset.ids)
        write_json(folder / "posts.json", job.dataset.texts)
        record = structs.replace(record, facts=read_json(folder / "shared" / "facts.json"))
        seal(folder, record, raw=raw, gold=job.examples.gold, folds=job.assignment)
        (folder / CLOCK).unlink(missing_ok=True)

    return make_run(workspace, job.record, name, label or job.recipe.model, force, fill)


def model_for(job: Job, device: str) -> Model[Any, Any]:
    return model_class(job.recipe.model)(job.recipe, job.examples.targets, device)


def finished_twin(job: Job, workspace: Workspace, subtask: str | None = None) -> Run | None:
    """A sound run with the weights that this job would train."""
    for run in list_runs(workspace, lang=job.lang, subtask=subtask, model=job.recipe.model):
        if run.record.key == job.record.key:
            try:
                run.verify()
                return run
            except HasocError as error:
                progress.note(str(error))
    return None


def _train_here(model: Model[Any, Any], workspace: Workspace, job: Job, folder: Path) -> TrainingReport:
    _announce(job, model, workspace)
    return TrainingReport(train_folds(job, model, folder, workspace, range(job.folds)), {})


def _announce(job: Job, model: Model[Any, Any], workspace: Workspace) -> None:
    usual = make_recipe(job.recipe.model, job.preset).to_dict()
    changed = "".join(f", {key}={value}" for key, value in job.recipe.to_dict().items() if value != usual[key])
    progress.note(
        f"Training {job.recipe.model} (recipe {job.preset}{changed}) on {job.task.name} {job.lang} "
        f"{'+'.join(head.name for head in job.examples.targets)}: {len(job.dataset):,} posts, {job.folds} folds."
    )
    for source in job.record.extra_data:
        progress.note(
            f"Extra data: {source['rows']:,} posts of {source['edition']} {source['lang']} "
            f"({source['copies_removed']:,} copies of this task's posts left out)."
        )
    if (seconds := model.estimate(build_inputs(job, workspace), job.folds)) is not None:
        progress.note(f"Estimated time: about {progress.duration(seconds)}.")
