"""Runs' scores with their intervals, beside reference rows. `results` and the report both show these."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hasoc_kit.prediction.choosing import ranked
from hasoc_kit.runs.kept_labels import scores_on_test
from hasoc_kit.runs.run import Run
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.significance import LEVEL, interval, paired
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

LEGEND = (
    f"CV: out-of-fold macro-F1 ({metrics.FORMULAS['macro_f1']}) and its 95% bootstrap interval; the per-class F1 are "
    f"out-of-fold too. Rank: 'tied' cannot be told from the best (paired test, p > {LEVEL})."
)


@dataclass(frozen=True)
class Standing:
    run: Run
    interval: tuple[float, float]
    p_value: float
    """Against the best run of its group."""
    test: dict[str, Any] | None

    def to_dict(self) -> dict[str, Any]:
        record = self.run.record
        return {
            "run": self.run.name,
            **dict(zip(("edition", "lang", "task"), self.run.contest, strict=True)),
            "model": record.model,
            "cv_macro_f1": self.run.cv_macro_f1,
            "test_macro_f1": self.test and self.test["macro_f1"],
            "seconds": round(record.seconds, 2),
            "cv_interval": self.interval,
            "p_value": self.p_value,
            "tied_with_best": self.p_value > LEVEL,
            "cv_official": record.scores["official"],
            "test_official": self.test and self.test["official"],
            "formula": record.scores["formula"],
            "per_class_f1": {label: scores["f1"] for label, scores in record.scores["per_class"].items()},
            "recipe": record.preset,
            "seed": record.seed,
            "folds": record.folds,
            "data": record.data.fingerprint,
            "extra_data": [f"{source['edition']} {source['lang']}" for source in record.extra_data],
        }


@dataclass(frozen=True)
class Group:
    """The runs of one subtask on the same posts, best first."""

    standings: list[Standing]

    @property
    def best(self) -> Run:
        return self.standings[0].run

    @property
    def title(self) -> str:
        edition, lang, subtask = self.best.contest
        return f"{edition} {lang}, subtask {subtask} ({self.best.record.scores['rows']:,} posts)"

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Header and rows: the runs, then what guessing scores, then published systems on the same test split."""
        task, labels = self.best.record.task, self.best.labels
        tests = ["macro_f1", *(["official"] if task.metric != "macro_f1" else [])]
        header = ["Run", "Model", "CV", "95% interval", "Rank", *(f"F1 {label}" for label in labels)]
        header += [*["Test", "Test, official"][: len(tests)], "Time"]
        rows = []
        for each in self.standings:
            record, (low, high) = each.run.record, each.interval
            rank = "best" if each.run is self.best else "tied" if each.p_value > LEVEL else ""
            row = [each.run.name, record.model, f"{each.run.cv_macro_f1:.4f}", f"{low:.3f}-{high:.3f}", rank]
            row += [f"{scores['f1']:.3f}" for scores in record.scores["per_class"].values()]
            row += [f"{each.test[name]:.4f}" if each.test else "" for name in tests]
            rows.append([*row, progress.duration(record.seconds)])
        counts = self.best.matrix.sum(1)
        guesses = {"majority class": np.eye(len(counts))[counts.argmax()], "chance": counts / counts.sum()}
        for name, shares in guesses.items():
            matrix = np.outer(counts, shares)
            row = [f"({name})", "", f"{metrics.macro_f1(matrix):.4f}", "", ""]
            rows.append([*row, *(f"{f1:.3f}" for f1 in metrics.per_class(matrix)[2]), *[""] * (len(tests) + 1)])
        for system in task.published:
            if (system.lang, system.subtask) == self.best.contest[1:]:
                blank = [""] * (len(header) - 4)
                rows.append([f"({system.credit})", "published", *blank, f"{system.score:.4f}", ""])
        return header, rows

    @property
    def footnote(self) -> str:
        scores = self.best.record.scores
        return f"Official: {scores['formula']}." if scores["metric"] != "macro_f1" else ""


def standings(runs: Iterable[Run], workspace: Workspace) -> list[Group]:
    groups = []
    for group in ranked(filter(_readable, runs)):
        p_values = [1.0, *(paired(run.card, group[0].card, run.groups).p_value for run in group[1:])]
        pairs = zip(group, p_values, strict=True)
        groups.append(
            Group(
                [Standing(run, interval(run.card, run.groups), p, scores_on_test(run, workspace)) for run, p in pairs]
            )
        )
    return groups


def _readable(run: Run) -> bool:
    try:
        return bool(run.oof)
    except HasocError as error:
        progress.note(f"Leaving out the run {run.name}: {error}")
        return False
