"""Reading predictions that were made elsewhere, such as by a notebook or an LLM, for `import`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import Target
from hasoc_kit.data.findings import Finding, count, repeated_ids, scientific_ids
from hasoc_kit.data.formats.sources import Record, Source
from hasoc_kit.data.formats.table import NoHeader, Table, key, open_table, opening
from hasoc_kit.data.layout import ID_NAMES
from hasoc_kit.submission.answers import label_numbers, share_faults
from hasoc_kit.submission.columns import find_all, number_in, probability_spellings
from hasoc_kit.submission.probabilities import probability_names
from hasoc_kit.submission.tables import unprotected
from hasoc_kit.util.errors import HasocError, listing

HARD_LABEL = 0.9
"""The probability that a label without one gets. The other labels share the rest, so that each has a logarithm."""

_PREDICTED = ("prediction", "predicted", "pred", "label_pred", "pred_label", "predicted_label")


def read_outside_predictions(
    path: Path, targets: Sequence[Target], posts: Posts, folds: np.ndarray | None = None, id_names: Sequence[str] = ()
) -> np.ndarray:
    """The probabilities of all the targets' labels, side by side, in the order of `posts`.

    A post that a target's subtask does not apply to gets equal ones, unless the file gives it others.
    `folds` holds each post's fold, from 1 as `hasoc-kit folds` writes them, to check a `fold` column against.
    `id_names` are the task's names for the column of ids.
    """
    table, id_names = _open(Source.of(path), targets, id_names), ["id", *filter(None, id_names), *ID_NAMES]
    if (at_id := table.find(id_names)) is None:
        raise HasocError(f"{table.name} has no column of ids, only {listing(table.header)}. Name that column 'id'.")
    rows = list(table)
    needed = np.any([_applies(target, posts) for target in targets], 0)
    places = _places(table.name, [cells[at_id].strip() for _, cells in rows], [row for row, _ in rows], posts, needed)
    if folds is not None and (at_fold := table.find(["fold"])) is not None:
        _refuse(_fold_faults(table.name, [(row, cells[at_fold]) for row, cells in rows], folds[places], needed[places]))
    blocks = []
    for target in targets:
        given, block = _read_target(table, rows, target, len(targets) == 1, posts.take(places)), _uniform(target, posts)
        block[places] = given
        blocks.append(block)
    return np.hstack(blocks)


def _open(source: Source, targets: Sequence[Target], id_names: Sequence[str]) -> Table:
    names = [name for target in targets for spelling in probability_spellings(target, True) for name in spelling]
    try:
        return open_table(source, [*id_names, *ID_NAMES, "text", "label", "fold", *_PREDICTED, *names])
    except NoHeader:
        raise HasocError(f"{source.name} has no header: {opening(source)}. {_layout(targets)}") from None


def _layout(targets: Sequence[Target]) -> str:
    names = probability_names({target.column: target.labels for target in targets})
    labels = "'label'" if len(targets) == 1 else listing(target.column for target in targets)
    return f"Give it the columns 'id' and either {listing(names, 20)} for probabilities, or {labels} for labels."


def _applies(target: Target, posts: Posts) -> np.ndarray:
    labels = posts.labels.get(target.subtask)
    return np.array([label is not None for label in labels] if labels else [True] * len(posts))


def _uniform(target: Target, posts: Posts) -> np.ndarray:
    return np.full((len(posts), len(target.labels)), 1 / len(target.labels))


def _places(name: str, ids: list[str], rows: list[int], posts: Posts, needed: np.ndarray) -> list[int]:
    """Where each row's post stands in `posts`. Each post that is `needed` must have exactly one row."""
    place = {post: at for at, post in enumerate(posts.ids)}
    ids = max(ids, list(map(unprotected, ids)), key=lambda spelling: len(place.keys() & spelling))
    if ids == posts.ids:  # the only way to tell apart posts that share an id
        return list(range(len(posts)))
    extra = [at for at, post in enumerate(ids) if post not in place]
    _refuse(scientific_ids(name, "the id", [ids[at] for at in extra], [rows[at] for at in extra]))
    _refuse(repeated_ids(name, ids, rows))
    if extra:
        message = (
            f"{count(len(extra), 'id')} not in {posts.source}, such as {ids[extra[0]]!r}. Check that this is the right "
            "split and language, and that ids were read as text (in pandas, dtype=str)."
        )
        _refuse([Finding(name, "extra_ids", message, [rows[at] for at in extra])])
    places = [place[post] for post in ids]
    if missing := sorted(set(np.flatnonzero(needed).tolist()) - set(places)):
        raise HasocError(
            f"{name}: {count(len(missing), 'id')} of {posts.source} missing "
            f"({listing((posts.ids[at] for at in missing), 3)}). Give a row for every post."
        )
    return places


def _fold_faults(name: str, cells: list[tuple[int, str]], folds: np.ndarray, needed: np.ndarray) -> Iterator[Finding]:
    found = np.array([number_in(cell) for _, cell in cells])
    if wrong := np.flatnonzero(needed & (found != folds)).tolist():
        message = (
            f"the fold is {cells[wrong[0]][1]!r} where this workspace has {folds[wrong[0]]}, so these predictions "
            "cannot be combined with its runs. Export the folds with `hasoc-kit folds`; predict each from the others."
        )
        yield Finding(name, "folds", message, [cells[at][0] for at in wrong])


def _read_target(table: Table, rows: list[Record], target: Target, alone: bool, posts: Posts) -> np.ndarray:
    """A row of probabilities for each of the file's rows, whose posts are `posts`."""
    result, applies, numbers = _uniform(target, posts), _applies(target, posts), np.array([row for row, _ in rows])
    spellings = probability_spellings(target, alone)
    if places := find_all(table, spellings):
        shares = np.array([[number_in(cells[at]) for at in places] for _, cells in rows])
        used = applies | (np.nan_to_num(shares) != 0).any(1)
        _refuse(share_faults(table.name, target, shares[used], numbers[used]))
        result[used] = shares[used] / shares[used].sum(1, keepdims=True)
        return result
    for names in spellings:
        if len(lacking := [name for name in names if not find_all(table, [[name]])]) < len(names):
            raise HasocError(f"{table.name} has no column {listing(lacking)}. Give one for each of {listing(names)}.")
    own = [f"label:{target.column}", target.column]
    if (at := table.find([*_PREDICTED, *own, "label"] if alone else own)) is None:
        raise HasocError(
            f"{table.name} has no predictions for {target.column}: its columns are {listing(table.header)}. "
            f"Give it the columns {listing(spellings[0])} for probabilities, "
            f"or {'label' if alone else target.column!r} for labels."
        )
    labels = [unprotected(cells[at]) for _, cells in rows]
    meaning = label_numbers(labels, target)
    chosen = np.array([meaning.get(label, -1) for label in labels])
    if wrong := np.flatnonzero(applies & (chosen < 0)).tolist():
        message = f"unknown label {labels[wrong[0]][:40]!r}. Use one of {listing(target.labels)}."
        _refuse([Finding(table.name, "unknown_labels", message, numbers[wrong].tolist())])
    if key(table.header[at]) == "label":
        _refuse_gold(table, target, [target.labels[each] if each >= 0 else None for each in chosen], posts)
    result[chosen >= 0] = (1 - HARD_LABEL) / (len(target.labels) - 1)
    result[chosen >= 0, chosen[chosen >= 0]] = HARD_LABEL
    return result


def _refuse_gold(table: Table, target: Target, labels: list[str | None], posts: Posts) -> None:
    """In a file that grew from the exported folds, `label` holds the right answers unless it was overwritten."""
    names = [key(name) for name in table.header if key(name)]
    is_bare = len(names) == 2 or names == ["id", "label", "text"]  # the second is our generic run file
    if not is_bare and labels == posts.labels.get(target.subtask):
        raise HasocError(
            f"{table.name}: the column 'label' holds the gold labels, as `hasoc-kit folds` writes them, and no other "
            f"column holds predictions. Add the columns {listing(target.labels)} for probabilities, "
            "or 'prediction' for labels."
        )


def _refuse(findings: Iterable[Finding]) -> None:
    for finding in findings:
        raise HasocError(str(finding))
