"""Which posts are learnt from, which are scored, and in which fold each stands."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from hasoc_kit.core.examples import examples_of, labelled_subtasks
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Subtask, Task
from hasoc_kit.data.copies import post_groups, post_hashes
from hasoc_kit.runs.held_data import join_parts
from hasoc_kit.runs.record import Data, Lineage, Part
from hasoc_kit.training.folds import assign_folds
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest


@dataclass(frozen=True)
class Split:
    """One model learns all the parts. A run is scored on the parts of its own language.

    Each part is dealt into folds on its own. So a post keeps its fold when the dev split or another language joins,
    and such runs can be compared and combined with plain ones.
    """

    task: Task
    parts: dict[tuple[str, str], Posts]
    """By language and split, which is `train` or `dev`."""
    folds: int = 5
    seed: int = 0
    from_file: bool = False
    left_out: tuple[int, ...] = ()
    """The indices of posts that are scored but never learnt, because the dev or test split repeats them."""

    def __post_init__(self) -> None:
        if self.folds < 2 or not 0 <= self.seed < 2**32:
            raise HasocError(
                f"Found --folds {self.folds} and --split-seed {self.seed}. "
                "Use 2 or more folds, and a seed from 0 to 4294967295."
            )

    @cached_property
    def posts(self) -> Posts:
        parts = list(self.parts.values())
        return parts[0] if len(parts) == 1 else Posts.joined(parts)

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(lang for lang, _ in self.parts))

    @cached_property
    def subtasks(self) -> list[Subtask]:
        """Those that any part has labels for."""
        names = {each.name for key, part in self.parts.items() for each in labelled_subtasks(self.task, key[0], part)}
        return [each for each in self.task.subtasks.values() if each.name in names]

    @cached_property
    def groups(self) -> np.ndarray:
        """Each post's group of copies, or its thread."""
        return post_groups(self.posts)

    @cached_property
    def assignment(self) -> np.ndarray:
        """Each post's fold, from 0. It depends on the data and the seed alone."""
        found = []
        for (lang, _), part in self.parts.items():
            labels = examples_of(self.task, part, labelled_subtasks(self.task, lang, part)).gold.indices
            groups = self.groups if part is self.posts else post_groups(part)
            found.append(assign_folds(labels, groups, self.folds, self.seed))
        return np.concatenate(found)

    def fold(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the posts that a fold learns, and of those that it holds out. No group has posts in both."""
        held_out = self.assignment == fold
        learnt = np.flatnonzero(~np.isin(self.groups, self.groups[held_out]))
        return np.setdiff1d(learnt, np.array(self.left_out, int)), np.flatnonzero(held_out)

    @cached_property
    def learnt_hashes(self) -> np.ndarray:
        return np.delete(post_hashes(self.posts.texts), list(self.left_out))

    def rows(self, lang: str) -> np.ndarray:
        """The indices of one language's posts."""
        return np.flatnonzero(np.repeat([own == lang for own, _ in self.parts], list(map(len, self.parts.values()))))

    def scored(self, lang: str) -> Posts:
        """One language's posts, each with an id of its own."""
        return join_parts({split: part for (own, split), part in self.parts.items() if own == lang})

    def data(self, lang: str) -> Data:
        own = [part for key, part in self.parts.items() if key[0] == lang]
        source = " + ".join(Path(name).name for part in own for name in part.source.split(" + "))
        return Data(source, sum(map(len, own)), joint_fingerprint([part.fingerprint for part in own]))

    def lineage(self, code: str = "") -> Lineage:
        parts = tuple(Part(*key, len(part), part.fingerprint) for key, part in self.parts.items())
        subtasks = tuple(sorted({name for part in self.parts.values() for name in part.labels}))
        return Lineage(parts, subtasks, any(part.split == "dev" for part in parts), self.from_file, code)


def joint_fingerprint(fingerprints: list[str]) -> str:
    return fingerprints[0] if len(fingerprints) == 1 else digest(fingerprints)
