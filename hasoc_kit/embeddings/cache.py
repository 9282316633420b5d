"""The folder of built vectors, which several processes may use at once."""

from contextlib import AbstractContextManager
from pathlib import Path

from hasoc_kit.embeddings.vectors import Vectors
from hasoc_kit.util import locks, progress
from hasoc_kit.util.errors import HasocError

VERSION = 2  # in every cache key: raise it when the same input would give other vectors


def record(folder: Path, name: str) -> Path:
    """Where the cache keeps a lock or a note of its own."""
    return folder / ".index" / name


def locked(folder: Path, key: str) -> AbstractContextManager[None]:
    """Lets one process at a time work on `key`; the others wait, and then find its result."""
    return locks.locked(
        record(folder, f"{key}.lock"), "Waiting for another process that is preparing the same vectors."
    )


def load_cached(path: Path) -> Vectors | None:
    """The vectors in a cache file, or None if they have to be built."""
    if path.exists():
        try:
            return Vectors.load(path)
        except HasocError:
            progress.note(f"The cached vectors in {path} are damaged; building them again.")
    return None
