"""What every model offers to the fold loop and to prediction."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from hasoc_kit.core.recipes import Recipe
from hasoc_kit.core.targets import Examples, Head
from hasoc_kit.core.text import Tokenizer
from hasoc_kit.util.workspace import Workspace

Weights = dict[str, np.ndarray]


class Features(Protocol):
    """Posts in a model's own form, computed once for all folds."""

    def take(self, indices: np.ndarray) -> Self: ...


R = TypeVar("R", bound=Recipe)
F = TypeVar("F", bound=Features)


@dataclass(frozen=True)
class Lesson:
    """What a model may learn from before the folds. It holds no label of the task itself."""

    texts: list[str]
    extra: Examples | None
    lang: str
    seed: int
    workspace: Workspace


@dataclass(frozen=True)
class Watch:
    """How a fit reports. Either call may raise, to stop it."""

    advance: Callable[[float], None]
    """Takes the share of the fit that was just done."""
    epoch: Callable[[float, Callable[[Any], np.ndarray] | None], None] = lambda loss, predict: None
    """Takes the epoch's training loss, and, before the last epoch, a function from features to probabilities."""


class Model(ABC, Generic[R, F]):
    """A part that all folds share, kept in a folder, and one set of weights a fold."""

    learns_from_extra = False
    concurrent = True
    """Whether folds may be fitted in several threads at once."""
    chunk = 10_000
    """How many posts are encoded at a time for prediction."""

    def __init__(self, recipe: R, heads: Sequence[Head], device: str) -> None:
        self.recipe, self.heads = recipe, tuple(heads)
        self.tokenizer = Tokenizer(recipe)

    def estimate(self, lesson: Lesson, folds: int) -> float | None:
        """The seconds that training will take, from a model that is slow enough to say."""
        return None

    def build(self, folder: Path, lesson: Lesson) -> dict[str, Any]:
        """Write the shared part into `folder`. Returns facts for the run's record."""
        return {}

    def open(self, folder: Path) -> None:
        """Read the shared part."""

    @abstractmethod
    def encode(self, texts: Sequence[str], cache: Path | None = None) -> F:
        """`cache` is a folder for costly features that later runs may reuse."""

    @abstractmethod
    def fit(self, features: F, targets: np.ndarray, seed: int, watch: Watch) -> Weights:
        """Train one fold. The result depends on nothing but the arguments and the shared part."""

    @abstractmethod
    def load(self, weights: Weights) -> Callable[[F], np.ndarray]:
        """One fold as a function from features to all heads' probabilities."""

    def attention(self, folds: Sequence[Any], texts: Sequence[str]) -> list[np.ndarray] | None:
        """For loaded folds, a weight for each of each text's `tokenizer.tokens`. None if the model has no attention."""
        return None
