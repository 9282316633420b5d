"""The `predict` command as a function: chooses the runs, and has each write its file."""

from contextlib import suppress
from pathlib import Path

from hasoc_kit.data.splits import how_to_get
from hasoc_kit.data.store import has_split, recognise_task
from hasoc_kit.prediction.choosing import Choice, best_runs
from hasoc_kit.prediction.labeller import STANDARD_INPUT, Labeller, Written, parent_among, provenance_of
from hasoc_kit.runs.run import RunLike, find_run, list_runs
from hasoc_kit.submission import validate
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace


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
    workspace, source = labeller.workspace, labeller.input
    files = [path.resolve() for path in (source, output, probabilities) if path and path != STANDARD_INPUT]
    if len(set(files)) < len(files):
        raise HasocError("Two of --input, --output and --probabilities are the same file. Give each its own.")
    if wrong := [path for path in (output, probabilities) if path and (path.is_dir() or path == STANDARD_INPUT)]:
        raise HasocError(f"Expected the name of a file to write; found {wrong[0]}. Give one such as labels.csv.")
    if run is not None:
        named = find_run(run, workspace)
        asked = (edition and Path(edition).stem, lang, subtask)
        if any(wanted not in (None, found) for wanted, found in zip(asked, named.contest, strict=True)):
            raise HasocError(f"{named.name} is a run of {' '.join(named.contest)}. Name it or use filters, not both.")
        progress.note(f"Using {named.name}: named, with out-of-fold macro-F1 {named.cv_macro_f1:.4f}.")
        written = labeller.write(named, None, output, probabilities)
        if not (output or source):
            check_against_siblings(written, workspace)
        return [written]

    runs = list_runs(workspace, edition=edition, lang=lang)
    real = [run for run in runs if not run.record.task.bundled]  # the demo's runs give way to any others
    best = best_runs(real or runs, workspace)
    chosen = _usable([choice for choice in best if subtask in (None, choice.run.record.subtask)], labeller)
    if len(chosen) > 1 and (output or probabilities or source == STANDARD_INPUT):
        raise HasocError(
            f"One file cannot hold the labels of {listing(choice.run.name for choice in chosen)}. "
            "Name a run, or narrow the choice with --task, --lang and --edition."
        )
    files_written = []
    for choice in chosen:
        parent = parent_among(choice.run, (other.run for other in best))
        agreeing = f" Its labels are made to agree with {parent.name}." if parent else ""
        progress.note(f"Using {choice.run.name} for {' '.join(choice.run.contest)}: {choice.reason}.{agreeing}")
        files_written.append(labeller.write(choice.run, parent, output, probabilities))
    return files_written


def _usable(choices: list[Choice], labeller: Labeller) -> list[Choice]:
    """Those that have posts to label."""
    workspace, source = labeller.workspace, labeller.input
    if not choices:
        raise HasocError(f"{workspace.runs} holds no run that fits. Make one with `hasoc-kit train`.")
    if source is None:
        usable = [
            c for c in choices if has_split(workspace, c.run.record.task, c.run.contest[1], "test", c.run.contest[2])
        ]
        for choice in choices if usable else ():
            if choice not in usable:
                progress.note(f"Skipping {' '.join(choice.run.contest)}: the workspace holds no test posts for it.")
        if not usable:
            record = choices[0].run.record
            raise HasocError(
                f"The workspace holds no test posts for {record.task.name} {record.lang}. Label any file with "
                f"--input FILE. {how_to_get(record.task, 'test')}"
            )
        return usable
    if len({choice.run.contest[:2] for choice in choices}) > 1 and source != STANDARD_INPUT:
        with suppress(HasocError):
            edition, lang = recognise_task(source, workspace)
            choices = [choice for choice in choices if lang in (None, choice.run.contest[1])] or choices
            choices = [choice for choice in choices if choice.run.contest[0] == edition] or choices
    if len(kinds := sorted({" ".join(choice.run.contest[:2]) for choice in choices})) > 1:
        raise HasocError(f"Nothing tells which of {listing(kinds)} the posts belong to. Pass --edition and --lang.")
    return choices


def check_against_siblings(written: Written, workspace: Workspace) -> None:
    """A named run writes its own labels, whatever the other subtasks' files say. So say where they differ."""
    edition, lang, _ = written.run.contest
    with suppress(HasocError):
        paths = sorted(workspace.submissions.iterdir())
        siblings = [path for path in paths if provenance_of(path).get("contest", [])[:2] == [edition, lang]]
        for finding in validate(siblings, edition=edition, lang=lang, workspace=workspace).findings:
            if finding.kind == "contradictions" and written.path.name in str(finding):
                progress.note(f"{finding} `hasoc-kit predict` without a run writes files that agree.")
