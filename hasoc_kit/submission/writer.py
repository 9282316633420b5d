"""Writing run files and zips of them."""

import csv
import json
import re
import zipfile
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.task import Task
from hasoc_kit.data.findings import repeats, scientific_ids
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.submission.formats import Form
from hasoc_kit.submission.runfile import strict_rows
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic
from hasoc_kit.util.tables import spreadsheet_text

_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def write_run_file(
    path: Path,
    task: Task,
    subtask: str,
    chunks: Iterable[tuple[Posts, Mapping[str, Predictions]]],
    format: str | None = None,
) -> int:
    """Write the chunks as they come, read the file back, and only then give it its name. Returns the number of rows.

    A chunk is some posts, and their predictions by `Target.column`.
    Only two hashes a row are kept, so a file may be far larger than memory.
    """
    form, written, ids = Form.of(task, subtask, format), array("q"), array("q")
    with atomic(path) as draft:
        with draft.open("w", encoding="utf-8", newline="") as file:
            write = _row_writer(file, form)
            for dataset, outputs in chunks:
                predictions = outputs[form.subtask.name]
                _check(form, dataset, predictions)
                columns = [_column(cell, form, dataset, predictions) for cell in form.cells]
                for row in zip(*columns, strict=True):
                    write(row)
                    written.append(hash(row))
                ids.extend(map(hash, dataset.ids))
        if not written:
            raise HasocError(f"There are no posts to write to {path}. Give a file with one post a row.")
        for number, (expected, found) in enumerate(
            zip_longest(written, strict_rows(Source(draft, str(path)), form)), 1
        ):
            if found is None or hash(tuple(found[1])) != expected:
                raise HasocError(
                    f"{path} was not written: its format cannot hold the id or text of post {number}. "
                    "Remove separators and line breaks from the id, or pass --format jsonl."
                )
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


def _row_writer(file: TextIO, form: Form) -> Callable[[Sequence[str]], object]:
    declared, header = form.declared, form.header
    if declared.syntax == "jsonl":
        keys = header or form.cells
        return lambda row: file.write(json.dumps(dict(zip(keys, row, strict=True)), ensure_ascii=False) + "\n")

    def plain(row: Sequence[str]) -> object:
        return file.write(declared.separator.join(row) + "\n")

    quoted = csv.writer(file, delimiter=declared.separator, lineterminator="\n").writerow
    write = plain if declared.syntax == "plain" else quoted
    if header:
        write(header)
    return write


def _column(cell: str, form: Form, dataset: Posts, predictions: Predictions) -> Sequence[str]:
    declared = form.declared
    if cell == "text" and declared.syntax == "plain":
        return [_LINE_BREAK.sub(" ", text).replace(declared.separator, " ").lstrip("\ufeff") for text in dataset.texts]
    if cell == "text" and declared.syntax == "csv":
        texts = (text.replace("\r\n", "\n").replace("\r", "\n") for text in dataset.texts)
        return list(map(spreadsheet_text, texts) if form.generic else texts)
    if cell == "label":
        return predictions.decisions
    return ({"id": dataset.ids, "text": dataset.texts} | dataset.columns).get(cell) or [declared.filler] * len(dataset)


def _check(form: Form, dataset: Posts, predictions: Predictions) -> None:
    where = dataset.source or "The posts"
    if list(predictions.ids) != dataset.ids or not set(predictions.labels) <= set(form.subtask.labels):
        raise HasocError(f"The predictions are not for {where} and subtask {form.subtask.name}. Predict them again.")
    if not np.isfinite(predictions.probabilities).all():
        raise HasocError(f"Some probabilities for {where} are not numbers: the run is damaged. Train it again.")
    if missing := [name for name in form.extra if name not in dataset.columns]:
        raise HasocError(f"{where} has no column {listing(missing)}, which the format needs. Pass --format csv.")
    if not form.generic:
        rows = dataset.rows or range(1, len(dataset) + 1)
        copied = {name: dataset.columns.get(name, dataset.ids) for name in form.cells if name in ("id", *form.extra)}
        for name, values in copied.items():
            for finding in scientific_ids(where, name, values, rows):
                raise HasocError(f"{finding} To label the posts all the same, pass --format csv.")
