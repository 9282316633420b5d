"""A workspace's data. Files that are added are all read and checked before anything is written."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import all_tasks, load_task, task_files, task_path
from hasoc_kit.data import hatecheck_files, splits
from hasoc_kit.data.formats.archives import Password, unpacked
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.hatecheck_files import hatecheck_file
from hasoc_kit.data.reader import read_dataset, read_labels, read_splits
from hasoc_kit.data.recognise import Identity, identify, recognise_task, recognised
from hasoc_kit.data.splits import Entry, has_split, load_split, stored
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic
from hasoc_kit.util.workspace import Workspace

__all__ = ["Entry", "add", "has_split", "hatecheck_file", "load_split", "recognise_task", "stored"]


@dataclass(frozen=True)
class _Incoming:
    entry: Entry
    dataset: Posts
    labels_only: bool


def add(
    workspace: Workspace,
    paths: Iterable[Path],
    *,
    edition: str | None = None,
    lang: str | None = None,
    split: str | None = None,
    password: Password = None,
    overwrite: bool = False,
) -> list[Entry]:
    """Store files, folders and zips, and describe each file. Other posts are replaced only with `overwrite`."""
    paths = list(paths)
    named = edition not in (None, hatecheck_files.NAME)
    tasks = [load_task(str(edition), workspace)] if named else all_tasks(workspace)
    if named and tasks[0].bundled:
        raise HasocError(f"{edition} comes with its data. Add your files to another edition, such as hasoc2020.")

    def read(source: Source) -> list[_Incoming] | Entry:
        if cases := hatecheck_files.identify_cases(source, lang):
            return Entry(hatecheck_files.NAME, cases[0], "test", None, cases[1], (), source.name)
        return _read(source, identify(source, tasks, certain=True), lang, split)

    with unpacked(paths, password) as sources:
        found = recognised(sources, read)
        incoming = [each for _, parts in found if isinstance(parts, list) for each in parts]
        cases = [(source, each) for source, each in found if isinstance(each, Entry)]
        if not found:
            raise HasocError(f"{listing(paths)} holds no data files. Give CSV, TSV, XLSX or JSON Lines files of posts.")
        workspace.data.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace.data / ".lock"):
            for entry, dataset in _plan(workspace, incoming, overwrite):
                splits.save(workspace, entry, dataset)
            for source, entry in cases:
                _copy(source.path, hatecheck_files.hatecheck_path(workspace, entry.lang))
            if named and str(edition).lower() not in map(str.lower, task_files(workspace)):
                name = tasks[0].name  # a task that was given by its path is known by its name from now on
                _copy(task_path(str(edition)), workspace.data / name / f"{name}.toml")
    return [each.entry for each in incoming] + [entry for _, entry in cases]


def read_file(source: Source, kind: Identity, lang: str | None, check_ids: bool = True) -> Posts:
    if kind.labels_only:
        return read_labels(source, kind.task, kind.subtask or next(iter(kind.task.subtasks)))
    return read_dataset(source, kind.task, lang=lang, check_ids=check_ids)


def attach_labels(posts: Posts, gold: Posts) -> Posts:
    """The posts with the labels of a gold file that has the same ids."""
    place = {name: index for index, name in enumerate(gold.ids)}
    if strangers := sorted(set(place) ^ set(posts.ids)):
        raise HasocError(
            f"{gold.source} does not label the posts of {posts.source}: {len(strangers):,} ids are in only one of "
            f"them ({listing(strangers, 3)}). Give the gold file of this split."
        )
    return replace(posts, labels=posts.labels | gold.take(place[name] for name in posts.ids).labels)


def _read(source: Source, found: Identity, lang: str | None, split: str | None) -> list[_Incoming]:
    task = found.task
    if not (lang or found.lang):
        read_dataset(source, task)  # a file that is not data says so first
        raise HasocError(f"Nothing tells the language of {source.name}. Pass --lang ({listing(task.languages)}).")
    lang = task.language(lang or found.lang)
    if found.labels_only:
        parts = {split or found.split: read_file(source, found, lang)}
    else:
        parts = read_splits(source, task, lang=lang, split=split or found.split, by_column=not split)
    incoming = []
    for name, dataset in parts.items():
        if name is None and dataset.labels:
            raise HasocError(f"The name of {source.name} does not tell its split. Pass --split train, dev or test.")
        if name == "train" and not dataset.labels:
            columns = listing(repr(subtask.columns[0]) for subtask in task.subtasks_for(lang))
            raise HasocError(f"{source.name} has no labels to train on. Add a column {columns}, or pass --split test.")
        entry = Entry.of(task.name, lang, name or "test", found.subtask, dataset)
        incoming.append(_Incoming(entry, dataset, found.labels_only))
    return incoming


def _plan(workspace: Workspace, incoming: list[_Incoming], overwrite: bool) -> list[tuple[Entry, Posts]]:
    """What each slot will hold."""
    planned: dict[Path, tuple[Entry, Posts]] = {}
    for each in sorted(incoming, key=lambda each: each.labels_only):
        entry, dataset = each.entry, each.dataset
        path = splits.slot(workspace, entry.edition, entry.lang, entry.split, entry.subtask)
        held = planned[path][1] if path in planned else None
        if held is None and path.exists() and (each.labels_only or not overwrite):
            held = splits.restore(path)
        if each.labels_only:
            if held is None:
                raise HasocError(f"{entry.source} holds only labels. Add the file of its posts first, or with it.")
            dataset = attach_labels(held, dataset)
        if held is not None and not (each.labels_only and overwrite):
            if not _agree(held, dataset):
                fix = "Add only one, or join them" if path in planned else "Pass --replace to use the new file"
                raise HasocError(
                    f"{entry.source} and {held.source} differ, and both would be the {entry.split} data of "
                    f"{entry.edition} in {entry.lang}. {fix}."
                )
            dataset = attach_labels(replace(held, columns=_columns(held, dataset)), dataset)
        labelled = tuple(sorted(dataset.labels))
        entry = Entry(entry.edition, entry.lang, entry.split, entry.subtask, len(dataset), labelled, dataset.source)
        planned[path] = entry, dataset
    return list(planned.values())


def _agree(held: Posts, new: Posts) -> bool:
    """Whether they are the same posts, with the same labels where both have some: a test file and its gold, say."""
    if set(held.ids) != set(new.ids):
        return False
    new = _ordered_as(held, new)
    same_texts = all(one.split() == other.split() for one, other in zip(held.texts, new.texts, strict=True))
    return same_texts and all(held.labels.get(name, values) == values for name, values in new.labels.items())


def _columns(held: Posts, new: Posts) -> dict[str, list[str]]:
    return _ordered_as(held, new).columns | held.columns


def _ordered_as(held: Posts, new: Posts) -> Posts:
    place = {name: index for index, name in enumerate(new.ids)}
    return new.take(place[name] for name in held.ids)


def _copy(source: Path, target: Path) -> None:
    with atomic(target) as draft:
        shutil.copyfile(source, draft)
