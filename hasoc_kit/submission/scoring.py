"""Run files' scores against gold labels, and whether two files differ."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit.core.examples import examples_of
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import columns
from hasoc_kit.data.findings import scientific_ids
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.scoring.significance import Comparison, paired
from hasoc_kit.submission import checks
from hasoc_kit.submission.answers import answer_faults, probabilities_of
from hasoc_kit.submission.form import applicable
from hasoc_kit.submission.reference import Reference
from hasoc_kit.submission.runfile import RunFile, generic_format, read_run_file
from hasoc_kit.submission.validator import run_files_in
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace


@dataclass(frozen=True)
class _Scored:
    """One subtask of a run file, beside its gold posts."""

    edition: str
    subtask: str
    posts: Posts
    card: Scorecard

    def to_dict(self) -> dict[str, Any]:
        return {"edition": self.edition, "task": self.subtask, "gold": self.posts.source, **self.card.to_dict()}


def score_file(
    path: Path,
    gold: Path | None = None,
    *,
    subtask: str | None = None,
    edition: str | None = None,
    lang: str | None = None,
    format: str | None = None,
    split: str = "test",
    workspace: Workspace | None = None,
) -> dict[str, Any]:
    """Rows are joined by id, and must be the gold posts, each once. Without `gold`, that `split` of the workspace.

    Without `subtask`, a file that holds several gets their mean, with each one's figures under `subtasks`.
    """
    reference = Reference(Workspace.find(workspace), gold, edition, lang, split)
    return _figures(_score(path, reference, subtask, format))


def compare_files(
    first: Path,
    second: Path,
    gold: Path | None = None,
    *,
    subtask: str | None = None,
    format: str | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> tuple[Comparison, tuple[dict[str, Any], dict[str, Any]]]:
    """A paired test of the first file's official figure minus the second's, and what `score_file` gives for each.

    The options are those of `score_file`.
    """
    from hasoc_kit.data.copies import post_groups

    reference = Reference(Workspace.find(workspace), gold, **options)
    ours = _score(first, reference, subtask, format)
    reference.edition = reference.edition or ours[0].edition
    theirs = _score(second, reference, subtask, format)
    held = [listing(each.subtask for each in side) for side in (ours, theirs)]
    if held[0] != held[1]:
        raise HasocError(
            f"{first} is a run of subtask {held[0]}, and {second} of {held[1]}. "
            "Give two files for one subtask, or pass --task with one that both hold."
        )
    posts, scored = ours[0].posts, ours[0].card.posts
    if theirs[0].posts.identity != posts.identity:
        raise HasocError(f"{first} and {second} label different posts. Give two files for one language and split.")
    if any(each.card.metric != ours[0].card.metric or not np.array_equal(each.card.posts, scored) for each in ours):
        raise HasocError(f"Subtasks {held[0]} differ in their posts or metric. Compare one at a time, with --task.")
    one, two = (replace(side[0].card, scored=sum((each.card.scored for each in side), ())) for side in (ours, theirs))
    groups = post_groups(posts) if any(posts.texts) or posts.groups else np.arange(len(posts))
    return paired(one, two, groups[scored]), (_figures(ours), _figures(theirs))


def _score(path: Path, reference: Reference, subtask: str | None, format: str | None) -> list[_Scored]:
    with tempfile.TemporaryDirectory() as scratch:
        sources = run_files_in(Source.of(path), Path(scratch))
        if len(sources) != 1:
            raise HasocError(f"{path} holds {len(sources)} files. Score one run file at a time.")
        task = reference.task(sources[0])
        run = read_run_file(sources[0], task, subtask, format or generic_format(sources[0], task))
    parts = run.parts()[:1] if subtask else run.parts()
    lacking = [
        each.name for each in run.form.subtasks if not each.languages and each not in (f.subtask for f in run.forms)
    ]
    if lacking and parts[1:]:
        raise HasocError(f"{path} has no column for subtask {listing(lacking)}. Add it, or score one with --task.")
    return [_score_subtask(part, reference.posts(task, part, labelled=True)) for part in parts]


def _score_subtask(run: RunFile, posts: Posts) -> _Scored:
    task, subtask = run.form.task, run.form.subtask
    applies, places = applicable(subtask, posts), checks.places(run, posts)
    unscored = {row for row, at in zip(run.posts.rows, places, strict=True) if at is not None and not applies[at]}
    faults = [*scientific_ids(run.source.name, "the id", run.posts.ids, run.posts.rows), *checks.row_faults(run, posts)]
    faults += [*answer_faults(run, exact=False, unscored=unscored), *checks.other_posts(run, posts)]
    if faults:
        raise HasocError(" ".join(map(str, faults[:2])))
    if not any(applies):
        raise HasocError(f"Subtask {subtask.name} applies to no post of {posts.source}. Give its gold file.")
    examples, given = examples_of(task, posts, [subtask]), run.form.own_targets
    probabilities = np.zeros(examples.gold.shares.shape)
    for target in given:
        probabilities[np.array(places), columns(examples.targets)[target.name]] = probabilities_of(run, target)
    # Only what the file holds is scored, and the figures by class are those of the first such target.
    targets = [replace(each, output=(each.output or "") if each in given else None) for each in examples.targets]
    card = Scorecard.of(subtask.name, targets, examples.gold, probabilities)
    return _Scored(task.name, subtask.name, posts, replace(card, own=card.scored[0]))


def _figures(scored: list[_Scored]) -> dict[str, Any]:
    each = {one.subtask: one.to_dict() for one in scored}
    first = each[scored[0].subtask]
    if len(each) == 1:
        return first
    used = list(dict.fromkeys(one.card.metric for one in scored))
    if metrics.DISTANCE in used and used[1:]:
        raise HasocError(f"Subtasks {listing(each)} have no common figure: one is scored by a distance. Pass --task.")
    formula = " or ".join(metrics.FORMULAS[name] for name in used)
    means = ("official", "macro_f1", "weighted_f1", "accuracy")
    return {
        "edition": first["edition"],
        "task": ", ".join(each),
        "gold": first["gold"],
        **{name: float(np.mean([one[name] for one in each.values()])) for name in means},
        "metric": ", ".join(used),
        "formula": f"{formula}, averaged over subtasks {listing(each, 26)}",
        "rows": max(one["rows"] for one in each.values()),
        "subtasks": each,
    }
