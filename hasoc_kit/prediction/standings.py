"""Runs' scores with their intervals and flags, beside reference rows. `results` and the report both show these."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hasoc_kit.prediction.dev_scores import card_on_dev
from hasoc_kit.runs.finding import is_sound
from hasoc_kit.runs.kept import card_on_test
from hasoc_kit.runs.record import ENSEMBLE
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.status import MEANINGS, Status, status_of
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.scoring.significance import LEVEL, interval, paired
from hasoc_kit.util import progress

LEGEND = (
    "CV: the task's official score out of fold, with its 95% bootstrap interval; the per-class F1 are out of fold too. "
    f"p: a paired test against the best run. Rank: 'tied' cannot be told from the best (p > {LEVEL}), 'worse' can, and "
    "'not used' is never chosen, because of its flags."
)


@dataclass(frozen=True)
class Standing:
    run: Run
    status: Status
    interval: tuple[float, float]
    """Of the official score."""
    p_value: float
    """Against the first run of its group."""
    dev: Scorecard | None
    test: Scorecard | None

    def to_dict(self) -> dict[str, Any]:
        run, record, dev, test = self.run, self.run.record, self.dev, self.test
        is_macro_f1 = run.card.metric == "macro_f1"
        return {
            "run": run.name,
            **dict(zip(("edition", "lang", "task"), run.contest, strict=True)),
            "model": run.model,
            "variant": " ".join(run.variant),
            "cv_macro_f1": run.cv_macro_f1,
            "dev_macro_f1": dev and dev.macro_f1,
            "test_macro_f1": test and test.macro_f1,
            "seconds": round(record.seconds, 2),
            "cv_interval": self.interval if is_macro_f1 else interval(run.card, run.groups[run.posts], "macro_f1"),
            "p_value": self.p_value,
            "tied_with_best": self.p_value > LEVEL,
            "cv_official": run.cv_official,
            "cv_official_interval": self.interval,
            "dev_official": dev and dev.official,
            "test_official": test and test.official,
            "metric": run.card.metric,
            "formula": run.scores["formula"],
            "per_class_f1": {label: scores["f1"] for label, scores in run.scores["per_class"].items()},
            "flags": self.status.flags,
            "dev_posts_learnt": self.status.dev.posts,
            "test_posts_learnt": self.status.test.posts,
            "signature": run.signature,
            "recipe": record.preset,
            "seed": record.seed,
            "folds": record.folds,
            "data": record.data.fingerprint,
            "extra_data": [f"{source['edition']} {source['lang']}" for source in record.extra_data],
        }


@dataclass(frozen=True)
class Group:
    """The runs of one subtask that were scored on the same posts: best first, and last those that are never chosen."""

    standings: list[Standing]

    @property
    def best(self) -> Run:
        return self.standings[0].run

    @property
    def title(self) -> str:
        (edition, lang, subtask), splits = self.best.contest, list(self.best.parts)
        source = self.best.record.data.source if self.best.from_file else " and ".join(splits)
        posts = f"{len(self.best.posts):,} posts" + f" of {source}" * (source != "train")
        return f"{edition} {lang}, subtask {subtask} ({posts})"

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Header and rows: the runs, then what guessing scores, then published systems on the same test split."""
        rows = [*map(self._row, self.standings), *self._guesses(), *self._published()]
        optional = {"Macro-F1": self.best.card.metric != "macro_f1"}
        optional |= {name: any(row.get(name) for row in rows) for name in ("Dev", "Flags")}
        header = [name for name in rows[0] if optional.get(name, True)]
        return header, [[row.get(name, "") for name in header] for row in rows]

    def signatures(self) -> tuple[list[str], list[list[str]]]:
        return ["Run", "Signature"], [[each.run.name, each.run.signature] for each in self.standings]

    @property
    def footnote(self) -> str:
        """The official formula, and what the table's flags mean."""
        flags = [flag for flag in MEANINGS if any(flag in each.status.flags for each in self.standings)]
        return " ".join(
            [f"Official: {self.best.scores['formula']}.", *(f"{flag}: {MEANINGS[flag]}." for flag in flags)]
        )

    def _row(self, each: Standing) -> dict[str, str]:
        run, (low, high), is_first = each.run, each.interval, each.run is self.best
        rank = "best" if is_first else "tied" if each.p_value > LEVEL else "worse"
        return {
            "Run": run.name,
            "Model": " ".join([run.model, *(run.variant if run.model != ENSEMBLE else ())]),
            "CV": f"{run.cv_official:.4f}",
            "95% interval": f"{low:.3f}-{high:.3f}",
            "Rank": "not used" if each.status.obstacle else rank,
            "p": "" if is_first else f"{each.p_value:.3f}" if each.p_value >= 0.001 else "<0.001",
            "Macro-F1": f"{run.cv_macro_f1:.4f}",
            **self._by_class(run.matrix),
            "Dev": f"{each.dev.official:.4f}" if each.dev else "",
            "Test": f"{each.test.official:.4f}" if each.test else "",
            "Flags": " ".join(each.status.flags),
            "Time": progress.duration(run.record.seconds) if run.record.seconds else "",
        }

    def _guesses(self) -> list[dict[str, str]]:
        """Always the commonest label, and labels drawn in the data's proportions. Shares have no such guesses."""
        card, rows = self.best.card, []
        for name in ("majority class", "chance") if card.metric != metrics.DISTANCE else ():
            own, *scored = (_guessed(answers.matrix.sum(1), name == "chance") for answers in (card.own, *card.scored))
            cv, f1 = (np.mean([metrics.official(each, by) for each in scored]) for by in (card.metric, "macro_f1"))
            rows.append({"Run": f"({name})", "CV": f"{cv:.4f}", "Macro-F1": f"{f1:.4f}", **self._by_class(own)})
        return rows

    def _published(self) -> list[dict[str, str]]:
        systems = (each for each in self.best.task.published if (each.lang, each.subtask) == self.best.contest[1:])
        return [{"Run": f"({each.credit})", "Model": "published", "Test": f"{each.score:.4f}"} for each in systems]

    def _by_class(self, matrix: np.ndarray) -> dict[str, str]:
        return {
            f"F1 {label}": f"{f1:.3f}" for label, f1 in zip(self.best.labels, metrics.per_class(matrix)[2], strict=True)
        }


def standings(runs: Iterable[Run], device: str = "auto") -> list[Group]:
    """Scores of different groups cannot be compared. A damaged run is named and left out."""
    found = [(run, status_of(run)) for run in runs if is_sound(run, quickly=True)]
    found.sort(key=lambda pair: (bool(pair[1].obstacle), -pair[0].card.merit, not pair[0].members, pair[0].name))
    groups = defaultdict(list)
    for run, status in found:
        groups[
            *run.contest, "stale" in status.flags, -run.record.data.rows, run.record.data.fingerprint, run.labels
        ].append((run, status))
    return [
        Group([_standing(run, status, groups[key][0][0], device) for run, status in groups[key]])
        for key in sorted(groups)
    ]


def _standing(run: Run, status: Status, best: Run, device: str) -> Standing:
    groups = best.groups[best.posts]
    p_value = 1.0 if run is best else paired(run.card, best.card, groups).p_value
    return Standing(run, status, interval(run.card, groups), p_value, card_on_dev(run, device), card_on_test(run))


def _guessed(counts: np.ndarray, by_chance: bool) -> np.ndarray:
    """The expected confusion matrix."""
    return np.outer(counts, counts / counts.sum() if by_chance else np.eye(len(counts))[counts.argmax()])
