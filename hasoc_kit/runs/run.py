"""A run: stored predictions, a record of what they came from and, unless it was imported, the weights."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

import msgspec
import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.targets import Gold, Target
from hasoc_kit.core.task import Task
from hasoc_kit.data.copies import copy_groups
from hasoc_kit.runs.folder import RunFolder
from hasoc_kit.runs.held_data import HeldData, fingerprint_of
from hasoc_kit.runs.record import Part, Record, read_record
from hasoc_kit.runs.signature import signature, variant
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import damaged, file_digest, read_arrays, read_json
from hasoc_kit.util.workspace import Workspace


class Epoch(TypedDict):
    loss: Any
    macro_f1: dict[str, float] | None


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record
    held: HeldData = field(compare=False)
    """The workspace that the run is seen from."""

    @classmethod
    def open(cls, folder: Path, held: HeldData | None = None) -> "Run":
        """Without `held`, the workspace is the one whose `runs/` holds the folder."""
        return cls(folder, read_record(RunFolder(folder).record), held or HeldData(Workspace(folder.parent.parent)))

    def __repr__(self) -> str:
        return f"<Run {self.name}: {self.score_in_words}>"

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def paths(self) -> RunFolder:
        return RunFolder(self.folder)

    @property
    def contest(self) -> tuple[str, str, str]:
        """Edition, language and subtask."""
        return self.record.task.name, self.record.lang, self.record.subtask

    @property
    def model(self) -> str:
        """What ran, such as `topk` or `topk+linear`."""
        return self.record.shown_as or self.record.model

    @property
    def variant(self) -> list[str]:
        """What sets it apart from its model's default, such as `k=2`."""
        return list(dict.fromkeys(word for each in self.trained for word in variant(each.record)))

    @property
    def signature(self) -> str:
        """How its scores were made, in one line."""
        return signature(self.record, [each.record for each in self.trained])

    @property
    def labels(self) -> tuple[str, ...]:
        """The order of every array of probabilities."""
        return self.record.task.subtasks[self.record.subtask].labels

    @cached_property
    def task(self) -> Task:
        """As the task file reads today, unless that is broken or gives the subtask other labels or derived outputs."""
        try:
            today = self.held.task(self.record)
        except HasocError:
            return self.record.task
        now, then = (task.subtasks.get(self.record.subtask) for task in (today, self.record.task))
        same = now and then and set(now.labels) == set(then.labels) and now.derived == then.derived
        return today if same else self.record.task

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        """Everything that the model predicts, with today's official metrics."""
        return tuple(
            replace(each, metric=self.task.metric_of(each.subtask)) if each.subtask in self.task.subtasks else each
            for each in self.record.targets
        )

    @cached_property
    def members(self) -> list["Run"]:
        return [Run.open(self.paths.members / name, self.held) for name in self.record.members]

    @property
    def trained(self) -> list["Run"]:
        """The runs that are no ensembles: this one, or its members, however deeply they are nested."""
        return [each for member in self.members for each in member.trained] or [self]

    @cached_property
    def from_file(self) -> bool:
        """Whether its posts were last given with `--train`, not taken from the workspace's data."""
        origin = self.held.origin(self.record)
        return "adopted" not in origin if origin else self.record.lineage.from_file

    @property
    def with_dev(self) -> bool:
        """Whether it, or a member, was meant to learn the dev split."""
        return self.record.lineage.with_dev or any(member.with_dev for member in self.members)

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """For each post of `record.data`: every target's `probabilities` and `raw`, and the post's fold in `folds`."""
        self.verify(self.paths.out_of_fold)
        return read_arrays(self.paths.out_of_fold)

    @cached_property
    def ids(self) -> list[str]:
        self.verify(self.paths.ids)
        return list(read_json(self.paths.ids))

    @cached_property
    def answers(self) -> Gold:
        indices = self.arrays["targets"]
        return Gold(indices, self.arrays["shares"]) if "shares" in self.arrays else Gold.of(self.targets, indices)

    @cached_property
    def groups(self) -> np.ndarray:
        """The group of copies, or the thread, of each post. Format 1 does not store them."""
        if "groups" in self.arrays:
            return self.arrays["groups"]
        return copy_groups(self.data_posts.texts) if self.data_posts else np.arange(self.record.data.rows)

    @property
    def parts(self) -> dict[str, tuple[Part, np.ndarray]]:
        """By split: where its posts stand in `arrays`."""
        own = [part for part in self.record.lineage.parts if part.lang == self.record.lang]
        ends = np.cumsum([part.rows for part in own])
        return {part.split: (part, np.arange(end - part.rows, end)) for part, end in zip(own, ends, strict=True)}

    @cached_property
    def card(self) -> Scorecard:
        """The out-of-fold predictions of the run's subtask, beside the right answers."""
        return Scorecard.of(self.record.subtask, self.targets, self.answers, self.arrays["probabilities"])

    @property
    def score_in_words(self) -> str:
        """Such as `out-of-fold macro-F1 0.8162`."""
        return f"{'out-of-fold' if 'train' in self.parts else 'dev'} {self.card}"

    def card_on(self, splits: Sequence[str]) -> Scorecard:
        """As `card`, for only some of its `parts`."""
        rows = np.concatenate([self.parts[split][1] for split in splits])
        return Scorecard.of(
            self.record.subtask, self.targets, self.answers.take(rows), self.arrays["probabilities"][rows]
        )

    @cached_property
    def scores(self) -> dict[str, Any]:
        return self.record.scores | self.card.to_dict()

    @property
    def cv_macro_f1(self) -> float:
        return float(self.record.scores["macro_f1"])

    @property
    def cv_official(self) -> float:
        return self.card.official

    @property
    def matrix(self) -> np.ndarray:
        """Out-of-fold counts, gold by predicted."""
        return self.card.own.matrix

    @property
    def posts(self) -> np.ndarray:
        """The indices of the posts that the run's subtask applies to."""
        return self.card.posts

    @property
    def gold(self) -> np.ndarray:
        """The index of each of those posts' label."""
        return self.card.own.gold

    @cached_property
    def oof(self) -> Predictions:
        """Each of those posts, predicted by the fold that did not train on it."""
        return Predictions([self.ids[at] for at in self.posts], self.labels, self.card.own.probabilities)

    @cached_property
    def data_posts(self) -> Posts | None:
        """The posts of `arrays`, from the workspace. None if it does not hold them."""
        with suppress(HasocError, msgspec.ValidationError):  # format 1 holds their texts, but with no checksum
            if len(texts := msgspec.convert(read_json(self.paths.format_1_texts), list[str])) == len(self.ids):
                return Posts(self.ids, texts)
        found = []
        for part, _ in self.parts.values():
            try:
                today = self.held.posts(self.task, part.lang, part.split, self.record.subtask)
            except HasocError:
                today = None
            same = today and fingerprint_of(today, self.record.lineage.subtasks) == part.fingerprint
            if not (posts := today if same else self.held.given(part.fingerprint)):
                return None
            found.append(posts)
        return replace(Posts.joined(found), ids=self.ids)

    def oof_posts(self) -> Posts | None:
        """The posts of `oof`, if the workspace holds them."""
        return self.data_posts.take(self.posts) if self.data_posts else None

    def curves(self) -> list[list[Epoch]]:
        """For each fold and epoch: the training `loss`, and the held-out `macro_f1` by subtask. Empty if damaged."""
        paths = (self.paths.fold(fold).curve for fold in range(self.record.folds))
        try:
            return msgspec.convert([read_json(path) for path in paths if path.exists()], list[list[Epoch]])
        except (HasocError, msgspec.ValidationError):
            progress.note(f"The learning curves of {self.name} are damaged, and are left out.")
            return []

    def verify(self, *paths: Path, quickly: bool = False) -> None:
        """Check these files against their checksums, or else all, the members' too. `quickly` only looks for them."""
        for path in paths or [self.folder / name for name in self.record.files]:
            if not path.is_file():
                raise damaged(path, "not found")
            if not quickly and file_digest(path) != self.record.files.get(path.relative_to(self.folder).as_posix()):
                raise damaged(path, "its checksum differs from that in run.json")
        for member in () if paths else self.members:
            member.verify(quickly=quickly)
