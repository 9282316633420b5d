"""From a sweep's description to its trials, each checked and matched with a run that exists."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from msgspec import structs

from hasoc_kit.core.recipes import NeuralRecipe, Recipe, recipe_class
from hasoc_kit.core.task import load_task
from hasoc_kit.data.store import has_split
from hasoc_kit.runs.finding import list_runs, reusable
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.signature import variant
from hasoc_kit.runs.writer import label_of
from hasoc_kit.sweeps.space import Candidate, candidates, check_size
from hasoc_kit.sweeps.spec import Spec
from hasoc_kit.training.extra_data import with_extra_data
from hasoc_kit.training.job import Extra, Job
from hasoc_kit.training.planning import TrainingData
from hasoc_kit.training.requests import named_encoder
from hasoc_kit.training.settling import settle_recipe
from hasoc_kit.training.split import Split
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace


@dataclass
class Trial:
    """One run of a sweep."""

    job: Job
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
        return variant(structs.replace(self.job.record, seed=0))

    @property
    def label(self) -> str:
        """The end of the run's name."""
        return label_of(self.job.record)


def plan(spec: Spec, workspace: Workspace, cuda: bool = False) -> list[Trial]:
    """Combinations that come to the same job count once."""
    tried, contests = candidates(spec), _contests(spec, workspace)
    check_size(len(tried) * len(contests) * len(spec.seed) * len(spec.extra_data))
    if all(spec.extra_data) and not any(issubclass(recipe_class(each.model), NeuralRecipe) for each in tried):
        raise HasocError(f"Only networks use extra data, and the sweep has {listing(spec.model)}. Leave it out.")
    trials: dict[tuple[str, tuple[str, str, str]], Trial] = {}
    for split, lang, subtask in contests:
        extras: dict[bool, Extra | None] = {}
        for candidate, more in product(tried, spec.extra_data):
            recipe, preset = _settle(candidate, split, cuda)
            job = Job(split, lang, subtask, recipe, preset, named=named_encoder(recipe, candidate.settings))
            if more and isinstance(recipe, NeuralRecipe):
                if (multilingual := getattr(recipe, "multilingual", False)) not in extras:
                    extras[multilingual] = with_extra_data(job, workspace).extra
                job = replace(job, extra=extras[multilingual])
            for trial in (Trial(replace(job, seed=seed)) for seed in spec.seed):
                trials.setdefault((trial.job.record.key, trial.contest), trial)
    runs = list_runs(workspace)
    for trial in trials.values():
        if run := reusable(runs, trial.job.record):
            trial.run, trial.status = run, "reused"
    return list(trials.values())


def _contests(spec: Spec, workspace: Workspace) -> list[tuple[Split, str, str]]:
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
        data = TrainingData.find(workspace, spec.edition, named, file)
        task, lang = data.task, data.languages[0]
        for subtask in task.subtasks_for(lang):
            if subtask.name in wanted or "ALL" in wanted:
                found.append((data.split(subtask.name, spec.folds, spec.split_seed), lang, subtask.name))
    for name in set(wanted) - {"ALL", *(subtask for _, _, subtask in found)}:
        task.subtask(name, lang)  # raises, with the choices
    return found


def _settle(candidate: Candidate, split: Split, cuda: bool) -> tuple[Recipe, str]:
    recipe, preset = settle_recipe(
        candidate.model, candidate.preset, candidate.settings, split.languages[0], cuda, edition=split.task.name
    )
    values = recipe.to_dict()
    files = [*values.get("corpus", ()), *filter(lambda name: name not in ("", "cc"), [values.get("vectors", "")])]
    if missing := [name for name in files if not Path(name).is_file()]:
        raise HasocError(f"The sweep names the file {missing[0]}, which does not exist. Correct the path.")
    return recipe, preset
