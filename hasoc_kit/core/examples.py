"""From a task's subtasks to targets, and from posts' labels or votes to the right answers for them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hasoc_kit.core.agreement import tied_parent
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import UNLABELLED, Examples, Gold, Target
from hasoc_kit.core.task_schema import Subtask, Task

_CLOSE = 1e-6
# Each rule takes the share of a post's annotators that did not choose the neutral label, and gives the share of "1".
_BINARY_RULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "most": lambda share: np.where(abs(share - 0.5) < _CLOSE, 0.5, share > 0.5),  # on a tie, both labels are right
    "any": lambda share: share > _CLOSE,
    "all": lambda share: share > 1 - _CLOSE,
    "disagree": lambda share: (share > _CLOSE) & (share < 1 - _CLOSE),
    "binary_shares": lambda share: share,
}


def labelled_subtasks(task: Task, lang: str, posts: Posts) -> list[Subtask]:
    return [each for each in task.subtasks_for(lang) if any(posts.labels.get(each.name, ()))]


def targets_of(task: Task, subtask: Subtask) -> list[Target]:
    """The subtask's own labels first, then each binary output that it derives from votes."""
    neutral, metric = subtask.labels.index(subtask.neutral) if subtask.neutral else None, task.metric_of(subtask.name)
    own = [name for name, rule in subtask.derived.items() if rule not in _BINARY_RULES]
    output = own[0] if own else None if subtask.derived else ""
    binary = (name for name in subtask.derived if name not in own)
    return [
        Target(subtask.name, subtask.labels, neutral, metric=metric, output=output),
        *(Target(f"{subtask.name}:{name}", ("0", "1"), 0, metric=metric, output=name) for name in binary),
    ]


def examples_of(task: Task, posts: Posts, subtasks: Sequence[Subtask], inform: float = 0.0) -> Examples:
    """The posts, with the targets of these subtasks. `inform` is the recipe's setting of that name."""
    targets, blocks, names = [], [], [each.name for each in subtasks]
    for subtask in subtasks:
        own, *derived = targets_of(task, subtask)
        if (parent := tied_parent(task, subtask.name)) in names:
            own = replace(own, parent=parent, inform=inform)
        shares = _shares(posts, subtask)
        targets += [own, *derived]
        blocks.append(shares)
        for each in derived:
            ones = _BINARY_RULES[subtask.derived[each.column]](1 - shares[:, own.neutral]).astype(float)
            blocks.append(np.column_stack([1 - ones, ones]) * shares.any(1, keepdims=True))
    indices = np.column_stack([np.where(block.any(1), block.argmax(1), UNLABELLED) for block in blocks])
    return Examples(posts, tuple(targets), Gold(indices, np.hstack(blocks).astype(np.float32)))


def _shares(posts: Posts, subtask: Subtask) -> np.ndarray:
    if votes := posts.votes.get(subtask.name):
        return np.array([row or [0.0] * len(subtask.labels) for row in votes])
    index: dict[str | None, int] = {None: UNLABELLED, **{label: at for at, label in enumerate(subtask.labels)}}
    found = np.array([index[label] for label in posts.labels[subtask.name]])
    return (found[:, None] == np.arange(len(subtask.labels))).astype(float)
