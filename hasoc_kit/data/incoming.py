"""Files as the parts of editions that they hold, for `data add` and `data check`."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.file_names import is_trial, split_in, told_by_name
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader
from hasoc_kit.data.ids import with_usable_ids
from hasoc_kit.data.opening import PlainText, open_posts
from hasoc_kit.data.reader import read_labels, read_splits
from hasoc_kit.data.recognise import Ambiguous, Identity, Unrecognised, identify
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace

Ask = Callable[[str, list[str]], str]
"""Is given a file's name and the editions that fit it equally, and gives the right one."""
_SHARD = re.compile(r"-\d+-of-(\d+)[^/]*$")


@dataclass(frozen=True)
class Part:
    """The posts, or only the labels, that one file holds of one split. None for whatever nothing tells."""

    task: Task
    lang: str | None
    split: str | None
    subtask: str | None
    posts: Posts
    labels_only: bool = False


@dataclass(frozen=True)
class Request:
    """How the user wants files read. None for whatever is to be recognised."""

    workspace: Workspace
    tasks: list[Task]
    lang: str | None = None
    split: str | None = None
    subtask: str | None = None
    ask: Ask | None = None
    to_store: bool = True
    """Otherwise the files are only looked at, so faulty ids and editions that read alike may pass."""


def read_files(sources: list[tuple[Source, bool]], request: Request, alone: bool) -> list[Part]:
    """Each source comes with whether the user named it. One that was only found, and is no data, is left out.

    `alone` says that there is only one file in all, whose fault is then worth telling.
    """
    must_read = {source for source, named in sources if named or alone}
    kinds = _identified([source for source, _ in sources], request, must_read)
    parts: list[Part] = []
    for source, kind in kinds.items():
        if reason := _reason_to_leave_out(source, kinds, source in must_read):
            progress.note(f"Left out {source.name}: {reason}. To use it, add it on its own.")
            continue
        with _left_out_unless(source in must_read, source):
            parts += _read(source, kind, request)
    return _with_shards_joined(parts)


def _identified(sources: list[Source], request: Request, must_read: set[Source]) -> dict[Source, Identity]:
    """Training files are weighed first, so that they can speak for the files beside them."""
    tasks, workspace, training = request.tasks, request.workspace, []
    for source in sources if len(sources) > 1 else ():
        with suppress(HasocError):
            if (kind := identify(source, tasks, certain=True)).split == "train":
                training.append((kind.task.name, source.name))
    kinds, answers = {}, {}
    for source in sources:
        beside = [(edition, name) for edition, name in training if name != source.name]
        with _left_out_unless(source in must_read, source):
            try:
                kinds[source] = identify(source, tasks, request.to_store, workspace=workspace, beside=beside)
            except Ambiguous as doubt:
                if request.ask is None:
                    raise
                if (choice := tuple(doubt.editions)) not in answers:
                    answers[choice] = request.ask(source.name, doubt.editions)
                kinds[source] = identify(source, [task for task in tasks if task.name == answers[choice]])
    return kinds


@contextmanager
def _left_out_unless(must_read: bool, source: Source) -> Iterator[None]:
    try:
        yield
    except NoHeader as error:
        if must_read:
            raise
        reason = (
            "nothing shows that it is an edition's data" if isinstance(error, Unrecognised) else "it lacks a column"
        )
        progress.note(f"Left out {source.name}: {reason}.")


def _reason_to_leave_out(source: Source, kinds: dict[Source, Identity], named: bool) -> str | None:
    path, kind = Path(source.name), kinds[source]
    real = [other for each, other in kinds.items() if each != source and not is_trial(Path(each.name))]
    if real and told_by_name(source.name, kind.task).skip:
        return "the task file says to skip it"
    only_training_file = kind.split == "train" and all(other.split in ("dev", "test") for other in real)
    if is_trial(path) and (real or not named) and not only_training_file:
        return "it is a trial file, a sample that came before the real data"
    if not named and re.search("(?i)submission", path.name):
        return "it is named as a submission"
    if not (named or kind.split) and _is_plain_text(source, kind.task):
        return "it is plain text, and its name tells no split"
    return None


def _is_plain_text(source: Source, task: Task) -> bool:
    with suppress(NoHeader):
        return isinstance(open_posts(source, task), PlainText)
    return False


def _read(source: Source, kind: Identity, request: Request) -> list[Part]:
    task, split, lang = kind.task, request.split or kind.split, request.lang or kind.lang
    lang = lang and task.language(lang)
    subtask = task.subtask(request.subtask, lang).name if request.subtask else kind.subtask
    if kind.labels_only:
        return [Part(task, lang, split, subtask, read_labels(source, task, subtask, lang=lang), labels_only=True)]
    by_column, check_ids = not request.split, request.to_store
    found = read_splits(source, task, lang=lang, subtask=subtask, split=split, by_column=by_column, check_ids=check_ids)
    if by_column and (in_name := split_in(Path(source.name).name)) and set(found) != {split}:
        counts = listing(f"{len(posts):,} {name}" for name, posts in found.items())
        progress.note(
            f"{source.name} is named as {in_name} data, but its split column gives {counts} rows. "
            "To take every row as one split, add it with --split and --replace."
        )
    return [Part(task, lang, name, subtask, posts) for name, posts in found.items()]


def _with_shards_joined(parts: list[Part]) -> list[Part]:
    """The Hugging Face hub serves a large split as `train-00000-of-00002.parquet` and so on."""
    wholes: dict[object, list[Part]] = {}
    for place, part in enumerate(parts):
        stem, is_shard = _SHARD.subn("", part.posts.source)
        wholes.setdefault((stem, part.split) if is_shard else place, []).append(part)
    joined = []
    for first, *rest in wholes.values():
        if rest:
            shards = [first.posts, *(each.posts for each in rest)]
            posts = Posts.joined(shards)
            if all(shard.ids == Posts.of(shard.texts).ids for shard in shards):  # no id column: number on
                posts = replace(posts, ids=Posts.of(posts.texts).ids)
            first = replace(first, posts=with_usable_ids(posts, first.split))
        joined.append(first)
    return joined


def no_data(paths: Iterable[Path]) -> HasocError:
    return HasocError(
        f"{listing(paths)} holds no file of posts that is recognised. Give the file itself, to see what it lacks."
    )
