"""Cuts a full fastText model, trained here or read from a file, down to the rows that a run needs."""

from collections.abc import Callable

import numpy as np

from hasoc_kit.embeddings.selection import Selection
from hasoc_kit.embeddings.subwords import mean_rows, ngram_hashes
from hasoc_kit.embeddings.vectors import Vectors
from hasoc_kit.util.errors import HasocError


def compact(
    selection: Selection,
    fetch: Callable[[np.ndarray], np.ndarray],
    *,
    name: str,
    words: int,
    buckets: int,
    lengths: range,
) -> Vectors:
    """`fetch` reads ascending rows of the input matrix, which has `words` word rows and then `buckets` n-gram rows."""
    spellings = [spelling for _, spelling in selection.chosen.values()]
    ranks = np.array([rank for rank, _ in selection.chosen.values()], np.int64)
    count = len(spellings)
    spellings += sorted(selection.wanted)
    owners, hashes = ngram_hashes(spellings, lengths)

    # Every use of a matrix row: each chosen word's own row, then the n-grams of the chosen and of the wanted words.
    users = np.concatenate([np.arange(count), owners])
    needed, rows = np.unique(np.concatenate([ranks, words + hashes.astype(np.int64) % buckets]), return_inverse=True)
    table = fetch(needed)
    broken = ~np.isfinite(table).all(axis=1)[rows]
    if broken.any():
        use = broken.argmax()
        raise HasocError(
            f"{name}: the vector of {spellings[users[use]]!r} holds NaN or infinity "
            f"(matrix row {needed[rows[use]]:,}). Download the file again, or train the vectors again."
        )

    own, touched = users < count, owners >= count
    kept_hashes, first = np.unique(hashes[touched], return_index=True)
    kept_rows, hash_rows = np.unique(rows[count:][touched][first], return_inverse=True)
    word_table = mean_rows(table, rows[own], users[own], count)
    return Vectors(
        list(selection.chosen), word_table, table[kept_rows], kept_hashes, hash_rows.astype(np.int32), lengths
    )
