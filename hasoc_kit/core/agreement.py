"""Agreement between a subtask and the one that it refines: a post is neutral for both or for neither."""

from collections.abc import Sequence

import numpy as np

from hasoc_kit.core.targets import SMALLEST, Target, columns
from hasoc_kit.core.task_schema import Task


def tied_parent(task: Task, name: str) -> str | None:
    """The subtask above this one, if the task says that the two must agree."""
    subtask = task.subtasks[name]
    above = task.subtasks[subtask.parent].neutral if subtask.parent else None
    tied = [label for label, implied in subtask.implies.items() if implied == above] == [subtask.neutral]
    return subtask.parent if tied else None


def reconcile(targets: Sequence[Target], raw: np.ndarray) -> np.ndarray:
    """A model's final probabilities: each parent hears its children, by their `inform`, and then they follow it."""
    result, place = raw.astype(float), columns(targets)
    named = {each.name: each for each in targets}
    for parent in targets:
        if children := [each for each in targets if each.parent == parent.name and each.inform]:
            odds = _neutral_odds(raw[:, place[parent.name]], parent)
            pulls = [each.inform * (_neutral_odds(raw[:, place[each.name]], each) - odds) for each in children]
            at = place[parent.name]
            result[:, at] = _with_neutral_odds(result[:, at], parent, odds + np.mean(pulls, 0))
    for each in targets:
        own = result[:, place[each.name]]
        if each.parent:
            own = follow(each, own, named[each.parent], result[:, place[each.parent]])
        result[:, place[each.name]] = own / own.sum(1, keepdims=True)
    return result


def reconciled_for(name: str, targets: Sequence[Target], raw: np.ndarray) -> np.ndarray:
    """The final probabilities of the one target called `name`."""
    return reconcile(targets, raw)[:, columns(targets)[name]]


def follow(child: Target, probabilities: np.ndarray, parent: Target, above: np.ndarray) -> np.ndarray:
    """The child's `probabilities`, changed to be neutral exactly where the parent's, `above`, are.

    In a row that disagrees, the neutral label and the likeliest other label trade probabilities.
    """
    assert child.neutral is not None
    result, neutral, is_neutral = probabilities.copy(), child.neutral, above.argmax(1) == parent.neutral
    rows = np.flatnonzero((result.argmax(1) == neutral) != is_neutral)
    others = result[rows]
    others[:, neutral] = -1
    rival = others.argmax(1)
    winner, loser = np.where(is_neutral[rows], neutral, rival), np.where(is_neutral[rows], rival, neutral)
    high, low = result[rows, loser], result[rows, winner]
    result[rows, winner], result[rows, loser] = high + 1e-6, low  # the margin settles a tie
    result[rows] /= result[rows].sum(1, keepdims=True)
    return result


def share_neutral_odds(targets: Sequence[Target], probabilities: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Each target's probabilities, where a parent and its children take the mean of their log-odds of neutral."""
    result = dict(probabilities)
    for parent in targets:
        if len(family := [parent, *(each for each in targets if each.parent == parent.name)]) > 1:
            odds = np.mean([_neutral_odds(result[each.name], each) for each in family], 0)
            result |= {each.name: _with_neutral_odds(result[each.name], each, odds) for each in family}
    return result


def _neutral_odds(probabilities: np.ndarray, target: Target) -> np.ndarray:
    share = probabilities[..., target.neutral].clip(SMALLEST, 1 - SMALLEST)
    return np.log(share / (1 - share))


def _with_neutral_odds(probabilities: np.ndarray, target: Target, log_odds: np.ndarray) -> np.ndarray:
    """The other labels keep their proportions."""
    result, share = probabilities.clip(min=SMALLEST), 1 / (1 + np.exp(-log_odds))
    result[..., target.neutral] = 0
    result *= ((1 - share) / result.sum(-1))[..., None]
    result[..., target.neutral] = share
    return result
