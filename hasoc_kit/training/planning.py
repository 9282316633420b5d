"""From what a user asks for to a job: finds the task and the data, and settles the recipe."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hasoc_kit.core.posts import Dataset
from hasoc_kit.core.recipes import (
    ENCODERS,
    MULTILINGUAL,
    PAPER_ENCODER,
    EdalRecipe,
    Recipe,
    WordRecipe,
    make_recipe,
    recipe_class,
)
from hasoc_kit.core.task import Task, load_task
from hasoc_kit.data.reader import read_dataset
from hasoc_kit.data.store import load_split, recognise_task, stored
from hasoc_kit.models import model_class
from hasoc_kit.training.extra_data import gather_extra
from hasoc_kit.training.job import Job
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

DEFAULT_EDITION = "hasoc2020"


def find_data(
    workspace: Workspace, edition: str | None, lang: str | None, subtask: str | None, file: Path | None
) -> tuple[Task, str, Dataset]:
    """The task, the language and the training posts.

    What is not named comes from the file, else from the workspace if that leaves one choice, else it is HASOC 2020.
    """
    held = [entry for entry in stored(workspace) if entry.split == "train" and lang in (None, entry.lang)]
    if file and not (edition and lang):
        try:
            found_edition, found_lang = recognise_task(file, workspace)
            edition, lang = edition or found_edition, lang or found_lang
        except HasocError:
            pass  # reading the file as the edition's, below, names the fault
    elif not edition and len(editions := {entry.edition for entry in held}) == 1:
        (edition,) = editions
    task = load_task(edition or DEFAULT_EDITION, workspace)
    if not (lang or file) and len(languages := {entry.lang for entry in held if entry.edition == task.name}) == 1:
        (lang,) = languages
    lang = task.language(lang)
    subtask = subtask and task.subtask(subtask, lang).name
    if file:
        return task, lang, read_dataset(file, task, lang=lang, need=subtask)
    return task, lang, load_split(workspace, task, lang, "train", subtask)


def is_cuda(device: str, model: str) -> bool:
    """Refuses a device that is not there. Where the answer cannot matter to the model, torch is not loaded."""
    if device.lower() == "cpu" or (device.lower() == "auto" and model != EdalRecipe.model):
        return False
    from hasoc_kit.models.networks.devices import find_device

    return find_device(device).type == "cuda"


def settle_recipe(
    model: str, preset: str | None, settings: Mapping[str, Any], lang: str, cuda: bool = False
) -> tuple[Recipe, str]:
    """The recipe with nothing left to a default that depends on the machine, and the name of its preset."""
    if cuda and model == EdalRecipe.model:
        preset = preset or "full"
    preset = preset or next(iter(recipe_class(model).presets))
    recipe = make_recipe(model, preset, settings)
    if isinstance(recipe, EdalRecipe):
        usual = PAPER_ENCODER if (preset, lang) == ("paper", "en") else ENCODERS.get(lang, MULTILINGUAL)
        usual = MULTILINGUAL if recipe.multilingual else usual
        recipe = replace(recipe, encoder=absolute(recipe.encoder) or usual)
        if recipe.encoder.startswith((".", "/", "~")) and not Path(recipe.encoder).is_dir():
            raise HasocError(f"The encoder {recipe.encoder} is no folder. Give --encoder DIR or a name on the hub.")
    elif isinstance(recipe, WordRecipe):
        recipe = replace(recipe, vectors=absolute(recipe.vectors), corpus=tuple(map(absolute, recipe.corpus)))
    return recipe, preset


def with_extra_data(job: Job, workspace: Workspace) -> Job:
    """The job with the workspace's other training sets: of its language, and with `multilingual` of its edition."""
    if not model_class(job.recipe.model).learns_from_extra:
        raise HasocError(f"The model {job.recipe.model} cannot use extra data. Leave out --extra-data.")
    multilingual = isinstance(job.recipe, EdalRecipe) and job.recipe.multilingual
    extra = gather_extra(workspace, job.task, job.lang, job.dataset, multilingual)
    if extra is None:
        progress.note(f"The workspace holds no other training set in {job.lang}, so there is no extra data.")
    return replace(job, extra=extra)


def absolute(name: str) -> str:
    """A path in full. A name that is no path, such as a model's on the hub, stays as it is."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib's raises for an unknown user)
    return str(path.resolve()) if name and path.exists() else name
