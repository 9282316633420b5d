"""A post's context as a row of numbers, which the word models read apart from the post."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.text import Tokenizer
from hasoc_kit.models.lexicon import Words, counted, weighted
from hasoc_kit.util.files import read_json, write_json

FILE = "context.json"
BUCKETS = 1 << 14
SCALE = 0.3  # beside the post's own words; many posts share a context, so at full size it would be learnt by heart


@dataclass(frozen=True)
class ContextReader:
    """A context's row holds its words, hashed into buckets, and then its sizes. A post without one gets zeros."""

    tokenizer: Tokenizer
    usual_sizes: list[float]
    """The mean of `_sizes` over the training posts' contexts. Empty if they had none: then a row has no columns."""

    @classmethod
    def of(cls, tokenizer: Tokenizer, posts: Posts) -> Self:
        sizes = [_sizes(lines) for context in posts.contexts if (lines := _lines(tokenizer, context))]
        return cls(tokenizer, np.mean(sizes, 0).tolist() if sizes else [])

    def save(self, folder: Path) -> None:
        if self.usual_sizes:
            write_json(folder / FILE, self.usual_sizes)

    @classmethod
    def load(cls, tokenizer: Tokenizer, folder: Path) -> Self:
        return cls(tokenizer, read_json(folder / FILE) if (folder / FILE).exists() else [])

    @property
    def columns(self) -> int:
        return BUCKETS + len(self.usual_sizes) if self.usual_sizes else 0

    def words(self, posts: Posts) -> list[list[str]]:
        """The words of each post's context, or none if the model was trained without contexts."""
        if not (self.columns and posts.contexts):
            return [[]] * len(posts)
        return [self.tokenizer.words(context) for context in posts.contexts]

    def rows(self, posts: Posts) -> csr_array:
        """Posts by `columns`."""
        if not (self.columns and posts.contexts):
            return csr_array((len(posts), self.columns), dtype=np.float32)
        place = {context: index for index, context in enumerate(dict.fromkeys(posts.contexts))}
        contexts = [_lines(self.tokenizer, context) for context in place]
        words = Words.of([word for line in lines for word in line] for lines in contexts)
        real = np.array([bool(lines) for lines in contexts])[words.owners]
        counts = counted(words.owners[real], words.hashes[words.ids[real]] % BUCKETS, (len(place), BUCKETS))
        sizes = np.array([_sizes(lines) if lines else self.usual_sizes for lines in contexts]) - self.usual_sizes
        rows = hstack([weighted(counts, np.ones(BUCKETS)), csr_array(sizes)], format="csr", dtype=np.float32)
        return SCALE * rows[[place[context] for context in posts.contexts]]


def _lines(tokenizer: Tokenizer, context: str) -> list[list[str]]:
    return [words for line in context.split("\n") if (words := tokenizer.words(line))]


def _sizes(lines: Sequence[Sequence[str]]) -> list[float]:
    """The logarithms of the number of lines, and of the words in the first line and in the last."""
    return np.log1p([len(lines), len(lines[0]), len(lines[-1])]).tolist()  # type: ignore[no-any-return]
