"""The splits that a workspace holds: `data/EDITION/LANG/SPLIT.jsonl`, a line of description and a line of posts."""

from dataclasses import replace
from pathlib import Path

import msgspec

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.reader import read_dataset
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic
from hasoc_kit.util.workspace import Workspace, shipped

FORMAT = 1


class Entry(msgspec.Struct, frozen=True):
    edition: str
    lang: str
    split: str
    subtask: str | None
    """Set where each subtask has its own test posts."""
    rows: int
    labelled: tuple[str, ...]
    source: str
    format: int = FORMAT


def slot(workspace: Workspace, edition: str, lang: str, split: str, subtask: str | None = None) -> Path:
    return workspace.data / edition / lang / (f"{split}-{subtask}.jsonl" if subtask else f"{split}.jsonl")


def stored(workspace: Workspace) -> list[Entry]:
    paths = (path for split in ("train", "test") for path in workspace.data.glob(f"*/*/{split}*.jsonl"))
    return [_entry(path) for path in sorted(paths) if path.stem.partition("-")[0] in ("train", "test")]


def save(workspace: Workspace, entry: Entry, dataset: Posts) -> None:
    with atomic(slot(workspace, entry.edition, entry.lang, entry.split, entry.subtask)) as draft:
        fields = {name: getattr(dataset, name) for name in Posts.__dataclass_fields__}
        draft.write_bytes(msgspec.json.encode(entry) + b"\n" + msgspec.json.encode(fields) + b"\n")


def restore(path: Path) -> Posts:
    _entry(path)
    try:
        return msgspec.json.decode(path.read_bytes().partition(b"\n")[2], type=Posts)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _damaged(path, error) from None


def has_split(workspace: Workspace, task: Task, lang: str, split: str, subtask: str | None = None) -> bool:
    """Whether the posts are there; for training posts, with this subtask's labels."""
    path = _find(workspace, task, lang, split, subtask)
    if path and subtask and split == "train":
        return subtask in (task.subtasks if task.bundled else _entry(path).labelled)
    return path is not None


def load_split(workspace: Workspace, task: Task, lang: str, split: str, subtask: str | None = None) -> Posts:
    """The posts, with whichever labels are held."""
    lang = task.language(lang)
    subtask = subtask and task.subtask(subtask, lang).name
    path = _find(workspace, task, lang, split, subtask)
    if path is None:
        raise HasocError(f"{workspace.root} holds no {split} data for {task.name} in {lang}. {how_to_get(task, split)}")
    dataset = read_dataset(path, task, lang=lang) if task.bundled else restore(path)
    labels = {name: values for name, values in dataset.labels.items() if name in task.subtasks}
    for name, values in labels.items():
        if unknown := set(values) - {None, *task.subtasks[name].labels}:
            raise HasocError(
                f"{dataset.source} was stored with the labels {listing(sorted(map(str, unknown)))}, which subtask "
                f"{name} of {task.name} no longer has. Add the file again with `hasoc-kit data add FILE --replace`."
            )
    if subtask and split == "train" and subtask not in labels:
        raise HasocError(
            f"{dataset.source} has no labels for subtask {subtask} (column {task.subtasks[subtask].columns[0]!r}). "
            "Add a file that has them with `hasoc-kit data add FILE --replace`."
        )
    return replace(dataset, labels=labels)


def how_to_get(task: Task, split: str = "train") -> str:
    add = f"`hasoc-kit data add PATH --edition {task.name}`"
    source = task.source
    if source.downloads:
        return f"Run `hasoc-kit data fetch {task.name}`, or add your own copy with {add}. {source.note}".strip()
    where = f" They come from {source.homepage}." if source.homepage else ""
    return f"Add the {split} files with {add}.{where} {source.note}".strip()


def _find(workspace: Workspace, task: Task, lang: str, split: str, subtask: str | None) -> Path | None:
    if task.bundled:
        paths = [shipped("tasks") / "sample" / f"sample_{lang}_{split}.csv"]
    else:
        own = [subtask, None] if subtask else [None, *task.subtasks]
        paths = [slot(workspace, task.name, lang, split, each) for each in own]
    return next((path for path in paths if path.is_file()), None)


def _entry(path: Path) -> Entry:
    try:
        with path.open("rb") as file:
            described = msgspec.json.decode(file.readline(), type=dict)
        if (found := described.get("format")) == FORMAT:
            return msgspec.convert(described, Entry)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _damaged(path, error) from None
    raise HasocError(
        f"{path} has storage format {found}, and this version of hasoc-kit reads format {FORMAT}. "
        "Upgrade hasoc-kit, or add the data again with `hasoc-kit data add PATH --replace`."
    )


def _damaged(path: Path, error: Exception) -> HasocError:
    return HasocError(f"{path} is damaged ({error}). Add the data again with `hasoc-kit data add PATH --replace`.")
