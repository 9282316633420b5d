"""Locks between processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from hasoc_kit.util import progress


@contextmanager
def locked(path: Path, waiting_note: str = "Waiting for another command in this workspace.") -> Iterator[None]:
    """Hold the lock file `path` for the length of a block. If another process holds it, say so and wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        held = lock.acquire(blocking=False)
    except TimeoutError:
        progress.note(waiting_note)
        held = lock.acquire()
    with held:
        yield
