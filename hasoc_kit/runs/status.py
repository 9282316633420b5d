"""Whether a run is stale, or has learnt dev or test posts: its lineage, held against today's workspace.

Every command that shows or chooses a run asks here.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.data.copies import post_hashes
from hasoc_kit.runs.held_data import fingerprint_of
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import read_arrays

# The organisers' own training file may repeat this many of a held-out split's posts, or this share, without a flag.
FEW_COPIES, FEW_SHARE = 2, 0.1
MEANINGS = {
    "stale": "its data has been replaced",
    "saw-dev": "it learnt dev posts",
    "saw-test": "it learnt test posts",
    "extra-data": "it also learnt from other labelled data",
    "imported": "it holds predictions made elsewhere",
}


@dataclass(frozen=True)
class Overlap:
    """How many posts of a held-out split a run learnt."""

    posts: int = 0
    of: int = 0
    leaks: bool = False
    """They are more than a few copies that the organisers left in both files."""


@dataclass(frozen=True)
class Status:
    flags: list[str]
    """Keys of MEANINGS."""
    obstacle: str | None
    """Why the run is never chosen, as the end of a sentence about it. None if it may be."""
    dev: Overlap
    test: Overlap


def status_of(run: Run) -> Status:
    stale, dev, test = why_stale(run), _overlap(run, "dev"), _overlap(run, "test")
    imported = any(each.record.model == IMPORTED for each in run.trained)
    raised = (stale, dev.leaks or run.with_dev, test.leaks, run.record.extra_data, imported)
    # Learning dev on purpose is no leak, but it does not excuse a member that learnt it by another route.
    by_accident = [_overlap(each, "dev") for each in run.trained if not each.with_dev] if run.with_dev else [dev]
    leaks = [("test", test), *[("dev", seen) for seen in by_accident if seen.leaks][:1]]
    obstacles = [f"is stale: {stale}"] if stale else []
    obstacles += [f"learnt {seen.posts:,} of the {seen.of:,} {name} posts" for name, seen in leaks if seen.leaks]
    flags = [flag for flag, applies in zip(MEANINGS, raised, strict=True) if applies]
    return Status(flags, " and ".join(obstacles) or None, dev, test)


def why_stale(run: Run) -> str | None:
    """What has been replaced since the run was made. Data that is simply absent, as beside a shared run, is not."""
    record, held = run.record, run.held
    try:
        today = held.task(record)
        if today is not run.task:
            return f"the task file now gives subtask {record.subtask} other labels"
    except HasocError:
        pass  # whatever reads the task file next names its fault
    try:
        for part in record.lineage.parts:
            posts = held.posts(run.task, part.lang, part.split, record.subtask)
            if posts and fingerprint_of(posts, record.lineage.subtasks) == part.fingerprint:
                continue
            if part.split == "train" and run.from_file:
                if name := held.rewritten(record, run.task):
                    return f"{name} has changed"
            elif posts:
                unknown = " (or the run was made with --train)" * (record.format == 1)  # which it does not record
                return f"the {part.split} data of {record.task.name} {part.lang} has been replaced{unknown}"
        for source in record.extra_data:
            posts = _extra_source(run, source)
            if posts and source.get("source_fingerprint", posts.fingerprint) != posts.fingerprint:
                return f"its extra data, {source['edition']} {source['lang']}, has been replaced"
        return next(filter(None, map(why_stale, run.members)), None)
    except HasocError as error:
        return f"what it was made from can no longer be read ({error})"


def overlap(held_out: np.ndarray, learnt: np.ndarray, organisers: np.ndarray) -> Overlap:
    """All three are `post_hashes`. `organisers` are those of the task's own training data."""
    seen = held_out[(held_out != 0) & np.isin(held_out, learnt)]
    many = len(seen) > max(FEW_COPIES, FEW_SHARE * np.count_nonzero(held_out))
    return Overlap(len(seen), len(held_out), many or not np.isin(seen, organisers).all())


def _overlap(run: Run, split: str) -> Overlap:
    record, held = run.record, run.held
    try:
        if not (posts := held.posts(run.task, record.lang, split, record.subtask)):
            return Overlap()
        own, extra = _learnt(run)
        parts = {(part.lang, part.split) for each in (run, *run.trained) for part in each.record.lineage.parts}
        official = [held.posts(run.task, *part, record.subtask) for part in parts if part[1] != split]
    except HasocError:
        return Overlap()  # whatever reads that split next names its fault
    organisers = np.concatenate([held.hashes(each) for each in official]) if any(official) else own
    return overlap(held.hashes(posts), np.concatenate([own, extra]), organisers)


def _learnt(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The hashes of the task's posts, and of the extra posts, that the run or any member learnt."""
    if run.record.format == 1:
        own, extra = run.held.hashes(run.data_posts), _format_1_extra(run)
    else:
        run.verify(run.paths.post_hashes)
        arrays = read_arrays(run.paths.post_hashes)
        own, extra = arrays["posts"], arrays["extra"]
    found = [(own, extra), *map(_learnt, run.members)]
    return np.concatenate([each[0] for each in found]), np.concatenate([each[1] for each in found])


def _format_1_extra(run: Run) -> np.ndarray:
    """Format 1 tells only how many copies were kept out of each source. If it holds more today, they were learnt."""
    record, held, learnt = run.record, run.held, []
    splits = (held.posts(run.task, record.lang, split, record.subtask) for split in ("train", "dev", "test"))
    protected = np.concatenate([held.hashes(posts) for posts in splits])
    for source in record.extra_data:
        hashes = held.hashes(_extra_source(run, source))
        if np.isin(hashes[hashes != 0], protected).sum() > source["copies_removed"]:
            learnt.append(hashes)
    return np.concatenate([post_hashes([]), *learnt])


def _extra_source(run: Run, source: dict[str, Any]) -> Posts | None:
    task = run.held.task_named(source["edition"])
    return run.held.posts(task, source["lang"], "train", source.get("subtask")) if task else None
