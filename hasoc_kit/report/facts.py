"""A run's scores and settings as tables of strings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit.prediction.standings import Group
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.scoring import metrics
from hasoc_kit.util import progress

MOST_COLUMNS, MOST_CLASS_COLUMNS = 12, 7  # that fit across a printed page
NO_BENCHMARK = "The bundled sample is model-written and model-labelled: its scores are no benchmark."


@dataclass(frozen=True)
class Table:
    key: str
    """Names the table's file in a paper."""
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    def only(self, columns: Sequence[int]) -> "Table":
        header, *rows = ([row[column] for column in columns] for row in [self.header, *self.rows])
        return replace(self, header=header, rows=rows)


def results(group: Group) -> Table:
    """Without the columns that no row fills."""
    header, rows = group.table()
    kept = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    header, *rows = map(list, zip(*kept, strict=True))
    caveat = NO_BENCHMARK if group.best.task.bundled else ""
    return Table("results", group.title, header, rows, f"{group.footnote} {caveat}".strip())


def narrow_results(group: Group) -> list[Table]:
    """The results in tables that fit a printed page: if need be, the F1 by class stand in further tables."""
    table, labels = results(group), group.best.labels
    if has_few_labels(group.best) and len(table.header) <= MOST_COLUMNS:
        return [table]
    by_class = [table.header.index(f"F1 {label}") for label in labels]
    others = [column for column in range(len(table.header)) if column not in by_class]
    parts = np.array_split(by_class, ceil(len(by_class) / MOST_CLASS_COLUMNS))
    further = [table.only([0, *part]) for part in parts]
    return [table.only(others), *(replace(each, rows=[r for r in each.rows if any(r[1:])]) for each in further)]


def has_few_labels(run: Run) -> bool:
    """Whether a narrow table has room for a column for each label, with its name on one line."""
    return len(run.labels) <= 4 and len("".join(run.labels)) <= 24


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
    if run.record.task.subtasks[run.record.subtask].votes:
        note += " Gold is the label with the most votes; on a tie, each is right."
    return Table("confusion", "Confusion matrix", ["Gold", *run.labels], rows, note)


def settings(run: Run) -> Table:
    """Has no rows for imported predictions, whose settings are not known."""
    record = run.record
    values = {
        "model": run.model,
        "recipe": record.preset,
        "seed": record.seed,
        "subtasks learnt": list(dict.fromkeys(target.subtask for target in record.targets)),
        **({"members": record.members} if record.members else {}),
        **record.recipe,
        "fitted": record.facts,
        "training time": progress.duration(record.seconds),
        "version": record.versions,
    }
    return Table("settings", "Settings", ["Setting", "Value"], [] if record.model == IMPORTED else list(_flat(values)))


def outputs(run: Run) -> Table:
    """Has rows only for a subtask that is scored on outputs derived from its annotators' votes."""
    rules = run.record.task.subtasks[run.record.subtask].derived
    rows = [[name, rules[name], f"{score:.4f}"] for name, score in run.scores.get("outputs", {}).items()]
    header = ["Output", "Rule", metrics.NAMES[run.card.metric]]
    return Table("outputs", "Scores by output", header, rows, "Out-of-fold. The official score is their mean.")


def signatures(group: Group) -> Table:
    return Table("signatures", f"Signatures for {group.title}", *group.signatures(), "How each score was made.")


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key} ")
        else:
            yield [prefix + key, shown(value)]


def shown(value: Any) -> str:
    """A setting as text."""
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value)) or "none"
    if isinstance(value, str) and Path(value).is_absolute():  # its folders may name the author of a blind submission
        return Path(value).name
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else "none" if value in (None, "") else str(value)
