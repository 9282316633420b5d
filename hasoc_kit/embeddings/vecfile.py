"""Streams the `.vec` text format: an optional `words dimensions` line, then a word and its values on each line."""

import re
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import numpy as np

from hasoc_kit.embeddings.lines import read_lines
from hasoc_kit.embeddings.selection import Selection
from hasoc_kit.embeddings.subwords import find, mean_rows, ngram_hashes
from hasoc_kit.embeddings.vectors import Vectors
from hasoc_kit.util.errors import HasocError

COUNT_LINE = re.compile(r"([0-9]+) ([1-9][0-9]*)")
LENGTHS = range(4, 6)  # of the derived n-grams
FIX = "Download or export the file again: each line is a word and its values, with single spaces between them."


def read_vec(path: Path, wanted: Collection[str]) -> Vectors:
    """Every line is checked for its length and for NaN; only the lines that are kept are parsed."""
    selection, kept = Selection(wanted), {}
    announced, dim, rank = None, 0, 0
    with closing(read_lines(path)) as lines:
        for number, line in lines:
            if not dim and (counts := COUNT_LINE.fullmatch(line)):
                announced, dim = map(int, counts.groups())
                continue
            word, _, values = line.partition(" ")
            found = line.count(" ")
            dim = dim or found
            if found != dim or not dim:
                raise HasocError(
                    f"{path}, line {number:,}: {word[:40]!r} has {found} values, not {dim or 'one or more'}. {FIX}"
                )
            # No number has an n in it, and each spelling of NaN and infinity has.
            if selection.offer(rank, word) or "n" in values or "N" in values:
                kept[rank] = _parse(values, f"{path}, line {number:,}: the vector of {word[:40]!r}")
            rank += 1
    if announced not in (None, rank):
        state = "truncated" if rank < (announced or 0) else "damaged"
        raise HasocError(f"{path} is {state}: it has {rank:,} words, but its first line announces {announced:,}. {FIX}")
    if not rank:
        raise HasocError(f"{path} holds no vectors. {FIX}")
    return _with_ngrams(selection, np.stack([kept[rank] for rank, _ in selection.chosen.values()]))


def _parse(values: str, where: str) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(values.split(" "), np.float32)
    except ValueError as error:
        raise HasocError(f"{where} holds something that is not a number ({error}). {FIX}") from None
    if not np.isfinite(vector).all():
        raise HasocError(f"{where} holds NaN or infinity. {FIX}")
    return vector


def _with_ngrams(selection: Selection, table: np.ndarray) -> Vectors:
    """The format has no subwords, so each n-gram of a wanted word gets the mean of the kept words that contain it."""
    words = list(selection.chosen)
    owners, hashes = ngram_hashes(words, LENGTHS)
    known = np.intersect1d(hashes, ngram_hashes(list(selection.wanted), LENGTHS)[1])
    found, places = find(known, hashes)
    ngram_table = mean_rows(table, owners[found], places, len(known))
    return Vectors(words, table, ngram_table, known, np.arange(len(known), dtype=np.int32), LENGTHS)
