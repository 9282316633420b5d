"""A model has one head for each subtask that it learns. Their probabilities stand side by side in one array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hasoc_kit.scoring import metrics

UNLABELLED = -1
SMALLEST = 1e-4  # of probabilities whose logarithms are taken


@dataclass(frozen=True)
class Head:
    name: str
    labels: tuple[str, ...]
    neutral: int | None = None
    """The index of the neutral label."""
    parent: str | None = None
    """The head that this one refines: a post is neutral for both or for neither."""
    say: float = 0.0
    """Its share in the log-odds from which its parent decides whether a post is neutral."""


@dataclass(frozen=True)
class Examples:
    """`targets[i, h]` is the index of post i's label for `heads[h]`, or UNLABELLED."""

    texts: list[str]
    heads: tuple[Head, ...]
    targets: np.ndarray


def columns(heads: Sequence[Head]) -> dict[str, slice]:
    """Where each head's labels stand in an array of all heads' probabilities."""
    ends = np.cumsum([len(head.labels) for head in heads]).tolist()
    return {head.name: slice(end - len(head.labels), end) for head, end in zip(heads, ends, strict=True)}


def class_weights(targets: np.ndarray, classes: int, balance: float) -> np.ndarray:
    """`count ** -balance` for each class, scaled to a mean of 1 over the labelled posts."""
    counts = np.bincount(targets[targets != UNLABELLED], minlength=classes).clip(min=1)
    weights: np.ndarray = counts.astype(float) ** -balance
    return weights * counts.sum() / (weights * counts).sum()


def agree(probabilities: np.ndarray, neutral: int, is_neutral: np.ndarray) -> np.ndarray:
    """Make each decision neutral exactly where `is_neutral` says.

    In a row that disagrees, the neutral label and the likeliest other label trade probabilities.
    """
    result = probabilities.copy()
    rows = np.flatnonzero((result.argmax(1) == neutral) != is_neutral)
    others = result[rows]
    others[:, neutral] = -1
    rival = others.argmax(1)
    winner, loser = np.where(is_neutral[rows], neutral, rival), np.where(is_neutral[rows], rival, neutral)
    high, low = result[rows, loser], result[rows, winner]
    result[rows, winner], result[rows, loser] = high + 1e-6, low  # the margin settles a tie
    result[rows] /= result[rows].sum(1, keepdims=True)
    return result


def with_neutral(probabilities: np.ndarray, neutral: int, log_odds: np.ndarray) -> np.ndarray:
    """One head's probabilities with new log-odds of neutral. The other labels keep their proportions."""
    result, share = probabilities.clip(min=SMALLEST), 1 / (1 + np.exp(-log_odds))
    result[..., neutral] = 0
    result *= ((1 - share) / result.sum(-1))[..., None]
    result[..., neutral] = share
    return result


def neutral_odds(probabilities: np.ndarray, neutral: int) -> np.ndarray:
    share = probabilities[..., neutral].clip(SMALLEST, 1 - SMALLEST)
    return np.log(share / (1 - share))


def reconcile(heads: Sequence[Head], probabilities: np.ndarray) -> np.ndarray:
    """Make every head's decisions agree with those of the head that it refines."""
    result, place = probabilities.copy(), columns(heads)
    neutral = {head.name: head.neutral for head in heads if head.neutral is not None}
    odds = {name: neutral_odds(probabilities[:, place[name]], index) for name, index in neutral.items()}
    for parent in neutral:
        if pulls := [
            head.say * (odds[head.name] - odds[parent]) for head in heads if head.parent == parent and head.say
        ]:
            result[:, place[parent]] = with_neutral(
                result[:, place[parent]], neutral[parent], odds[parent] + np.mean(pulls, 0)
            )
    for head in heads:
        if head.parent in neutral and head.neutral is not None:
            is_neutral = result[:, place[head.parent]].argmax(1) == neutral[head.parent]
            result[:, place[head.name]] = agree(result[:, place[head.name]], head.neutral, is_neutral)
    return result


def select(heads: Sequence[Head], probabilities: np.ndarray, wanted: Sequence[Head]) -> np.ndarray:
    """Only the columns of the `wanted` heads."""
    place = columns(heads)
    return np.hstack([probabilities[:, place[head.name]] for head in wanted])


def decide(heads: Sequence[Head], name: str, raw: np.ndarray) -> np.ndarray:
    """One head's final probabilities."""
    own = reconcile(heads, raw.astype(float))[:, columns(heads)[name]]
    return own / own.sum(1, keepdims=True)


def head_matrix(heads: Sequence[Head], name: str, targets: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The confusion matrix of one head, over the posts that it labels."""
    gold, own = targets[:, [head.name for head in heads].index(name)], probabilities[:, columns(heads)[name]]
    return metrics.confusion(gold[gold != UNLABELLED], own[gold != UNLABELLED].argmax(1), own.shape[1])
