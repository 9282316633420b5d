"""Runs made of outside predictions, such as a notebook's or an LLM's, and the export of the folds that they need."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from hasoc_kit.core.examples import examples_of, targets_of
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import Target
from hasoc_kit.core.task import Task
from hasoc_kit.data.copies import post_hashes
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import open_table
from hasoc_kit.data.splits import has_split, how_to_get, load_split
from hasoc_kit.runs.finding import find_run, is_sound, list_runs
from hasoc_kit.runs.kept import keep_probabilities
from hasoc_kit.runs.record import IMPORTED, Record
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.writer import Contents, OutOfFold, make_run
from hasoc_kit.submission import read_outside_predictions, write_table
from hasoc_kit.training.planning import TrainingData
from hasoc_kit.training.split import Split
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest
from hasoc_kit.util.outputs import check_named
from hasoc_kit.util.workspace import Workspace


def one_language(workspace: Workspace, edition: str | None, lang: str | None) -> TrainingData:
    data = TrainingData.find(workspace, edition, lang)
    if data.languages[1:]:
        raise HasocError(f"Found --lang {lang}. Folds and imported runs are for one language at a time.")
    return data


def export_folds(split: Split, subtask: str, path: Path) -> int:
    """Writes the posts that the subtask applies to, with their folds from 1. Returns how many there are.

    Their contexts, and the annotators' shares for each label, follow if the data has them.
    """
    check_named({"--output": path})
    posts = split.scored(split.languages[0])
    table: dict[str, Any] = {"id": posts.ids, "text": posts.texts, "label": posts.labels[subtask]}
    table |= {"fold": (split.assignment + 1).tolist()} | ({"context": posts.contexts} if posts.contexts else {})
    if votes := posts.votes.get(subtask):
        labels = enumerate(split.task.subtasks[subtask].labels)
        table |= {f"votes_{label}": [row[at] if row else 0.0 for row in votes] for at, label in labels}
    if split.left_out:
        progress.note(
            f"{len(split.left_out):,} of these posts are copies of dev or test posts. A run that is imported for them "
            "is flagged, and used only where you name it."
        )
    rows = [row for row in zip(*table.values(), strict=True) if row[2] is not None]
    write_table(path, list(table), rows)
    return len(rows)


@dataclass(frozen=True)
class Import:
    """An `import` command. Every file is read and checked before anything is stored."""

    workspace: Workspace
    name: str
    subtask: str
    files: dict[str, Path]
    """By option: `oof`, `dev` and `test`."""
    with_dev: bool
    folds: int
    split_seed: int

    def run(self, edition: str | None, lang: str | None, force: bool) -> Run:
        """Without out-of-fold predictions, the others are added to the run of that name, if there is one."""
        if not self.files or (self.with_dev and "dev" in self.files):
            raise HasocError(
                "Give predictions with --oof, --dev or --test. With --with-dev, --oof holds the dev posts."
            )
        earlier = None if "oof" in self.files else self._earlier(force)
        own_edition, own_lang, _ = earlier.contest if earlier else (None, None, None)
        data = one_language(self.workspace, edition or own_edition, lang or own_lang)
        (lang,) = data.languages_with(self.subtask)
        if earlier and earlier.contest != (data.task.name, lang, self.subtask):
            raise HasocError(
                f"{self.name} is a run of {' '.join(earlier.contest)}. Pass those, or choose another name."
            )
        targets = earlier.targets if earlier else targets_of(data.task, data.task.subtasks[self.subtask])
        later = {split: self._posts(data, split) for split in ("dev", "test") if split in self.files}
        raw = {split: self._read(split, data.task, targets, posts) for split, posts in later.items()}
        if not earlier and "oof" in self.files:
            earlier = self._new(data.split(self.subtask, self.folds, self.split_seed, self.with_dev), "oof", force)
        elif not earlier and "dev" in self.files:
            earlier = self._new(
                Split(data.task, {(lang, "dev"): later["dev"]}, self.folds, self.split_seed), "dev", force
            )
        if not earlier:
            raise HasocError(f"Test predictions alone give {self.name} no score to be chosen by. Add --oof or --dev.")
        sound = (run for run in list_runs(self.workspace, quiet=True) if is_sound(run, quickly=True))
        every = [each for run in sound for each in run.trained]
        for copy, split in product((each for each in every if each.record.key == earlier.record.key), later):
            posts = later[split]  # ensembles hold copies of the run, which get the predictions too
            keep_probabilities(copy, split, posts.ids, raw[split], posts.identity if any(posts.texts) else None)
        return earlier

    def _earlier(self, force: bool) -> Run | None:
        """The run that only gains predictions. New dev predictions for a run that is scored on dev make a new run."""
        if not (self.workspace.runs / self.name).is_dir():
            return None
        run = find_run(self.name, self.workspace)
        if run.record.model != IMPORTED and not force:
            raise HasocError(f"{self.name} was trained here, not imported. Choose another name.")
        return None if run.record.model != IMPORTED or ("dev" in self.files and "dev" in run.parts) else run

    def _posts(self, data: TrainingData, split: str) -> Posts:
        """Until the workspace holds the test split, the ids of the predictions stand in for it."""
        place = (self.workspace, data.task, data.languages[0], split, self.subtask)
        if has_split(*place):
            return load_split(*place)
        if split == "dev":
            raise HasocError(f"The workspace holds no labelled dev posts. {how_to_get(data.task, split)}")
        ids = ids_in(self.files[split], data.task.columns.id)
        progress.note("The workspace holds no test posts yet. The test predictions are checked against them when used.")
        return Posts(ids, [""] * len(ids), source=str(self.files[split]))

    def _read(self, option: str, task: Task, targets: Sequence[Target], posts: Posts, folds: Any = None) -> np.ndarray:
        return read_outside_predictions(self.files[option], targets, posts, folds, task.columns.id).astype(np.float32)

    def _new(self, split: Split, option: str, force: bool) -> Run:
        """A run that is scored on the split's posts, by the file of this option."""
        (lang,), out_of_fold = split.languages, option == "oof"
        posts, assignment = split.scored(lang), split.assignment
        examples = examples_of(split.task, posts, [split.task.subtasks[self.subtask]])
        raw = self._read(option, split.task, examples.targets, posts, assignment + 1 if out_of_fold else None)
        content = [split.data(lang).fingerprint, assignment.tolist(), hashlib.sha256(raw.tobytes()).hexdigest()]
        record = Record(
            task=split.task,
            lang=lang,
            subtask=self.subtask,
            model=IMPORTED,
            preset="",
            recipe={},
            seed=0,
            folds=split.folds,
            split_seed=split.seed,
            fold_hash=digest(assignment.tolist()),
            targets=examples.targets,
            data=split.data(lang),
            lineage=structs.replace(split.lineage(), with_dev=self.with_dev),
            facts={"file": self.files[option].name},
            key=digest([self.name, self.subtask, content]),
        )
        found = OutOfFold(posts.ids, raw, examples.gold, assignment, split.groups)
        contents = Contents(record, found, post_hashes(posts.texts if out_of_fold else []))
        return make_run(self.workspace, record, lambda folder: contents, name=self.name, force=force)


def ids_in(file: Path, names: Sequence[str]) -> list[str]:
    table = open_table(Source.of(file), ["id", *names])
    at = table.require(["id", *filter(None, names)], "ids")
    return list(dict.fromkeys(cells[at].strip() for _, cells in table))
