"""A task's files as posts. Every row is read or refused: none is dropped."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.file_names import SPLITS, split_in
from hasoc_kit.data.formats.sources import Source, rereadable
from hasoc_kit.data.formats.table import Table, read_table
from hasoc_kit.data.ids import refuse_empty_ids, refuse_repeated_ids, with_usable_ids
from hasoc_kit.data.labels import with_labels
from hasoc_kit.data.layout import Layout
from hasoc_kit.data.opening import open_labels, open_posts
from hasoc_kit.data.rows import collect
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing

__all__ = ["read_dataset", "read_labels", "read_splits", "read_table", "stream_posts"]


def read_dataset(
    path: Path | str | Source,
    task: Task,
    *,
    lang: str | None = None,
    need: str | None = None,
    split: str | None = None,
    check_ids: bool = True,
) -> Posts:
    """Posts, with whichever labels the file has. `need` names a subtask whose labels must be there.

    `split` says what the posts are for. A file with a `split` column then gives only the rows of that split.
    """
    posts, split_cells = _read_cells(Source.of(path), task, lang, need)
    if split and (parts := _sorted_by_split(posts, split_cells)):
        if split not in parts:
            raise HasocError(
                f"{posts.source} has no {split} rows: its split column says {listing(parts)}. Give a file that has "
                "some, or remove that column to use every row."
            )
        if len(parts[split]) < len(posts):
            progress.note(f"Took the {len(parts[split]):,} {split} rows of the {len(posts):,} in {posts.source}.")
        posts = parts[split]
    return _interpreted(posts, task, split, need, check_ids)


def read_splits(
    path: Path | str | Source,
    task: Task,
    *,
    lang: str | None = None,
    subtask: str | None = None,
    split: str | None = None,
    by_column: bool = True,
    check_ids: bool = True,
) -> dict[str | None, Posts]:
    """Each split of a file that has a `split` column. Any other file, or any without `by_column`, is all `split`.

    `subtask` says that the file is that subtask's own.
    """
    posts, split_cells = _read_cells(Source.of(path), task, lang, owner=subtask)
    parts = (by_column and _sorted_by_split(posts, split_cells, split)) or {split: posts}
    return {name: _interpreted(part, task, name, None, check_ids) for name, part in parts.items()}


def stream_posts(path: Path | Source | None, task: Task, size: int) -> Iterator[Posts]:
    """The posts in order, `size` at a time, without labels. None is standard input."""
    with nullcontext(path) if isinstance(path, Source) else rereadable(path) as source:
        table = open_posts(source, task)
        layout, rows, done = Layout.of(table, task), iter(table), 0
        waiting: list[Posts] = []  # nothing is given out before some post has been seen to hold text
        has_text = False
        while chunk := collect(islice(rows, size), table, task, layout, done)[0]:
            refuse_empty_ids(chunk)
            done += len(chunk)
            waiting.append(replace(chunk, labels={}))
            if has_text := has_text or any(map(str.strip, chunk.texts)):
                yield from waiting
                waiting.clear()
        _require_posts(table, layout, done, has_text)
        yield from waiting


def read_labels(path: Path | Source, task: Task, subtask: str | None = None, *, lang: str | None = None) -> Posts:
    """Gold labels that stand in a file of their own, by id, with or without a header. The texts are empty.

    Without `subtask`, they are those of every subtask that the file has labels for.
    """
    wanted = [task.subtask(subtask)] if subtask else task.subtasks_for(lang)
    table, at_id, places = open_labels(Source.of(path), task, wanted)
    rows = list(table)
    posts = Posts(
        ids=[cells[at_id].strip() for _, cells in rows],
        texts=[""] * len(rows),
        labels={name: [cells[at].strip() for _, cells in rows] for name, at in places.items()},
        rows=[number for number, _ in rows],
        source=table.name,
    )
    refuse_empty_ids(posts)
    refuse_repeated_ids(posts)
    return with_labels(posts, task, required=places)


def _read_cells(
    source: Source, task: Task, lang: str | None, need: str | None = None, owner: str | None = None
) -> tuple[Posts, list[str]]:
    table = open_posts(source, task, plain_text=not need)
    layout = Layout.of(table, task, lang, need, owner)
    posts, split_cells = collect(table, table, task, layout)
    _require_posts(table, layout, len(posts), any(map(str.strip, posts.texts)))
    return posts, split_cells


def _require_posts(table: Table, layout: Layout, count: int, has_text: bool) -> None:
    if not count:
        raise HasocError(f"{table.name} holds no posts. Give a file with one post a row.")
    if count > 1 and not has_text:
        raise HasocError(f"{table.name}: the column {table.header[layout.text]!r} is empty. Put the posts there.")


def _sorted_by_split(posts: Posts, cells: list[str], otherwise: str | None = None) -> dict[str | None, Posts]:
    """The posts of each split. Empty if no cell names a split: the column then means something else.

    A row whose cell is empty goes to the split `otherwise`, or else is training data.
    """
    meanings = {cell: split_in(cell) for cell in set(cells)}
    if not any(meanings.values()):
        return {}
    if "" in meanings:
        meanings[""] = otherwise or "train"
        progress.note(f"{posts.source}: the {cells.count(''):,} rows with no split count as {meanings['']} data.")
    splits = [meanings[cell] for cell in cells]
    if None in splits:
        at = splits.index(None)
        raise HasocError(
            f"{posts.source}, row {posts.rows[at]}: the split column says {cells[at][:40]!r}. Write train, dev or "
            "test there, or take every row as one split with `hasoc-kit data add FILE --split train`."
        )
    return {
        name: posts.take(at for at, split in enumerate(splits) if split == name) for name in SPLITS if name in splits
    }


def _interpreted(posts: Posts, task: Task, split: str | None, need: str | None, check_ids: bool) -> Posts:
    """The posts with their label cells read, and with ids that suit their split."""
    posts = with_labels(posts, task, required=[need.upper()] if need else [], may_hide=split != "train")
    return with_usable_ids(posts, split) if check_ids else posts
