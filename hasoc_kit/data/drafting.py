"""A first task file for a user's own data, guessed from the files."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomli_w

from hasoc_kit.core.task import Task, task_files
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import key
from hasoc_kit.data.guessing import Sample, sample_of
from hasoc_kit.data.layout import ID_NAMES, TEXT_NAMES, LabelReader
from hasoc_kit.data.reader import read_dataset
from hasoc_kit.data.recognise import split_in
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic
from hasoc_kit.util.workspace import Workspace

MOST_LABELS = 200
_LABEL_COLUMN = re.compile("label|class|task|categ|coarse|fine|gold|hate|offens|toxic|sentiment")
_NEUTRAL = re.compile(r"(no|not|non|kein)(hate|hass|off|tox|abus|hof).*|no|not|none|neither|neutral|normal|clean|other")
_HATEFUL = re.compile("hate|hass|hof|off|tox|abus|racis|sexis")
_NO_LABEL = ("null", "n/a")
_PREFACE = "# A draft: check the labels, and above all `neutral` and `hateful`. docs/tasks.md describes every key.\n"


def new_task(
    workspace: Workspace,
    name: str,
    paths: Sequence[Path],
    *,
    languages: Sequence[str] = ("en",),
    text: str | None = None,
    labels: Sequence[str] = (),
    neutral: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write `tasks/NAME.toml`, once the draft has been seen to read the files."""
    if not re.fullmatch(r"\w[\w-]{0,63}", name) or name.lower() in ("hatecheck", "csv", "tsv", "jsonl"):
        raise HasocError(f"{name!r} cannot name a task. Choose another name of letters, digits, - and _.")
    if (known := task_files(workspace).get(name)) and not overwrite:
        raise HasocError(f"There is a task {name} already ({known}). Choose another name, or pass --replace.")
    samples = [sample_of(Source.of(path)) for path in paths]
    declared: dict[str, Any] = {"title": name, "languages": list(languages), "metric": "macro_f1"}
    declared |= _draft(samples, text, labels, neutral)
    if unnamed := [path.name for path in paths if not split_in(path.name)]:
        declared["files"] = [{"match": f"^{re.escape(unnamed[0])}$", "split": "train"}]
    task = Task.from_dict(declared | {"name": name}, f"The draft of {name}")
    for path in paths:
        read_dataset(path, task, check_ids=False)
    target = workspace.tasks / f"{name}.toml"
    with atomic(target) as draft:
        draft.write_text(_PREFACE + tomli_w.dumps(declared), encoding="utf-8")
    return target


def _draft(samples: list[Sample], text: str | None, labels: Sequence[str], neutral: str | None) -> dict[str, Any]:
    first = samples[0]
    columns = {name: [cell for each in samples for cell in each.columns.get(name, ())] for name in first.columns}

    def named(wanted: str) -> str:
        return first.table.header[first.table.require([wanted], repr(wanted))]

    def known(names: Sequence[str]) -> str | None:
        return next((name for wanted in names for name in columns if key(name) == key(wanted)), None)

    text = named(text) if text else known(TEXT_NAMES) or max(columns, key=lambda name: sum(map(len, columns[name])))
    chosen = [named(label) for label in labels] or _label_columns(columns, text, first.table.name)
    unique = [name for name, cells in first.columns.items() if all(cells) and len(set(cells)) == len(cells)]
    ids = [known(ID_NAMES)] if known(ID_NAMES) else [n for n in unique if n != text and key(n).endswith("id")][:1]
    subtasks: dict[str, dict[str, Any]] = {}
    for letter, column in zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", chosen, strict=False):
        cells = _one_spelling(columns[column])
        subtask = _subtask(column, cells, neutral, first.table.name)
        for parent, declared in reversed(subtasks.items()):
            pairs = set(zip(cells, _one_spelling(columns[declared["columns"][0]]), strict=False))
            implies = {own: above for own, above in sorted(pairs) if own}
            if all(implies.values()) and len(implies) == sum(bool(own) for own, _ in pairs):
                subtask |= {"parent": parent, "implies": implies}
                break
        subtasks[letter] = subtask
    if neutral and not any(subtask.get("neutral") == neutral for subtask in subtasks.values()):
        raise HasocError(
            f"No post has the label {neutral!r}. Pass --neutral with one of {listing(subtasks['A']['labels'])}."
        )
    dialect = {"dialect": first.dialect} if first.dialect else {}
    return {"columns": {"id": ids, "text": [text]}, **dialect, "subtasks": subtasks}


def _label_columns(columns: dict[str, list[str]], text: str, file: str) -> list[str]:
    """Columns with few values, the coarsest first: those named like labels, else those of words, else any."""
    values = {name: set(_one_spelling(cells)) - {""} for name, cells in columns.items() if name != text}
    few = [name for name, found in values.items() if 2 <= len(found) <= min(MOST_LABELS, len(columns[name]) - 1)]
    few = [name for name in few if key(name) not in ("split", "fold", "lang", "language") and key(name)[-2:] != "id"]
    worded = [name for name in few if not all(re.fullmatch(r"[\d.:/ -]+", value) for value in values[name])]
    plainly = [name for name in few if key(name) in ("label", "class")]
    chosen = plainly or [name for name in few if _LABEL_COLUMN.search(key(name))] or worded or few
    if not chosen:
        raise HasocError(f"{file} has no column that looks like labels, among {listing(columns)}. Pass --label COLUMN.")
    return sorted(chosen, key=lambda name: (len(values[name]), sum(map(len, values[name]))))


def _one_spelling(cells: list[str]) -> list[str]:
    """Each label in its commonest letter case, and nothing for a mark of no label."""
    spellings = {cell: LabelReader.fold(cell) for cell, _ in reversed(Counter(cells).most_common())}
    commonest = {folded: cell for cell, folded in spellings.items()}
    return ["" if spellings[cell] in _NO_LABEL else commonest[spellings[cell]] for cell in cells]


def _subtask(column: str, cells: list[str], neutral: str | None, file: str) -> dict[str, Any]:
    labels = sorted(set(cells) - {""})
    if not 2 <= len(labels) <= MOST_LABELS:
        raise HasocError(
            f"{file}: {column!r} holds {len(labels):,} labels, not 2 to {MOST_LABELS}. Pass --label COLUMN."
        )
    if neutral not in labels:
        harmless = (label for label in labels if _NEUTRAL.fullmatch(key(label)))
        neutral = next(
            harmless, labels[0] if [key(each) for each in labels] in (["0", "1"], ["false", "true"]) else None
        )
    subtask: dict[str, Any] = {"columns": [column], "labels": sorted(labels, key=lambda label: label != neutral)}
    if neutral:
        others = [label for label in labels if label != neutral]
        hateful = others if len(others) == 1 else [label for label in others if _HATEFUL.search(key(label))]
        subtask |= {"neutral": neutral, "hateful": hateful}
    return subtask | ({"not_applicable": list(_NO_LABEL)} if "" in cells else {})
