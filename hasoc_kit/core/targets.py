"""What a model learns to predict. It has one output for each target, and their probabilities stand side by side.

Shapes: N posts, H targets, C labels of all targets together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hasoc_kit.core.posts import Posts

UNLABELLED = -1
SMALLEST = 1e-4  # of probabilities whose logarithms are taken
# How much of a recipe's `balance` applies. Only a metric that counts every class alike rewards favouring rare ones.
_BALANCE = {"macro_f1": 1.0, "harmonic_macro_f1": 1.0, "weighted_f1": 0.25, "accuracy": 0.0, "jensen_shannon": 0.0}


@dataclass(frozen=True)
class Target:
    """A subtask's labels, or labels that a rule derives from its annotators' votes."""

    name: str
    """The subtask's letter; for derived labels, followed by a colon and their name."""
    labels: tuple[str, ...]
    neutral: int | None = None
    """The index of the label of harmless posts."""
    parent: str | None = None
    """The target that this one must agree with: a post is neutral for both or for neither."""
    inform: float = 0.0
    """This target's share in the log-odds from which its parent decides whether a post is neutral."""
    metric: str = "macro_f1"
    """The official metric, which steers the class weights and the decision offsets."""
    output: str | None = ""
    """Its name among the subtask's derived outputs. Empty if the subtask has none, and None if it is not scored."""

    @property
    def subtask(self) -> str:
        return self.name.partition(":")[0]

    @property
    def column(self) -> str:
        """What a run file's cells call it: `A` in `label:A`, or `bin_maj` in `label:bin_maj`."""
        return self.output or self.name

    def balance(self, wanted: float) -> float:
        """The part of a recipe's `balance` that suits the metric."""
        return wanted * _BALANCE[self.metric]


@dataclass(frozen=True)
class Gold:
    """The right answers for some posts."""

    indices: np.ndarray
    """(N, H): the index of each post's label for each target, or UNLABELLED."""
    shares: np.ndarray
    """(N, C): what to train on. 1 for a post's label, or its annotators' shares; zeros where it has no label."""

    @classmethod
    def of(cls, targets: Sequence[Target], indices: np.ndarray) -> "Gold":
        """For posts that have one label each."""
        blocks = [own[:, None] == np.arange(len(each.labels)) for each, own in zip(targets, indices.T, strict=True)]
        return cls(indices, np.hstack(blocks).astype(np.float32))

    def __len__(self) -> int:
        return len(self.indices)

    def take(self, posts: np.ndarray) -> "Gold":
        return Gold(self.indices[posts], self.shares[posts])

    def select(self, targets: Sequence[Target], wanted: Sequence[Target]) -> "Gold":
        """Only the answers for the `wanted` ones of its `targets`."""
        names = [each.name for each in targets]
        return Gold(self.indices[:, [names.index(each.name) for each in wanted]], select(targets, self.shares, wanted))


@dataclass(frozen=True)
class Examples:
    """Posts with their right answers."""

    posts: Posts
    targets: tuple[Target, ...]
    gold: Gold


def columns(targets: Sequence[Target]) -> dict[str, slice]:
    """Where each target's labels stand in an array of all targets' probabilities."""
    ends = np.cumsum([len(each.labels) for each in targets]).tolist()
    return {each.name: slice(end - len(each.labels), end) for each, end in zip(targets, ends, strict=True)}


def select(targets: Sequence[Target], probabilities: np.ndarray, wanted: Sequence[Target]) -> np.ndarray:
    """Only the columns of the `wanted` targets."""
    place = columns(targets)
    return np.hstack([probabilities[:, place[each.name]] for each in wanted])


def class_weights(shares: np.ndarray, balance: float) -> np.ndarray:
    """`count ** -balance` for each label of one target's `Gold.shares`, scaled to a mean of 1 over the posts."""
    counts = shares.sum(0, dtype=float).clip(min=1)
    weights: np.ndarray = counts**-balance
    return weights * counts.sum() / (weights * counts).sum()
