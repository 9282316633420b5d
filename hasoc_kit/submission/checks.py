"""The checks of a run file's rows against the test posts."""

import re
from collections.abc import Iterator
from itertools import compress

from hasoc_kit.core.posts import Posts
from hasoc_kit.data.findings import SCIENTIFIC, Finding, count, repeated_ids, scientific_ids
from hasoc_kit.submission.form import applicable
from hasoc_kit.submission.runfile import RunFile
from hasoc_kit.submission.tables import CELL_CHARACTERS
from hasoc_kit.util.errors import listing


def damaged_ids(run: RunFile) -> Iterator[Finding]:
    for column, values in {"the id": run.posts.ids, **run.posts.columns}.items():
        yield from scientific_ids(run.source.name, column, values, run.posts.rows)


def row_faults(run: RunFile, test: Posts) -> Iterator[Finding]:
    """Whether the rows are the test posts, each once. A post that the subtask does not apply to may be left out."""
    posts, name = run.posts, run.source.name
    if not run.has_ids and len(posts) != (due := sum(run.form.wanted(test))):
        message = (
            f"found {count(len(posts), 'row')} and {test.source} has {due:,}. Rows are matched by their order: "
            "give one for each post, and check that this is the right split."
        )
        yield Finding(name, "row_count", message)
        return
    place = places(run, test)
    yield from repeated_ids(name, posts.ids, posts.rows)
    if extra := [index for index, at in enumerate(place) if at is None]:
        message = (
            f"{count(len(extra), 'id')} not in {test.source}, such as {posts.ids[extra[0]]!r}. "
            "Check that this is the right split and language."
        )
        yield Finding(name, "extra_ids", message, [posts.rows[index] for index in extra])
    applies, present = applicable(run.form.subtask, test), set(place)
    if missing := [each for at, each in enumerate(test.ids) if at not in present and applies[at]]:
        message = (
            f"{count(len(missing), 'id')} of {test.source} missing ({listing(missing, 3)}). "
            "Give a label for every post, and check that this is the right split."
        )
        yield Finding(name, "missing_ids", message)
    if run.has_texts and any(test.texts):
        pairs = zip(posts.rows, posts.texts, place, strict=True)
        if other := [row for row, text, at in pairs if at is not None and not _same(text, test.texts[at])]:
            message = f"the text is not that of {test.source} in {count(len(other), 'row')}. Check split and order."
            yield Finding(name, "other_texts", message, other)


def needless_rows(run: RunFile, test: Posts) -> Iterator[Finding]:
    """Rows for posts that the subtask does not apply to, where the leaderboard wants none."""
    wanted, rows = run.form.wanted(test), zip(run.posts.rows, places(run, test), strict=True)
    if needless := [row for row, at in rows if at is not None and not wanted[at]]:
        message = (
            f"subtask {run.form.subtask.name} does not apply to {count(len(needless), 'post')}, by the labels of "
            f"{test.source}, and the leaderboard takes only the posts that it applies to. Remove these rows."
        )
        yield Finding(run.source.name, "extra_ids", message, needless)


def order_faults(run: RunFile, test: Posts) -> Iterator[Finding]:
    """What matters to a leaderboard that matches rows by their order."""
    posts, name = run.posts, run.source.name
    known = [(index, at) for index, at in enumerate(places(run, test)) if at is not None]
    if run.form.declared.ordered and len(set(posts.ids)) == len(posts):
        wanted = sorted(at for _, at in known)
        if moved := [posts.rows[index] for (index, at), due in zip(known, wanted, strict=True) if at != due]:
            yield Finding(name, "order", f"the rows are not in the order of {test.source}. Restore it.", moved)


def changed_ids(run: RunFile, test: Posts) -> Iterator[Finding]:
    """Rows whose further columns, such as the tweet's id, are not those of the post with their id."""
    posts, name = run.posts, run.source.name
    known = [(index, at) for index, at in enumerate(places(run, test)) if at is not None]
    for column in posts.columns.keys() & test.columns.keys():
        own, theirs = posts.columns[column], test.columns[column]
        if changed := [(i, at) for i, at in known if own[i] != theirs[at] and not SCIENTIFIC.fullmatch(own[i])]:
            index, at = changed[0]
            message = (
                f"{column} is {own[index]!r} where {test.source} has {theirs[at]!r}. "
                "Copy it as text, and check that this is the right split."
            )
            yield Finding(name, "changed_ids", message, [posts.rows[index] for index, _ in changed])


def other_posts(run: RunFile, test: Posts) -> Iterator[Finding]:
    """Splits may share their ids. Further ids that differ by more than rounding show that the posts are others."""
    for column in run.posts.columns.keys() & test.columns.keys():
        pairs = zip(run.posts.columns[column], places(run, test), strict=True)
        ids = [(own, test.columns[column][at]) for own, at in pairs if at is not None]
        differing = sum(own.isdecimal() and theirs.isdecimal() and own[:14] != theirs[:14] for own, theirs in ids)
        if 2 * differing > len(ids):
            message = f"the ids are those of {test.source}, but {column} differs. Check that this is the right split."
            yield Finding(run.source.name, "other_posts", message)


def places(run: RunFile, test: Posts) -> list[int | None]:
    """Where each row's post stands in `test`: by id, or by order if the file has no ids."""
    if not run.has_ids:
        due = compress(range(len(test)), run.form.wanted(test))
        return [next(due, None) for _ in run.posts.ids]
    place = {name: at for at, name in enumerate(test.ids)}
    return [place.get(name) for name in run.posts.ids]


def _same(written: str, original: str) -> bool:
    """A workbook's cell cuts a very long text short."""
    return _gist(written) == _gist(original) or (len(written) == CELL_CHARACTERS and original.startswith(written[:100]))


def _gist(text: str) -> str:
    """A text without the quotes and spaces that writing it may change."""
    return re.sub(r"[\s\"'\ufeff]+", "", text)
