"""A run: a folder with a record, out-of-fold probabilities and weights. docs/run-format.md describes it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.targets import UNLABELLED, Gold, Target, columns
from hasoc_kit.core.task import Task
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import damaged, file_digest, read_arrays, read_json
from hasoc_kit.util.workspace import Workspace

FORMAT = 1
ENSEMBLE = "ensemble"


class Data(msgspec.Struct, frozen=True):
    source: str
    rows: int
    fingerprint: str


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """The content of run.json."""

    format: int = FORMAT
    lang: str
    subtask: str
    model: str
    preset: str
    seed: int
    folds: int
    split_seed: int
    fold_hash: str
    data: Data
    key: str
    """A hash of everything that decides the weights. Subtasks that were trained jointly share it."""
    recipe: dict[str, Any]
    targets: tuple[Target, ...] = msgspec.field(name="heads")
    task: Task
    extra_data: tuple[dict[str, Any], ...] = ()
    members: tuple[str, ...] = ()
    facts: dict[str, Any] = {}
    seconds: float = 0.0
    created: str = ""
    versions: dict[str, str] = {}
    scores: dict[str, Any] = {}
    files: dict[str, str] = {}
    """The SHA-256 of each file that scores and predictions depend on."""


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record

    @classmethod
    def open(cls, folder: Path) -> "Run":
        path = folder / "run.json"
        content = read_json(path)
        if isinstance(content, dict) and isinstance(found := content.get("format"), int) and found > FORMAT:
            raise HasocError(f"{path} has run format {found}; this version reads up to {FORMAT}. Upgrade hasoc-kit.")
        try:
            for each in content["heads"]:
                each.setdefault("inform", each.get("say", 0.0))
                each.setdefault("metric", content["task"]["metric"])
            run = cls(folder, msgspec.convert(content, Record))
            _ = run.labels, run.cv_macro_f1, run.matrix
        except (msgspec.ValidationError, KeyError) as error:
            raise damaged(path, error) from None
        return run

    def __repr__(self) -> str:
        return f"<Run {self.name}: out-of-fold macro-F1 {self.cv_macro_f1:.4f}>"

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def labels(self) -> tuple[str, ...]:
        """The order of every array of probabilities."""
        return self.record.task.subtasks[self.record.subtask].labels

    @property
    def cv_macro_f1(self) -> float:
        return float(self.record.scores["macro_f1"])

    @property
    def matrix(self) -> np.ndarray:
        """Out-of-fold counts, gold by predicted."""
        return np.array(self.record.scores["confusion"])

    @cached_property
    def card(self) -> Scorecard:
        """The out-of-fold predictions beside the right answers."""
        return Scorecard.of(self.record.subtask, self.record.targets, self.answers, self.arrays["probabilities"])

    @property
    def answers(self) -> Gold:
        return Gold.of(self.record.targets, self.arrays["targets"])

    @property
    def groups(self) -> np.ndarray:
        return self.posts

    @property
    def contest(self) -> tuple[str, str, str]:
        """Edition, language and subtask."""
        return self.record.task.name, self.record.lang, self.record.subtask

    @property
    def members(self) -> list["Run"]:
        return [Run.open(self.folder / "members" / name) for name in self.record.members]

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """For every training post and every head: `probabilities`, `raw`, `targets`; and `folds`."""
        self.verify("oof.safetensors")
        return read_arrays(self.folder / "oof.safetensors")

    @cached_property
    def posts(self) -> np.ndarray:
        """The indices of the training posts that the run's subtask applies to."""
        return np.flatnonzero(self._targets != UNLABELLED)

    @property
    def gold(self) -> np.ndarray:
        """The index of each of those posts' label."""
        return self._targets[self.posts]

    @cached_property
    def oof(self) -> Predictions:
        """Each of those posts, predicted by the fold that did not train on it."""
        ids, place = read_json(self.folder / "ids.json"), columns(self.record.targets)[self.record.subtask]
        return Predictions([ids[i] for i in self.posts], self.labels, self.arrays["probabilities"][self.posts, place])

    def texts(self) -> list[str] | None:
        """The texts of those posts, or None if posts.json was deleted, as before sharing a run."""
        if not (path := self.folder / "posts.json").exists():
            return None
        texts = read_json(path)
        return [texts[i] for i in self.posts]

    def curves(self) -> list[list[dict[str, Any]]]:
        """For each fold and epoch: the training `loss`, and the held-out `macro_f1` by subtask."""
        return [read_json(path) for fold in range(self.record.folds) if (path := self._curve(fold)).exists()]

    def verify(self, *names: str) -> None:
        """Check these files, or all, against their checksums."""
        for name in names or self.record.files:
            path = self.folder / name
            if not path.is_file() or file_digest(path) != self.record.files.get(name):
                raise damaged(path, "its checksum differs from that in run.json" if path.exists() else "not found")

    @property
    def _targets(self) -> np.ndarray:
        return self.arrays["targets"][:, [head.name for head in self.record.targets].index(self.record.subtask)]

    def _curve(self, fold: int) -> Path:
        return fold_folder(self.folder, fold) / "curve.json"


RunLike = str | os.PathLike[str] | Run


def fold_folder(run_folder: Path, fold: int) -> Path:
    return run_folder / f"fold-{fold + 1}"


def find_run(run: RunLike, workspace: Workspace) -> Run:
    """By its name in the workspace, or by its path."""
    if isinstance(run, Run):
        return run
    for folder in (workspace.runs / run, Path(run)):
        if str(run) and folder.is_dir():
            return Run.open(folder.resolve())
    names = [folder.name for folder in _folders(workspace)]
    hint = f"It has {listing(names)}." if names else "It has none yet: make one with `hasoc-kit train`."
    raise HasocError(f"There is no run {str(run)!r} in {workspace.runs}. {hint}")


def list_runs(
    workspace: Workspace,
    *,
    edition: str | None = None,
    lang: str | None = None,
    subtask: str | None = None,
    model: str | None = None,
) -> list[Run]:
    """The finished runs that pass the filters. A damaged one is named and left out."""
    runs, wanted = [], (edition and Path(edition).stem.lower(), lang, subtask, model)
    for folder in _folders(workspace):
        try:
            run = Run.open(folder)
        except HasocError as error:
            progress.note(f"Leaving out the run {folder.name}: {error}")
            continue
        found = (run.contest[0].lower(), *run.contest[1:], run.record.model)
        if all(want in (None, have) for want, have in zip(wanted, found, strict=True)):
            runs.append(run)
    return runs


def _folders(workspace: Workspace) -> list[Path]:
    return sorted(path for path in workspace.runs.glob("[!.]*") if path.is_dir())
