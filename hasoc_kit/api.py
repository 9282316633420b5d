"""What the command line and Python users both call. docs/api.md has examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hasoc_kit.runs.run import Run, RunLike, find_run
from hasoc_kit.scoring.significance import Comparison, paired
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import PathLike, Workspace, WorkspaceLike

if TYPE_CHECKING:
    from hasoc_kit.prediction.classifier import Classifier


def train(
    task: str = "A",
    lang: str | None = None,
    *,
    edition: str | None = None,
    model: str = "topk",
    train: PathLike | None = None,
    name: str | None = None,
    folds: int = 5,
    seed: int = 0,
    split_seed: int = 0,
    device: str = "auto",
    recipe: str | None = None,
    config: PathLike | None = None,
    extra_data: bool = False,
    force: bool = False,
    workspace: WorkspaceLike = None,
    settings: dict[str, Any] | None = None,
    **more_settings: Any,
) -> Run:
    """Cross-validate one model and store it as a run, as `hasoc-kit train` does.

    Further keywords are recipe settings, such as `encoder`, `vectors` or `epochs`. They override `settings`, which
    override the `config` file, which overrides the named `recipe`.
    """
    from hasoc_kit.core.recipes import read_settings
    from hasoc_kit.training.cross_validation import cross_validate
    from hasoc_kit.training.job import Job
    from hasoc_kit.training.planning import find_data, with_extra_data
    from hasoc_kit.training.settling import is_cuda, settle_recipe

    home = Workspace.find(workspace)
    chosen = (read_settings(Path(config)) if config else {}) | (settings or {}) | more_settings
    declared, lang, dataset = find_data(home, edition, lang, task, Path(train) if train else None)
    settled, preset = settle_recipe(model, recipe, chosen, lang, is_cuda(device, model))
    job = Job(declared, lang, task.upper(), dataset, settled, preset, seed, folds, split_seed)
    return cross_validate(
        with_extra_data(job, home) if extra_data else job, home, device=device, name=name, force=force
    )


def load(
    run: RunLike, *, device: str = "auto", encoder: PathLike | None = None, workspace: WorkspaceLike = None
) -> "Classifier":
    """A run, by name or path, ready to predict. `encoder` is a local copy of an `edal` run's hub encoder."""
    from hasoc_kit.prediction.classifier import Classifier

    return Classifier(find_run(run, Workspace.find(workspace)), device, str(encoder) if encoder else None)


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

    home = Workspace.find(workspace)
    members = [find_run(run, home) for run in runs]
    return combine(members, home, Stacking(weights=weights, offsets=offsets), name=name, force=force)


def compare(first: RunLike, second: RunLike, *, workspace: WorkspaceLike = None) -> Comparison:
    """Test the difference in out-of-fold macro-F1 on the same posts."""
    one, two = (find_run(run, Workspace.find(workspace)) for run in (first, second))
    described = [
        f"{', '.join(run.labels)} on {run.record.data.rows:,} posts ({run.record.data.fingerprint})"
        for run in (one, two)
    ]
    if described[0] != described[1] or one.record.subtask != two.record.subtask:
        raise HasocError(
            f"{one.name} predicts {described[0]}, and {two.name} {described[1]}. A paired test needs the same posts "
            "and labels: compare runs of one subtask and training file."
        )
    return paired(one.card, two.card, one.groups)
