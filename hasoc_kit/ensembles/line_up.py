"""Puts several runs' predictions side by side, on the posts that none of them learnt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from hasoc_kit.core.agreement import reconcile
from hasoc_kit.core.targets import Target, select
from hasoc_kit.runs.held_data import fingerprint_of
from hasoc_kit.runs.kept import kept_probabilities, labelled_split
from hasoc_kit.runs.record import Part
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.writer import OutOfFold
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.scoring.significance import Comparison, paired
from hasoc_kit.util.errors import HasocError


@dataclass(frozen=True)
class LineUp:
    targets: tuple[Target, ...]
    """Those that all the runs have."""
    parts: tuple[Part, ...]
    """The splits that the posts come from."""
    base: Run
    """A run that was scored on all those posts."""
    posts: OutOfFold
    """Their ids, answers and folds. Its `raw` has a leading axis for the runs."""


def line_up(runs: Sequence[Run], same_folds: bool = True) -> LineUp:
    """A run that was not scored on the dev split joins one that was by the dev probabilities that it keeps."""
    first = runs[0]
    for other in runs[1:]:
        _require_same(
            first, other, "labels", "subtask", *(f"{r.record.subtask} {' '.join(r.labels)}" for r in (first, other))
        )
    any_dev = any("dev" in run.parts for run in runs)
    offered = [{*run.parts, *["dev"] * (any_dev and _kept_dev(run) is not None)} for run in runs]
    if not (splits := [split for split in ("train", "dev") if all(split in each for each in offered)]):
        lacking = next(run for run, each in zip(runs, offered, strict=True) if "dev" not in each)
        raise HasocError(
            f"One run has predictions only for the dev posts, and {lacking.name} has none for those. "
            "Import the missing ones with `hasoc-kit import`, or leave that run out."
        )
    base = min((run for run in runs if set(splits) <= set(run.parts)), key=lambda run: len(run.parts))
    common = [each for each in base.targets if all(_like(each, run) for run in runs)]
    names = [each.name for each in common]
    targets = tuple(replace(each, parent=each.parent if each.parent in names else None, inform=0.0) for each in common)
    rows = np.concatenate([base.parts[split][1] for split in splits])
    ids, gold = [base.ids[at] for at in rows], base.answers.select(base.targets, targets).take(rows)
    for run, split in product(runs, splits):
        if split in run.parts:
            _require_same_posts(base, run, split, same_folds)
        elif not _has_todays_dev(base):
            raise HasocError(
                f"{base.name} was scored on other dev posts than the workspace holds now, so {run.name} cannot be "
                "put beside it. Train or import it again."
            )
    raw = [select(run.targets, np.concatenate([_raw(run, split) for split in splits]), targets) for run in runs]
    posts = OutOfFold(ids, np.stack(raw), gold, base.arrays["folds"][rows], base.groups[rows])
    return LineUp(targets, tuple(base.parts[split][0] for split in splits), base, posts)


def compare_runs(first: Run, second: Run) -> tuple[Comparison, list[Scorecard]]:
    """A paired test on the posts that neither run learnt, and each run's scores there. Their folds may differ."""
    lined, cards = line_up([first, second], same_folds=False), []
    splits = [part.split for part in lined.parts]
    for run in (first, second):
        final = reconcile(run.targets, np.concatenate([_raw(run, split) for split in splits]))
        cards.append(
            Scorecard.of(run.record.subtask, lined.targets, lined.posts.gold, select(run.targets, final, lined.targets))
        )
    return paired(cards[0], cards[1], lined.posts.groups[cards[0].posts]), cards


def _raw(run: Run, split: str) -> np.ndarray:
    return np.asarray(run.arrays["raw"][run.parts[split][1]] if split in run.parts else _kept_dev(run))


def _kept_dev(run: Run) -> np.ndarray | None:
    posts = None if run.with_dev else labelled_split(run, "dev")
    return kept_probabilities(run, "dev", posts) if posts else None


def _has_todays_dev(run: Run) -> bool:
    posts = labelled_split(run, "dev")
    return posts is not None and fingerprint_of(posts, run.record.lineage.subtasks) == run.parts["dev"][0].fingerprint


def _like(target: Target, run: Run) -> bool:
    return any((each.name, each.labels) == (target.name, target.labels) for each in run.targets)


def _require_same_posts(base: Run, run: Run, split: str, same_folds: bool) -> None:
    (own, rows), (usual, usual_rows) = run.parts[split], base.parts[split]
    described = (f"{part.rows:,} {split} posts with the fingerprint {part.fingerprint}" for part in (usual, own))
    _require_same(base, run, "data", "training file", *described)
    if same_folds and not np.array_equal(run.arrays["folds"][rows], base.arrays["folds"][usual_rows]):
        folds = (
            f"{r.record.folds} folds of split seed {r.record.split_seed} ({r.record.fold_hash})" for r in (base, run)
        )
        _require_same(base, run, "folds", "--folds and --split-seed", *folds)


def _require_same(first: Run, second: Run, what: str, fix: str, one: str, two: str) -> None:
    if one != two:
        raise HasocError(
            f"{first.name} and {second.name} differ in their {what}: {one} against {two}. "
            f"They need the same posts and labels: use runs with the same {fix}."
        )
