"""The `predict` command as a function: chooses the runs, and has their files written."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hasoc_kit.core.agreement import tied_parent
from hasoc_kit.data.recognise import recognise_task
from hasoc_kit.data.splits import has_split, how_to_get
from hasoc_kit.prediction.choosing import Choice, best_runs, note_flags, remarks_on
from hasoc_kit.prediction.labeller import STANDARD_STREAM, Labeller, parent_run
from hasoc_kit.prediction.submissions import Written, provenance_of
from hasoc_kit.runs.finding import RunLike, find_run, list_runs
from hasoc_kit.runs.run import Run
from hasoc_kit.submission import subtasks_in_file, validate
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.outputs import check_named


def predict(
    labeller: Labeller,
    run: RunLike | None = None,
    *,
    edition: str | None = None,
    lang: str | None = None,
    subtask: str | None = None,
    output: Path | None = None,
    probabilities: Path | None = None,
) -> list[Written]:
    """With one run, or else with the best run of each subtask that passes the filters."""
    check_named({"--output": output, "--probabilities": probabilities}, {"--input": labeller.input})
    if run is not None:
        named = find_run(run, labeller.workspace)
        return [_with_named(labeller, named, (edition, lang, subtask), output, probabilities)]
    runs = _with_posts(list_runs(labeller.workspace, edition=edition, lang=lang), labeller, subtask, lang)
    best = best_runs(runs, labeller.why_unable)
    wanted = {each.contest for each in runs if subtask in (None, each.record.subtask)}
    if unfit := sorted(wanted - {choice.run.contest for choice in best}):
        edition, lang, first = unfit[0]
        message = (
            f"No run of {listing(map(' '.join, unfit))} is fit for use. Train again, as with `hasoc-kit train "
            f"--edition {edition} --lang {lang} --task {first}` or `hasoc-kit auto`, or name a run."
        )
        if len(unfit) == len(wanted):
            raise HasocError(message)
        progress.note(message)
    chosen = [choice for choice in best if choice.run.contest in wanted]
    return write_chosen(labeller, chosen, [choice.run for choice in best], output, probabilities)


def write_chosen(
    labeller: Labeller,
    chosen: Sequence[Choice],
    best: Sequence[Run],
    output: Path | None = None,
    probabilities: Path | None = None,
) -> list[Written]:
    """A file for each choice, or for each that starts a joint file. `best` holds at most one run for each subtask."""
    files: dict[tuple[str, ...], list[Choice]] = {}
    for choice in chosen:
        try:
            together = subtasks_in_file(choice.run.task, *choice.run.contest[1:], labeller.format)
        except HasocError as error:
            if len(chosen) == 1 or labeller.format:
                raise
            progress.note(f"Skipping {' '.join(choice.run.contest)}: {error}")
        else:
            files.setdefault((*choice.run.contest[:2], together[0]), []).append(choice)
    if len(files) > 1 and (output or probabilities or labeller.input == STANDARD_STREAM):
        raise HasocError(
            f"One file cannot hold the labels of {listing(choice.run.name for choice in chosen)}. "
            "Name a run, or narrow the choice with --task, --lang and --edition."
        )
    written = []
    for key, choices in files.items():
        others = {run.record.subtask: run for run in best if run.contest[:2] == key[:2]}
        for run, reason in ((choice.run, choice.reason) for choice in choices):
            parent = parent_run(others, run.record.subtask)
            agreeing = f" Its labels are made to agree with {parent.name}." if parent else ""
            progress.note(f"Using {run.name} for {' '.join(run.contest)}: {reason}{remarks_on(run)}{agreeing}")
        written.append(labeller.write(choices[0].run, others, output=output, probabilities=probabilities))
    if not (output or labeller.input):
        _note_contradictions(written)
    return written


def _with_named(
    labeller: Labeller, run: Run, filters: tuple[str | None, ...], output: Path | None, probabilities: Path | None
) -> Written:
    """A named run writes its own labels. With another language of its edition, it labels that one's test split."""
    (edition, lang, subtask), own = filters, run.contest
    if (edition and Path(edition).stem.lower()) not in (None, own[0].lower()) or subtask not in (None, own[2]):
        raise HasocError(f"{run.name} is a run of {' '.join(own)}. Name it or use filters, not both.")
    lang = run.task.language(lang or own[1])
    progress.note(f"Using {run.name}: named, with {run.score_in_words}.{remarks_on(run)}")
    note_flags(run)
    others = {}
    with suppress(HasocError):  # the labeller says so if the format has no column for the subtask
        needed = set(subtasks_in_file(run.task, lang, own[2], labeller.format))
        if missing := needed - {each.subtask for each in run.targets}:
            fellows = [r for r in list_runs(labeller.workspace, edition=own[0], lang=own[1]) if r.contest[2] in missing]
            for choice in best_runs(fellows, labeller.why_unable):
                others[choice.run.record.subtask] = choice.run
                progress.note(
                    f"The file also holds {choice.run.record.subtask}, from {choice.run.name}: {choice.reason}"
                )
    written = labeller.write(run, others, lang=lang, output=output, probabilities=probabilities)
    if not (output or labeller.input):
        _note_contradictions([written])
    return written


def _with_posts(runs: list[Run], labeller: Labeller, subtask: str | None, lang: str | None) -> list[Run]:
    """The runs of the editions and languages that there are posts to label for."""
    workspace, source = labeller.workspace, labeller.input
    runs = [run for run in runs if not run.record.task.bundled] or runs  # the demo's runs give way to any others
    if not (asked := [run for run in runs if subtask in (None, run.record.subtask)]):
        other = f" To label the {lang} posts with another language's run, name that run." if lang else ""
        raise HasocError(f"{workspace.runs} holds no run that fits. Make one with `hasoc-kit train`.{other}")
    if source is None:
        usable = {run.contest for run in runs if has_split(workspace, run.task, run.contest[1], "test", run.contest[2])}
        if not (kept := [run for run in asked if run.contest in usable]):
            raise HasocError(
                f"The workspace holds no test posts for {' '.join(asked[0].contest[:2])}. Label any file with "
                f"--input FILE. {how_to_get(asked[0].task, 'test')}"
            )
        for contest in sorted({run.contest for run in asked} - usable):
            progress.note(f"Skipping {' '.join(contest)}: the workspace holds no test posts for it.")
        return [run for run in runs if run.contest in usable and run.contest[:2] in {each.contest[:2] for each in kept}]
    kinds = {run.contest[:2] for run in asked}
    if len(kinds) > 1 and source != STANDARD_STREAM:
        with suppress(HasocError):
            edition, lang = recognise_task(source, workspace)
            kinds = {kind for kind in kinds if lang in (None, kind[1])} or kinds
            kinds = {kind for kind in kinds if kind[0] == edition} or kinds
    if len(kinds) > 1:
        raise HasocError(
            f"Nothing tells which of {listing(sorted(map(' '.join, kinds)))} the posts belong to. "
            "Pass --edition and --lang."
        )
    return [run for run in runs if run.contest[:2] in kinds]


def _note_contradictions(written: Sequence[Written]) -> None:
    """Say where a new file contradicts an earlier one for the same posts, which this command did not write again."""
    new = {each.path for each in written}
    for each in written:
        if not any(tied_parent(each.run.task, name) for name in each.run.task.subtasks):
            continue
        (edition, lang, _), workspace = each.contest, each.run.held.workspace
        beside = {path: provenance_of(path) for path in sorted(each.path.parent.iterdir()) if path.is_file()}
        same_posts = (path for path, known in beside.items() if known.get("posts_hash", each.identity) == each.identity)
        for path in (path for path in same_posts if path not in new):
            if beside[path].get("contest", [])[:2] == [edition, lang] and beside[path]["contest"] != list(each.contest):
                with suppress(HasocError):
                    for finding in validate(
                        [path, each.path], edition=edition, lang=lang, workspace=workspace
                    ).findings:
                        if finding.kind == "contradictions":
                            progress.note(
                                f"{finding} `hasoc-kit predict` with no run and no --task writes files that agree."
                            )
