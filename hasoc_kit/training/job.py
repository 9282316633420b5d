"""Everything that decides a run's result."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit import __version__
from hasoc_kit.core.examples import examples_of
from hasoc_kit.core.recipes import Recipe
from hasoc_kit.core.targets import Examples
from hasoc_kit.core.task import Task
from hasoc_kit.runs.record import Record, changed_settings
from hasoc_kit.training.code_hash import code_hash
from hasoc_kit.training.settling import settle_recipe
from hasoc_kit.training.split import Split
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest


@dataclass(frozen=True)
class Extra:
    """Posts of other tasks, with targets of their own, and what the run records about each source."""

    examples: Examples
    sources: tuple[dict[str, Any], ...]


@dataclass(frozen=True)
class Job:
    """One model on one split. `lang` and `subtask` say what its run is scored on."""

    split: Split
    lang: str
    subtask: str
    recipe: Recipe
    preset: str = "default"
    seed: int = 0
    extra: Extra | None = None
    named: dict[str, Any] = field(default_factory=dict)
    """The encoder, if the user chose it."""

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise HasocError(f"Found --seed {self.seed}. Use a seed from 0 to 4294967295.")
        posts, rows = self.split.posts, self.split.rows(self.lang)
        labels = np.array(posts.labels.get(self.subtask, [None] * len(posts)), object)[rows]
        where = f"{posts.source or 'The data'} has too few"
        if len(set(labels) - {None}) < 2:
            raise HasocError(f"{where} classes in subtask {self.subtask} to learn from. Add posts of a second class.")
        if (filled := len(np.unique(self.split.assignment[rows][labels.astype(bool)]))) < self.folds:
            fewer = f", or use --folds {filled}" if filled > 1 else ""
            raise HasocError(
                f"{where} different posts for {self.folds} folds: the copies of a post, and the posts of a thread, "
                f"stay in one fold. Add posts{fewer}."
            )

    @property
    def task(self) -> Task:
        return self.split.task

    @property
    def folds(self) -> int:
        return self.split.folds

    @cached_property
    def examples(self) -> Examples:
        """The posts, with the targets of the subtask and, in a joint recipe, of each other one that they label."""
        learnt = [each for each in self.split.subtasks if self.recipe.joint or each.name == self.subtask]
        posts = self.split.posts if self.recipe.context else replace(self.split.posts, contexts=[])
        return examples_of(self.task, posts, learnt, self.recipe.inform)

    @cached_property
    def record(self) -> Record:
        """The run's record, before anything is trained."""
        split, recipe, model = self.split, self.recipe.to_dict(), self.recipe.model
        sources, lineage = self.extra.sources if self.extra else (), split.lineage(code_hash(model))
        files = [recipe.get("vectors"), recipe.get("encoder"), *recipe.get("corpus", ())]
        data = (
            [[part.lang, part.split, part.fingerprint] for part in lineage.parts],
            split.assignment.tolist(),
            split.left_out,
            sources,
        )
        method = [model, recipe, [_stamp(Path(name)) for name in files if name], self.seed, lineage.code, __version__]
        return Record(
            task=self.task,
            lang=self.lang,
            subtask=self.subtask,
            model=model,
            preset=self.preset,
            changes=self._changes(),
            recipe=recipe,
            seed=self.seed,
            folds=self.folds,
            split_seed=split.seed,
            fold_hash=digest(split.assignment[split.rows(self.lang)].tolist()),
            targets=self.examples.targets,
            data=split.data(self.lang),
            lineage=lineage,
            extra_data=sources,
            key=digest([data, method, [asdict(each) for each in self.examples.targets]]),
        )

    def _changes(self) -> dict[str, Any]:
        """An encoder's own defaults, such as which of its layers are tuned, are no changes."""
        encoder = {"encoder": name} if (name := getattr(self.recipe, "encoder", "")) else {}
        return (
            changed_settings(self.recipe, settle_recipe(self.recipe.model, self.preset, encoder, self.lang)[0])
            | self.named
        )


def _stamp(path: Path) -> list[tuple[int, int]]:
    """Changes when a file, or a file in a folder, is rewritten."""
    stats = [file.stat() for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats]
