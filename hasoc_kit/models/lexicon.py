"""Words, word pairs and character n-grams, counted for many posts at once."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from hasoc_kit.embeddings.subwords import find, ngram_hashes
from hasoc_kit.util.files import read_arrays, write_arrays

NGRAM_LENGTHS = range(2, 6)
MOST_ENTRIES = 400_000  # of each kind; the most frequent are kept
EMPTY = "∅"  # stands for a post with no token


@dataclass(frozen=True)
class Words:
    """Post i is the words `distinct[ids[starts[i] : starts[i] + lengths[i]]]`."""

    distinct: list[str]
    ids: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> Self:
        index: dict[str, int] = defaultdict(count().__next__)
        ids, sizes = list[int](), []
        for sentence in sentences:
            ids += map(index.__getitem__, sentence or [EMPTY])
            sizes.append(len(sentence) or 1)
        lengths = np.array(sizes, np.int64)
        return cls(list(index), np.array(ids, np.int64), np.cumsum(lengths) - lengths, lengths)

    @cached_property
    def hashes(self) -> np.ndarray:
        return np.array([zlib.crc32(word.encode()) for word in self.distinct], np.uint64)

    @cached_property
    def owners(self) -> np.ndarray:
        """The post of each entry of `ids`."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """For each pair of neighbours: the place of its second word in `ids`, and its hash."""
        hashes, second = self.hashes[self.ids], np.flatnonzero(self.owners[1:] == self.owners[:-1]) + 1
        return second, hashes[second - 1] << np.uint64(32) | hashes[second]

    def repeated_pairs(self) -> np.ndarray:
        """The sorted hashes of the pairs that occur more than once."""
        return _commonest(self.pairs()[1], fewest=2)

    def terms(self) -> tuple[np.ndarray, np.ndarray]:
        """For each word and each pair of neighbours: its post, and its hash."""
        second, pairs = self.pairs()
        return np.concatenate([self.owners, self.owners[second]]), np.concatenate([self.hashes[self.ids], pairs])

    def bag(self) -> csr_array:
        """Counts, posts by distinct words."""
        return counted(self.owners, self.ids, (len(self.lengths), len(self.distinct)))


@dataclass(frozen=True)
class Lexicon:
    """The sorted hashes of what the training posts hold. An entry's place is its column."""

    words: np.ndarray
    terms: np.ndarray
    ngrams: np.ndarray

    @classmethod
    def of(cls, posts: Words) -> Self:
        owners, ngrams = ngram_hashes(posts.distinct, NGRAM_LENGTHS)
        uses = np.bincount(posts.ids)
        return cls(_commonest(posts.hashes, uses), _commonest(posts.terms()[1]), _commonest(ngrams, uses[owners]))

    def save(self, folder: Path) -> None:
        write_arrays(folder / "lexicon.safetensors", vars(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**read_arrays(folder / "lexicon.safetensors"))

    def spell(self, posts: Words) -> csr_array:
        """Counts, distinct words by known n-grams."""
        return known(*ngram_hashes(posts.distinct, NGRAM_LENGTHS), len(posts.distinct), self.ngrams)

    def identify(self, posts: Words) -> csr_array:
        """Ones, distinct words by known words."""
        return known(np.arange(len(posts.distinct)), posts.hashes, len(posts.distinct), self.words)

    def count(self, posts: Words) -> tuple[csr_array, csr_array]:
        """Counts of the known words and word pairs, and of the known n-grams, each with one row a post."""
        return known(*posts.terms(), len(posts.lengths), self.terms), posts.bag() @ self.spell(posts)


def idf(counts: csr_array) -> np.ndarray:
    """The smoothed inverse document frequency of each column, and 0 for one that these posts do not use."""
    posts = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.where(posts, np.log((1 + counts.shape[0]) / (1 + posts)) + 1, 0).astype(np.float32)


def weighted(counts: csr_array, weights: np.ndarray) -> csr_array:
    """`(1 + log count) × weight`, with each row scaled to length 1."""
    values, sizes = (1 + np.log(counts.data)) * weights[counts.indices], np.diff(counts.indptr)
    squares = csr_array((values * values, counts.indices, counts.indptr), shape=counts.shape)
    norms = np.sqrt(squares @ np.ones(counts.shape[1], np.float32)).clip(min=1e-12)
    return csr_array((values / np.repeat(norms, sizes), counts.indices, counts.indptr), shape=counts.shape)


def _commonest(hashes: np.ndarray, uses: np.ndarray | None = None, fewest: int = 1) -> np.ndarray:
    """The distinct hashes with the most `uses`, and at least `fewest`, sorted."""
    distinct, places = np.unique(hashes, return_inverse=True)
    totals = np.bincount(places, uses)
    kept = np.sort(np.argsort(-totals, kind="stable")[:MOST_ENTRIES])
    return distinct[kept[totals[kept] >= fewest]]  # type: ignore[no-any-return]


def known(owners: np.ndarray, hashes: np.ndarray, rows: int, entries: np.ndarray) -> csr_array:
    """Counts of the `hashes` that are among the sorted `entries`, each in the row of its owner."""
    found, places = find(entries, hashes)
    return counted(owners[found], places, (rows, len(entries)))


def counted(rows: np.ndarray, places: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """How often each pair of a row and a place occurs."""
    return csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), places.astype(np.int32))), shape=shape)
