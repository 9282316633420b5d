"""From a sweep's description to its trials, each checked and matched with a run that exists."""

import re
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import NeuralRecipe, Recipe, recipe_class
from hasoc_kit.core.task import Task, load_task
from hasoc_kit.data.store import has_split
from hasoc_kit.runs.run import Run, list_runs
from hasoc_kit.sweeps.space import Candidate, candidates, check_size
from hasoc_kit.sweeps.spec import Spec
from hasoc_kit.training.job import Extra, Job
from hasoc_kit.training.planning import find_data, with_extra_data
from hasoc_kit.training.settling import settle_recipe
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import digest
from hasoc_kit.util.workspace import Workspace

LONGEST_LABEL = 60


@dataclass
class Trial:
    """One run of a sweep."""

    job: Job
    changes: dict[str, Any]
    """Where the job's recipe differs from the named one."""
    run: Run | None = None
    status: str = "planned"
    """Then `reused`, `trained` or `failed`."""
    error: str | None = None

    @property
    def contest(self) -> tuple[str, str, str]:
        return self.job.task.name, self.job.lang, self.job.subtask

    @property
    def variant(self) -> list[str]:
        """What sets it apart from its model's other runs, the seed aside."""
        job = self.job
        words = [job.preset] if job.preset != next(iter(job.recipe.presets)) else []
        words += [f"{key}={_short(value)}" for key, value in self.changes.items()]
        return words + (["extra"] if job.extra else [])

    @property
    def label(self) -> str:
        """The end of the run's name."""
        variant = re.sub(r"[^\w.+=-]", "_", "-".join(self.variant))
        if len(variant) > LONGEST_LABEL:
            variant = digest(self.variant)[:8]
        seed = f"seed{self.job.seed}" if self.job.seed else ""
        return "-".join(filter(None, [self.job.recipe.model, variant, seed]))


def plan(spec: Spec, workspace: Workspace, cuda: bool = False) -> list[Trial]:
    """Combinations that come to the same job count once."""
    tried, contests = candidates(spec), _contests(spec, workspace)
    check_size(len(tried) * len(contests) * len(spec.seed) * len(spec.extra_data))
    if all(spec.extra_data) and not any(issubclass(recipe_class(each.model), NeuralRecipe) for each in tried):
        raise HasocError(f"Only networks use extra data, and the sweep has {listing(spec.model)}. Leave it out.")
    trials: dict[tuple[str, tuple[str, str, str]], Trial] = {}
    for task, lang, subtask, dataset in contests:
        assignment = None
        extras: dict[bool, Extra | None] = {}
        for candidate, more in product(tried, spec.extra_data):
            recipe, preset, changes = _settle(candidate, lang, cuda)
            job = Job(task, lang, subtask, dataset, recipe, preset, 0, spec.folds, spec.split_seed)
            if more and isinstance(recipe, NeuralRecipe):
                if (multilingual := getattr(recipe, "multilingual", False)) not in extras:
                    extras[multilingual] = with_extra_data(job, workspace).extra
                job = replace(job, extra=extras[multilingual])
            assignment = job.assignment if assignment is None else assignment
            for seed in spec.seed:
                trial = Trial(replace(job, seed=seed), changes)
                vars(trial.job)["assignment"] = assignment  # costly, and the same for every recipe and seed
                trials.setdefault((trial.job.record.key, trial.contest), trial)
    for run in list_runs(workspace):
        if (found := trials.get((run.record.key, run.contest))) and not found.run:
            try:
                run.verify()
                found.run, found.status = run, "reused"
            except HasocError as error:
                progress.note(str(error))
    return list(trials.values())


def _contests(spec: Spec, workspace: Workspace) -> list[tuple[Task, str, str, Posts]]:
    """A subtask that only some of the languages have is left out for the others."""
    file = Path(spec.train) if spec.train else None
    langs: list[str | None] = [lang.lower() for lang in spec.lang]
    if file and (len(langs) > 1 or "all" in langs):
        raise HasocError(f"{file} holds one language, but the sweep has {listing(langs)}. Name one language.")
    if "all" in langs:
        if not spec.edition:
            raise HasocError("--lang all needs to know the edition. Add --edition.")
        task = load_task(spec.edition, workspace)
        langs = [lang for lang in task.languages if has_split(workspace, task, lang, "train")]
        langs = langs or [task.languages[0]]  # whose data is then asked for
    found, wanted = [], [name.upper() for name in spec.task]
    for named in dict.fromkeys(langs or [None]):
        task, lang, _ = find_data(workspace, spec.edition, named, None, file)
        for subtask in task.subtasks_for(lang):
            if subtask.name in wanted or "ALL" in wanted:
                dataset = find_data(workspace, spec.edition or task.name, lang, subtask.name, file)[2]
                found.append((task, lang, subtask.name, dataset))
    for name in set(wanted) - {"ALL", *(subtask for _, _, subtask, _ in found)}:
        task.subtask(name, lang)  # raises, with the choices
    return found


def _settle(candidate: Candidate, lang: str, cuda: bool) -> tuple[Recipe, str, dict[str, Any]]:
    recipe, preset = settle_recipe(candidate.model, candidate.preset, candidate.settings, lang, cuda)
    values, usual = recipe.to_dict(), settle_recipe(candidate.model, preset, {}, lang)[0].to_dict()
    files = [*values.get("corpus", ()), *filter(lambda name: name not in ("", "cc"), [values.get("vectors", "")])]
    if missing := [name for name in files if not Path(name).is_file()]:
        raise HasocError(f"The sweep names the file {missing[0]}, which does not exist. Correct the path.")
    return recipe, preset, {key: values[key] for key in sorted(values) if values[key] != usual[key]}


def _short(value: Any) -> str:
    if isinstance(value, tuple):
        return "+".join(map(_short, value))
    if isinstance(value, str):
        return Path(value).name
    return str(value).lower().removesuffix(".0")
