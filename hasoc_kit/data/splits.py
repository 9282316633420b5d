"""The splits that a workspace holds: `data/EDITION/LANG/SPLIT.jsonl`, a line of description and a line of posts.

A subtask that has posts of its own keeps them in `SPLIT-SUBTASK.jsonl`.
"""

from dataclasses import replace
from pathlib import Path

import msgspec

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.file_names import SPLITS
from hasoc_kit.data.labels import majority
from hasoc_kit.data.reader import read_dataset
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic
from hasoc_kit.util.workspace import Workspace, shipped

FORMATS = (1, 2)
_ONLY_IN_FORMAT_2 = ("contexts", "groups", "votes")


class Entry(msgspec.Struct, frozen=True):
    edition: str
    lang: str
    split: str
    subtask: str | None
    """Set where the subtask has posts of its own."""
    rows: int
    labelled: tuple[str, ...]
    source: str
    format: int = 1

    @classmethod
    def of(cls, edition: str, lang: str, split: str, subtask: str | None, posts: Posts) -> "Entry":
        """Format 2 is for posts that need it, which a release that reads format 1 must refuse and not misread."""
        version = 2 if any(getattr(posts, name) for name in _ONLY_IN_FORMAT_2) else 1
        return cls(edition, lang, split, subtask, len(posts), tuple(sorted(posts.labels)), posts.source, version)


def slot(workspace: Workspace, edition: str, lang: str, split: str, subtask: str | None = None) -> Path:
    return workspace.data / edition / lang / (f"{split}-{subtask}.jsonl" if subtask else f"{split}.jsonl")


def stored(workspace: Workspace) -> list[Entry]:
    paths = [path for path in workspace.data.glob("*/*/*.jsonl") if path.stem.partition("-")[0] in SPLITS]
    return sorted(map(_entry, paths), key=listing_order)


def listing_order(entry: Entry) -> tuple[str, str, int, str]:
    return entry.edition, entry.lang, SPLITS.index(entry.split), entry.subtask or ""


def save(workspace: Workspace, entry: Entry, posts: Posts) -> None:
    entry = Entry.of(entry.edition, entry.lang, entry.split, entry.subtask, posts)
    names = [name for name in Posts.__dataclass_fields__ if entry.format > 1 or name not in _ONLY_IN_FORMAT_2]
    with atomic(slot(workspace, entry.edition, entry.lang, entry.split, entry.subtask)) as draft:
        draft.write_bytes(msgspec.json.Encoder().encode_lines([entry, {name: getattr(posts, name) for name in names}]))


def restore(path: Path) -> Posts:
    _entry(path)
    try:
        return msgspec.json.decode(path.read_bytes().partition(b"\n")[2], type=Posts)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _damaged(path, error) from None


def has_split(workspace: Workspace, task: Task, lang: str, split: str, subtask: str | None = None) -> bool:
    """Whether the posts are there. Training and dev posts count for a subtask only if they have its labels."""
    paths = _find(workspace, task, lang, split, subtask)
    if paths and subtask and split != "test":
        return subtask.upper() in (task.subtasks if task.bundled else _entry(paths[0]).labelled)
    return bool(paths)


def load_split(workspace: Workspace, task: Task, lang: str, split: str, subtask: str | None = None) -> Posts:
    """The subtask's own posts, or else those that all subtasks share, with whichever labels are held."""
    lang = task.language(lang)
    subtask = subtask and task.subtask(subtask, lang).name
    paths = _find(workspace, task, lang, split, subtask)
    if not paths:
        others = subtask and _find(workspace, task, lang, split, None)
        what = f"subtask {subtask} of {task.name}" if others else task.name
        raise HasocError(f"{workspace.root} holds no {split} data for {what} in {lang}. {how_to_get(task, split)}")
    if len(paths) > 1:
        names = listing(_entry(path).subtask for path in paths)
        raise HasocError(f"Each subtask of {task.name} has its own {split} posts. Pass --task with one of: {names}.")
    posts = _as_declared(read_dataset(paths[0], task, lang=lang) if task.bundled else restore(paths[0]), task)
    if subtask and split == "train" and subtask not in posts.labels:
        raise HasocError(
            f"{posts.source} has no labels for subtask {subtask} (column {task.subtasks[subtask].columns[0]!r}). "
            f"Add a file that has them with `hasoc-kit data add FILE --edition {task.name} --replace`."
        )
    return posts


def outdated_subtasks(posts: Posts, task: Task) -> list[str]:
    """The subtasks whose stored labels or votes no longer mean what the task file says."""

    def fits(name: str) -> bool:
        subtask, labels, votes = task.subtasks[name], posts.labels[name], posts.votes.get(name)
        if votes and subtask.votes:
            whole = all(len(shares) in (0, len(subtask.labels)) for shares in votes)
            return whole and [majority(shares, subtask) for shares in votes] == labels
        return set(labels) <= {None, *subtask.labels}

    return [name for name in posts.labels if name in task.subtasks and not fits(name)]


def how_to_get(task: Task, split: str = "train") -> str:
    """Advice for someone who lacks a split. For `data`, it is about the edition's files in general."""
    source, add = task.source, f"`hasoc-kit data add PATH --edition {task.name}`"
    if task.bundled:
        return f"{task.name} comes with training and test posts only."
    if any(split not in SPLITS or split in (each.splits or SPLITS) for each in source.downloads):
        return f"Run `hasoc-kit data fetch {task.name}`, or add your own copy with {add}. {source.note}".strip()
    where = f" The data comes from {source.homepage}." if source.homepage else ""
    return f"Add the {split} files with {add}.{where} {source.note}".strip()


def _as_declared(posts: Posts, task: Task) -> Posts:
    """Stored posts, without what the task file has stopped declaring."""
    if outdated := outdated_subtasks(posts, task):
        raise HasocError(
            f"{posts.source} was stored with other labels than subtask {outdated[0]} of {task.name} has now. "
            f"Add the file again with `hasoc-kit data add FILE --edition {task.name} --replace`."
        )
    labels = {name: values for name, values in posts.labels.items() if name in task.subtasks}
    return replace(
        posts,
        labels=labels,
        votes={name: votes for name, votes in posts.votes.items() if name in labels and task.subtasks[name].votes},
        contexts=posts.contexts if task.columns.context else [],
        groups=posts.groups if task.columns.group else [],
    )


def _find(workspace: Workspace, task: Task, lang: str, split: str, subtask: str | None) -> list[Path]:
    """The one file of these posts, or, if no subtask is named and each has its own, all of those."""
    if task.bundled:
        return list((shipped("tasks") / "sample").glob(f"sample_{lang}_{split}.csv"))
    names = [subtask.upper()] if subtask else task.subtasks
    own = [path for name in names if (path := slot(workspace, task.name, lang, split, name)).is_file()]
    shared = [path] if (path := slot(workspace, task.name, lang, split)).is_file() else []
    return (own or shared) if subtask else (shared or own)


def _entry(path: Path) -> Entry:
    try:
        with path.open("rb") as file:
            described = msgspec.json.decode(file.readline(), type=dict)
        if (found := described.get("format")) in FORMATS:
            return msgspec.convert(described, Entry)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _damaged(path, error) from None
    raise HasocError(
        f"{path} has storage format {found}, and this version of hasoc-kit reads formats {listing(FORMATS)}. "
        "Upgrade hasoc-kit, or add the data again with `hasoc-kit data add PATH --replace`."
    )


def _damaged(path: Path, error: Exception) -> HasocError:
    return HasocError(f"{path} is damaged ({error}). Add the data again with `hasoc-kit data add PATH --replace`.")
