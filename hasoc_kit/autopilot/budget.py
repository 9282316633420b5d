"""A time budget, and stopping work that outruns it."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError

_UNITS = {"s": 1, "m": 60, "h": 3600}
_PART = r"(\d+(?:\.\d+)?)\s*(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:rs?|ours?)?)\s*"


class OutOfTime(Exception):
    pass


def seconds_of(budget: str | float) -> float:
    """A number of seconds, or text such as `90s`, `30m` or `1h30m`."""
    seconds = 0.0 if isinstance(budget, str) else float(budget)
    if isinstance(budget, str) and re.fullmatch(f"(?:{_PART})+", text := budget.strip().lower()):
        seconds = sum(float(amount) * _UNITS["".join(unit)] for amount, *unit in re.findall(_PART, text))
    if not 0 < seconds < math.inf:
        raise HasocError(f"The budget {budget!r} is no length of time. Give it a unit, as in 90s, 30m or 2h.")
    return seconds


class _Timed(progress.Reporter):
    def __init__(self, reporter: progress.Reporter, deadline: float) -> None:
        self.reporter, self.deadline = reporter, deadline

    def note(self, message: str) -> None:
        self.reporter.note(message)

    @contextmanager
    def bar(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        with self.reporter.bar(description, total) as advance:

            def checked(amount: float) -> None:
                if time.monotonic() > self.deadline:
                    raise OutOfTime
                advance(amount)

            yield checked


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """All long work reports its progress. Past the time, the next report raises OutOfTime."""
    before = progress.reporter
    progress.reporter = _Timed(before, time.monotonic() + seconds)
    try:
        yield
    finally:
        progress.reporter = before
