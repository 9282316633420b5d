"""Which run is the best one for each subtask. Test scores never decide."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hasoc_kit.runs.finding import is_sound
from hasoc_kit.runs.kept import kept_probabilities
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.status import MEANINGS, status_of
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError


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
    for each in (each for each in run.trained if each.record.model == IMPORTED):
        where = f" in {each.name}" * (each is not run)
        try:
            posts = run.held.posts(run.task, run.record.lang, split, run.record.subtask) if split else None
            if not (split and posts) or kept_probabilities(each, split, posts) is None:
                return f"has no imported predictions for these posts{where}"
        except HasocError as error:
            return f"has imported predictions{where} that cannot be used. {str(error).removesuffix('.')}"
    return None


def note_flags(run: Run) -> None:
    """For a run that the user named: say what would have kept it from being chosen."""
    if obstacle := status_of(run).obstacle:
        progress.note(f"Note: {run.name} {obstacle}. It is used because you named it, and stays flagged.")


def remarks_on(run: Run) -> str:
    """The sentences on its flags that go with a message about using a run."""
    status, sources = status_of(run), ", ".join(f"{e['edition']} {e['lang']}" for e in run.record.extra_data)
    said = [f" It learnt from extra data: {sources}."] * bool(sources)
    said += [f" {MEANINGS['imported'].capitalize()}."] * ("imported" in status.flags)
    if run.from_file:
        said.append(f" It was trained on {run.record.data.source}, given with --train.")
    if status.test.posts and not status.test.leaks:
        said.append(f" The training data repeats {status.test.posts:,} of the {status.test.of:,} test posts.")
    return "".join(said)


def _best(candidates: list[Run]) -> Choice:
    """Among the runs on the workspace's data, or else on the file used last, those that learnt dev come first."""
    latest = max(candidates, key=lambda run: (not run.from_file, "train" in run.parts, run.record.created))
    pool = [run for run in candidates if _comparable(run, latest)]
    on = f" on {latest.record.data.source}" * (len(pool) < len(candidates))
    preferred = [run for run in pool if run.with_dev] or [run for run in pool if "train" in run.parts] or pool
    run = _highest(preferred)
    among = f"the best of {len(preferred)} runs" if len(preferred) > 1 else "the only run"
    reason = f"{among}{on}{' that learnt dev' * run.with_dev}, with {run.score_in_words}."
    if run.with_dev:
        reason += " It learnt the dev posts too, so it has seen more data than the runs that did not."
        rivals = [each for each in pool if not each.with_dev and each.parts.keys() <= run.parts.keys()]
        if rivals and (rival := _highest([run, *rivals])) in rivals:
            reason += f" {rival.name} scores higher on the posts that both were scored on: name it to use it."
    return Choice(run, reason)


def _highest(runs: list[Run]) -> Run:
    """On the posts that all were scored on. Where there are none, the runs scored on dev alone drop out."""
    if not all("dev" in run.parts for run in runs):
        runs = [run for run in runs if "train" in run.parts]
    common = [split for split in runs[0].parts if all(split in run.parts for run in runs)]
    return min(runs, key=lambda run: (-run.card_on(common).merit, not run.members, not run.with_dev, run.name))


def _comparable(run: Run, other: Run) -> bool:
    """Whether they have the same posts in the splits that both were scored on."""
    return all(run.parts[split][0] == other.parts[split][0] for split in run.parts.keys() & other.parts.keys())
