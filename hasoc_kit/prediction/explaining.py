"""Weighs a post's words: by a model's attention, or by how far a label's probability falls without them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.text import Token, Tokenizer

ATTENTION, LEAVE_OUT = "attention", "leave-out"
EFFORT = 400_000  # words that a model reads to explain one post: enough to try each word of about 630
FEWEST_PARTS = 4  # a passage is cut into at least this many
ROUNDS = 8  # how often a long post's heaviest passage is cut again, at most
BATCH = 1_000_000  # characters that a model is given at a time

Span = tuple[int, int]
Predict = Callable[[Posts], np.ndarray]
"""Gives a row of probabilities for each post, with a column for each label of one subtask."""


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    """`text` is the post's `[start:end]`."""
    weight: float
    """The word's share of the explanation."""
    fall: float | None = None
    """How far the label's probability falls without the word; below 0 if it rises. None if it was not left out."""
    passage: Span | None = None
    """In a long post: the offsets of the passage that was left out with the word. `fall` is then the passage's."""


@dataclass(frozen=True)
class Explanation:
    label: str
    probabilities: dict[str, float]
    words: list[Word]
    """In reading order. The weights add up to 1."""


def attended(text: str, tokens: Sequence[Token], attention: np.ndarray) -> list[Word]:
    """The words, weighed by a model's attention on each token."""
    return _summed(text, zip(((token.start, token.end) for token in tokens), attention.tolist(), strict=True))


def mixed(text: str, members: Sequence[Sequence[Word]], shares: Sequence[float]) -> list[Word]:
    """An ensemble's words: its members' weights, by each member's share in the ensemble."""
    pairs = zip(members, shares, strict=True)
    return _summed(text, (((word.start, word.end), share * word.weight) for words, share in pairs for word in words))


def leave_out(
    predict: Predict, tokenizer: Tokenizer, posts: Posts, labels: Sequence[int] | np.ndarray, effort: int = EFFORT
) -> list[list[Word]]:
    """Each post's words, weighed by what the probability of its label, a column of `predict`, loses without them.

    Where trying each word would take more than `effort`, whole passages are left out, and the heaviest is cut finer.
    """
    contexts = posts.contexts or [""] * len(posts)
    searches = [_Search(text, context, tokenizer, effort) for text, context in zip(posts.texts, contexts, strict=True)]
    whole = _predicted(predict, posts, enumerate(posts.texts))
    before = [row[label] for row, label in zip(whole, labels, strict=True)]
    for _ in range(ROUNDS):
        tried = [(post, passage) for post, search in enumerate(searches) for passage in search.cut()]
        found = _predicted(predict, posts, ((post, searches[post].without(passage)) for post, passage in tried))
        for (post, passage), row in zip(tried, found, strict=True):
            searches[post].falls[passage] = float(before[post] - row[labels[post]])
    return [search.words() for search in searches]


def tries(words: int, context_words: int, effort: int) -> int:
    """How many shortened copies of a post `leave_out` may give a model."""
    return max(effort // max(words + context_words, 1), FEWEST_PARTS)


class _Search:
    """Divides one post into passages, which are ranges of its words, and keeps the fall of each."""

    def __init__(self, text: str, context: str, tokenizer: Tokenizer, effort: int) -> None:
        self.text, self.spans = text, sorted({(token.start, token.end) for token in tokenizer.tokens(text)})
        self.tries = tries(len(self.spans), len(tokenizer.words(context)), effort)
        self.falls = {range(len(self.spans)): inf} if self.spans else {}

    def cut(self) -> list[range]:
        """Drops the passage that weighs most for its length, and gives its parts: none when the search is over."""
        divisible = [each for each, fall in self.falls.items() if fall == inf or (len(each) > 1 and fall > 0)]
        if not divisible:
            return []
        heaviest = max(divisible, key=lambda each: self.falls[each] / len(each))
        parts = len(heaviest) if len(heaviest) <= self.tries else max(self.tries // 3, FEWEST_PARTS)
        if parts > self.tries:
            return []
        self.tries -= parts
        del self.falls[heaviest]
        edges = [heaviest.start + len(heaviest) * part // parts for part in range(parts + 1)]
        return [range(start, stop) for start, stop in pairwise(edges)]

    def without(self, passage: range) -> str:
        start, end = self._offsets(passage)
        return f"{self.text[:start]} {self.text[end:]}"

    def words(self) -> list[Word]:
        """The words of a passage share its weight evenly."""
        passages = [each for each in sorted(self.falls, key=lambda each: each.start) for _ in each]
        weights = _shares([max(self.falls[each], 0) / len(each) for each in passages])
        return [
            Word(self.text[start:end], start, end, weight, self.falls[each], self._offsets(each) if each[1:] else None)
            for (start, end), each, weight in zip(self.spans, passages, weights, strict=True)
        ]

    def _offsets(self, passage: range) -> Span:
        return self.spans[passage[0]][0], self.spans[passage[-1]][1]


def _predicted(predict: Predict, posts: Posts, variants: Iterable[tuple[int, str]]) -> Iterator[np.ndarray]:
    """A row for each variant: a post's number and another text for it. Only one batch is in memory at a time."""
    numbers, texts, size = list[int](), list[str](), 0
    for number, text in variants:
        numbers.append(number)
        texts.append(text)
        size += len(text) + (len(posts.contexts[number]) if posts.contexts else 0)
        if size >= BATCH:
            yield from predict(replace(posts.take(numbers), texts=texts))
            numbers, texts, size = [], [], 0
    if texts:
        yield from predict(replace(posts.take(numbers), texts=texts))


def _summed(text: str, weighed: Iterable[tuple[Span, float]]) -> list[Word]:
    """One word for each span, however often it is given."""
    totals: dict[Span, float] = defaultdict(float)
    for span, weight in weighed:
        totals[span] += weight
    spans = sorted(totals)
    shares = _shares([totals[span] for span in spans])
    return [Word(text[start:end], start, end, share) for (start, end), share in zip(spans, shares, strict=True)]


def _shares(weights: Sequence[float]) -> list[float]:
    """Scaled to add up to 1. Even, if all are 0."""
    total = sum(weights)
    return [weight / total if total else 1 / len(weights) for weight in weights]
