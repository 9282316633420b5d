"""Trains the members for one split within a time limit, and plans again after each."""

import time
from dataclasses import dataclass, field, replace
from functools import cache, partial

from hasoc_kit.autopilot.plan import LEAST_GAIN, Option, best_plan
from hasoc_kit.autopilot.portfolio import FIRST, Member, Sizes, portfolio
from hasoc_kit.core.recipes.pretrained import ListedModel, listed
from hasoc_kit.ensembles.combining import stacked_merit
from hasoc_kit.ensembles.stacking import Stacking
from hasoc_kit.runs.finding import list_runs, reusable
from hasoc_kit.runs.run import Run
from hasoc_kit.training.cross_validation import cross_validate
from hasoc_kit.training.encoder_choice import default_encoders, still_to_download
from hasoc_kit.training.extra_data import gather_extra
from hasoc_kit.training.fold_loop import build_inputs, model_for
from hasoc_kit.training.job import Extra, Job
from hasoc_kit.training.settling import is_cuda, settle_recipe
from hasoc_kit.training.split import Split
from hasoc_kit.util import progress
from hasoc_kit.util.cancellation import Cancelled, CancelToken
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

SHORTEST_FOR_ENCODERS = 45.0  # seconds below which it is not worth loading one
SECONDS_A_WORD = 0.00025  # a first guess for models that give no estimate
PREDICTING = {"probe": 1.0, "edal": 0.2}  # the time to label a post, as a share of the time to train on one
MARGIN = 0.04  # of the time; a member that is nearly done may run this far over
DISAPPOINTED = 0.4  # what a model's other members are still expected to add, once one has added nothing


@dataclass(frozen=True)
class Settings:
    workspace: Workspace
    device: str
    extra_data: bool
    encoder: str
    seed: int


@dataclass
class Trainer:
    split: Split
    contests: list[tuple[str, str]]
    """The languages and subtasks that get a run of each member."""
    settings: Settings
    seconds: float
    test_share: float
    """How many test posts are still to be labelled for each training post."""
    runs: list[list[Run]] = field(default_factory=list)
    """For each trained member, its run of each contest."""
    _slowness: dict[str, float] = field(default_factory=dict)
    """By model: the time that its last member took, over the estimate."""
    _hope: dict[str, float] = field(default_factory=dict)
    """By model: the share of its members' gain that is still expected."""
    _estimates: dict[str, tuple[str, float]] = field(default_factory=dict)
    """By the key of a job: its encoder, and its seconds."""
    _failed: set[str] = field(default_factory=set)
    """Encoders that cannot be loaded."""

    def __post_init__(self) -> None:
        self._deadline, self._merit = time.monotonic() + self.seconds, 0.0
        self._gathered = cache(partial(gather_extra, self.settings.workspace, self.split))
        self._gpu = self.seconds > SHORTEST_FOR_ENCODERS and is_cuda(self.settings.device, "edal")

    def train(self) -> list[list[Run]]:
        waiting = portfolio(self._encoders(), self._gpu)
        self._take(self._option(FIRST), first=True)
        shown: list[str] = []
        while True:
            choices = [self._options(sizes) for sizes in waiting]
            if not (plan := best_plan(choices, self._left())):
                break
            if (labels := [self._label(option) for option in plan]) != shown[1:]:
                steps = (
                    f"{label} ({progress.duration(each.seconds)})" for label, each in zip(labels, plan, strict=True)
                )
                progress.note(f"Plan for the {progress.duration(self._left())} left: {', '.join(steps)}.\n")
            shown, waiting = labels, [sizes for sizes in waiting if plan[0].member not in sizes]
            self._take(plan[0])
        if too_slow := [each for options in choices for each in options if each.gain >= LEAST_GAIN]:
            quickest = min(too_slow, key=lambda each: each.seconds)
            progress.note(
                f"Stopping: the next member, {self._label(quickest)}, needs {progress.duration(quickest.seconds)}."
            )
        elif self.seconds <= SHORTEST_FOR_ENCODERS:
            progress.note(f"Stopping: a pretrained encoder needs a budget of over {SHORTEST_FOR_ENCODERS:.0f} s.")
        elif untried := [
            sizes[0].encoder
            for sizes, options in zip(waiting, choices, strict=True)
            if sizes[0].encoder not in {"", *self._failed} and not options
        ]:
            progress.note(f"Stopping: a larger budget would also try the encoder {untried[0]}.")
        else:
            progress.note(
                f"Stopping with {progress.duration(self._left())} left: no further member is expected to help."
            )
        return self.runs

    @property
    def spent(self) -> float:
        """The seconds of budget that are used up, with those kept back for labelling the test posts."""
        return self.seconds - self._left()

    def _encoders(self) -> list[ListedModel]:
        """Those that may be used and can be had. Says what will be downloaded."""
        if self.seconds <= SHORTEST_FOR_ENCODERS:
            return []
        if name := self.settings.encoder:
            return [listed(name) or ListedModel(name, (), "", 0, "")]
        edition, lang, found = self.split.task.name, "+".join(self.split.languages), list[ListedModel]()
        for entry in default_encoders("edal", lang, edition, labelled=self.settings.extra_data, gpu=self._gpu):
            if len(found) == 2:
                break
            if (size := still_to_download(entry)) is None:
                progress.note(f"Going on without the encoder {entry.name}, which cannot be reached.")
                continue
            found.append(entry)
            if size:
                when = "if there is time for it" if found[1:] else "first"
                progress.note(
                    f"Will download {entry.name} ({size / 1e9:.1f} GB) {when}. Downloads are outside the budget."
                )
        return found

    def _options(self, sizes: Sizes) -> list[Option]:
        """A second encoder is looked at only once the first has been tuned, and with half of that time still left."""
        if encoder := sizes[0].encoder:
            tuned = [runs[0].record for runs in self.runs if runs[0].record.model == "edal"]
            is_second = sizes[0].label.endswith("-second")
            if encoder in self._failed or (
                is_second and not self._failed and not (tuned and self._left() > tuned[0].seconds / 2)
            ):
                return []
        try:
            wanted = (each for each in sizes if not each.extra or self._extra(each))
            return [self._option(each) for each in wanted]
        except HasocError as error:
            if not encoder or self.settings.encoder:
                raise
            self._failed.add(encoder)
            progress.note(f"Going on without this encoder. {error}")
            return []

    def _option(self, member: Member) -> Option:
        """Its seconds include labelling the test posts. A run that exists counts with the time that it took."""
        job, home = self._job(member), self.settings.workspace
        if twin := reusable(list_runs(home, quiet=True), job.record, any_subtask=True):
            seconds = twin.record.seconds
        else:
            if job.record.key not in self._estimates:
                self._estimates[job.record.key] = member.encoder, self._estimate(job)
            seconds = self._estimates[job.record.key][1] * self._slowness.get(member.model, 1)
        return Option(member, job, member.gain * self._hope.get(member.model, 1), seconds * (1 + self._labelling(job)))

    def _estimate(self, job: Job) -> float:
        inputs = build_inputs(job, self.settings.workspace)
        words = sum(len(text) for text in inputs.posts.texts + (inputs.extra.posts.texts if inputs.extra else [])) / 6
        entry, began = listed(getattr(job.recipe, "encoder", "")), time.monotonic()
        downloads = entry and still_to_download(entry)
        estimate = model_for(job, self.settings.device).estimate(inputs, job.folds)
        self._deadline += time.monotonic() - began if downloads else 0
        return estimate or SECONDS_A_WORD * words

    def _take(self, option: Option, first: bool = False) -> None:
        """Reuse or train a member, and see what it adds."""
        home, label, began = self.settings.workspace, self._label(option), time.monotonic()
        limit = (
            CancelToken()
            if first
            else CancelToken((self._left() + MARGIN * self.seconds) / (1 + self._labelling(option.job)))
        )
        runs: list[Run] = []
        try:
            for lang, subtask in self.contests:
                job = replace(option.job, lang=lang, subtask=subtask)
                with (CancelToken() if runs else limit).applied():
                    found = reusable(list_runs(home, quiet=True), job.record)
                    runs.append(found or cross_validate(job, home, device=self.settings.device, label=label))
        except Cancelled:
            return progress.note(f"Stopped {label} at the budget. A larger budget carries on from its finished folds.")
        except HasocError as error:
            if first:
                raise
            return progress.note(f"Going on without {label}. {error}")
        took, model = runs[0].record.seconds, option.member.model
        self._deadline -= max(0, took - (time.monotonic() - began)) + took * self._labelling(option.job)
        self._slowness[model] = self._slowness.get(model, 1) * took * (1 + self._labelling(option.job)) / option.seconds
        self.runs.append(runs)
        if encoder := option.member.encoder:  # what it has cached makes that encoder's other members cheaper
            self._estimates = {key: each for key, each in self._estimates.items() if each[0] != encoder}
        merits = [stacked_merit(members, Stacking(offsets=False)) for members in zip(*self.runs, strict=True)]
        before, self._merit = self._merit, sum(merits) / len(merits)
        if not first and self._merit - before < LEAST_GAIN:
            self._hope[model] = self._hope.get(model, 1) * DISAPPOINTED
        scores = ", ".join(f"{run.record.subtask} {run.cv_official:.4f}" for run in runs)
        adds = "" if first else f" It adds {self._merit - before:+.4f} to the members before it."
        progress.note(f"{label}: {scores}.{adds}\n")

    def _job(self, member: Member) -> Job:
        split, settings, (lang, subtask) = self.split, self.settings, self.contests[0]
        recipe, preset = settle_recipe(member.model, member.preset, member.settings, lang, self._gpu)
        named = {"encoder": recipe.to_dict()["encoder"]} if member.encoder and settings.encoder else {}
        return Job(
            split, lang, subtask, recipe, preset, (settings.seed + member.seed) % 2**32, self._extra(member), named
        )

    def _extra(self, member: Member) -> Extra | None:
        """A multilingual encoder also learns from the edition's other languages."""
        entry = listed(member.encoder)
        wanted = member.extra and self.settings.extra_data
        return self._gathered(bool(entry and entry.multilingual), member.extra) if wanted else None

    def _labelling(self, job: Job) -> float:
        """The time to label the test posts, as a share of the time to train."""
        posts = len(job.split.posts)
        learnt = posts / (posts + len(job.extra.examples.posts) / 8) if job.extra else 1
        return PREDICTING.get(job.recipe.model, 0.05) * self.test_share * learnt

    def _label(self, option: Option) -> str:
        job, languages = option.job, "+".join(self.split.languages)
        words = [option.member.label, *["extra"] * bool(job.extra), *[f"seed{job.seed}"] * bool(job.seed)]
        return "-".join(words + [languages] * ("+" in languages) + ["with-dev"] * job.record.lineage.with_dev)

    def _left(self) -> float:
        return self._deadline - time.monotonic()
