"""Reads fastText's `.bin` format by memory map, touching the vocabulary and only the rows that are needed."""

import mmap
import struct
from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np

from hasoc_kit.embeddings.compact import compact
from hasoc_kit.embeddings.lines import BINARY_FIX
from hasoc_kit.embeddings.selection import Selection
from hasoc_kit.embeddings.vectors import Vectors
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError

MAGIC = struct.pack("<i", 793712314)
# version, dim, model, buckets, shortest and longest n-gram; then the dictionary's entries, words and pruned n-grams
HEADER = struct.Struct("<4xii24xiiii12xii12xq")
MATRIX = struct.Struct("<?qq")  # quantised, rows, columns
ENTRY_TAIL = 10  # after each word: a zero byte, its count and its type
SUPERVISED = 3
BATCH = 1024  # rows mapped in at a time


def read_bin(path: Path, wanted: Collection[str]) -> Vectors:
    with path.open("rb") as file:
        if (start := file.read(len(MAGIC))) != MAGIC:
            raise HasocError(
                f"{path} is not a fastText .bin file: it starts with {start!r}, not {MAGIC!r}. {BINARY_FIX}"
            )
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return _read(path, data, Selection(wanted))


def _read(path: Path, data: mmap.mmap, selection: Selection) -> Vectors:
    def require(end: int, part: str) -> None:
        if end > len(data):
            raise HasocError(
                f"{path} is truncated: it ends after {len(data):,} bytes, inside its {part}. Download or copy it again."
            )

    def matrix(at: int, part: str) -> tuple[tuple[int, int], int]:
        """The shape of the matrix at `at`, and where it ends."""
        require(at + MATRIX.size, part)
        _, rows, columns = MATRIX.unpack_from(data, at)
        end = at + MATRIX.size + 4 * rows * columns
        require(end, part)
        return (rows, columns), end

    require(HEADER.size, "header")
    version, dim, model, buckets, shortest, longest, entries, words, pruned = HEADER.unpack_from(data)
    if version not in (11, 12):
        raise HasocError(f"{path} has fastText format version {version}, not 11 or 12. Use the model's .vec file.")
    at = HEADER.size
    for rank in range(entries):
        end = data.find(b"\0", at)
        if end < 0:
            require(len(data) + 1, f"vocabulary (word {rank + 1:,} of {entries:,})")
        if rank < words:  # a supervised model's labels come last
            selection.offer(rank, data[at:end].decode("utf-8", "replace"))
        at = end + ENTRY_TAIL
    if pruned >= 0 or data[at : at + 1] == b"\1":
        raise HasocError(
            f"{path} is a quantised (.ftz) model, whose vectors are lossy. Use its full .bin or .vec file."
        )
    shape, end = matrix(at, "word and n-gram vectors")
    if shape != (words + buckets, dim) or min(dim - 1, buckets, words, entries - words) < 0:
        raise HasocError(
            f"{path} is damaged: its matrix is {shape[0]:,} by {shape[1]:,}, but its header announces {words:,} words "
            f"and {buckets:,} buckets by {dim:,}. Download or copy it again."
        )
    matrix(end, "output layer")

    has_ngrams = buckets > 0 and not (version == 11 and model == SUPERVISED)
    lengths = range(shortest, longest + 1) if has_ngrams else range(0)
    fetch = partial(_fetch, data, at + MATRIX.size, dim)
    return compact(selection, fetch, name=str(path), words=words, buckets=buckets, lengths=lengths)


def _fetch(data: mmap.mmap, start: int, dim: int, rows: np.ndarray) -> np.ndarray:
    table, size = np.empty((len(rows), dim), np.float32), 4 * dim
    with progress.bar("Reading vectors", len(rows)) as advance:
        for first in range(0, len(rows), BATCH):
            offsets = (start + size * rows[first : first + BATCH]).tolist()
            for offset in offsets:  # ask for the whole batch at once, so that the disk can overlap the reads
                _advise(data, "MADV_WILLNEED", offset, offset + size)
            block = b"".join(data[offset : offset + size] for offset in offsets)
            table[first : first + BATCH] = np.frombuffer(block, "<f4").reshape(-1, dim)
            _advise(data, "MADV_DONTNEED", 0, len(data))  # mapped pages would count as the process's memory
            advance(len(offsets))
    return table


def _advise(data: mmap.mmap, advice: str, start: int, end: int) -> None:
    if hasattr(mmap, advice):  # Windows takes no advice
        start -= start % mmap.PAGESIZE
        data.madvise(getattr(mmap, advice), start, end - start)
