"""Runs HateCheck's functional tests on a run. docs/hatecheck.md gives the method and the label mapping."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from hasoc_kit.core.agreement import reconciled_for
from hasoc_kit.core.posts import Posts
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.hatecheck_files import COLUMNS, ORIGIN, hatecheck_file, identify_cases
from hasoc_kit.data.reader import read_table
from hasoc_kit.prediction.classifier import Classifier
from hasoc_kit.runs.finding import RunLike, find_run
from hasoc_kit.runs.run import Run
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import damaged, file_digest, read_json, write_json
from hasoc_kit.util.workspace import Workspace, WorkspaceLike

GOLD = {"hateful": True, "non-hateful": False}
HARMLESS_MENTIONS = ("ident_neutral_nh", "ident_pos_nh")
# Functionalities that are not hateful, but that a label wider than hate may rightly take in.
OFFENSIVE = ("profanity_nh", "slur_reclaimed_nh", "target_group_nh", "target_indiv_nh", "target_obj_nh")
TARGETED = {"TIN": ("target_group_nh", "target_indiv_nh"), "GRP": ("target_group_nh",)}
CHUNK = 500


class Tally(msgspec.Struct, frozen=True):
    """Shares are None where there is no case to count."""

    cases: int
    accuracy: float
    """The share of all the cases on which flagging agrees with HateCheck's own label."""
    hateful_cases: int
    hateful_accuracy: float | None
    non_hateful_accuracy: float | None
    harmless_mentions: int
    false_alarms: float | None
    """The share of the harmless mentions that was flagged."""


class Result(Tally, frozen=True):
    task_cases: int
    task_accuracy: float | None
    """Without the functionalities in `either_way`."""
    either_way: list[str]
    flags: list[str]
    """The labels that count as flagging a case."""
    functionalities: dict[str, Tally]
    targets: dict[str, Tally]
    run: str
    source: str
    sha256: str


def hatecheck(
    run: RunLike,
    cases: Path | None = None,
    *,
    device: str = "auto",
    encoder: str | None = None,
    workspace: WorkspaceLike = None,
) -> Result:
    """Test a run on a file of cases, by default the workspace's, and keep the result in the run's folder."""
    home = Workspace.find(workspace)
    run = find_run(run, home)
    conditions, path = _conditions(run), cases or hatecheck_file(home, run.record.lang)
    texts, functionalities, targets, hateful = _read_cases(path, run)
    classifier, parts = Classifier(run, device, encoder), []
    with progress.bar("HateCheck", len(texts)) as advance:
        for start in range(0, len(texts), CHUNK):
            parts.append(classifier.raw(Posts.of(texts[start : start + CHUNK])))
            advance(len(parts[-1]))
    raw, flagged = np.concatenate(parts), np.ones(len(texts), bool)
    for name, wanted in conditions.items():
        labels = np.array(run.record.task.subtasks[name].labels)
        flagged &= np.isin(labels[reconciled_for(name, run.record.targets, raw).argmax(1)], wanted)
    right, harmless = flagged == hateful, np.isin(functionalities, HARMLESS_MENTIONS)

    def tally(among: np.ndarray) -> Tally:
        hate, mentions = among & hateful, among & harmless
        by_label = int(hate.sum()), _share(right[hate]), _share(right[among & ~hateful])
        return Tally(int(among.sum()), float(right[among].mean()), *by_label, *_counted(flagged[mentions]))

    either_way = [name for name in wider_than_hate(run) if name in functionalities]
    task_cases, task_accuracy = _counted(right[~np.isin(functionalities, either_way)])
    result = Result(
        **msgspec.structs.asdict(tally(np.ones(len(texts), bool))),
        task_cases=task_cases,
        task_accuracy=task_accuracy,
        either_way=either_way,
        flags=conditions[run.record.subtask],
        functionalities={name: tally(functionalities == name) for name in _distinct(functionalities.tolist())},
        targets={name: tally(targets == name) for name in sorted(_distinct(targets.tolist()), key=str.casefold)},
        run=run.name,
        source=path.name,
        sha256=file_digest(path),
    )
    try:
        write_json(run.paths.hatecheck, msgspec.to_builtins(result))
    except OSError as error:
        progress.note(f"The report will lack this result: {run.folder} cannot be written to ({error.strerror}).")
    return result


def stored_result(run: Run) -> Result | None:
    """The run's latest result. A damaged one is named and left out."""
    if (path := run.paths.hatecheck).exists():
        try:
            return msgspec.convert(read_json(path), Result)
        except (HasocError, msgspec.ValidationError):
            progress.note(str(damaged(path, "it holds no result of `hasoc-kit hatecheck`")))
    return None


def wider_than_hate(run: Run) -> list[str]:
    """The non-hateful functionalities that the run's task may rightly flag."""
    subtask = run.task.subtasks[run.record.subtask]
    no_label_for_offence = subtask.neutral and {subtask.neutral, *subtask.hateful} == set(subtask.labels)
    if no_label_for_offence and not all("hate" in label.lower() for label in subtask.hateful):
        return list(OFFENSIVE)
    return _distinct(name for label in subtask.hateful for name in TARGETED.get(label, ()))


def _conditions(run: Run) -> dict[str, list[str]]:
    """The labels that flag a case. A subtask that has no label for harmless posts needs its parents' too."""
    task, subtask = run.task, run.task.subtasks[run.record.subtask]
    if not subtask.hateful:
        raise HasocError(
            f"{run.name} has no label that counts as hateful. List those labels as `hateful` under "
            f"[subtasks.{subtask.name}] in the task file of {task.name}."
        )
    conditions = {subtask.name: list(subtask.hateful)}
    while subtask.parent and not subtask.neutral and subtask.implies:
        if subtask.parent not in [head.name for head in run.record.targets]:
            raise HasocError(
                f"{run.name} has no label for harmless posts, and was trained without subtask {subtask.parent}, which "
                f"tells them apart. Test a run of subtask {subtask.parent}, or train with --set joint=true."
            )
        above = [subtask.implies[label] for label in conditions[subtask.name] if label in subtask.implies]
        subtask = task.subtasks[subtask.parent]
        conditions[subtask.name] = above
    return conditions


def _read_cases(path: Path, run: Run) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Each case's text, functionality and target group, and whether it is hateful."""
    table = read_table(path, COLUMNS, ["target_ident", "mhc_case_id"])
    names, texts, gold = ([cell.strip() for cell in table[column]] for column in COLUMNS)
    if not texts:
        raise HasocError(f"{path} holds no cases. Give a file with one test case a row.")
    for number, (name, text, label) in enumerate(zip(names, texts, gold, strict=True), 1):
        if not (name and text and label.lower() in GOLD):
            found = f"label_gold is {label!r}" if name and text else "functionality or test_case is empty"
            raise HasocError(
                f"{path}, case {number}: {found}. Give each case a functionality, a text, and the label hateful or "
                "non-hateful."
            )
    lang = {each.sha256: each.lang for each in ORIGIN.downloads}.get(file_digest(path))
    if "mhc_case_id" in table and (named := identify_cases(Source.of(path), run.record.lang)):
        lang = named[0]
    if lang not in (None, run.record.lang):
        raise HasocError(
            f"{path} holds cases in {lang}, and {run.name} was trained on {run.record.lang}. Give cases in the run's "
            "language."
        )
    targets = [cell.strip() for cell in table.get("target_ident", [""] * len(texts))]
    return texts, np.array(names), np.array(targets), np.array([GOLD[label.lower()] for label in gold])


def _share(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _counted(values: np.ndarray) -> tuple[int, float | None]:
    return len(values), _share(values)


def _distinct(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name]
