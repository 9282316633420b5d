"""Stopping long work from outside: at a deadline, or when another thread says so."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(Exception):
    """The work's token was cancelled, or its time ran out."""


class CancelToken:
    def __init__(self, seconds: float = math.inf) -> None:
        self._deadline = time.monotonic() + seconds

    def cancel(self) -> None:
        self._deadline = -math.inf

    @property
    def cancelled(self) -> bool:
        return time.monotonic() > self._deadline

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Work that starts in this block checks the token each time that it advances a progress bar."""
        before = current_token.set(self)
        try:
            yield
        finally:
            current_token.reset(before)


current_token: ContextVar[CancelToken | None] = ContextVar("current_token", default=None)
