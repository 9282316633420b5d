"""fastText's character n-grams and their hashes, for many words at once."""

from collections.abc import Sequence

import numpy as np

END_OF_LINE = "</s>"  # the one word that fastText gives no n-grams
FNV_BASIS, FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)


def ngram_hashes(words: Sequence[str], lengths: range) -> tuple[np.ndarray, np.ndarray]:
    """For each n-gram of each `<word>`, repeats included: the index of its word, and its 32-bit hash."""
    marked = ["" if word == END_OF_LINE else f"<{word}>" for word in words]
    data = np.frombuffer("".join(marked).encode("utf-8", "surrogatepass"), np.uint8)
    signed = data.view(np.int8).astype(np.uint32)  # fastText's FNV-1a sign-extends each byte
    offsets = np.flatnonzero(data & 0xC0 != 0x80)  # where each character starts
    widths = np.diff(offsets, append=len(data))
    sizes = np.fromiter(map(len, marked), np.int64, len(marked))
    owner = np.repeat(np.arange(len(marked)), sizes)
    remaining = np.cumsum(sizes)[owner] - np.arange(len(owner))  # characters from here to the end of the word

    # One n-gram starts at each character. Each round drops those that reached their word's end and extends the rest.
    starts, state = np.arange(len(owner)), np.full(len(owner), FNV_BASIS)
    owners, hashes = [owner[:0]], [state[:0]]
    for length in range(1, min(lengths.stop, sizes.max(initial=0) + 1)):
        alive = remaining[starts] >= length
        starts, state = starts[alive], state[alive]
        offset, width = offsets[starts + length - 1], widths[starts + length - 1]
        state = (state ^ signed[offset]) * FNV_PRIME
        for byte in (1, 2, 3):
            wide = np.flatnonzero(width > byte)
            state[wide] = (state[wide] ^ signed[offset[wide] + byte]) * FNV_PRIME
        if length in lengths:
            # A lone "<" or ">" is no n-gram.
            keep = (remaining > 1) & (remaining < sizes[owner]) if length == 1 else slice(None)
            owners.append(owner[starts][keep])
            hashes.append(state[keep])
    return np.concatenate(owners), np.concatenate(hashes)


def find(known: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which `hashes` are in the sorted array `known` (a mask), and where those are."""
    places = np.searchsorted(known, hashes)
    found = places < len(known)
    found[found] = known[places[found]] == hashes[found]
    return found, places[found]


def mean_rows(table: np.ndarray, rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups, the mean of `table[rows[groups == group]]`; zeros for an empty group."""
    from scipy.sparse import csr_array

    members = csr_array((np.ones(len(rows), np.float32), (groups, rows)), shape=(count, len(table)))
    means: np.ndarray = members @ table
    means /= np.bincount(groups, minlength=count).clip(min=1).astype(np.float32)[:, None]
    return means
