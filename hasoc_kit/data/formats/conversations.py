"""HASOC's conversations: a folder for each thread, with its posts in `data.json` and their labels in `labels.json`."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from hasoc_kit.data.formats.sources import Source
from hasoc_kit.util.errors import HasocError

_SPLIT_FOLDER = re.compile(r"(?<![a-z])(train(ing)?|dev|val(id(ation)?)?|test)(set)?(?![a-z])", re.IGNORECASE)


class _Post(msgspec.Struct):
    tweet_id: str | int
    tweet: str
    comments: "list[_Post] | None" = None
    replies: "list[_Post] | None" = None


def is_thread(document: object) -> bool:
    return isinstance(document, dict) and {"tweet_id", "comments"} <= set(document) and "tweet" in document


def posts_of(document: object, name: str) -> list[dict[str, Any]]:
    """A row for each post of a thread. Its `context` is the posts above it, oldest first."""

    def rows(post: _Post, above: list[str]) -> Iterator[dict[str, Any]]:
        yield {"tweet_id": str(post.tweet_id), "tweet": post.tweet, "context": above, "thread": str(first.tweet_id)}
        for answer in (*(post.comments or ()), *(post.replies or ())):
            yield from rows(answer, [*above, post.tweet])

    try:
        first = msgspec.convert(document, _Post)
        return list(rows(first, []))
    except (msgspec.ValidationError, RecursionError) as error:
        raise HasocError(f"{name} is not a conversation ({error}). Give each post a tweet_id and a tweet.") from None


def joined(files: dict[str, Source], root: str, scratch: Path) -> list[Source]:
    """The files of the folder or zip `root`, given by their paths in it, with each split's threads as one table."""
    folders: dict[PurePosixPath, dict[str, Source]] = {}
    for path, source in files.items():
        folders.setdefault(PurePosixPath(path).parent, {})[PurePosixPath(path).name.lower()] = source
    splits: dict[str, list[dict[str, Any]]] = {}
    used = set()
    for folder, inside in sorted(folders.items()):
        data = inside.get("data.json")
        document = data.json() if data and re.match(r'\{\s*"(tweet_id|tweet|comments)"', data.start) else None
        if not data or not isinstance(document, dict) or "tweet" not in document:
            continue
        posts = posts_of(document, data.name)
        used.add(data)
        for name, source in inside.items():
            if name.endswith("labels.json"):  # also `binary_labels.json`, which gives the column `binary_label`
                _label(posts, name.removesuffix("s.json"), source)
                used.add(source)
        splits.setdefault(_split_folder(root, folder), []).extend(posts)
    tables = [Source(Path(tempfile.mkdtemp(dir=scratch), "posts"), name) for name in splits]
    for table, posts in zip(tables, splits.values(), strict=True):
        table.path.write_bytes(msgspec.json.encode(posts))
    return [source for source in files.values() if source not in used] + tables


def _label(posts: list[dict[str, Any]], column: str, source: Source) -> None:
    labels = source.json()
    if not isinstance(labels, dict):
        raise HasocError(f'{source.name} does not give labels by id. Write it as {{"123": "HOF", "124": "NONE"}}.')
    for post in posts:
        post[column] = labels.get(post["tweet_id"])


def _split_folder(root: str, thread: PurePosixPath) -> str:
    """The nearest folder above a thread that is named for a split; else the folder or zip that holds everything."""
    for folder in (thread, *thread.parents):
        if _SPLIT_FOLDER.search(folder.name):
            return f"{root}/{folder}"
    return f"{root}/{Path(root).stem}" if root.lower().endswith(".zip") else root
