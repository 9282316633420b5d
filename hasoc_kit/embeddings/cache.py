"""The folder of built vectors, which several processes may use at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from hasoc_kit.embeddings.vectors import Vectors
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError

VERSION = 2  # in every cache key: raise it when the same input would give other vectors


def record(folder: Path, name: str) -> Path:
    """Where the cache keeps a lock or a note of its own."""
    return folder / ".index" / name


@contextmanager
def locked(folder: Path, key: str) -> Iterator[None]:
    """Lets one process at a time work on `key`; the others wait, and then find its result."""
    lock = FileLock(record(folder, f"{key}.lock"))
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        progress.note("Waiting for another process that is preparing the same vectors.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def load_cached(path: Path) -> Vectors | None:
    """The vectors in a cache file, or None if they have to be built."""
    if path.exists():
        try:
            return Vectors.load(path)
        except HasocError:
            progress.note(f"The cached vectors in {path} are damaged; building them again.")
    return None
