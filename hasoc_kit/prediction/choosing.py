"""Which runs are the best ones. Only out-of-fold scores decide."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from hasoc_kit.data.store import has_split, load_split
from hasoc_kit.runs.run import Run
from hasoc_kit.util.workspace import Workspace


@dataclass(frozen=True)
class Choice:
    run: Run
    reason: str


def ranked(runs: Iterable[Run]) -> list[list[Run]]:
    """Runs of one subtask on the same posts, best first. Scores of different groups cannot be compared."""
    groups = defaultdict(list)
    for run in sorted(runs, key=lambda run: (-run.cv_macro_f1, not run.record.members, run.name)):
        groups[*run.contest, -run.record.data.rows, run.record.data.fingerprint, run.labels].append(run)
    return [groups[key] for key in sorted(groups)]


def best_runs(runs: Iterable[Run], workspace: Workspace) -> list[Choice]:
    """One for each subtask: the best on the workspace's training data, else on the data that was used last."""
    contests = defaultdict(list)
    for group in ranked(runs):
        contests[group[0].contest].append(group)
    choices = []
    for (_, lang, subtask), groups in contests.items():
        task, stored = groups[0][0].record.task, None
        if len(groups) > 1 and has_split(workspace, task, lang, "train", subtask):
            stored = load_split(workspace, task, lang, "train", subtask).fingerprint
        group = max(groups, key=lambda g: (g[0].record.data.fingerprint == stored, max(r.record.created for r in g)))
        among = f"the best of {len(group)} runs" if len(group) > 1 else "the only run"
        on = f" on {group[0].record.data.source}" if len(groups) > 1 else ""
        choices.append(Choice(group[0], f"{among}{on}, with out-of-fold macro-F1 {group[0].cv_macro_f1:.4f}"))
    return choices
