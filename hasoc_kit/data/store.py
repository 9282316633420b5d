"""A workspace's data. Files that are added are all read and checked before anything is written."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
from filelock import FileLock

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task, all_tasks, load_task, task_files, task_path
from hasoc_kit.data import hatecheck_files, merging, splits
from hasoc_kit.data.file_names import SPLITS
from hasoc_kit.data.formats.archives import Password, unpacked
from hasoc_kit.data.hatecheck_files import hatecheck_file
from hasoc_kit.data.incoming import Ask, Part, Request, no_data, read_files
from hasoc_kit.data.placing import placed
from hasoc_kit.data.recognise import recognise_task
from hasoc_kit.data.splits import Entry, has_split, load_split, stored
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic
from hasoc_kit.util.workspace import Workspace

__all__ = ["Entry", "add", "has_split", "hatecheck_file", "load_split", "recognise_task", "stored"]

_Plan = dict[Path, tuple[Entry, Posts]]
"""What each file of the workspace will hold."""


def add(
    workspace: Workspace,
    paths: Iterable[Path],
    *,
    edition: str | None = None,
    lang: str | None = None,
    split: str | None = None,
    subtask: str | None = None,
    password: Password = None,
    overwrite: bool = False,
    ask: Ask | None = None,
) -> list[Entry]:
    """Store files, folders and zips, and describe each split of each file.

    Other posts are replaced only with `overwrite`. Where several editions fit a file, `ask` chooses.
    """
    paths = list(paths)
    named = edition not in (None, hatecheck_files.NAME)
    tasks = [load_task(str(edition), workspace)] if named else all_tasks(workspace)
    if named and tasks[0].bundled:
        raise HasocError(f"{edition} comes with its data. Add your files to another edition, such as hasoc2020.")
    with unpacked(paths, password) as sources:
        cases = {source: found for source, _ in sources if (found := hatecheck_files.identify_cases(source, lang))}
        others = [pair for pair in sources if pair[0] not in cases]
        parts = read_files(others, Request(workspace, tasks, lang, split, subtask, ask), alone=len(sources) == 1)
        if not (parts or cases):
            raise no_data(paths)
        incoming = [(part, *placed(part, parts)) for part in parts]
        workspace.data.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace.data / ".lock"):
            plan: _Plan = {}
            for part, entry, posts in sorted(incoming, key=lambda each: each[0].labels_only):
                (_plan_labels if part.labels_only else _plan_posts)(workspace, plan, part, entry, posts, overwrite)
            for entry, posts in plan.values():
                splits.save(workspace, entry, posts)
                if split and overwrite:
                    _remove_earlier_parts(workspace, entry, posts)
            for source, (code, _) in cases.items():
                _copy(source.path, hatecheck_files.hatecheck_path(workspace, code))
            if named and str(edition).lower() not in map(str.lower, task_files(workspace)):
                name = tasks[0].name  # a task that was given by its path is known by its name from now on
                _copy(task_path(str(edition)), workspace.data / name / f"{name}.toml")
    entries = sorted((entry for _, entry, _ in incoming), key=splits.listing_order)
    return entries + [
        Entry(hatecheck_files.NAME, code, "test", None, rows, (), source.name) for source, (code, rows) in cases.items()
    ]


def _plan_posts(workspace: Workspace, plan: _Plan, part: Part, entry: Entry, posts: Posts, overwrite: bool) -> None:
    path = _slot(workspace, entry)
    if path in plan or (path.exists() and not overwrite):
        held = plan[path][1] if path in plan else splits.restore(path)
        if not merging.agree(held, posts):
            raise _conflict(entry, held, path in plan)
        posts = merging.completed(held, posts)
    elif path.exists():
        with suppress(HasocError):  # a damaged file has nothing to keep
            posts = _replacing(splits.restore(path), posts, part.task)
    plan[path] = entry, posts


def _replacing(held: Posts, new: Posts, task: Task) -> Posts:
    """The new posts. If they are the same posts, they keep the labels that only the held ones have."""
    stale = splits.outdated_subtasks(held, task)
    only_held = [name for name in held.labels if name in task.subtasks and name not in (*new.labels, *stale)]
    if not only_held:
        return new
    if merging.same_posts(held, new) and merging.labels_agree(held, new):
        progress.note(f"Kept the labels of {held.source} for subtask {listing(only_held)}: the posts are the same.")
        votes = {name: held.votes[name] for name in only_held if name in held.votes}
        return merging.attach_labels(new, replace(held, labels={n: held.labels[n] for n in only_held}, votes=votes))
    progress.note(f"{new.source} differs from {held.source}, whose labels for subtask {listing(only_held)} go too.")
    return new


def _plan_labels(workspace: Workspace, plan: _Plan, part: Part, entry: Entry, gold: Posts, overwrite: bool) -> None:
    """Gold labels go to their subtask's own posts, or else to those that all subtasks share."""
    owners = [msgspec.structs.replace(entry, subtask=name) for name in (entry.subtask, *gold.labels, None)]
    owner = next((each for each in owners if (path := _slot(workspace, each)) in plan or path.exists()), None)
    if owner is None:
        raise HasocError(f"{entry.source} holds only labels. Add the file of its posts first, or with it.")
    path = _slot(workspace, owner)
    held = plan[path][1] if path in plan else splits.restore(path)
    posts = merging.attach_labels(held, gold)
    if not (overwrite or merging.labels_agree(held, posts)):
        raise _conflict(entry, held, both_new=False)
    plan[path] = owner, posts


def _remove_earlier_parts(workspace: Workspace, entry: Entry, posts: Posts) -> None:
    """A file that is now one split no longer gives the others that its split column had sorted it into."""
    whole = set(zip(posts.rows, posts.texts, strict=True))
    for split in set(SPLITS) - {entry.split}:
        path = _slot(workspace, msgspec.structs.replace(entry, split=split))
        with suppress(HasocError, FileNotFoundError):
            held = splits.restore(path)
            if (
                Path(held.source).name == Path(posts.source).name
                and set(zip(held.rows, held.texts, strict=True)) < whole
            ):
                path.unlink()
                progress.note(f"Removed the {split} split: its {len(held):,} posts are now {entry.split} data.")


def _slot(workspace: Workspace, entry: Entry) -> Path:
    return splits.slot(workspace, entry.edition, entry.lang, entry.split, entry.subtask)


def _conflict(entry: Entry, held: Posts, both_new: bool) -> HasocError:
    fix = "Add only one, or join them" if both_new else "Pass --replace to use the new file"
    return HasocError(
        f"{entry.source} and {held.source} differ, and both would be the {entry.split} data of {entry.edition} in "
        f"{entry.lang}. {fix}. If one is of another split, add that one with --split."
    )


def _copy(source: Path, target: Path) -> None:
    with atomic(target) as draft:
        shutil.copyfile(source, draft)
