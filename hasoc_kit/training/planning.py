"""From what a user asks for to a job: finds the task and the data."""

from dataclasses import replace
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import (
    EdalRecipe,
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
) -> tuple[Task, str, Posts]:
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


def with_extra_data(job: Job, workspace: Workspace) -> Job:
    """The job with the workspace's other training sets: of its language, and with `multilingual` of its edition."""
    if not model_class(job.recipe.model).learns_from_extra:
        raise HasocError(f"The model {job.recipe.model} cannot use extra data. Leave out --extra-data.")
    multilingual = isinstance(job.recipe, EdalRecipe) and job.recipe.multilingual
    extra = gather_extra(workspace, job.task, job.lang, job.dataset, multilingual)
    if extra is None:
        progress.note(f"The workspace holds no other training set in {job.lang}, so there is no extra data.")
    return replace(job, extra=extra)
