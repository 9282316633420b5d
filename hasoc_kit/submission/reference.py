"""The task and the test posts that a run file is held against."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task, all_tasks, load_task
from hasoc_kit.data.formats.archives import is_archive, unpacked
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, key
from hasoc_kit.data.reader import read_dataset, read_labels
from hasoc_kit.data.recognise import Unrecognised, identify, language_in
from hasoc_kit.data.splits import Entry, load_split, stored
from hasoc_kit.submission.runfile import RunFile, read_run_file
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace


@dataclass
class Reference:
    """Whatever the user has not given is recognised. Without `file`, the posts are the workspace's `split`."""

    workspace: Workspace
    file: Path | None = None
    edition: str | None = None
    lang: str | None = None
    split: str = "test"
    _read: dict[tuple[str, str], Posts] = field(default_factory=dict)

    def task(self, run: Source) -> Task:
        if self.edition:
            return load_task(self.edition, self.workspace)
        tasks = all_tasks(self.workspace)
        if self.file:
            with suppress(Unrecognised), unpacked([self.file]) as sources:
                for source, _ in sources[:1]:
                    return identify(source, tasks, workspace=self.workspace).task
        held = {entry.edition for entry in self._held()}
        fits = {}
        for task in tasks:
            if fit := _fit(run, task):
                named, is_held = key(task.name) in key(Path(run.name).name), task.name in held
                # Without a file, only an edition whose posts are held can be meant, whichever format the run file has.
                fits[task.name] = (named, is_held and not self.file, *fit, is_held, not task.bundled)
        best = [task for task in tasks if task.name in fits and fits[task.name] == max(fits.values())]
        if not best or any(_reading(task) != _reading(best[0]) for task in best):
            raise HasocError(f"Nothing tells which edition {run.name} belongs to. Pass --edition.")
        return best[0]

    def posts(self, task: Task, run: RunFile, labelled: bool = False) -> Posts:
        subtask = run.form.subtask.name
        if self.file is None:
            lang = self.lang or language_in(Path(run.source.name).name, task) or language_in(run.posts.ids[0], task)
            held = {entry.lang for entry in self._held() if entry.edition == task.name}
            lang = task.language(lang or (held.pop() if len(held) == 1 else None))
            posts = load_split(self.workspace, task, lang, self.split, subtask)
            if labelled and subtask not in posts.labels:
                raise HasocError(
                    f"The {self.split} posts from {posts.source} have no labels for {subtask}. Pass --gold FILE."
                )
            return posts
        if (task.name, subtask) not in self._read:
            self._read[task.name, subtask] = _read_posts(self.file, task, subtask, self.split, labelled)
        return self._read[task.name, subtask]

    def _held(self) -> list[Entry]:
        return [entry for entry in stored(self.workspace) if entry.split == self.split]


def _reading(task: Task) -> list[tuple[object, ...]]:
    """All that matters to a run file's score and form."""
    return [(each.labels, task.metric_of(name), task.run_file_of(name)) for name, each in task.subtasks.items()]


def _read_posts(file: Path, task: Task, subtask: str, split: str, labelled: bool) -> Posts:
    sources = [Source.of(file)]
    with unpacked([file] if is_archive(sources[0]) else []) as found:
        if is_archive(sources[0]):
            kinds = [(source, identify(source, [task])) for source, _ in found]
            tests = [(s, kind) for s, kind in kinds if kind.split == split and kind.subtask in (None, subtask)]
            sources = [s for s, kind in tests if kind.labels_only] or [s for s, _ in tests]
            if len(sources) != 1:
                names = listing(source.name for source, _ in kinds) or "no data"
                raise HasocError(f"{file} does not hold exactly one {split} file ({names}). Give that file itself.")
        try:
            return read_dataset(sources[0], task, need=subtask if labelled else None, split=split)
        except NoHeader as error:
            try:
                return read_labels(sources[0], task, subtask)
            except NoHeader:
                raise error from None


def _fit(source: Source, task: Task) -> tuple[bool, ...] | None:
    """How well a run file fits a task, for comparing; None if it does not."""
    try:
        run = read_run_file(source, task)
    except HasocError:
        return None
    form = run.form
    labels = [(set(run.cells.get(f"label:{each.column}", each.labels)), set(each.labels)) for each in form.own_targets]
    if not any(found & known for found, known in labels):
        return None
    header = run.table.header if run.table.header_row else []
    return header == form.header, form.fits_name(Path(source.name).name), all(found <= known for found, known in labels)
