"""A run file's labels and shares: what is wrong with them, and what they say as probabilities."""

from collections.abc import Collection, Iterator

import numpy as np

from hasoc_kit.core.targets import Target
from hasoc_kit.core.task import Subtask
from hasoc_kit.data.findings import Finding, count
from hasoc_kit.data.layout import LabelReader
from hasoc_kit.submission.columns import number_in
from hasoc_kit.submission.form import shares_of
from hasoc_kit.submission.runfile import RunFile
from hasoc_kit.util.errors import listing

_EXACT_SUM = 0.001  # how far from 1 shares may add up in a file for a leaderboard
_ROUNDING = 0.005  # of each probability that was written to two decimals


def answer_faults(run: RunFile, exact: bool, unscored: Collection[int] = ()) -> Iterator[Finding]:
    """For the first subtask of `run`. `exact` is as strict as a leaderboard. `unscored` rows may hold anything."""
    for target in run.form.own_targets:
        what = target.output or f"Subtask {target.subtask}"
        if cells := run.cells.get(f"label:{target.column}"):
            known = set(target.labels) if exact else _label_numbers(run, target)
            wrong = {row: cell for row, cell in zip(run.posts.rows, cells, strict=True) if cell not in known}
            if wrong := {row: cell for row, cell in wrong.items() if row not in unscored}:
                found = listing(sorted({repr(cell[:30]) for cell in wrong.values()}), 4)
                problem = f"unknown label {found}" if any(wrong.values()) else "a label is missing"
                message = f"{problem}. {what} has exactly {listing(target.labels)}."
                yield Finding(run.source.name, "unknown_labels", message, list(wrong))
        if (shares := _shares(run, target, decimal_comma=not exact)) is not None:
            scored = [at for at, row in enumerate(run.posts.rows) if row not in unscored]
            rows = np.array(run.posts.rows)[scored]
            yield from share_faults(run.source.name, target, shares[scored], rows, _EXACT_SUM if exact else None)


def share_faults(
    name: str, target: Target, shares: np.ndarray, rows: np.ndarray, slack: float | None = None
) -> Iterator[Finding]:
    """Rows that are no distribution. `slack` is how far from 1 they may add up; without it, as far as rounding does."""
    what, sums = target.output or f"subtask {target.subtask}", shares.sum(1)
    slack = slack or min(0.05, _ROUNDING * len(target.labels)) + 1e-9
    if (wrong := ~np.isfinite(shares).all(1)).any():
        problem = "is empty or not a number. Write a number from 0 to 1 in each cell, such as 0.25"
        message = f"in {count(int(wrong.sum()), 'row')}, a probability for {what} {problem}."
    elif (wrong := ((shares < 0) | (shares > 1 + 1e-6)).any(1)).any():
        found = listing(f"{value:g}" for value in shares[wrong][0])
        fix = "Apply a softmax to logits or logarithms, and divide percentages by 100"
        message = f"the probabilities for {what} must be from 0 to 1; found {found}. {fix}."
    elif (wrong := abs(sums - 1) > slack).any():
        fix = "Divide each row by its sum or, if these are logits, apply a softmax"
        message = f"the probabilities for {what} must add up to 1; found {sums[wrong][0]:g}. {fix}."
    else:
        return
    yield Finding(name, "shares", message, rows[wrong].tolist())


def probabilities_of(run: RunFile, target: Target) -> np.ndarray:
    """A row for each of the file's: its shares, or else 1 for its label. Rows with a fault hold nonsense."""
    if (shares := _shares(run, target)) is not None:
        return shares / shares.sum(1, keepdims=True).clip(min=1e-9)
    numbers = _label_numbers(run, target)
    return np.eye(len(target.labels))[[numbers.get(cell, 0) for cell in run.cells[f"label:{target.column}"]]]


def label_numbers(cells: Collection[str], target: Target, subtask: Subtask | None = None) -> dict[str, int]:
    """The number of the label that each spelling means, for those that mean one. `subtask` adds its aliases."""
    fits = subtask and subtask.labels == target.labels
    reader = LabelReader(subtask if subtask and fits else Subtask(columns=("label",), labels=target.labels))
    return {cell: target.labels.index(label) for cell in set(cells) if cell in reader and (label := reader[cell])}


def _label_numbers(run: RunFile, target: Target) -> dict[str, int]:
    return label_numbers(run.cells[f"label:{target.column}"], target, run.form.subtask)


def _shares(run: RunFile, target: Target, decimal_comma: bool = True) -> np.ndarray | None:
    given = [run.cells[cell] for cell in shares_of(target) if cell in run.cells]
    if not given:
        return None
    shares = np.array([[number_in(text, decimal_comma) for text in column] for column in given]).T
    return shares if given[1:] else np.hstack([1 - shares, shares])
