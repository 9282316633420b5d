"""From runs and posts to one run file."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from hasoc_kit.core.agreement import follow, reconcile, tied_parent
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.core.targets import columns
from hasoc_kit.core.task import Task
from hasoc_kit.data.reader import stream_posts
from hasoc_kit.data.splits import load_split
from hasoc_kit.prediction.choosing import lacks_predictions
from hasoc_kit.prediction.classifier import Classifier
from hasoc_kit.prediction.submissions import Written, place_for, provenance_path, write_provenance
from hasoc_kit.runs.kept import keep_test_labels, own_targets
from hasoc_kit.runs.run import Run
from hasoc_kit.submission import (
    Chunk,
    can_write,
    format_of,
    run_file_name,
    subtasks_in_file,
    suits,
    write_probabilities,
    write_run_file,
)
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import file_digest
from hasoc_kit.util.outputs import check_named
from hasoc_kit.util.workspace import Workspace

CHUNK = 10_000
STANDARD_STREAM = Path("-")


@dataclass
class Labeller:
    """`input` is a file of posts or STANDARD_STREAM; without one, the posts are the workspace's test split."""

    workspace: Workspace
    input: Path | None = None
    format: str | None = None
    team: str = "team"
    number: int = 1
    device: str = "auto"
    encoder: str | None = None
    _classifiers: dict[str, Classifier] = field(default_factory=dict)
    _raw: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)

    def write(
        self,
        run: Run,
        others: Mapping[str, Run],
        *,
        lang: str | None = None,
        output: Path | None = None,
        probabilities: Path | None = None,
    ) -> Written:
        """The file that holds the run's subtask, for the posts in `lang` if that is not the run's own language.

        `others` are the runs of other subtasks. The labels agree with theirs, and they fill a joint file.
        """
        run.held.task(run.record)  # a broken task file is an error here, not a reason to write yesterday's format
        task, subtask, lang = run.task, run.record.subtask, lang or run.record.lang
        chunks = self._posts(task, lang, subtask)
        first = next(chunks)
        form = self._format_for(task, subtask, first, output)
        needed = subtasks_in_file(task, lang, subtask, form)
        runs = _with_stand_ins({**others, subtask: run}, needed)
        is_test = self._is_test_split(run, lang, first)
        identity = first.identity if is_test or len(first) < CHUNK else self._input_identity()
        name = run_file_name(task, lang, subtask, team=self.team, number=self.number, format=form)
        if lang != run.record.lang and name == run_file_name(
            task, run.record.lang, subtask, team=self.team, number=self.number, format=form
        ):
            name = f"{lang}_{name}"
        contest = (task.name, lang, needed[0])
        is_official = is_test and (not self.input or _same_rows(first, run.held.posts(task, lang, "test", subtask)))
        path = output or place_for(run, name, contest, identity, None if is_official else self.input)
        roles = {"the run file": path, "its provenance": None if output else provenance_path(path)}
        check_named(roles | {"--probabilities": probabilities}, {"--input": self.input})
        with ExitStack() as stack:
            advance = stack.enter_context(
                progress.bar(f"Labelling with {run.name}", None if self.input else len(first))
            )
            add_probabilities = probabilities and stack.enter_context(write_probabilities(probabilities))

            def labelled() -> Iterator[Chunk]:
                for posts in chain([first], chunks):
                    outputs: dict[str, Predictions] = {}
                    for each in (each for each in needed if each in runs):
                        outputs |= self._predict(runs, each, posts, is_test)
                    if add_probabilities:
                        add_probabilities((posts, outputs))
                    yield posts, outputs
                    advance(len(posts))

            rows = write_run_file(path, task, subtask, labelled(), form)
        used = {each: runs[each] for each in needed if each in runs}
        wants_zip = form is None and task.run_file_of(subtask).zip
        written = Written(path, rows, run, used, contest, identity, self.number, wants_zip)
        for each, source in used.items() if is_test and lang == run.record.lang else ():
            if source.record.subtask == each:
                found = self._final(runs, each, first, is_test)
                keep_test_labels(source, first, np.hstack([found[target.name] for target in own_targets(source)]))
        if not output:
            write_provenance(written, first.source, parent_run(runs, subtask))
        return written

    def why_unable(self, run: Run) -> str | None:
        """Why a run with imported predictions cannot label the posts. It can if they are the test split's."""
        if self.input and lacks_predictions(run, None):
            _, lang, subtask = run.contest
            is_file = self.input != STANDARD_STREAM and self.input.is_file()  # a stream can be read only once
            if not (is_file and self._is_test_split(run, lang, next(self._posts(run.task, lang, subtask)))):
                return lacks_predictions(run, None)
        return lacks_predictions(run, "test")

    def _posts(self, task: Task, lang: str, subtask: str) -> Iterator[Posts]:
        if self.input:
            return stream_posts(None if self.input == STANDARD_STREAM else self.input, task, CHUNK)
        return iter([load_split(self.workspace, task, lang, "test", subtask)])

    def _is_test_split(self, run: Run, lang: str, first: Posts) -> bool:
        held = self.input and run.held.posts(run.task, lang, "test", run.record.subtask)
        return not self.input or bool(held and len(first) < CHUNK and held.identity == first.identity)

    def _input_identity(self) -> str:
        """Of an input that is too long to be held at once. A stream has none."""
        return file_digest(self.input) if self.input and self.input.is_file() else ""

    def _format_for(self, task: Task, subtask: str, posts: Posts, output: Path | None) -> str | None:
        """None is the edition's own: it is used if the posts have the columns for it, and the extension allows it."""
        fits = not output or suits(task, subtask, output, self.format)
        if self.format and output and not fits:
            raise HasocError(f"--format {self.format} is not what the name {output.name} says. Change one of the two.")
        if self.format or (fits and can_write(task, posts, subtask=subtask)):
            return self.format
        return (output and format_of(output)) or "csv"

    def _predict(self, runs: Mapping[str, Run], subtask: str, posts: Posts, is_test: bool) -> dict[str, Predictions]:
        found, targets = self._final(runs, subtask, posts, is_test), runs[subtask].targets
        scored = (each for each in targets if each.subtask == subtask and each.output is not None)
        return {each.column: Predictions(posts.ids, each.labels, found[each.name]) for each in scored}

    def _final(self, runs: Mapping[str, Run], subtask: str, posts: Posts, is_test: bool) -> dict[str, np.ndarray]:
        """By target: the probabilities of the subtask's run, made to agree with the run of the subtask above."""
        run = runs[subtask]
        probabilities = reconcile(run.targets, self._raw_of(run, posts, is_test))
        found = {name: probabilities[:, place] for name, place in columns(run.targets).items()}
        if (parent := tied_parent(run.task, subtask)) and parent in runs:
            own, above = (next(t for t in runs[name].targets if t.name == name) for name in (subtask, parent))
            if None not in (own.neutral, above.neutral):
                found[subtask] = follow(own, found[subtask], above, self._final(runs, parent, posts, is_test)[parent])
        return found

    def _raw_of(self, run: Run, posts: Posts, is_test: bool) -> np.ndarray:
        """Runs that were trained together share their weights, so each chunk goes through those once."""
        weights = run.record.key
        if (key := (weights, posts.fingerprint)) not in self._raw:
            if weights not in self._classifiers:
                self._classifiers = dict(list(self._classifiers.items())[-3:] if self.input else ())
                self._classifiers[weights] = Classifier(run, self.device, self.encoder)
            self._raw = {held: raw for held, raw in self._raw.items() if held[1] == posts.fingerprint}
            self._raw[key] = self._classifiers[weights].raw(posts, "test" if is_test else None)
        return self._raw[key]


def parent_run(runs: Mapping[str, Run], subtask: str) -> Run | None:
    """The run whose labels the subtask's are made to agree with, unless they agree by construction."""
    run = runs[subtask]
    parent = runs.get(tied_parent(run.task, subtask) or "")
    return parent if parent and parent.record.key != run.record.key else None


def _same_rows(posts: Posts, test: Posts | None) -> bool:
    """Whether a run file for these posts has the rows of one for the test split, in the same order."""
    return (
        test is not None
        and posts.ids == test.ids
        and all(test.columns.get(k, v) == v for k, v in posts.columns.items())
    )


def _with_stand_ins(runs: dict[str, Run], needed: list[str]) -> dict[str, Run]:
    """A subtask of a joint file that has no run of its own is labelled by a run that learnt it beside its own."""
    learnt = {each.subtask: run for run in runs.values() for each in run.targets if each.subtask in needed}
    return learnt | runs
