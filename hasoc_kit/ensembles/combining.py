"""An ensemble is a run whose folder holds its members."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from msgspec import structs

from hasoc_kit.core.targets import Gold, Target, select
from hasoc_kit.ensembles.stacking import Stack, Stacking, cross_fit
from hasoc_kit.runs.run import ENSEMBLE, Run
from hasoc_kit.runs.writer import make_run, seal
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest, link_or_copy, remove
from hasoc_kit.util.workspace import Workspace


def combine(
    members: Sequence[Run],
    workspace: Workspace,
    steps: Stacking = Stacking(),  # noqa: B008
    *,
    name: str | None = None,
    label: str = ENSEMBLE,
    force: bool = False,
) -> Run:
    """Its score is cross-fitted: no post is scored with weights or offsets that saw its label."""
    heads, raw, targets, folds = line_up(members)
    first, names = members[0], [member.name for member in members]
    extra = {digest(source): source for member in members for source in member.record.extra_data}
    record = structs.replace(
        first.record,
        model=ENSEMBLE,
        preset="stacking",
        recipe=asdict(steps),
        targets=heads,
        members=tuple(name if names.count(name) == 1 else f"{name}-{n}" for n, name in enumerate(names, 1)),
        extra_data=tuple(extra.values()),
        versions={},
        key=digest([[member.record.key for member in members], asdict(steps)]),
    )

    def fill(folder: Path) -> None:
        began = time.monotonic()
        remove(folder / "members")
        for member, called in zip(members, record.members, strict=True):
            member.verify()
            link_or_copy(member.folder, folder / "members" / called)
            (folder / "members" / called / "posts.json").unlink(missing_ok=True)
        for file in ("ids.json", "posts.json"):
            if (first.folder / file).exists():
                shutil.copyfile(first.folder / file, folder / file)
        facts = {"stack": Stack.fit(heads, raw, targets, folds, steps).to_dict()}
        oof = cross_fit(heads, raw, targets, folds, steps)
        seconds = time.monotonic() - began + sum(member.record.seconds for member in members)
        seal(folder, structs.replace(record, facts=facts, seconds=seconds), raw=oof, gold=targets, folds=folds)

    return make_run(workspace, record, name, label, force, fill)


def line_up(members: Sequence[Run]) -> tuple[tuple[Target, ...], np.ndarray, Gold, np.ndarray]:
    """The heads that all members have, their probabilities (members, posts, columns), the targets and the folds."""
    if not members:
        raise HasocError("An ensemble needs members. Name some runs; `hasoc-kit results` lists them.")
    first = members[0]
    for other in members[1:]:
        for what, one, two, fix in (
            ("labels", (first.record.subtask, *first.labels), (other.record.subtask, *other.labels), "subtask"),
            ("data", _data(first), _data(other), "training file"),
            ("folds", _folds(first), _folds(other), "--folds and --split-seed"),
        ):
            if (one[-1] != two[-1]) if what != "labels" else (one != two):
                raise HasocError(
                    f"{first.name} and {other.name} differ in their {what}: {' '.join(one)} against {' '.join(two)}. "
                    f"Combine runs with the same {fix}."
                )
    if len({member.record.key for member in members}) < len(members):
        raise HasocError("Two members are the same model, with the same settings and seed. Name each once.")
    names = set.intersection(*({head.name for head in member.record.targets} for member in members))
    shared = [(at, head) for at, head in enumerate(first.record.targets) if head.name in names]
    heads = tuple(replace(head, parent=head.parent if head.parent in names else None, inform=0.0) for _, head in shared)
    raw = np.stack([select(member.record.targets, member.arrays["raw"], heads) for member in members])
    return heads, raw, first.answers.select(first.record.targets, heads), first.arrays["folds"]


def _data(run: Run) -> tuple[str, ...]:
    return f"{run.record.data.rows:,} posts with the fingerprint", run.record.data.fingerprint


def _folds(run: Run) -> tuple[str, ...]:
    return f"{run.record.folds} folds of split seed {run.record.split_seed} with the hash", run.record.fold_hash
