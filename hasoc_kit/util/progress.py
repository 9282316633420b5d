"""How library code reports progress without printing. The command line installs a reporter that draws."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]


class Reporter:
    """The default: notes go to the `hasoc_kit` logger and bars go nowhere."""

    def note(self, message: str) -> None:
        logging.getLogger("hasoc_kit").info(message)

    @contextmanager
    def bar(self, description: str, total: float | None) -> Iterator[Advance]:
        yield lambda amount: None


reporter = Reporter()


def note(message: str) -> None:
    reporter.note(message)


def bar(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A progress bar for the length of a block: `with bar("Reading", n) as advance: advance(1)`."""
    return reporter.bar(description, total)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
