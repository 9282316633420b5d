"""A sweep's trials as data, and its scores as means over the seeds."""

from collections import defaultdict
from statistics import mean, stdev
from typing import Any

from hasoc_kit.scoring.metrics import merit
from hasoc_kit.sweeps.plan import Trial


def describe(trial: Trial) -> dict[str, Any]:
    return {
        "run": trial.run.name if trial.run else None,
        **_configuration(trial),
        "seed": trial.job.seed,
        "status": trial.status,
        "cv_macro_f1": trial.run.cv_macro_f1 if trial.run else None,
        "cv_official": trial.run.cv_official if trial.run else None,
        "error": trial.error,
    }


def over_seeds(trials: list[Trial]) -> list[dict[str, Any]]:
    """A row for each recipe that has a run, best first within each subtask. One seed gives no deviation."""
    groups = defaultdict(list)
    for trial in trials:
        if trial.run:
            groups[trial.contest, trial.job.recipe, bool(trial.job.extra)].append((trial, trial.run.cv_official))
    rows = []
    for group in groups.values():
        scores = [score for _, score in group]
        spread = {
            "metric": group[0][0].job.task.metric_of(group[0][0].job.subtask),
            "seeds": len(scores),
            "mean": mean(scores),
            "sd": stdev(scores) if len(scores) > 1 else None,
        }
        rows.append(_configuration(group[0][0]) | spread)
    return sorted(rows, key=lambda row: (row["edition"], row["lang"], row["task"], -merit(row["mean"], row["metric"])))


def _configuration(trial: Trial) -> dict[str, Any]:
    return {
        **dict(zip(("edition", "lang", "task"), trial.contest, strict=True)),
        "model": trial.job.recipe.model,
        "recipe": trial.job.preset,
        "settings": trial.job.record.changes,
        "extra_data": bool(trial.job.extra),
        "variant": " ".join(trial.variant),
    }
