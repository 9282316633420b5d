"""What an encoder gave for a set of posts, or learnt from it, kept for every run that needs it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import atomic, read_arrays, write_arrays
from hasoc_kit.util.locks import locked

MOST_BYTES = 8 << 30  # on disk; beyond this, the files that were used longest ago are deleted
MOST_RECENT, MOST_IN_MEMORY = 16, 400 << 20  # arrays, and their bytes

Put = Callable[[int, np.ndarray], None]
"""Takes the number of a row, and the rows from there on."""
_recent: dict[str, np.ndarray] = {}
_RECENT_LOCK = threading.Lock()


def is_cached(folder: Path | None, key: str) -> bool:
    return key in _recent if folder is None else _path(folder, key).exists()


def cached_states(
    folder: Path | None, key: str, shape: tuple[int, int], dtype: np.dtype, fill: Callable[[Put], None]
) -> np.ndarray:
    """`fill(put)` computes the rows and puts them, from one thread, unless the cache has them.

    With a `folder` they are read by memory map. Without, an ensemble's members and subtasks still share them.
    """
    if folder is None:
        return _in_memory(key, shape, dtype, fill)
    path, row_bytes = _path(folder, key), shape[1] * dtype.itemsize
    with locked(folder / "states.lock", "Waiting for another command that is running an encoder."):
        if not path.exists() or path.stat().st_size != shape[0] * row_bytes:
            _make_room(folder, shape[0] * row_bytes)
            # Plain writes: a full disk is then an error, where a write through a memory map would kill the process.
            with atomic(path) as draft, draft.open("wb") as file:

                def put(first_row: int, rows: np.ndarray) -> None:
                    file.seek(first_row * row_bytes)
                    file.write(rows.tobytes())

                fill(put)
        path.touch()
        return np.memmap(path, dtype, "r", shape=shape)


def cached_weights(folder: Path, key: str, learn: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """What `learn` gives, unless the cache has it."""
    path = _path(folder, key)
    with locked(folder / "locks" / f"{key}.lock", "Waiting for another command that is tuning the same encoder."):
        with suppress(HasocError):  # missing or damaged
            weights = read_arrays(path)
            path.touch()
            return weights
        weights = learn()
        _make_room(folder, sum(each.nbytes for each in weights.values()))
        write_arrays(path, weights)
        return weights


def _in_memory(key: str, shape: tuple[int, int], dtype: np.dtype, fill: Callable[[Put], None]) -> np.ndarray:
    if (found := _recent.get(key)) is not None:
        return found
    states = np.empty(shape, dtype)
    fill(lambda first_row, rows: np.copyto(states[first_row : first_row + len(rows)], rows))
    with _RECENT_LOCK:
        _recent[key] = states
        while len(_recent) > MOST_RECENT or sum(each.nbytes for each in _recent.values()) > MOST_IN_MEMORY:
            del _recent[next(iter(_recent))]
    return states


def _path(folder: Path, key: str) -> Path:
    return folder / f"states-{key}.bin"


def _make_room(folder: Path, needed: int) -> None:
    for path in sorted(folder.glob("states-*.bin"), key=lambda path: -path.stat().st_mtime):
        needed += path.stat().st_size
        if needed > MOST_BYTES:
            with suppress(PermissionError):  # Windows keeps a file that is mapped
                path.unlink()
