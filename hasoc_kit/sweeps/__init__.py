"""A grid or a random search over models, recipes, settings, seeds, subtasks and languages. See docs/sweep.md."""

from contextlib import closing
from pathlib import Path
from typing import Any

from hasoc_kit.core.recipes import recipe_class
from hasoc_kit.sweeps.plan import Trial, plan
from hasoc_kit.sweeps.running import run_trials
from hasoc_kit.sweeps.spec import make_spec
from hasoc_kit.training.executors.local import LocalExecutor
from hasoc_kit.training.executors.ray_cluster import RayExecutor
from hasoc_kit.training.fold_loop import model_for
from hasoc_kit.util.workspace import PathLike, Workspace, WorkspaceLike

__all__ = ["Trial", "sweep"]


def sweep(
    file: PathLike | None = None,
    *,
    device: str = "auto",
    jobs: int | None = None,
    ray: str | None = None,
    dry_run: bool = False,
    workspace: WorkspaceLike = None,
    **keys: Any,
) -> list[Trial]:
    """Make the runs that the workspace lacks, as `hasoc-kit sweep` does. `keys` are the file's, and override it.

    A trial that could not be trained has an `error` in place of a `run`.
    """
    home, spec, device = Workspace.find(workspace), make_spec(Path(file) if file else None, keys), device.lower()
    if device == "auto" and not any(recipe_class(model.lower()).uses_gpu for model in spec.model):
        device = "cpu"  # without loading torch to look for GPUs
    with closing(
        LocalExecutor(home, device, jobs) if ray is None else RayExecutor(ray, home, device, jobs)
    ) as executor:
        trials = plan(spec, home, cuda=executor.accelerator == "cuda")
        if ray is None:
            for job in {trial.job.recipe.model: trial.job for trial in trials if not trial.run}.values():
                model_for(job, "cpu")  # raises if the model's library is missing
        if not dry_run:
            run_trials(trials, home, executor)
    return trials
