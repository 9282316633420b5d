"""What a workspace holds today, as runs are compared with it: task files, splits, and posts given with `--train`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task, load_task, task_files
from hasoc_kit.data.copies import post_hashes
from hasoc_kit.data.reader import read_dataset
from hasoc_kit.data.splits import has_split, load_split
from hasoc_kit.runs.record import Record
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import file_digest, read_json, write_json
from hasoc_kit.util.workspace import Workspace


class HeldData:
    """Reads each thing once, so make a new one when the workspace may have changed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._tasks: dict[str, Task] = {}
        self._posts: dict[tuple[str, str, str, str | None], Posts | None] = {}
        self._hashes: dict[int, tuple[Posts, np.ndarray]] = {}

    def task(self, record: Record) -> Task:
        """The run's task as its file reads today, or as the run stored it if the file is gone."""
        path = self.origin(record).get("task")
        if path and not Path(path).is_file():
            return record.task
        return self.task_named(path or record.task.name) or record.task

    def task_named(self, edition: str) -> Task | None:
        if edition not in self._tasks and (edition in task_files(self.workspace) or Path(edition).is_absolute()):
            self._tasks[edition] = load_task(edition, self.workspace)
        return self._tasks.get(edition)

    def posts(self, task: Task, lang: str, split: str, subtask: str | None) -> Posts | None:
        """A split, or None if it is not held. In a language that lacks the subtask, it is the language's own split."""
        if (key := (task.name, lang, split, subtask)) not in self._posts:
            offered = [each.name for each in task.subtasks_for(lang)] if lang in task.languages else []
            place = (self.workspace, task, lang, split, subtask if subtask in offered else None)
            self._posts[key] = load_split(*place) if offered and has_split(*place) else None
        return self._posts[key]

    def hashes(self, posts: Posts | None) -> np.ndarray:
        if posts and id(posts) not in self._hashes:
            self._hashes[id(posts)] = posts, post_hashes(posts.texts)
        return self._hashes[id(posts)][1] if posts else np.empty(0, np.uint64)

    def keep_given(self, posts: Posts, task: Task, files: Sequence[Path], task_file: Path | None) -> None:
        """Keep posts that came from `--train`, since a run holds none, and note which files they came from."""
        read = {str(path.resolve()): file_digest(path) for path in files}
        write_json(self._given(posts.fingerprint, "posts"), asdict(posts))
        origin = {"files": read, "task": task_file and str(task_file.resolve())}
        write_json(self._given(posts.fingerprint, f"{task.name}.origin"), origin)

    def adopt(self, posts: Posts, task: Task) -> None:
        """If these posts of the workspace once came from `--train`, their runs now go by the workspace's data."""
        if (path := self._given(posts.fingerprint, f"{task.name}.origin")).exists():
            write_json(path, {"files": {}, "adopted": True})

    def given(self, fingerprint: str) -> Posts | None:
        path = self._given(fingerprint, "posts")
        return msgspec.convert(read_json(path), Posts) if path.exists() else None

    def origin(self, record: Record) -> dict[str, Any]:
        """If the run's posts came from `--train` in this workspace: the `files`' checksums, and the `task` file."""
        path = self._given(record.lineage.parts[0].fingerprint, f"{record.task.name}.origin")
        with suppress(HasocError):
            return dict(read_json(path))
        return {}

    def rewritten(self, record: Record, task: Task) -> str | None:
        """The name of a `--train` file that now holds other posts or labels than the run learnt."""
        files = {Path(name): sha for name, sha in self.origin(record).get("files", {}).items()}
        changed = [path.name for path, sha in files.items() if path.is_file() and file_digest(path) != sha]
        with suppress(HasocError):
            if changed:
                now = read_files(list(files), task, record.lang, record.subtask)
                if fingerprint_of(now, record.lineage.subtasks) == record.lineage.parts[0].fingerprint:
                    return None
        return changed[0] if changed else None

    def _given(self, fingerprint: str, kind: str) -> Path:
        return self.workspace.data / ".given" / f"{fingerprint}.{kind}.json"


def read_files(files: Sequence[Path], task: Task, lang: str, subtask: str | None) -> Posts:
    """The training posts of `--train` files, one file after another."""
    parts = [read_dataset(file, task, lang=lang, need=subtask, split="train") for file in files]
    return join_parts({str(number): part for number, part in enumerate(parts, 1)})


def join_parts(parts: dict[str, Posts]) -> Posts:
    """The parts joined. Where a part repeats an earlier part's id, its name goes before each of its ids."""
    seen, renamed = set[str](), []
    for name, part in parts.items():
        renamed.append(
            part if seen.isdisjoint(part.ids) else replace(part, ids=[f"{name}-{each}" for each in part.ids])
        )
        seen.update(renamed[-1].ids)
    return renamed[0] if len(renamed) == 1 else Posts.joined(renamed)


def fingerprint_of(posts: Posts, subtasks: Sequence[str]) -> str:
    """Of the posts with only these subtasks' labels, so that labels added later do not count as a change."""
    if set(posts.labels) <= set(subtasks):
        return posts.fingerprint
    labels = {name: values for name, values in posts.labels.items() if name in subtasks}
    votes = {name: values for name, values in posts.votes.items() if name in subtasks}
    return replace(posts, labels=labels, votes=votes).fingerprint
