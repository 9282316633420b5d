"""A run's scores, settings and data statement as tables of strings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hasoc_kit.prediction.standings import Group
from hasoc_kit.runs.run import Run
from hasoc_kit.util import progress

RESOURCES = ("vectors", "corpus", "encoder")


@dataclass(frozen=True)
class Table:
    key: str
    """Names the table's file in a paper."""
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def results(group: Group) -> Table:
    """Without the columns that no row fills."""
    header, rows = group.table()
    kept = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    header, *rows = map(list, zip(*kept, strict=True))
    return Table("results", group.title, header, rows, group.footnote)


def classes(run: Run) -> Table:
    rows = [
        [label, *(f"{scores[name]:.3f}" for name in ("precision", "recall", "f1")), f"{scores['support']:,}"]
        for label, scores in run.scores["per_class"].items()
    ]
    folds = ", ".join(f"{score:.3f}" for score in run.scores["fold_macro_f1"])
    header = ["Label", "Precision", "Recall", "F1", "Posts"]
    return Table("classes", "Scores by class", header, rows, f"Out-of-fold. Macro-F1 by fold: {folds}.")


def confusion(run: Run) -> Table:
    rows = [[label, *(f"{count:,}" for count in row)] for label, row in zip(run.labels, run.matrix, strict=True)]
    note = "Out-of-fold. Rows are gold labels and columns are predictions."
    return Table("confusion", "Confusion matrix", ["Gold", *run.labels], rows, note)


def settings(run: Run) -> Table:
    record = run.record
    values = {
        "model": record.model,
        "recipe": record.preset,
        "seed": record.seed,
        "subtasks learnt": [head.name for head in record.targets],
        **({"members": record.members} if record.members else {}),
        **record.recipe,
        "fitted": record.facts,
        "training time": progress.duration(record.seconds),
        "version": record.versions,
    }
    return Table("settings", "Settings", ["Setting", "Value"], list(_flat(values)))


def statement(run: Run) -> Table:
    """What the run learnt from, and how its scores were made."""
    record, task = run.record, run.record.task
    counts, title = run.matrix.sum(1), task.subtasks[record.subtask].title
    labels = [f"{label} {n:,} ({n / counts.sum():.1%})" for label, n in zip(run.labels, counts, strict=True)]
    extra = [f"{each['edition']} {each['lang']} ({each['rows']:,} posts)" for each in record.extra_data]
    recipes = [each.record.recipe for each in trained(run)]
    outside = [f"{key}: {_shown(recipe[key])}" for key in RESOURCES for recipe in recipes if recipe.get(key)]
    rows = {
        "Data set": task.title or task.name,
        "Language": record.lang,
        "Subtask": f"{record.subtask}: {title}" if title else record.subtask,
        "Training file": f"{record.data.source}, {record.data.rows:,} posts, fingerprint {record.data.fingerprint}",
        "Labels": ", ".join(labels),
        "Validation": f"{record.folds} stratified folds that keep copies of a post together, split seed "
        f"{record.split_seed}. Each post is scored by the fold that did not train on it.",
        "Extra labelled data": ", ".join(extra) or "none",
        "Other resources": "; ".join(dict.fromkeys(outside)) or "none",
        "Credit": task.source.citation,
        "Terms": task.source.licence,
        "Homepage": task.source.homepage,
    }
    return Table("data", "Data statement", ["Item", "Value"], [[key, value] for key, value in rows.items() if value])


def trained(run: Run) -> list[Run]:
    """The runs that hold the weights: the run itself, or an ensemble's members."""
    return [each for member in run.members for each in trained(member)] or [run]


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key} ")
        else:
            yield [prefix + key, _shown(value)]


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value)) or "none"
    if isinstance(value, str) and Path(value).is_absolute():  # its folders may name the author of a blind submission
        return Path(value).name
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else "none" if value in (None, "") else str(value)
