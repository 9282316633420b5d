"""`auto`: trains members within a time budget, combines them, and writes run files."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hasoc_kit.autopilot.budget import seconds_of
from hasoc_kit.autopilot.trainer import Settings, Trainer
from hasoc_kit.ensembles.combining import combine, stacked_merit
from hasoc_kit.ensembles.line_up import line_up
from hasoc_kit.ensembles.stacking import Stacking
from hasoc_kit.prediction.choosing import Choice, best_runs, lacks_predictions
from hasoc_kit.prediction.dev_scores import card_on_dev
from hasoc_kit.prediction.labeller import Labeller
from hasoc_kit.prediction.submissions import Written, write_zips
from hasoc_kit.prediction.submitting import write_chosen
from hasoc_kit.runs.finding import list_runs
from hasoc_kit.runs.held_data import HeldData
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.status import overlap, status_of
from hasoc_kit.submission import run_file_name
from hasoc_kit.training.planning import TrainingData, TrainingInput
from hasoc_kit.training.settling import settle_recipe
from hasoc_kit.training.split import Split
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import PathLike, Workspace, WorkspaceLike

FOLDS = 5
STEPS = Stacking(prune=True)
AS_IT_IS = Stacking(inform=False, weights=False, offsets=False)


@dataclass(frozen=True)
class Outcome:
    runs: list[Run]
    """The ensemble of each subtask."""
    files: list[Written]
    zips: list[Path]
    """Where the leaderboard takes a zip."""
    seconds: float


def auto(
    lang: str | Sequence[str] | None = None,
    *,
    budget: str | float = "10m",
    edition: str | None = None,
    task: str | None = None,
    train: TrainingInput = None,
    extra_data: bool = True,
    encoder: PathLike | None = None,
    folds: int | None = None,
    seed: int = 0,
    split_seed: int = 0,
    team: str = "team",
    device: str = "auto",
    workspace: WorkspaceLike = None,
) -> Outcome:
    """As `hasoc-kit auto`. Runs that exist are reused, and the time that they took counts against the budget."""
    began, home, seconds = time.monotonic(), Workspace.find(workspace), seconds_of(budget)
    data = TrainingData.find(home, edition, lang, train)
    work = _work(data, task and task.upper(), folds, split_seed)
    _, (first_contest, *_) = work[0]
    run_file_name(data.task, *first_contest, team=team, number=1, format="csv")  # a bad name is refused now, not later
    if encoder:
        edal = settle_recipe("edal", None, {"encoder": encoder}, "", edition=data.task.name, labelled=extra_data)[0]
        encoder = edal.to_dict()["encoder"]
    settings, runs = Settings(home, device, extra_data, str(encoder or ""), seed), []
    tests = [_test_posts(split, contests, HeldData(home)) for split, contests in work]
    for at, (split, contests) in enumerate(work):
        share = len(split.posts) / sum(len(later.posts) for later, _ in work[at:])
        trainer = Trainer(split, contests, settings, seconds * share, tests[at] / len(split.posts))
        runs += [_ensemble(list(members), home, bool(tests[at])) for members in zip(*trainer.train(), strict=True)]
        seconds -= trainer.spent
    files = _submit(runs, Labeller(home, team=team, device=device))
    zips = write_zips(files, team) if any(each.wants_zip for each in files) else []
    return Outcome(runs, files, zips, time.monotonic() - began)


def _work(
    data: TrainingData, subtask: str | None, folds: int | None, seed: int
) -> list[tuple[Split, list[tuple[str, str]]]]:
    """Each set of training posts, with the languages and subtasks that it serves."""
    names = [subtask] if subtask else sorted({name for lang in data.languages for name in data.subtasks(lang)})
    if not names:
        raise HasocError(f"{data.posts(data.languages[0], None).source} has no labels. Give a training file.")
    work: dict[str, tuple[Split, list[tuple[str, str]]]] = {}
    for name in names:
        languages = data.languages_with(name)
        split = data.split(
            name, FOLDS if folds is None else folds, seed, any(data.dev(lang, name) for lang in languages)
        )
        if folds is None and 1 < (groups := len(set(split.groups))) < FOLDS:
            progress.note(f"The posts form only {groups} threads or groups of copies, so there are {groups} folds.")
            split = replace(split, folds=groups)
        work.setdefault(split.posts.fingerprint, (split, []))[1].extend((lang, name) for lang in languages)
    return list(work.values())


def _test_posts(split: Split, contests: list[tuple[str, str]], held: HeldData) -> int:
    """How many there are to label. Training data that holds them is refused before any time is spent on it."""
    tests = {posts.identity: posts for lang, name in contests if (posts := held.posts(split.task, lang, "test", name))}
    learnt = split.learnt_hashes
    for posts in tests.values():
        if (seen := overlap(held.hashes(posts), learnt, learnt)).leaks:
            raise HasocError(
                f"{split.posts.source} holds {seen.posts:,} of the {seen.of:,} test posts of {posts.source}. "
                "Take them out of the training data, or use `hasoc-kit train` and name its run in `hasoc-kit predict`."
            )
    return sum(map(len, tests.values()))


def _ensemble(members: list[Run], workspace: Workspace, has_test: bool) -> Run:
    """Of the trained members and the workspace's imported runs; or the best of them alone, if that scores higher."""
    edition, lang, subtask = members[0].contest
    for run in list_runs(workspace, edition=edition, lang=lang, subtask=subtask, model=IMPORTED, quiet=True):
        try:
            run.verify()
            if obstacle := status_of(run).obstacle or (has_test and lacks_predictions(run, "test")):
                raise HasocError(f"It {obstacle}.")
            for member in members if "dev" in run.parts else ():
                card_on_dev(member)
            line_up([*members, run])
            members.append(run)
        except HasocError as error:
            progress.note(f"Going on without the imported run {run.name}. {error}")
    splits = [part.split for part in line_up(members).parts]
    scored = [run for run in members if set(splits) <= set(run.parts)]
    best = max(scored, key=lambda run: run.card_on(splits).merit)
    if best.card_on(splits).merit > stacked_merit(members, STEPS):
        progress.note(f"No ensemble scores above {best.name} on subtask {subtask}, so that is used alone.")
        return combine([best], workspace, AS_IT_IS, label="auto")
    run = combine(members, workspace, STEPS, label="auto")
    if dropped := [each.name for each in members if each.name not in run.record.members]:
        progress.note(f"{run.name} leaves out {listing(dropped)}, which added nothing.")
    return run


def _submit(runs: list[Run], labeller: Labeller) -> list[Written]:
    """The files agree with the best runs of the subtasks that were not asked for."""
    tested = [run for run in runs if run.held.posts(run.task, run.record.lang, "test", run.record.subtask)]
    if not tested:
        progress.note("The workspace holds no test posts. Add them, then run `hasoc-kit predict`.")
        return []
    if flagged := [f"{run.name} {obstacle}" for run in tested if (obstacle := status_of(run).obstacle)]:
        raise HasocError(
            f"No run file was written: {flagged[0]}. Name it in `hasoc-kit predict` to use it all the same."
        )
    places, own = {run.contest[:2] for run in runs}, {run.contest for run in runs}
    every = [run for run in list_runs(labeller.workspace, quiet=True) if run.contest[:2] in places]
    best = [choice.run for choice in best_runs(every, lambda run: lacks_predictions(run, "test"))]
    merits = {run.contest: run.card.merit for run in runs}
    if ahead := [run.name for run in best if run.contest in own and run.card.merit > merits[run.contest] + 1e-9]:
        progress.note(f"The files are the ensembles'. `hasoc-kit predict` would take {listing(ahead)}.")
    chosen = [Choice(run, f"the result of auto, with out-of-fold {run.card}.") for run in tested]
    return write_chosen(labeller, chosen, [*runs, *(run for run in best if run.contest not in own)])
