"""From what a user asks for to a split: finds the task, the languages and the posts."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task, load_task, task_files
from hasoc_kit.data.copies import are_copies
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.reader import read_dataset
from hasoc_kit.data.recognise import recognise_task
from hasoc_kit.data.splits import has_split, how_to_get, load_split, stored
from hasoc_kit.runs.held_data import HeldData, read_files
from hasoc_kit.runs.status import overlap
from hasoc_kit.training.split import Split
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace

DEFAULT_EDITION = "hasoc2020"
TrainingInput = Any
"""A file, several files, or a pandas DataFrame."""


@dataclass(frozen=True)
class TrainingData:
    """Where a command's training posts come from."""

    workspace: Workspace
    task: Task
    languages: list[str]
    files: list[Path]
    frame: Source | None
    task_file: Path | None
    """Set if the task was named by a path that the workspace does not know."""

    @classmethod
    def find(
        cls, workspace: Workspace, edition: str | None, lang: str | Sequence[str] | None, train: TrainingInput = None
    ) -> "TrainingData":
        """What is not named comes from the file, else from the workspace if that leaves one choice.

        The edition of last resort is HASOC 2020. Several languages are a list, or codes with commas between them.
        """
        languages = [code.strip().lower() for code in (lang.split(",") if isinstance(lang, str) else lang or ())]
        frame = Source.of_frame(train) if hasattr(train, "columns") else None
        named = [] if frame or train is None else [train] if isinstance(train, str | os.PathLike) else train
        if not all(isinstance(each, str | os.PathLike) for each in named):
            raise HasocError("`train` takes a file, several files or one DataFrame. Join DataFrames with pd.concat.")
        files = list(dict.fromkeys(map(Path, named)))
        if missing := [path for path in files if path.is_dir() or not path.exists()]:
            raise HasocError(f"--train needs a file, and {missing[0]} is none. Correct the path.")
        held = [e for e in stored(workspace) if not languages or e.lang in languages]
        held = [entry for entry in held if entry.split == "train"] or held
        found_lang = None
        if first := frame or next(iter(files), None):
            with suppress(HasocError):  # reading the file as the edition's names the fault
                if not (edition and languages):
                    found_edition, found_lang = recognise_task(first, workspace)
                    edition = edition or found_edition
        elif not edition and len(editions := {entry.edition for entry in held}) == 1:
            (edition,) = editions
        elif not edition and editions and DEFAULT_EDITION not in editions:
            raise HasocError(f"The workspace holds several editions: {listing(sorted(editions))}. Pass --edition.")
        task = load_task(edition or DEFAULT_EDITION, workspace)
        if not first and len(codes := {entry.lang for entry in held if entry.edition == task.name}) == 1:
            (found_lang,) = codes
        usual = found_lang if found_lang in task.languages else None
        chosen = set(map(task.language, languages)) or {task.language(usual)}
        if first and len(chosen) > 1:
            raise HasocError("--train takes one language. For several, add each one's file with `hasoc-kit data add`.")
        by_path = edition and str(edition).lower() not in map(str.lower, task_files(workspace))
        ordered = [code for code in task.languages if code in chosen]
        return cls(workspace, task, ordered, files, frame, Path(str(edition)) if by_path else None)

    @property
    def is_given(self) -> bool:
        """The posts come from `--train`, not from the workspace's data."""
        return bool(self.files or self.frame)

    def subtasks(self, lang: str) -> list[str]:
        """Those that there are training labels for."""
        names = [each.name for each in self.task.subtasks_for(lang)]
        if self.is_given:
            posts = self.posts(lang, None)
            return [name for name in names if any(posts.labels.get(name, ()))]
        return [name for name in names if has_split(self.workspace, self.task, lang, "train", name)]

    def posts(self, lang: str, subtask: str | None) -> Posts:
        if self.frame:
            return read_dataset(self.frame, self.task, lang=lang, need=subtask, split="train")
        if self.files:
            return read_files(self.files, self.task, lang, subtask)
        return load_split(self.workspace, self.task, lang, "train", subtask)

    def dev(self, lang: str, subtask: str) -> Posts | None:
        """The workspace's dev posts, if they have the subtask's labels."""
        posts = HeldData(self.workspace).posts(self.task, lang, "dev", subtask)
        return posts if posts and any(posts.labels.get(subtask, ())) else None

    def split(self, subtask: str, folds: int = 5, seed: int = 0, with_dev: bool = False) -> Split:
        """A language that lacks the subtask joins with its other subtasks."""
        scored, held, parts = self.languages_with(subtask), HeldData(self.workspace), {}
        for lang in self.languages:
            parts[lang, "train"] = self.posts(lang, subtask if lang in scored else None)
            if with_dev and (dev := self.dev(lang, subtask)):
                parts[lang, "dev"] = dev
        if with_dev and len(parts) == len(self.languages):
            raise HasocError(
                f"The workspace holds no labelled dev posts for {self.task.name} {scored[0]} {subtask}. "
                f"Leave out --with-dev. {how_to_get(self.task, 'dev')}"
            )
        if not self.is_given:
            held.adopt(parts[self.languages[0], "train"], self.task)
            return _without_leaks(Split(self.task, parts, folds, seed), subtask, held)
        posts, lang = parts[scored[0], "train"], scored[0]
        with suppress(HasocError):  # the files may be the very posts that the workspace holds
            splits = {
                (lang, name): each for name in ("train", "dev") if (each := held.posts(self.task, lang, name, subtask))
            }
            for same in [dict(list(splits.items())[:1]), splits] if (lang, "train") in splits else []:
                own = Split(self.task, same, folds, seed)
                if (own.posts.texts, own.posts.labels) == (posts.texts, posts.labels) and not self.task_file:
                    return Split(self.task, parts | same, folds, seed)
        held.keep_given(posts, self.task, self.files, self.task_file)
        return Split(self.task, parts, folds, seed, from_file=True)

    def languages_with(self, subtask: str) -> list[str]:
        """The languages that have this subtask. There is at least one."""
        found = [lang for lang in self.languages if subtask in (each.name for each in self.task.subtasks_for(lang))]
        if not found:
            self.task.subtask(subtask, self.languages[0])  # raises, with the choices
        return found


def _without_leaks(split: Split, subtask: str, held: HeldData) -> Split:
    """Where the training data repeats more than a few dev or test posts, those copies are not learnt.

    If that would leave less than half, the splits are hardly different, and the run is flagged instead.
    """
    places = ((lang, name) for lang in split.languages for name in ("dev", "test") if (lang, name) not in split.parts)
    held_out = [posts for place in places if (posts := held.posts(split.task, *place, subtask))]
    learnt = held.hashes(split.posts if held_out else None)
    if not (
        texts := [text for each in held_out if overlap(held.hashes(each), learnt, learnt).leaks for text in each.texts]
    ):
        return split
    copies = np.flatnonzero(are_copies(split.posts.texts, texts))
    return replace(split, left_out=tuple(copies.tolist())) if 2 * len(copies) <= len(split.posts) else split
