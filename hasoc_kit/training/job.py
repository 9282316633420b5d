"""Everything that decides a run's result."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit import __version__
from hasoc_kit.core.examples import examples_of, labelled_subtasks
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import Recipe
from hasoc_kit.core.targets import UNLABELLED, Examples
from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.copies import copy_groups
from hasoc_kit.runs.run import Data, Record
from hasoc_kit.training.folds import assign_folds
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest


@dataclass(frozen=True)
class Extra:
    """Posts of other editions, with heads of their own, and what the run records about each source."""

    examples: Examples
    sources: tuple[dict[str, Any], ...]


@dataclass(frozen=True)
class Job:
    task: Task
    lang: str
    subtask: str
    dataset: Posts
    recipe: Recipe
    preset: str = "default"
    seed: int = 0
    folds: int = 5
    split_seed: int = 0
    extra: Extra | None = None

    def __post_init__(self) -> None:
        if self.folds < 2 or not all(0 <= seed < 2**32 for seed in (self.seed, self.split_seed)):
            raise HasocError(
                f"Found --folds {self.folds}, --seed {self.seed} and --split-seed {self.split_seed}. "
                "Use 2 or more folds, and seeds from 0 to 4294967295."
            )
        for label in self.task.subtask(self.subtask, self.lang).labels:
            if (count := self.dataset.labels[self.subtask].count(label)) < self.folds:
                fewer = f"use --folds {count}, " if count > 1 else ""
                raise HasocError(
                    f"{self.dataset.source or 'The data'} has {count} of the class {label} in subtask {self.subtask}, "
                    f"fewer than the {self.folds} folds. Add posts of that class, {fewer}or take the label out of the "
                    "task file."
                )

    @cached_property
    def examples(self) -> Examples:
        """The posts, with a head for the subtask and, in a joint recipe, for each other one that they label."""
        learnt = [each for each in self._labelled if self.recipe.joint or each.name == self.subtask]
        return examples_of(self.task, self.dataset, learnt, self.recipe.inform)

    @cached_property
    def assignment(self) -> np.ndarray:
        """Each post's fold. It depends on the data and the split's seed alone."""
        targets = examples_of(self.task, self.dataset, self._labelled).gold.indices
        folds = assign_folds(targets, copy_groups(self.dataset.texts), self.folds, self.split_seed)
        applies = targets[:, [each.name for each in self._labelled].index(self.subtask)] != UNLABELLED
        if len(np.unique(folds[applies])) < self.folds:
            raise HasocError(
                f"{self.dataset.source or 'The data'} has too few different posts for {self.folds} folds: copies of "
                "a post stay in one fold. Add posts, or lower --folds."
            )
        return folds

    @cached_property
    def record(self) -> Record:
        """The run's record, before anything is trained."""
        fold_hash, recipe = digest(self.assignment.tolist()), self.recipe.to_dict()
        sources = self.extra.sources if self.extra else ()
        files = [recipe.get("vectors"), recipe.get("encoder"), *recipe.get("corpus", ())]
        heads = [asdict(head) for head in self.examples.targets]
        identity = [__version__, self.dataset.fingerprint, self.lang, fold_hash, heads, self.seed, sources]
        return Record(
            task=self.task,
            lang=self.lang,
            subtask=self.subtask,
            model=self.recipe.model,
            preset=self.preset,
            recipe=recipe,
            seed=self.seed,
            folds=self.folds,
            split_seed=self.split_seed,
            fold_hash=fold_hash,
            targets=self.examples.targets,
            data=Data(Path(self.dataset.source).name, len(self.dataset), self.dataset.fingerprint),
            extra_data=sources,
            key=digest([*identity, self.recipe.model, recipe, [_stamp(Path(name)) for name in files if name]]),
        )

    @property
    def _labelled(self) -> list[Subtask]:
        return labelled_subtasks(self.task, self.lang, self.dataset)


def _stamp(path: Path) -> list[tuple[int, int]]:
    """Changes when a file, or a file in a folder, is rewritten."""
    stats = [file.stat() for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats]
