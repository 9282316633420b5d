"""`data check`: what the files hold, and what is wrong with them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, combinations
from pathlib import Path

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task, all_tasks, load_task
from hasoc_kit.data import faults
from hasoc_kit.data.copies import copy_groups
from hasoc_kit.data.findings import Finding
from hasoc_kit.data.formats.archives import unpacked
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.recognise import Identity, identify, recognised
from hasoc_kit.data.splits import has_split, how_to_get, load_split, stored
from hasoc_kit.data.store import attach_labels, read_file
from hasoc_kit.util.errors import HasocError, listing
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


@dataclass(frozen=True)
class _Split:
    task: Task
    lang: str | None
    split: str | None
    subtask: str | None
    posts: Posts


def check(
    workspace: Workspace, paths: Sequence[Path] = (), *, edition: str | None = None, lang: str | None = None
) -> Report:
    """Check these files, folders and zips, else the stored splits. Files of one edition and language are compared."""
    task = load_task(edition, workspace) if edition else None
    splits = _given(paths, [task] if task else all_tasks(workspace), lang) if paths else _held(workspace, task, lang)
    families: dict[tuple[str, str | None], list[_Split]] = {}
    for each in splits:
        families.setdefault((each.task.name, each.lang), []).append(each)
    report = Report()
    for family in families.values():
        family.sort(key=lambda each: each.split != "train")
        together = copy_groups([text for each in family for text in each.posts.texts])
        groups = np.split(together, list(accumulate(len(each.posts) for each in family[:-1])))
        for each, own in zip(family, groups, strict=True):
            report.files.append(_summary(each))
            report.findings += faults.within(each.posts, each.task, own, training=each.split != "test")
        for one, other in combinations(range(len(family)), 2):
            if family[one].split != "test":
                report.findings += faults.between(family[one].posts, groups[one], family[other].posts, groups[other])
    return report


def _given(paths: Sequence[Path], tasks: list[Task], lang: str | None) -> list[_Split]:
    def read(source: Source) -> tuple[Identity, Posts]:
        kind = identify(source, tasks)
        return kind, read_file(source, kind, lang or kind.lang, check_ids=False)

    with unpacked(paths) as sources:
        splits: list[_Split] = []
        for source, (kind, posts) in sorted(recognised(sources, read), key=lambda pair: pair[1][0].labels_only):
            split = _Split(kind.task, lang or kind.lang, kind.split, kind.subtask, posts)
            if not kind.labels_only:
                splits.append(split)
                continue
            owners = [s for s in splits if (s.task, s.split, s.subtask) == (split.task, split.split, split.subtask)]
            if not owners:
                raise HasocError(f"{source.name} holds only labels. Check it together with the file of its posts.")
            owners[0].posts.labels.update(attach_labels(owners[0].posts, posts).labels)
    if not splits:
        raise HasocError(f"{listing(paths)} holds no data files. Give CSV, TSV, XLSX or JSON Lines files of posts.")
    return splits


def _held(workspace: Workspace, task: Task | None, lang: str | None) -> list[_Split]:
    def places() -> Iterator[tuple[Task, str, str, str | None]]:
        if task and task.bundled:
            pairs = ((code, split) for code in task.languages for split in ("train", "test"))
            yield from ((task, *pair, None) for pair in pairs if has_split(workspace, task, *pair))
        for entry in stored(workspace):
            if task is None or entry.edition == task.name:
                yield task or load_task(entry.edition, workspace), entry.lang, entry.split, entry.subtask

    splits = [_Split(*place, load_split(workspace, *place)) for place in places() if lang in (None, place[1])]
    if not splits:
        what = (f" for {task.name}" if task else "") + (f" in {lang}" if lang else "")
        fix = how_to_get(task, "data") if task else "Add some with `hasoc-kit data add PATH`, or name a file to check."
        raise HasocError(f"{workspace.root} holds no data{what}. {fix}")
    return splits


def _summary(each: _Split) -> Summary:
    posts, labels = each.posts, {}
    for name, values in posts.labels.items():
        counts = Counter(values)
        labels[name] = {label: counts[label] for label in each.task.subtasks[name].labels}
    lengths = np.percentile([len(text.split()) for text in posts.texts], [0, 50, 95, 100], method="nearest")
    words = dict(zip(("min", "median", "p95", "max"), map(int, lengths), strict=True))
    return Summary(posts.source, each.task.name, each.lang, each.split, len(posts), labels, words)
