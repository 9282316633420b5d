"""Batches of posts of like length, so that little of the work is padding."""

import numpy as np

JITTER = 6  # tokens; lets a post meet other neighbours in each epoch


def shuffled_batches(lengths: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    order = np.argsort(lengths + random.uniform(0, JITTER, len(lengths)), kind="stable")
    batches = np.array_split(order, -(-len(order) // size))
    return [batches[index] for index in random.permutation(len(batches))]


def even_batches(lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Each batch holds posts of one length, and at most about `tokens` tokens, so none is padded for another."""
    order = np.argsort(lengths, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1) if len(order) else []
    return [
        batch
        for group in groups
        for batch in np.array_split(group, min(len(group), -(-int(lengths[group].sum()) // tokens)))
    ]


def rounded(lengths: np.ndarray, multiple: int) -> np.ndarray:
    return -(-lengths // multiple) * multiple


def padded(starts: np.ndarray, lengths: np.ndarray, multiple: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """For posts that lie end to end in a flat array: their places in it (B, T), and the mask of real tokens."""
    steps = np.arange(rounded(lengths, multiple).max())
    mask = steps < lengths[:, None]
    return starts[:, None] + steps * mask, mask
