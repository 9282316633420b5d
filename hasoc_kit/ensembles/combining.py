"""An ensemble is a run whose folder holds its members."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace

from msgspec import structs

from hasoc_kit.core.agreement import reconcile
from hasoc_kit.ensembles.line_up import line_up
from hasoc_kit.ensembles.stacking import Stack, Stacking, cross_fit
from hasoc_kit.runs.folder import RunFolder
from hasoc_kit.runs.record import ENSEMBLE, FORMAT, Data, Lineage
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.writer import Contents, make_run
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.training.split import joint_fingerprint
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest, link_or_copy, remove
from hasoc_kit.util.workspace import Workspace


def combine(
    members: Sequence[Run],
    workspace: Workspace,
    steps: Stacking = Stacking(),  # noqa: B008
    *,
    name: str | None = None,
    label: str | None = None,
    shown_as: str = "",
    force: bool = False,
) -> Run:
    """Its score is cross-fitted: no post is scored with members, weights or offsets that were chosen by its label."""
    if not members:
        raise HasocError("An ensemble needs members. Name some runs; `hasoc-kit results` lists them.")
    lined = line_up(members)
    if len({member.record.key for member in members}) < len(members):
        raise HasocError("Two members are the same model, with the same settings and seed. Name each once.")
    if len(members) == 1 and not any(astuple(steps)):  # the member as it is, under another name
        lined = replace(lined, targets=members[0].targets)
    base, posts, raw = lined.base.record, lined.posts, lined.posts.raw
    fingerprint, with_dev = (
        joint_fingerprint([part.fingerprint for part in lined.parts]),
        lined.parts[-1].split == "dev",
    )
    inputs = [member.record.key for member in members], hashlib.sha256(raw.tobytes()).hexdigest()
    record = structs.replace(
        base,
        format=FORMAT,
        model=ENSEMBLE,
        shown_as=shown_as,
        preset="stacking",
        changes={},
        recipe=asdict(steps),
        linear_share=0.0,
        targets=lined.targets,
        data=Data(base.data.source, len(posts.ids), fingerprint),
        lineage=Lineage(lined.parts, base.lineage.subtasks, with_dev, base.lineage.from_file),
        fold_hash=digest(posts.folds.tolist()),
        versions={},
        key=digest([inputs, asdict(steps), [asdict(each) for each in lined.targets], shown_as]),
    )

    def fill(folder: RunFolder) -> Contents:
        began, stack = time.monotonic(), Stack.fit(lined.targets, raw, posts.gold, posts.folds, steps)
        kept = stack.used() if steps.prune else list(range(len(members)))
        used, names = [members[at] for at in kept], [members[at].name for at in kept]
        called = tuple(name if names.count(name) == 1 else f"{name}-{n}" for n, name in enumerate(names, 1))
        remove(folder.members)
        for member, own_name in zip(used, called, strict=True):
            member.verify()
            link_or_copy(member.folder, folder.members / own_name)
        for copy in folder.members.rglob(folder.format_1_texts.name):
            copy.unlink()
        out_of_fold = replace(posts, raw=cross_fit(lined.targets, raw, posts.gold, posts.folds, steps))
        finished = structs.replace(
            record,
            members=called,
            extra_data=tuple({digest(source): source for each in used for source in each.record.extra_data}.values()),
            facts={"stack": stack.only(kept).to_dict()},
            seconds=time.monotonic() - began + sum(member.record.seconds for member in used),
        )
        texts = lined.base.data_posts if any(member.record.format == 1 for member in used) else None
        return Contents(finished, out_of_fold, lined.base.held.hashes(texts))  # format 1 members have no hashes

    return make_run(workspace, record, fill, name=name, label=label, force=force)


def stacked_merit(members: Sequence[Run], steps: Stacking) -> float:
    """The cross-fitted `Scorecard.merit` that their ensemble would have. Nothing is stored."""
    targets, posts = (lined := line_up(members)).targets, lined.posts
    raw = cross_fit(targets, posts.raw, posts.gold, posts.folds, steps)
    return Scorecard.of(members[0].record.subtask, targets, posts.gold, reconcile(targets, raw)).merit
