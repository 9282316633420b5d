"""The one exception that bad input raises."""

from collections.abc import Iterable


class HasocError(ValueError):
    """Bad input. The message is one paragraph: where, what was found, and the fix."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """Join values for a message, cutting a long list short."""
    items = [str(value) for value in values]
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
