"""`data check`: what the files hold, and what is wrong with them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, combinations
from pathlib import Path

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task, all_tasks, load_task
from hasoc_kit.data import faults
from hasoc_kit.data.copies import copy_groups
from hasoc_kit.data.findings import Finding
from hasoc_kit.data.formats.archives import unpacked
from hasoc_kit.data.ids import original_ids
from hasoc_kit.data.incoming import Part, Request, no_data, read_files
from hasoc_kit.data.merging import attach_labels
from hasoc_kit.data.splits import has_split, how_to_get, load_split, stored
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace


@dataclass(frozen=True)
class Summary:
    path: str
    edition: str
    lang: str | None
    split: str | None
    rows: int
    labels: dict[str, dict[str, int]]
    words: dict[str, int]
    """The lengths of the posts."""


@dataclass
class Report:
    files: list[Summary] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def check(
    workspace: Workspace, paths: Sequence[Path] = (), *, edition: str | None = None, lang: str | None = None
) -> Report:
    """Check these files, folders and zips, else the stored splits. Files of one edition and language are compared."""
    task = load_task(edition, workspace) if edition else None
    if paths:
        parts = _given(paths, Request(workspace, [task] if task else all_tasks(workspace), lang, to_store=False))
    else:
        parts = _held(workspace, task, lang)
    families: dict[tuple[str, str | None], list[Part]] = {}
    for each in parts:
        families.setdefault((each.task.name, each.lang), []).append(each)
    report = Report()
    for family in families.values():
        family.sort(key=lambda each: ("train", None, "dev", "test").index(each.split))
        together = copy_groups([text for each in family for text in each.posts.texts])
        groups = np.split(together, list(accumulate(len(each.posts) for each in family[:-1])))
        for each, own in zip(family, groups, strict=True):
            report.files.append(_summary(each))
            report.findings += faults.within(each.posts, each.task, own, each.split)
        for (one, its_groups), (other, other_groups) in combinations(zip(family, groups, strict=True), 2):
            if one.split != "test" and len({one.subtask, other.subtask} - {None}) < 2:
                name = one.posts.source if one.posts.source != other.posts.source else f"the {one.split} rows"
                earlier = replace(one.posts, source=name)
                report.findings += faults.between(earlier, its_groups, other.posts, other_groups)
    return report


def _given(paths: Sequence[Path], request: Request) -> list[Part]:
    """The splits in these files, with each file of gold labels joined to its posts."""
    with unpacked(paths) as sources:
        found = read_files(sources, request, alone=len(sources) == 1)
    parts = [part for part in found if not part.labels_only]
    for gold in (part for part in found if part.labels_only):
        places = [(part.task, part.lang, part.split or "test", part.subtask) for part in parts]
        wanted = [(gold.task, gold.lang, gold.split, subtask) for subtask in (gold.subtask, None)]
        at = next((places.index(place) for place in wanted if place in places), None)
        if at is None:
            raise HasocError(f"{gold.posts.source} holds only labels. Check it together with the file of its posts.")
        parts[at] = replace(parts[at], posts=attach_labels(parts[at].posts, gold.posts))
    if not parts:
        raise no_data(paths)
    return parts


def _held(workspace: Workspace, task: Task | None, lang: str | None) -> list[Part]:
    def places() -> Iterator[tuple[Task, str, str, str | None]]:
        if task and task.bundled:
            pairs = ((code, split) for code in task.languages for split in ("train", "test"))
            yield from ((task, *pair, None) for pair in pairs if has_split(workspace, task, *pair))
        for entry in stored(workspace):
            if task is None or entry.edition == task.name:
                yield task or load_task(entry.edition, workspace), entry.lang, entry.split, entry.subtask

    def as_given(posts: Posts) -> Posts:
        return replace(posts, ids=original_ids(posts.ids))

    splits = [Part(*place, as_given(load_split(workspace, *place))) for place in places() if lang in (None, place[1])]
    if not splits:
        what = (f" for {task.name}" if task else "") + (f" in {lang}" if lang else "")
        fix = how_to_get(task, "data") if task else "Add some with `hasoc-kit data add PATH`, or name a file to check."
        raise HasocError(f"{workspace.root} holds no data{what}. {fix}")
    return splits


def _summary(each: Part) -> Summary:
    posts, labels = each.posts, {}
    for name, values in posts.labels.items():
        counts = Counter(values)
        labels[name] = {label: counts[label] for label in each.task.subtasks[name].labels}
    lengths = np.percentile([len(text.split()) for text in posts.texts], [0, 50, 95, 100], method="nearest")
    words = dict(zip(("min", "median", "p95", "max"), map(int, lengths), strict=True))
    return Summary(posts.source, each.task.name, each.lang, each.split, len(posts), labels, words)
