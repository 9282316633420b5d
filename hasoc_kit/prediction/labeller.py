"""From runs and posts to run files, with their provenance."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hasoc_kit import __version__
from hasoc_kit.core.agreement import follow, reconcile, tied_parent
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.targets import columns
from hasoc_kit.data.reader import stream_posts
from hasoc_kit.data.store import has_split, load_split
from hasoc_kit.prediction.classifier import Classifier
from hasoc_kit.runs.kept_labels import keep_test_labels
from hasoc_kit.runs.run import Run
from hasoc_kit.submission import can_write, run_file_name, write_run_file
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import atomic, file_digest, read_json, write_json
from hasoc_kit.util.tables import spreadsheet_text
from hasoc_kit.util.workspace import Workspace

CHUNK = 10_000
STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Written:
    path: Path
    rows: int
    run: Run


@dataclass
class Labeller:
    """`input` is a file of posts or STANDARD_INPUT; without one, each run labels its test split."""

    workspace: Workspace
    input: Path | None = None
    format: str | None = None
    team: str = "team"
    number: int = 1
    device: str = "auto"
    encoder: str | None = None
    _classifiers: dict[str, Classifier] = field(default_factory=dict)
    _raw: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    _taken: dict[Path, Run] = field(default_factory=dict)

    def write(
        self, run: Run, parent: Run | None = None, output: Path | None = None, probabilities: Path | None = None
    ) -> Written:
        """With `parent`, the run of the subtask above, the labels are made to agree with that run's."""
        task, (_, lang, subtask) = run.record.task, run.contest
        chunks = self._posts(run)
        if (first := next(chunks, None)) is None:
            raise HasocError(f"{self.input} holds no posts. Give a file with one post a row.")
        form = self.format or self._format_for(run, first, output)
        name = run_file_name(task, lang, subtask, team=self.team, number=self.number, format=form)
        path = output or self.workspace.submissions / name
        if self.input and not output and self._serves_other_posts(path, run, first):
            path = path.with_name(f"{self.input.stem}_{name}")
        if self._taken.setdefault(path, run) is not run:
            raise HasocError(f"{self._taken[path].name} and {run.name} would both write {path}. Pass --edition.")
        with ExitStack() as stack:
            advance = stack.enter_context(
                progress.bar(f"Labelling with {run.name}", None if self.input else len(first))
            )
            table = None
            if probabilities:
                draft = stack.enter_context(atomic(probabilities))
                table = csv.writer(stack.enter_context(draft.open("w", encoding="utf-8", newline="")))
                table.writerow(map(spreadsheet_text, ["id", *run.labels]))

            def labelled() -> Iterator[tuple[Posts, dict[str, Predictions]]]:
                for posts in chain([first], chunks):
                    found = self._predict(run, parent, posts)
                    if table:
                        rows = zip(posts.ids, found.probabilities.tolist(), strict=True)
                        table.writerows([post, *row] for post, row in rows)
                    yield posts, {subtask: found}
                    advance(len(posts))

            rows = write_run_file(path, task, subtask, labelled(), form)
        if not output:
            self._record(path, rows, run, parent, first.source)
        return Written(path, rows, run)

    def _posts(self, run: Run) -> Iterator[Posts]:
        if self.input:
            return stream_posts(None if self.input == STANDARD_INPUT else self.input, run.record.task, CHUNK)
        return iter([load_split(self.workspace, run.record.task, run.record.lang, "test", run.record.subtask)])

    def _serves_other_posts(self, path: Path, run: Run, first: Posts) -> bool:
        """Whether this run file's name belongs to a test split, or to a file, other than the input."""
        split = (self.workspace, run.record.task, run.record.lang, "test", run.record.subtask)
        if has_split(*split):
            return set(load_split(*split).ids[:CHUNK]) != set(first.ids)
        return provenance_of(path).get("posts") not in (None, Path(first.source).name)

    def _format_for(self, run: Run, posts: Posts, output: Path | None) -> str | None:
        """The edition's own, if the posts have the columns for it."""
        suffix = output.suffix.lower().lstrip(".") if output else ""
        if suffix != "jsonl" and can_write(run.record.task, posts):
            return None
        return suffix if suffix in ("tsv", "jsonl") else "csv"

    def _predict(self, run: Run, parent: Run | None, posts: Posts) -> Predictions:
        found = self._probabilities(run, posts)
        if not self.input:
            with suppress(PermissionError):  # a read-only run still predicts
                keep_test_labels(run, posts, Predictions(posts.ids, run.labels, found).decisions)
        if parent:
            found = follow(run.card.own.target, found, parent.card.own.target, self._probabilities(parent, posts))
        return Predictions(posts.ids, run.labels, found)

    def _probabilities(self, run: Run, posts: Posts) -> np.ndarray:
        """Runs that were trained jointly share their weights, so each chunk goes through those once."""
        record = run.record
        if (key := (record.key, posts.fingerprint)) not in self._raw:
            if record.key not in self._classifiers:
                self._classifiers = dict(list(self._classifiers.items())[-1:])
                self._classifiers[record.key] = Classifier(run, self.device, self.encoder)
            self._raw = dict(list(self._raw.items())[-3:])
            self._raw[key] = self._classifiers[record.key].raw(posts.texts)
        return reconcile(record.targets, self._raw[key])[:, columns(record.targets)[record.subtask]]

    def _record(self, path: Path, rows: int, run: Run, parent: Run | None, source: str) -> None:
        record = msgspec.to_builtins(run.record)
        kept = ("model", "preset", "recipe", "seed", "folds", "split_seed", "data", "extra_data", "members", "key")
        provenance = {
            "file": path.name,
            "sha256": file_digest(path),
            "rows": rows,
            "posts": Path(source).name,
            "run": run.name,
            "contest": run.contest,
            "agrees_with": parent and parent.name,
            "cv_macro_f1": run.cv_macro_f1,
            **{name: record[name] for name in kept},
            "hasoc-kit": __version__,
            "written": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        write_json(path.with_name(f"{path.name}.json"), provenance)


def provenance_of(path: Path) -> dict[str, Any]:
    """What was recorded beside a run file, if both are there."""
    beside = path.with_name(f"{path.name}.json")
    return read_json(beside) if path.is_file() and beside.is_file() else {}


def parent_among(run: Run, candidates: Iterable[Run]) -> Run | None:
    """The candidate whose labels this run's must agree with, unless they do by construction."""
    edition, lang, subtask = run.contest
    above = tied_parent(run.record.task, subtask)
    return next((c for c in candidates if c.contest == (edition, lang, above) and c.record.key != run.record.key), None)
