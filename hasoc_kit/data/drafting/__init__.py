"""A first task file for a user's own data, inferred from the files. docs/new-task.md gives the rules.

`gathering` opens the files (`samples`) and finds their `columns` and `gold` labels; `languages` and `files` say what
each file is; `label_columns`, `pooling`, `classes` and `subtasks` draft the subtasks; `run_cells` and `run_files` read
a sample submission. Each step leaves `notes` for the user, and `writing` puts them into the file.
"""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hasoc_kit.core.task import Task, task_files
from hasoc_kit.data import store
from hasoc_kit.data.drafting import files
from hasoc_kit.data.drafting.gathering import Gathered, gather, refuse_folders_of_images
from hasoc_kit.data.drafting.label_columns import label_columns
from hasoc_kit.data.drafting.languages import find_languages
from hasoc_kit.data.drafting.notes import Ask, Given, Note, Notes, quoted
from hasoc_kit.data.drafting.pooling import Pool
from hasoc_kit.data.drafting.run_files import add_run_files, respell
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.drafting.subtasks import Drafted, draft_subtasks
from hasoc_kit.data.drafting.writing import task_text
from hasoc_kit.data.formats.archives import Password, unpacked
from hasoc_kit.data.formats.table import key
from hasoc_kit.data.layout import LabelReader
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import atomic
from hasoc_kit.util.workspace import Workspace

__all__ = ["Draft", "Given", "new_task"]


@dataclass(frozen=True)
class Draft:
    path: Path
    task: Task
    notes: list[Note]
    to_add: list[Path]
    """What to give to `data add`."""
    entries: list[store.Entry]
    """What that will store."""


def new_task(
    workspace: Workspace,
    name: str,
    paths: Sequence[Path],
    given: Given,
    *,
    ask: Ask | None = None,
    password: Password = None,
    overwrite: bool = False,
) -> Draft:
    """Write `tasks/NAME.toml`, and check in a scratch workspace that `data add` takes the files with it."""
    if not re.fullmatch(r"\w[\w-]{0,63}", name) or name.lower() in ("hatecheck", "csv", "tsv", "jsonl"):
        raise HasocError(f"{name!r} cannot name a task. Choose another name of letters, digits, - and _.")
    if (known := task_files(workspace).get(name)) and not overwrite:
        raise HasocError(f"There is a task {name} already ({known}). Choose another name, or pass --replace.")
    notes = Notes(ask)
    with unpacked(paths, password) as sources, unpacked(given.sample_submissions, password) as chosen:
        if len(sources) < 2:
            refuse_folders_of_images([path for path in paths if not sources or path.is_file()])
        if given.sample_submissions and not chosen:
            raise HasocError(f"{given.sample_submissions[0]} holds no table. Give the sample submission itself.")
        gathered = gather(sources, [source for source, _ in chosen], given, notes)
        declared, used = _declare(name, gathered, given, notes)
        read = [each.source for sample in used for each in (sample, *sample.gold_files)]
        unused = {source.name: named for source, named in sources if source not in read}
        skipped = [path for path, named in unused.items() if not named]
        declared["files"] = files.file_rules(used, skipped, len(declared["languages"]) > 1)
    to_add = [path for path in paths if str(path) not in unused]
    task = Task.from_dict(declared | {"name": name}, f"The draft of {name}")
    target = workspace.tasks / f"{name}.toml"
    with atomic(target) as draft:
        draft.write_text(task_text(declared, notes.made), encoding="utf-8")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            entries = store.add(Workspace(Path(scratch)), to_add, edition=str(target), password=password)
    except HasocError as error:
        raise HasocError(
            f"{error} Until then `data add` refuses the files. The draft is in {target}: edit it, or draft again "
            "with --replace."
        ) from None
    return Draft(target, task, notes.made, to_add, entries)


def _declare(name: str, gathered: Gathered, given: Given, notes: Notes) -> tuple[dict[str, Any], list[Sample]]:
    """The content of the task file, and the files that it is to read."""
    samples = gathered.posts
    languages = find_languages(samples, given, notes)
    files.find_splits(samples, given, notes)
    samples, subtasks = _subtasks(gathered, languages, given, notes)
    files.separate_tests(samples, list(subtasks), notes)
    used = files.without_rivals(samples, notes)
    if not given.metric:
        notes.guessed("metric", "The official metric is macro-F1, as in most shared tasks. --metric names another.")
    declared: dict[str, Any] = {"title": name, "languages": languages, "metric": given.metric or "macro_f1"}
    declared["columns"] = {
        role: found
        for role in ("id", "text", "context", "group", "split")
        if (found := list({key(own): own for s in samples if (own := s.roles.get(role)) is not None}.values()))
    }
    if dialect := next((sample.dialect for sample in samples if sample.dialect), None):
        declared["dialect"] = dialect
        form = "Each line is a post with its label" if "line" in dialect else "The first row is a post, not a header"
        notes.guessed("dialect", f"{form}, so the columns are called {quoted(samples[0].table.header)}.")
    declared["subtasks"] = subtasks
    add_run_files(declared, gathered.submissions, samples, notes)
    respell(subtasks)
    return declared, used


def _subtasks(
    gathered: Gathered, languages: list[str], given: Given, notes: Notes
) -> tuple[list[Sample], dict[str, dict[str, Any]]]:
    """The files that serve some subtask, and each subtask's table."""
    drafted: list[Drafted] = []
    served: dict[Sample, list[str]] = {}
    trained = {sample.lang for sample in gathered.posts if sample.split in ("train", None)}
    for family in files.by_subtask(gathered.posts):
        chosen, before = label_columns(family, gathered.submissions, given, notes), len(drafted)
        for column in chosen:
            pool = Pool.of(column, family, chosen, chr(ord("A") + len(drafted)))
            for subtask in draft_subtasks(pool, drafted, given, notes):
                drafted.append(subtask)
                for sample, own in pool.columns.items():
                    sample.labels[subtask.letter] = own
                if trained - (labelled := {sample.lang for sample in pool.samples}):
                    subtask.declared["languages"] = [lang for lang in languages if lang not in trained - labelled]
        for sample in family if chosen else ():
            served.setdefault(sample, []).extend(each.letter for each in drafted[before:])
    for sample, letters in served.items():
        if len(letters) == 1 < len(drafted):
            sample.subtask = letters[0]
            notes.found("files", f"{sample.name!r} serves subtask {letters[0]} alone.")
    subtasks = {each.letter: each.declared for each in drafted}
    for option, values, field in (
        ("--neutral", given.neutral, "labels"),
        ("--filler", given.fillers, "not_applicable"),
    ):
        for value in values:
            if all(LabelReader.fold(value) not in map(LabelReader.fold, s.get(field, ())) for s in subtasks.values()):
                labels = quoted(dict.fromkeys(label for each in subtasks.values() for label in each["labels"]), 20)
                raise HasocError(f"No post has the label {value!r}. Pass {option} with one of {labels}.")
    return [sample for sample in gathered.posts if sample in served], subtasks
