"""What every model offers to the fold loop and to prediction."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import Recipe
from hasoc_kit.core.targets import Examples, Gold, Target
from hasoc_kit.core.text import Tokenizer
from hasoc_kit.util.cores import cores, torch_threads
from hasoc_kit.util.workspace import Workspace

Weights = dict[str, np.ndarray]
FEW = 64  # posts; for fewer, threads cost more than they save


class Features(Protocol):
    """Posts in a model's own form, computed once for all folds."""

    def take(self, indices: np.ndarray) -> Self: ...


R = TypeVar("R", bound=Recipe)
F = TypeVar("F", bound=Features)


@dataclass(frozen=True)
class BuildInputs:
    """What a model may use to build the part that all its folds share. It holds no label of the task itself."""

    posts: Posts
    """The training posts, without their labels."""
    extra: Examples | None
    """Labelled posts of other tasks."""
    lang: str
    seed: int
    workspace: Workspace


@dataclass(frozen=True)
class FitCallbacks:
    """How the training of one fold reports. Either call may raise, to stop it."""

    advance: Callable[[float], None]
    """Takes the share of the fold's training that was just done."""
    epoch: Callable[[float, Callable[[Any], np.ndarray] | None], None] = lambda loss, predict: None
    """Takes the epoch's training loss, and, before the last epoch, a function from features to probabilities."""


class Model(ABC, Generic[R, F]):
    """A part that all folds share, kept in a folder, and one set of weights a fold."""

    learns_from_extra = False
    concurrent = True
    """Whether folds may be fitted in several threads at once."""
    chunk = 10_000
    """How many posts are encoded at a time for prediction."""

    def __init__(self, recipe: R, targets: Sequence[Target], device: str) -> None:
        self.recipe, self.targets = recipe, tuple(targets)
        self.tokenizer = Tokenizer(recipe)

    def estimate(self, inputs: BuildInputs, folds: int) -> float | None:
        """The seconds that training will take, from a model that is slow enough to say."""
        return None

    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        """Write the shared part into `folder`. Returns facts for the run's record."""
        return {}

    def open(self, folder: Path) -> None:
        """Read the shared part."""

    @abstractmethod
    def encode(self, posts: Posts, cache: Path | None = None) -> F:
        """`cache` is a folder for costly features that later runs may reuse."""

    @abstractmethod
    def fit(self, features: F, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        """Train one fold. The result depends on nothing but the arguments and the shared part."""

    @abstractmethod
    def load(self, weights: Weights) -> Callable[[F], np.ndarray]:
        """One fold as a function from features to all targets' probabilities."""

    def mean(self, folds: Sequence[Any], features: F, posts: int) -> np.ndarray:
        """The mean probabilities of loaded folds, for the features of this many posts."""
        if not self.concurrent or posts < FEW:
            return np.mean([fold(features) for fold in folds], 0)
        with torch_threads(max(1, cores() // len(folds))), ThreadPoolExecutor(len(folds)) as pool:
            return np.mean(list(pool.map(lambda fold: fold(features), folds)), 0)

    def attention(self, folds: Sequence[Any], posts: Posts) -> list[np.ndarray] | None:
        """For loaded folds, a weight for each of each text's `tokenizer.tokens`. None if the model has no attention."""
        return None
