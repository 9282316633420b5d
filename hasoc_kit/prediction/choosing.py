"""Which run is the best one for each subtask. Test scores never decide."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hasoc_kit.runs.finding import is_sound
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.status import MEANINGS, status_of
from hasoc_kit.util import progress


@dataclass(frozen=True)
class Choice:
    run: Run
    reason: str


def best_runs(runs: Iterable[Run], unable: Callable[[Run], str | None] = lambda run: None) -> list[Choice]:
    """One for each subtask that has a run fit for use. Each other run that is stale, damaged or leaking gets a note.

    `unable` says why a run cannot do the work at hand, if it cannot.
    """
    contests, choices = defaultdict(list), []
    for run in runs:
        if is_sound(run, quickly=True):
            if obstacle := status_of(run).obstacle or unable(run):
                progress.note(f"Passing over {run.name}: it {obstacle}.")
            else:
                contests[run.contest].append(run)
    for _, candidates in sorted(contests.items()):
        while candidates:
            if is_sound((choice := _best(candidates)).run):
                choices.append(choice)
                break
            candidates.remove(choice.run)
    return choices


def lacks_predictions(run: Run, split: str | None) -> str | None:
    """Why an imported run, or an ensemble that holds one, cannot label the posts of this split, or other posts."""
    for each in run.trained:
        if each.record.model == IMPORTED and not (split and each.paths.probabilities(split).exists()):
            return f"has no imported predictions for these posts{f' in {each.name}' * (each is not run)}"
    return None


def note_flags(run: Run) -> None:
    """For a run that the user named: say what would have kept it from being chosen."""
    if obstacle := status_of(run).obstacle:
        progress.note(f"Note: {run.name} {obstacle}. It is used because you named it, and stays flagged.")


def about(run: Run) -> str:
    """The sentences on its flags that go with a message about using a run."""
    status, sources = status_of(run), ", ".join(f"{e['edition']} {e['lang']}" for e in run.record.extra_data)
    said = [f" It learnt from extra data: {sources}."] * bool(sources)
    said += [f" {MEANINGS['imported'].capitalize()}."] * ("imported" in status.flags)
    if status.test.posts and not status.test.leaks:
        said.append(f" The training data repeats {status.test.posts:,} of the {status.test.of:,} test posts.")
    return "".join(said)


def _best(candidates: list[Run]) -> Choice:
    """Among the runs on the workspace's data, or else on the file used last, those that learnt dev come first."""
    latest = max(
        candidates, key=lambda run: (not run.record.lineage.from_file, "train" in run.parts, run.record.created)
    )
    pool = [run for run in candidates if _comparable(run, latest)]
    on = f" on {latest.record.data.source}" * (len(pool) < len(candidates))
    learnt_dev = [run for run in pool if run.with_dev]
    why = " It learnt the dev posts too, so it has seen more data than the runs that did not." * bool(learnt_dev)
    pool = learnt_dev or [run for run in pool if "train" in run.parts] or pool
    if not all("dev" in run.parts for run in pool):  # they are compared on the posts that all were scored on
        pool = [run for run in pool if "train" in run.parts]
    common = [split for split in pool[0].parts if all(split in run.parts for run in pool)]
    cards = [run.card_on(common) for run in pool]
    run, _ = min(zip(pool, cards, strict=True), key=lambda pair: (-pair[1].merit, not pair[0].members, pair[0].name))
    among = f"the best of {len(pool)} runs" if len(pool) > 1 else "the only run"
    return Choice(run, f"{among}{on}, with out-of-fold {run.card}.{why}")


def _comparable(run: Run, other: Run) -> bool:
    shared = run.parts.keys() & other.parts.keys()
    return run.labels == other.labels and all(run.parts[split][0] == other.parts[split][0] for split in shared)
