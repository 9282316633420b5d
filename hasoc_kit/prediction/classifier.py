"""A stored run, ready to label texts."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hasoc_kit.core.agreement import reconcile
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.recipes import Recipe, stored_recipe
from hasoc_kit.core.targets import columns, select
from hasoc_kit.core.text import Preprocessing, Tokenizer
from hasoc_kit.ensembles.stacking import Stack
from hasoc_kit.models import model_class
from hasoc_kit.models.base import Model
from hasoc_kit.runs.run import Run, fold_folder
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import read_arrays

FEW = 64  # posts; for fewer, threads cost more than they save
MOST_LEFT_OUT = 200  # words of a post that are tried
Spans = dict[tuple[int, int], float]
ALL = slice(None)
ATTENTION, LEAVE_OUT = "attention", "leave-out"


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    """`text` is the post's `[start:end]`."""
    weight: float


@dataclass(frozen=True)
class Explanation:
    label: str
    probabilities: dict[str, float]
    words: list[Word]
    """In reading order. The weights add up to 1."""


class Classifier:
    """Averages a run's folds. The label is the most probable one, and the earlier in `labels` on a tie."""

    def __init__(self, run: Run, device: str = "auto", encoder: str | None = None) -> None:
        self.run, self.labels = run, run.labels
        self._scorer = _scorer(run, device, encoder)
        self.weighs_by: frozenset[str] = self._scorer.weighs_by
        """ATTENTION, LEAVE_OUT, or both for a mixed ensemble."""

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """One row a text and one column for each of `labels`."""
        return reconcile(self.run.record.targets, self.raw(texts))[
            :, columns(self.run.record.targets)[self.run.record.subtask]
        ]

    def predict(self, texts: Iterable[str]) -> list[str]:
        return Predictions([], self.labels, self.predict_proba(texts)).decisions

    def explain(self, text: str) -> Explanation:
        """The weight of each word: attention where the model has it, else how much leaving the word out matters."""
        return self.explain_many([text])[0]

    def explain_many(self, texts: Iterable[str]) -> list[Explanation]:
        posts, explanations = strings(texts), []
        found = Predictions([], self.labels, self.predict_proba(posts))
        weighed = self._scorer.weigh(posts, found.probabilities.argmax(1)) if posts else []
        for text, label, row, spans in zip(posts, found.decisions, found.probabilities.tolist(), weighed, strict=True):
            explanations.append(Explanation(label, dict(zip(self.labels, row, strict=True)), _words(text, spans)))
        return explanations

    def weigh_in_fold(self, texts: Iterable[str], labels: Sequence[str], fold: int) -> list[list[Word]]:
        """The words' weights in one fold alone, counted from 0, for a given label of each text."""
        posts, indices = strings(texts), np.array([self.labels.index(label) for label in labels])
        weighed = self._scorer.weigh(posts, indices, slice(fold, fold + 1)) if posts else []
        return [_words(text, spans) for text, spans in zip(posts, weighed, strict=True)]

    def raw(self, texts: Iterable[str]) -> np.ndarray:
        """The probabilities of all the run's heads, before subtasks are made to agree."""
        posts, width = strings(texts), sum(len(head.labels) for head in self.run.record.targets)
        return self._scorer.raw(posts) if posts else np.empty((0, width))


class _Folds:
    def __init__(self, run: Run, device: str, encoder: str | None) -> None:
        record, self.lock = run.record, threading.Lock()
        settings: dict[str, Any] = record.recipe | (
            {"encoder": encoder} if encoder and "encoder" in record.recipe else {}
        )
        self.wide = settings.pop("wide", 0)
        self.model = model_class(record.model)(stored_recipe(record.model, settings), record.targets, device)
        self.model.open(run.folder / "shared")
        paths = [fold_folder(run.folder, fold) / "weights.safetensors" for fold in range(record.folds)]
        self.folds = [
            self.model.load(
                {k: v for k, v in read_arrays(path).items() if not self.wide or k.startswith(("encoder.", "head."))}
            )
            for path in paths
        ]
        if self.wide:
            common = {key: value for key, value in settings.items() if key in Recipe.__struct_fields__}
            common["lowercase"] |= record.model == "edal"
            self.linear = model_class("linear")(stored_recipe("linear", common), record.targets, device)
            self.linear.open(run.folder / "shared")
            self.beside = [self.linear.load(read_arrays(path)) for path in paths]
        self.own = columns(record.targets)[record.subtask]
        self.weighs_by = frozenset([LEAVE_OUT if type(self.model).attention is Model.attention else ATTENTION])

    def raw(self, texts: list[str], folds: slice = ALL) -> np.ndarray:
        return np.concatenate(self._in_chunks(lambda chunk: self._mean(chunk, folds), texts))

    def weigh(self, texts: list[str], labels: np.ndarray, folds: slice = ALL) -> list[Spans]:
        chunks = self._in_chunks(lambda chunk: self.model.attention(self.folds[folds], Posts.of(chunk)), texts)
        if chunks[0] is None:
            return self._leave_out(texts, labels, folds)
        rows = (row for chunk in chunks for row in chunk)
        return [_shares(self.model.tokenizer.tokens(text), row) for text, row in zip(texts, rows, strict=True)]

    def _in_chunks(self, work: Callable[[list[str]], Any], texts: list[str]) -> list[Any]:
        with self.lock:
            return [work(texts[start : start + self.model.chunk]) for start in range(0, len(texts), self.model.chunk)]

    def _mean(self, texts: list[str], folds: slice) -> np.ndarray:
        posts = Posts.of(texts)
        found = self.model.mean(self.folds[folds], self.model.encode(posts), len(posts))
        if self.wide:
            found = (1 - self.wide) * found + self.wide * self.linear.mean(
                self.beside[folds], self.linear.encode(posts), len(posts)
            )
        return found

    def _leave_out(self, texts: list[str], labels: np.ndarray, folds: slice) -> list[Spans]:
        """A word weighs what the label's probability loses without it."""
        tokenizer, result = Tokenizer(Preprocessing(hashtags=self.model.recipe.hashtags)), []
        for start in range(0, len(texts), 500):
            part = slice(start, start + 500)
            tokens = [tokenizer.tokens(text) for text in texts[part]]
            variants = [
                [text, *(f"{text[: word.start]} {text[word.end :]}" for word in words[:MOST_LEFT_OUT])]
                for text, words in zip(texts[part], tokens, strict=True)
            ]
            found = self.raw([variant for each in variants for variant in each], folds)[:, self.own]
            blocks = np.split(found, np.cumsum([len(each) for each in variants])[:-1])
            for words, block, label in zip(tokens, blocks, labels[part], strict=True):
                losses = (block[0, label] - block[1:, label]).clip(min=0)
                result.append(_shares(words, np.pad(losses, (0, len(words) - len(losses)))))
        return result


class _Members:
    def __init__(self, run: Run, device: str, encoder: str | None) -> None:
        self.heads, self.stack = run.record.targets, Stack.from_dict(run.record.targets, run.record.facts["stack"])
        self.shares = self.stack.shares(run.record.subtask)
        self.members = [(member.record.targets, _scorer(member, device, encoder)) for member in run.members]
        self.weighs_by: frozenset[str] = frozenset(way for _, member in self.members for way in member.weighs_by)

    def raw(self, texts: list[str]) -> np.ndarray:
        return self.stack(np.stack([select(heads, each.raw(texts), self.heads) for heads, each in self.members]))

    def weigh(self, texts: list[str], labels: np.ndarray, folds: slice = ALL) -> list[Spans]:
        """The members' weights, by each member's share in the ensemble."""
        result: list[Spans] = [{} for _ in texts]
        for share, (_, member) in zip(self.shares.tolist(), self.members, strict=True):
            for total, spans in zip(result, member.weigh(texts, labels, folds), strict=True):
                total |= {span: total.get(span, 0) + share * weight for span, weight in spans.items()}
        return [{span: weight / sum(spans.values()) for span, weight in spans.items()} for spans in result]


def _scorer(run: Run, device: str, encoder: str | None) -> _Folds | _Members:
    run.verify()
    return (_Members if run.record.members else _Folds)(run, device, encoder)


def _words(text: str, spans: Spans) -> list[Word]:
    return [Word(text[start:end], start, end, weight) for (start, end), weight in sorted(spans.items())]


def _shares(tokens: Sequence[Any], weights: np.ndarray) -> Spans:
    weights, spans = weights.astype(float) + 1e-12, Spans()
    for token, share in zip(tokens, (weights / weights.sum()).tolist(), strict=True):
        spans[token.start, token.end] = spans.get((token.start, token.end), 0) + share
    return spans


def strings(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1:
        raise HasocError(f"Expected a list or a Series of texts; found a {type(texts).__name__}. For one, pass [text].")
    posts = list(texts)
    for index, text in enumerate(posts):
        if not isinstance(text, str):
            raise HasocError(f"The text at position {index} is {text!r}, not a string. Fill or drop missing values.")
    return posts
