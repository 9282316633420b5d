"""The `predict` command as a function: chooses the runs, and has each write its file."""

from contextlib import suppress
from pathlib import Path

from hasoc_kit import progress
from hasoc_kit.choice import Choice, best_runs
from hasoc_kit.data.store import has_split, recognise_task
from hasoc_kit.errors import HasocError, listing
from hasoc_kit.files import read_json
from hasoc_kit.labelling import STANDARD_INPUT, Labeller, Written, parent_among
from hasoc_kit.runs import RunLike, find_run, list_runs
from hasoc_kit.submission import validate
from hasoc_kit.workspace import Workspace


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
    if run is not None:
        named = find_run(run, workspace)
        asked = (edition and Path(edition).stem, lang, subtask)
        if any(wanted not in (None, found) for wanted, found in zip(asked, named.contest, strict=True)):
            raise HasocError(f"{named.name} is a run of {' '.join(named.contest)}. Name it or use filters, not both.")
        progress.note(f"Using {named.name}: named, with out-of-fold macro-F1 {named.cv_macro_f1:.4f}.")
        written = labeller.write(named, None, output, probabilities)
        if not (output or source):
            _check_against_siblings(written, workspace)
        return [written]

    best = best_runs(list_runs(workspace, edition=edition, lang=lang), workspace)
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
        return usable or choices  # loading the split then says how to add it
    if len({choice.run.contest[:2] for choice in choices}) > 1 and source != STANDARD_INPUT:
        with suppress(HasocError):
            edition, lang = recognise_task(source, workspace)
            choices = [choice for choice in choices if lang in (None, choice.run.contest[1])] or choices
            choices = [choice for choice in choices if choice.run.contest[0] == edition] or choices
    if len(kinds := sorted({" ".join(choice.run.contest[:2]) for choice in choices})) > 1:
        raise HasocError(f"Nothing tells which of {listing(kinds)} the posts belong to. Pass --lang or --edition.")
    return choices


def _check_against_siblings(written: Written, workspace: Workspace) -> None:
    """A named run writes its own labels, whatever the other subtasks' files say. So say where they differ."""
    edition, lang, _ = written.run.contest
    paths = [path.with_suffix("") for path in workspace.submissions.glob("*.json")]
    with suppress(HasocError):
        siblings = [
            path
            for path in paths
            if path.is_file()
            and read_json(path.with_name(f"{path.name}.json")).get("contest", [])[:2] == [edition, lang]
        ]
        for finding in validate(siblings, edition=edition, lang=lang, workspace=workspace).findings:
            if finding.kind == "contradictions" and written.path.name in str(finding):
                progress.note(f"{finding} `hasoc-kit predict` without a run writes files that agree.")
