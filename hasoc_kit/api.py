"""What the command line and Python users both call. docs/api.md has examples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hasoc_kit.runs.finding import RunLike, find_run, list_runs
from hasoc_kit.runs.run import Run
from hasoc_kit.scoring.significance import Comparison
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import PathLike, Workspace, WorkspaceLike

if TYPE_CHECKING:
    import pandas as pd

    from hasoc_kit.prediction.classifier import Classifier
    from hasoc_kit.training.planning import TrainingInput


def train(
    task: str = "A",
    lang: str | Sequence[str] | None = None,
    *,
    edition: str | None = None,
    model: str = "topk",
    train: "TrainingInput" = None,
    with_dev: bool = False,
    name: str | None = None,
    folds: int = 5,
    seed: int = 0,
    split_seed: int = 0,
    device: str = "auto",
    recipe: str | None = None,
    config: PathLike | None = None,
    extra_data: bool | None = None,
    force: bool = False,
    workspace: WorkspaceLike = None,
    settings: dict[str, Any] | None = None,
    **more_settings: Any,
) -> Run:
    """Cross-validate a model and store it as a run, as `hasoc-kit train` does. `a+b` trains both and combines them.

    `train` is a file, several files or a DataFrame. With several languages, each gets a run, and the first is returned.
    Further keywords are recipe settings, such as `encoder`, `vectors` or `epochs`. They override `settings`, which
    override the `config` file, which overrides the named `recipe`.
    """
    from hasoc_kit.core.recipes import read_settings
    from hasoc_kit.ensembles.models_together import train_together
    from hasoc_kit.prediction.dev_scores import card_on_dev
    from hasoc_kit.training.planning import TrainingData
    from hasoc_kit.training.requests import jobs_for

    if not isinstance(task, str):
        raise HasocError(f"The first argument is a subtask, such as 'A'; found a {type(task).__name__}. Pass train=...")
    home, subtask = Workspace.find(workspace), task.upper()
    chosen = (read_settings(Path(config)) if config else {}) | (settings or {}) | more_settings
    data = TrainingData.find(home, edition, lang, train)
    split, languages = data.split(subtask, folds, split_seed, with_dev), data.languages_with(subtask)
    jobs = jobs_for(split, languages[0], subtask, model, recipe, chosen, seed, extra_data, device, home)
    runs: list[Run] = []
    for code in languages:
        own_name = f"{name}-{code}" if name and len(languages) > 1 else name
        own_jobs = [job if code == job.lang else replace(job, lang=code) for job in jobs]
        runs.append(train_together(own_jobs, home, device=device, name=own_name, force=force, retrain=not runs))
        card_on_dev(runs[-1], device)
    return runs[0]


def load(
    run: RunLike, *, device: str = "auto", encoder: PathLike | None = None, workspace: WorkspaceLike = None
) -> "Classifier":
    """A run, by name or path, ready to predict. `encoder` is a local copy of the run's hub encoder."""
    from hasoc_kit.prediction.classifier import Classifier

    return Classifier(find_run(run, workspace), device, str(encoder) if encoder else None)


def predict(run: RunLike, posts: Any, **options: Any) -> "pd.DataFrame":
    """The `label` and each label's probability for a DataFrame or a list of texts, under the same index.

    `options` are those of `load`.
    """
    import pandas as pd

    classifier = load(run, **options)
    index = posts.index if isinstance(posts, pd.DataFrame | pd.Series) else None
    probabilities = pd.DataFrame(classifier.predict_proba(posts), index, list(classifier.labels))
    probabilities.insert(0, "label", [classifier.labels[at] for at in probabilities.to_numpy().argmax(1)], True)
    return probabilities


def results(
    *,
    edition: str | None = None,
    lang: str | None = None,
    task: str | None = None,
    model: str | None = None,
    workspace: WorkspaceLike = None,
) -> "pd.DataFrame":
    """A row for each run, best first within each subtask. The columns are the keys of `results --format json`."""
    import pandas as pd

    from hasoc_kit.prediction.standings import standings

    runs = list_runs(Workspace.find(workspace), edition=edition, lang=lang, subtask=task, model=model)
    return pd.DataFrame([each.to_dict() for group in standings(runs) for each in group.standings])


def ensemble(
    runs: Sequence[RunLike],
    *,
    name: str | None = None,
    weights: bool = True,
    offsets: bool = True,
    force: bool = False,
    workspace: WorkspaceLike = None,
) -> Run:
    """Combine runs of one subtask, data set and fold split into a new run."""
    from hasoc_kit.ensembles.combining import combine
    from hasoc_kit.ensembles.stacking import Stacking

    members, steps = side_by_side(runs, workspace), Stacking(weights=weights, offsets=offsets)
    return combine(members, Workspace.find(workspace), steps, name=name, force=force)


def compare(first: RunLike, second: RunLike, *, workspace: WorkspaceLike = None) -> Comparison:
    """Test the difference in the official score, on the posts that neither run learnt."""
    from hasoc_kit.ensembles.line_up import compare_runs

    return compare_runs(*side_by_side([first, second], workspace))[0]


def folds(
    output: PathLike,
    task: str = "A",
    lang: str | None = None,
    *,
    edition: str | None = None,
    with_dev: bool = False,
    folds: int = 5,
    split_seed: int = 0,
    workspace: WorkspaceLike = None,
) -> int:
    """Write `id,text,label,fold` for a model of your own, as `hasoc-kit folds` does. Returns the number of posts."""
    from hasoc_kit.training.importing import export_folds, one_language

    data = one_language(Workspace.find(workspace), edition, lang)
    return export_folds(data.split(task.upper(), folds, split_seed, with_dev), task.upper(), Path(output))


def import_run(
    name: str,
    task: str = "A",
    lang: str | None = None,
    *,
    edition: str | None = None,
    oof: PathLike | None = None,
    dev: PathLike | None = None,
    test: PathLike | None = None,
    with_dev: bool = False,
    folds: int = 5,
    split_seed: int = 0,
    force: bool = False,
    workspace: WorkspaceLike = None,
) -> Run:
    """Make a run of predictions from elsewhere, or add to one, as `hasoc-kit import` does."""
    from hasoc_kit.training.importing import Import

    files = {split: Path(file) for split, file in {"oof": oof, "dev": dev, "test": test}.items() if file}
    return Import(Workspace.find(workspace), name, task.upper(), files, with_dev, folds, split_seed).run(
        edition, lang, force
    )


def side_by_side(runs: Sequence[RunLike], workspace: WorkspaceLike) -> list[Run]:
    """Runs that are to be put side by side. If one was scored on the dev posts, the others label those too."""
    from hasoc_kit.prediction.choosing import note_flags
    from hasoc_kit.prediction.dev_scores import card_on_dev

    found = [find_run(run, workspace) for run in runs]
    for run in found:
        note_flags(run)
        if any("dev" in other.parts for other in found):
            card_on_dev(run)
    return found
