"""`auto`: trains a portfolio within a time budget, combines it, and writes run files."""

import time
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from hasoc_kit.autopilot.budget import OutOfTime, seconds_of, within
from hasoc_kit.autopilot.portfolio import Member, members
from hasoc_kit.core.recipes import EdalRecipe
from hasoc_kit.data.store import has_split, load_split
from hasoc_kit.ensembles.combining import combine
from hasoc_kit.prediction.choosing import best_runs
from hasoc_kit.prediction.labeller import Labeller, Written, parent_among
from hasoc_kit.prediction.submitting import check_against_siblings
from hasoc_kit.runs.run import Run, list_runs
from hasoc_kit.submission import run_file_name
from hasoc_kit.training.cross_validation import cross_validate, finished_twin, model_for
from hasoc_kit.training.extra_data import gather_extra
from hasoc_kit.training.fold_loop import build_inputs
from hasoc_kit.training.job import Job, labelled_subtasks
from hasoc_kit.training.planning import find_data
from hasoc_kit.training.settling import is_cuda, settle_recipe
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import PathLike, Workspace, WorkspaceLike

SHORTEST = {"edal": 45.0}  # seconds left below which it is not worth loading a model
SECONDS_A_POST = 0.002  # a first guess for models that give no estimate
PREDICTING = 0.15  # the time to label a post, as a share of the time to train on one
MARGIN = 0.04  # of the budget; a member that is nearly done may run this far over


@dataclass(frozen=True)
class Outcome:
    runs: list[Run]
    """The ensemble of each subtask."""
    files: list[Written]
    seconds: float


def auto(
    lang: str | None = None,
    *,
    budget: str | float = "30m",
    edition: str | None = None,
    task: str | None = None,
    train: PathLike | None = None,
    extra_data: bool = True,
    encoder: PathLike | None = None,
    folds: int = 5,
    seed: int = 0,
    split_seed: int = 0,
    team: str = "team",
    device: str = "auto",
    workspace: WorkspaceLike = None,
) -> Outcome:
    """As `hasoc-kit auto`. Runs that exist are reused, and the time that they took counts against the budget."""
    began, home = time.monotonic(), Workspace.find(workspace)
    seconds = seconds_of(budget)
    declared, lang, dataset = find_data(home, edition, lang, task, Path(train) if train else None)
    subtasks = [task.upper()] if task else [each.name for each in labelled_subtasks(declared, lang, dataset)]
    if not subtasks:
        raise HasocError(f"{dataset.source} has no labels. Give a training file.")
    run_file_name(declared, lang, subtasks[0], team=team, number=1)  # a bad name is refused now, not in an hour
    settle_recipe(EdalRecipe.model, None, {"encoder": encoder or ""}, lang)  # and so is a missing folder
    recipe, preset = settle_recipe("linear", None, {}, lang, is_cuda(device, "linear"))
    jobs = [Job(declared, lang, name, dataset, recipe, preset, seed, folds, split_seed) for name in subtasks]
    tested = [name for name in subtasks if has_split(home, declared, lang, "test", name)]
    tests = {(posts := load_split(home, declared, lang, "test", name)).fingerprint: len(posts) for name in tested}

    pilot = _Pilot(jobs, home, device, extra_data, str(encoder or ""), began + seconds, seconds * MARGIN)
    pilot.cost += PREDICTING * sum(tests.values()) / len(dataset)
    for member in members(lang, gpu=pilot.on_gpu()):
        choice: Member | None = member
        while choice and not pilot.take(choice):
            choice = choice.stand_in

    runs = [combine(trained, home, label="auto") for trained in zip(*pilot.trained.values(), strict=True)]
    labeller = Labeller(home, team=team, device=device)
    best = [choice.run for choice in best_runs(list_runs(home, edition=declared.name, lang=lang), home)]
    others = [run for run in best if run.record.subtask not in subtasks]
    files = [labeller.write(run, parent_among(run, others)) for run in runs if run.record.subtask in tested]
    if task and files:
        check_against_siblings(files[0], home)
    if ahead := {run.name for run in best} - {run.name for run in [*runs, *others]}:
        progress.note(f"The files are the ensembles'. `hasoc-kit predict` would take {listing(sorted(ahead))}.")
    if not files:
        progress.note("The workspace holds no test posts. Add them, then run `hasoc-kit predict`.")
    return Outcome(runs, files, time.monotonic() - began)


@dataclass
class _Pilot:
    jobs: list[Job]
    """One a subtask. Their recipe and seed are replaced by each member's."""
    workspace: Workspace
    device: str
    extra_data: bool
    encoder: str
    deadline: float
    margin: float
    cost: float = 1.0
    """The seconds of budget that a second of training uses up, since the test posts are still to be labelled."""
    trained: dict[str, list[Run]] = field(default_factory=dict)
    slowness: dict[str, float] = field(default_factory=dict)
    """By model: the time that the last member took, over its estimate."""
    cheapest: dict[str, float] = field(default_factory=dict)
    """By encoder: the lowest estimate so far. A new encoder is not fetched with less time left than these."""
    unreachable: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        job = self.jobs[0]
        self.extra = cache(lambda every: gather_extra(self.workspace, job.task, job.lang, job.dataset, every))

    def on_gpu(self) -> bool:
        return self._left() > SHORTEST["edal"] and is_cuda(self.device, EdalRecipe.model)

    def take(self, member: Member) -> bool:
        """Reuse or train a member. False if it does not fit, or its encoder cannot be had."""
        job = self._job(member)
        if job.record.key in self.trained:
            return False
        if twin := finished_twin(job, self.workspace):
            self.deadline -= twin.record.seconds
        elif self.trained and not self._train(job, member):
            return False
        runs = [self._run(replace(job, subtask=each.subtask), member) for each in self.jobs]
        self.trained[job.record.key] = runs
        self.deadline -= (self.cost - 1) * runs[0].record.seconds
        scores = ", ".join(f"{run.record.subtask} {run.cv_macro_f1:.4f}" for run in runs)
        progress.note(f"{self._label(member, job)}: {scores}. {progress.duration(self._left())} of the budget left.\n")
        return True

    def _run(self, job: Job, member: Member) -> Run:
        twin = finished_twin(job, self.workspace, job.subtask)
        return twin or cross_validate(job, self.workspace, device=self.device, label=self._label(member, job))

    def _train(self, job: Job, member: Member) -> bool:
        encoder = getattr(job.recipe, "encoder", "")
        if self._left() < SHORTEST.get(member.model, 0) or encoder in self.unreachable:
            return False
        if encoder and encoder not in self.cheapest and self._left() < min(self.cheapest.values(), default=0):
            return False
        try:
            estimate = model_for(job, self.device).estimate(build_inputs(job, self.workspace), job.folds)
        except HasocError as error:
            if not encoder or self.encoder:
                raise
            self.unreachable.add(encoder)
            progress.note(f"Going on without this encoder. {error}")
            return False
        estimate = estimate or SECONDS_A_POST * (len(job.dataset) + (len(job.extra.examples.posts) if job.extra else 0))
        if encoder:
            self.cheapest[encoder] = min(estimate, self.cheapest.get(encoder, estimate))
        if estimate * self.slowness.get(member.model, 1) * self.cost > self._left():
            return False
        try:
            with within((self._left() + self.margin) / self.cost):
                run = self._run(job, member)
        except OutOfTime:
            progress.note(f"Stopped {member.label} at the budget. A larger budget carries on from its finished folds.")
            return False
        except HasocError as error:
            progress.note(f"Going on without {member.label}. {error}")
            return False
        self.slowness[member.model] = run.record.seconds / estimate
        return True

    def _job(self, member: Member) -> Job:
        first, settings = self.jobs[0], member.settings
        if self.encoder and member.model == EdalRecipe.model:
            settings = settings | {"encoder": self.encoder, "multilingual": False}
        recipe, preset = settle_recipe(member.model, member.preset, settings, first.lang)
        extra = self.extra(getattr(recipe, "multilingual", False)) if member.extra and self.extra_data else None
        return replace(first, recipe=recipe, preset=preset, seed=(first.seed + member.seed) % 2**32, extra=extra)

    def _label(self, member: Member, job: Job) -> str:
        return member.label + "-extra" * bool(job.extra) + f"-seed{job.seed}" * bool(job.seed)

    def _left(self) -> float:
        return self.deadline - time.monotonic()
