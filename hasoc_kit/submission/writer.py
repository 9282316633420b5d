"""Writing run files and zips of them."""

import json
import re
import zipfile
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, compress, zip_longest
from pathlib import Path

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.task import Task
from hasoc_kit.data.findings import repeats, scientific_ids
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.submission.form import Form, shares_of
from hasoc_kit.submission.probabilities import Chunk
from hasoc_kit.submission.runfile import strict_rows
from hasoc_kit.submission.tables import Row, delimited_cells, line_feeds, row_writer
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic

_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_MILLION = 1_000_000  # shares are written to six decimals


def write_run_file(path: Path, task: Task, subtask: str, chunks: Iterable[Chunk], format: str | None = None) -> int:
    """Write the chunks as they come, check the draft, and only then give it its name. Returns the number of rows.

    An edition's joint file needs the predictions of all its subtasks; in a generic format, it holds those given.
    Only two hashes a row are kept, so a file may be far larger than memory.
    """
    chunks = iter(chunks)
    if (first := next(chunks, None)) is None:
        raise HasocError(f"There are no posts to write to {path}. Give a file with one post a row.")
    form, written, ids = _form_for(task, subtask, format, first[1]), array("q"), array("q")
    with atomic(path) as draft:
        with row_writer(draft, form.declared, form.names, header=bool(form.header)) as write:
            for posts, outputs in chain([first], chunks):
                _check(form, posts, outputs)
                rows = zip(posts.ids, _rows(form, posts, outputs), strict=True)
                for post, row in compress(rows, form.wanted(posts)):
                    write(row)
                    written.append(hash(delimited_cells(row, form.declared)))
                    ids.append(hash(post))
        if not written:
            raise HasocError(f"There are no posts of subtask {subtask} to write to {path}. Give a file that has some.")
        if form.delimited:
            _read_back(Source(draft, str(path)), form, written)
        if "id" in form.cells and not form.generic and (np.diff(np.sort(ids)) == 0).any():
            raise HasocError(
                f"{path} was not written: posts {listing(place + 1 for place in repeats(ids)[0])} have the same id, "
                "which a leaderboard rejects. Give each post its own id, or pass --format csv."
            )
    return len(written)


def zip_run_files(paths: Iterable[Path], target: Path) -> Path:
    """A flat archive, since leaderboards ignore a zip with a folder inside. The same files give the same bytes."""
    files = list(dict.fromkeys(paths))
    if same := repeats(file.name for file in files):
        raise HasocError(
            f"{listing(files[place] for place in same[0])} share a name, so one flat zip cannot hold them."
        )
    with atomic(target) as draft, zipfile.ZipFile(draft, "w") as archive:
        for file in files:
            member = zipfile.ZipInfo(file.name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return target


def _form_for(task: Task, subtask: str, format: str | None, outputs: Mapping[str, Predictions]) -> Form:
    """A joint file goes without a subtask if it is generic, or if not every language has that subtask."""
    whole = Form.of(task, subtask, format)
    given = {target.subtask for target in whole.targets if target.column in outputs}
    needed = {each.name for each in whole.subtasks if not (whole.generic or each.languages)}
    return Form.of(task, subtask, format, among=given | needed)


def _rows(form: Form, posts: Posts, outputs: Mapping[str, Predictions]) -> Iterable[Row]:
    columns: dict[str, Row] = {**posts.columns, "id": posts.ids}
    columns |= {cell: [text] * len(posts) for cell, text in form.fixed.items()}
    if "text" in form.cells:
        columns["text"] = _texts(form, posts.texts)
    for target in form.targets:
        predictions = outputs[target.column]
        columns[f"label:{target.column}"] = predictions.decisions
        if shares_of(target)[-1] in form.cells:
            columns |= zip(shares_of(target), _rounded(predictions.probabilities).T.tolist(), strict=True)
    for cell in form.unquoted & columns.keys():
        columns[cell] = list(map(_json_value, columns[cell]))
    return zip(*(columns.get(cell) or [form.declared.filler] * len(posts) for cell in form.cells), strict=True)


def _json_value(cell: str | float) -> str | float:
    """The number or truth value that a cell spells. Any other stays text, as does `007`."""
    if isinstance(cell, str) and re.fullmatch(r"(?i)-?(0|[1-9][0-9]*)(\.[0-9]+)?|true|false", cell):
        return json.loads(cell.lower())  # type: ignore[no-any-return]
    return cell


def _texts(form: Form, texts: list[str]) -> list[str]:
    """As the format can hold them."""
    if form.declared.syntax == "plain":
        return [_LINE_BREAK.sub(" ", text).replace(form.declared.separator, " ").lstrip("\ufeff") for text in texts]
    return list(map(line_feeds, texts)) if form.delimited else texts


def _rounded(probabilities: np.ndarray) -> np.ndarray:
    """Each row's largest share takes up the rounding, so that the row adds up to 1 as it is written."""
    shares = probabilities.astype(float)
    parts = np.rint(shares / shares.sum(1, keepdims=True) * _MILLION)
    parts[np.arange(len(parts)), shares.argmax(1)] += _MILLION - parts.sum(1)
    return parts / _MILLION


def _read_back(draft: Source, form: Form, written: Sequence[int]) -> None:
    """Refuse a draft whose rows, read as the format declares, do not have the hashes of those written."""
    for number, (expected, found) in enumerate(zip_longest(written, strict_rows(draft, form)), 1):
        if found is None or hash(tuple(found[1])) != expected:
            raise HasocError(
                f"{draft.name} was not written: its format cannot hold the id or text of post {number}. "
                "Remove separators and line breaks from the id, or write a .jsonl file."
            )


def _check(form: Form, posts: Posts, outputs: Mapping[str, Predictions]) -> None:
    where = posts.source or "The posts"
    for target in form.targets:
        if (found := outputs.get(target.column)) is None:
            raise HasocError(
                f"{form.name} must hold {listing(each.column for each in form.targets)}, and nothing predicts "
                f"{target.column}. Train it with `hasoc-kit train --task {target.subtask}`."
            )
        by_number = shares_of(target)[-1] in form.cells
        fits = found.labels == target.labels if by_number else set(found.labels) <= set(target.labels)
        if list(found.ids) != posts.ids or not fits:
            raise HasocError(
                f"The predictions are not for {where} and the labels of subtask {target.subtask}. Train it again."
            )
        if not np.isfinite(found.probabilities).all():
            raise HasocError(f"Some probabilities for {where} are not numbers: the run is damaged. Train it again.")
    if missing := [name for name in form.extra if name not in posts.columns]:
        raise HasocError(f"{where} has no column {listing(missing)}, which the format needs. Pass --format csv.")
    if not form.generic:
        rows = posts.rows or range(1, len(posts) + 1)
        copied = {name: posts.columns.get(name, posts.ids) for name in form.cells if name in ("id", *form.extra)}
        for name, values in copied.items():
            for finding in scientific_ids(where, name, values, rows):
                raise HasocError(f"{finding} To label the posts all the same, pass --format csv.")
