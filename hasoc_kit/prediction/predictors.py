"""What stands behind a Classifier: a model's folds, an ensemble's members, or imported predictions."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np

from hasoc_kit.core.agreement import reconciled_for
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import Recipe, stored_recipe
from hasoc_kit.core.targets import select
from hasoc_kit.core.text import Preprocessing, Tokenizer
from hasoc_kit.ensembles.stacking import Stack
from hasoc_kit.models import model_class
from hasoc_kit.models.base import Model
from hasoc_kit.prediction.explaining import ATTENTION, LEAVE_OUT, Word, attended, leave_out, mixed
from hasoc_kit.runs.kept import kept_probabilities
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import read_arrays

ALL = slice(None)


class Predictor(Protocol):
    weighs_by: frozenset[str]
    """ATTENTION, LEAVE_OUT, both for a mixed ensemble, or neither for imported predictions."""

    def raw(self, posts: Posts, split: str | None = None) -> np.ndarray:
        """All targets' probabilities, before subtasks are made to agree. `split` is set if these are its posts."""

    def weigh(self, posts: Posts, labels: np.ndarray, folds: slice, effort: int) -> list[list[Word]]:
        """Each post's words, weighed for the label with this index."""


def predictor_of(run: Run, device: str, encoder: str | None) -> Predictor:
    if run.record.model == IMPORTED:
        return _Imported(run)
    return (_Members if run.record.members else _Folds)(run, device, encoder)


class _Folds:
    def __init__(self, run: Run, device: str, encoder: str | None) -> None:
        record, self.run, self.lock = run.record, run, threading.Lock()
        settings = record.recipe | ({"encoder": encoder} if encoder and "encoder" in record.recipe else {})
        weights = [read_arrays(run.paths.fold(fold).weights) for fold in range(record.folds)]
        self.linear = None
        if record.linear_share:  # format 1 kept a linear model's weights beside the network's
            common = {key: value for key, value in record.recipe.items() if key in Recipe.__struct_fields__}
            common["lowercase"] |= record.model == "edal"
            own = [{k: each.pop(k) for k in list(each) if not k.startswith(("encoder.", "head."))} for each in weights]
            self.linear = self._load("linear", common, own, device)
        self.model, self.folds = self._load(record.model, settings, weights, device)
        self.weighs_by = frozenset([LEAVE_OUT if type(self.model).attention is Model.attention else ATTENTION])

    def raw(self, posts: Posts, split: str | None = None, folds: slice = ALL) -> np.ndarray:
        def mean(model: Model[Any, Any], loaded: list[Any]) -> np.ndarray:
            chunks = self._in_chunks(lambda chunk: model.mean(loaded[folds], model.encode(chunk), len(chunk)), posts)
            return np.concatenate(chunks)

        found, share = mean(self.model, self.folds), self.run.record.linear_share
        return (1 - share) * found + share * mean(*self.linear) if self.linear else found

    def weigh(self, posts: Posts, labels: np.ndarray, folds: slice, effort: int) -> list[list[Word]]:
        if ATTENTION in self.weighs_by:
            chunks = self._in_chunks(partial(self.model.attention, self.folds[folds]), posts)
            rows = zip(posts.texts, (row for chunk in chunks for row in chunk), strict=True)
            return [attended(text, self.model.tokenizer.tokens(text), row) for text, row in rows]
        recipe, targets = self.model.recipe, self.run.targets
        every_word = Tokenizer(Preprocessing(hashtags=recipe.hashtags, unspaced=recipe.unspaced))

        def predict(variants: Posts) -> np.ndarray:
            return reconciled_for(self.run.record.subtask, targets, self.raw(variants, folds=folds))

        return leave_out(predict, every_word, posts, labels, effort)

    def _load(
        self, name: str, settings: dict[str, Any], weights: list[Any], device: str
    ) -> tuple[Model[Any, Any], list[Any]]:
        model = model_class(name)(stored_recipe(name, settings), self.run.record.targets, device)
        model.open(self.run.paths.shared)
        return model, [model.load(each) for each in weights]

    def _in_chunks(self, work: Callable[[Posts], Any], posts: Posts) -> list[Any]:
        contexts, size = posts.contexts if self.model.recipe.context else [], self.model.chunk
        with self.lock:
            parts = (slice(start, start + size) for start in range(0, len(posts), size))
            return [work(Posts.of(posts.texts[part], contexts[part])) for part in parts]


class _Members:
    def __init__(self, run: Run, device: str, encoder: str | None) -> None:
        self.run, self.stack = run, Stack.from_dict(run.record.targets, run.record.facts["stack"])
        self.predictors = [predictor_of(member, device, encoder) for member in run.members]
        self.weighs_by = frozenset(way for each in self.predictors for way in each.weighs_by)

    def raw(self, posts: Posts, split: str | None = None) -> np.ndarray:
        return stacked(self.run, [each.raw(posts, split) for each in self.predictors])

    def weigh(self, posts: Posts, labels: np.ndarray, folds: slice, effort: int) -> list[list[Word]]:
        pairs = zip(self.predictors, self.stack.shares(self.run.record.subtask).tolist(), strict=True)
        able = [(each.weigh(posts, labels, folds, effort), share) for each, share in pairs if each.weighs_by]
        shares = [share for _, share in able]
        return [mixed(text, [words[at] for words, _ in able], shares) for at, text in enumerate(posts.texts)]


class _Imported:
    weighs_by: frozenset[str] = frozenset()

    def __init__(self, run: Run) -> None:
        self.run = run

    def raw(self, posts: Posts, split: str | None = None) -> np.ndarray:
        if split and (found := kept_probabilities(self.run, split, posts)) is not None:
            return found
        command = f"hasoc-kit import {self.run.name} --task {self.run.record.subtask} --{split} FILE"
        fix = f"Add them with `{command}`." if split else "Use a run that was trained here."
        raise HasocError(
            f"{self.run.name} was imported, and has no predictions for these {split or 'new'} posts. {fix}"
        )

    def weigh(self, posts: Posts, labels: np.ndarray, folds: slice, effort: int) -> list[list[Word]]:
        raise HasocError(f"{self.run.name} was imported, so it has no model to explain.")


def stacked(ensemble: Run, members: list[np.ndarray]) -> np.ndarray:
    """An ensemble's raw probabilities, from those of its members."""
    targets, pairs = ensemble.record.targets, zip(ensemble.members, members, strict=True)
    stack = Stack.from_dict(targets, ensemble.record.facts["stack"])
    return stack(np.stack([select(member.targets, raw, targets) for member, raw in pairs]))
