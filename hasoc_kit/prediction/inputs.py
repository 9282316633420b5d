"""What Python callers give a classifier, as posts. No row is ever dropped, so results line up with the input."""

from collections.abc import Iterable, Sequence
from typing import Any

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.formats.table import Table
from hasoc_kit.data.layout import TEXT_NAMES
from hasoc_kit.util.errors import HasocError, listing


def posts_from(given: Any, task: Task) -> Posts:
    """From a list or a Series of strings, or from a DataFrame's text and context columns."""
    if isinstance(given, Posts):
        return given
    if not hasattr(given, "columns"):
        return Posts.of(strings(given))
    header = Table("The DataFrame", list(map(str, given.columns)), ())

    def column(names: Sequence[str]) -> Any:
        return None if (at := header.find(names)) is None else given.iloc[:, at]

    if (texts := column([*task.columns.text, *TEXT_NAMES])) is None:
        raise HasocError(
            f"The DataFrame has no column of texts, only {listing(header.header)}. Call one {task.columns.text[0]!r}, "
            "or pass that column alone."
        )
    contexts = column(task.columns.context)
    lines = [] if contexts is None else ["\n".join(v) if isinstance(v, list) else v for v in contexts.fillna("")]
    return Posts.of(strings(texts), strings(lines))


def strings(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes):
        raise HasocError("Expected a list or a Series of texts; found one string. For one text, pass [text].")
    if getattr(texts, "ndim", 1) != 1:
        raise HasocError(f"Expected a list or a Series of texts; found a {type(texts).__name__}. Pass its text column.")
    posts = list(texts)
    for index, text in enumerate(posts):
        if not isinstance(text, str):
            raise HasocError(f"The text at position {index} is {text!r}, not a string. Fill or drop missing values.")
    return posts
