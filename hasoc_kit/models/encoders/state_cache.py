"""The frozen layers' output for a set of posts: on disk, read by memory map, shared by every run that needs it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock

from hasoc_kit.util.files import atomic

MOST_BYTES = 8 << 30  # beyond this, the files that were used longest ago are deleted


def cached_states(
    folder: Path, key: str, shape: tuple[int, int], dtype: np.dtype, fill: Callable[[Callable[..., None]], None]
) -> np.ndarray:
    """`fill(put)` computes the rows and calls `put(first_row, rows)`, from one thread, unless the cache has them."""
    folder.mkdir(parents=True, exist_ok=True)
    path, row_bytes = folder / f"states-{key}.bin", shape[1] * dtype.itemsize
    with FileLock(folder / "states.lock"):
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


def _make_room(folder: Path, needed: int) -> None:
    for stale in folder.glob(".tmp-*-states-*"):  # left by a killed process
        stale.unlink()
    for path in sorted(folder.glob("states-*.bin"), key=lambda path: -path.stat().st_mtime):
        needed += path.stat().st_size
        if needed > MOST_BYTES:
            path.unlink()
