"""The compact table of vectors that a run keeps."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from hasoc_kit.embeddings.subwords import find, mean_rows, ngram_hashes
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import atomic

ARRAYS = ("word_table", "ngram_table", "hashes", "hash_rows")
BATCH = 20_000  # unseen words hashed at a time, which bounds the memory of a lookup


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """`words[i]` has the vector `word_table[i]`; the n-gram with hash `hashes[j]` has `ngram_table[hash_rows[j]]`.

    N-grams are known by their whole 32-bit hash (sorted), so an unknown one does not borrow the row of a known one
    that fell into the same fastText bucket. `lengths` holds the n-gram lengths, in characters.
    """

    words: Sequence[str]
    word_table: np.ndarray
    ngram_table: np.ndarray
    hashes: np.ndarray
    hash_rows: np.ndarray
    lengths: range

    @property
    def dim(self) -> int:
        return int(self.word_table.shape[1])

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def __contains__(self, word: str) -> bool:
        """Whether the word has a vector of its own."""
        return word in self._index

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        """A float32 row for each word: its own vector, else the mean of its known n-grams, else zeros."""
        rows = np.fromiter((self._index.get(word, -1) for word in words), np.int64, len(words))
        result = self.word_table[rows] if self.words else np.zeros((len(words), self.dim), np.float32)
        unseen = np.flatnonzero(rows < 0)
        for start in range(0, len(unseen), BATCH):
            batch = unseen[start : start + BATCH]
            owners, hashes = ngram_hashes([words[index] for index in batch.tolist()], self.lengths)
            found, places = find(self.hashes, hashes)
            result[batch] = mean_rows(self.ngram_table, self.hash_rows[places], owners[found], len(batch))
        return result

    def _tensors(self) -> dict[str, np.ndarray]:
        return {
            "words": np.frombuffer(json.dumps(list(self.words)).encode(), np.uint8),
            "lengths": np.array([self.lengths.start, self.lengths.stop], np.int64),
            **{name: np.ascontiguousarray(getattr(self, name)) for name in ARRAYS},
        }

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the whole content, in hex."""
        sha = hashlib.sha256()
        for tensor in self._tensors().values():
            sha.update(f"{tensor.dtype}{tensor.shape}".encode())
            sha.update(tensor.data)
        return sha.hexdigest()

    def save(self, path: Path) -> None:
        with atomic(Path(path)) as draft:
            draft.write_bytes(safetensors.numpy.save(self._tensors(), {"sha256": self.checksum}))

    @classmethod
    def load(cls, path: Path) -> "Vectors":
        try:
            with safetensors.safe_open(path, "numpy") as file:
                vectors = cls(
                    words=json.loads(file.get_tensor("words").tobytes()),
                    lengths=range(*file.get_tensor("lengths")),
                    **{name: file.get_tensor(name) for name in ARRAYS},
                )
                if vectors.checksum != (file.metadata() or {}).get("sha256"):
                    raise ValueError("its content does not match its checksum")
        except (OSError, TypeError, ValueError, safetensors.SafetensorError) as error:
            raise HasocError(
                f"{path} is missing or damaged ({error}). Restore it from a copy, or train the run again."
            ) from None
        return vectors
