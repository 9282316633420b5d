"""`--model a+b`: trains each model as a run of its own, and combines those."""

from collections.abc import Sequence

from hasoc_kit.ensembles.combining import combine
from hasoc_kit.runs.run import Run
from hasoc_kit.training.cross_validation import cross_validate
from hasoc_kit.training.job import Job
from hasoc_kit.util import progress
from hasoc_kit.util.workspace import Workspace


def train_together(
    jobs: Sequence[Job], workspace: Workspace, *, device: str, name: str | None, force: bool, retrain: bool = True
) -> Run:
    """One job gives its own run. `force` replaces the run of that name, and never a member's."""
    if len(jobs) == 1:
        return cross_validate(jobs[0], workspace, device=device, name=name, force=force, retrain=retrain)
    members = [cross_validate(job, workspace, device=device) for job in jobs]
    progress.note(f"Combining {', '.join(f'{run.name} ({run.card})' for run in members)}.")
    return combine(members, workspace, name=name, shown_as="+".join(run.model for run in members), force=force)
