"""How library code reports progress without printing. The command line installs a reporter that draws."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hasoc_kit.util.cancellation import current_token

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


@contextmanager
def bar(description: str, total: float | None = None) -> Iterator[Advance]:
    """A progress bar for the length of a block: `with bar("Reading", n) as advance: advance(1)`.

    Any thread may call `advance`. It raises Cancelled if the block runs under a token that has been cancelled.
    """
    token = current_token.get()
    with reporter.bar(description, total) as draw:

        def advance(amount: float) -> None:
            if token:
                token.check()
            draw(amount)

        yield advance


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
