"""Atomic writes, JSON, arrays and content hashes."""

import errno
import hashlib
import json
import os
import platform
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hasoc_kit.util.errors import HasocError

if TYPE_CHECKING:
    import numpy as np


_DRAFT = f".tmp-{zlib.crc32(platform.node().encode()):08x}-"  # then the process's id, so that leftovers can be told


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a hidden path. The file or folder made there becomes `target` if the block succeeds.

    A symlink, a pipe or a device is written through, and a file keeps its permissions.
    """
    if target.exists() and not (target.is_file() or target.is_dir()):
        with tempfile.TemporaryDirectory() as scratch:
            yield (draft := Path(scratch, target.name))
            with draft.open("rb") as content, target.open("wb") as stream:
                shutil.copyfileobj(content, stream)
        return
    real = target.resolve() if target.is_symlink() else target
    if real.exists() and not os.access(real, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target))
    real.parent.mkdir(parents=True, exist_ok=True)
    clear_leftovers(real.parent)
    draft = real.with_name(f"{draft_prefix()}{os.urandom(3).hex()}-{target.name[-50:]}")
    try:
        yield draft
        if real.is_file():
            shutil.copymode(real, draft)
        draft.replace(real)
    finally:
        remove(draft)


def draft_prefix() -> str:
    """How the names of this process's unfinished files start."""
    return f"{_DRAFT}{os.getpid()}-"


def clear_leftovers(folder: Path) -> None:
    """Delete the unfinished files of this machine's processes that were killed."""
    for path in folder.glob(f"{_DRAFT}*"):
        import psutil

        owner = path.name.removeprefix(_DRAFT).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            with suppress(OSError):  # another command may be clearing it too
                remove(path)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, cause: object) -> HasocError:
    return HasocError(f"{path} is missing or damaged ({cause}). Restore it from a copy, or make it again.")


def digest(value: Any) -> str:
    """A short, stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_arrays(path: Path, arrays: "Mapping[str, np.ndarray]") -> None:
    from safetensors.numpy import save

    with atomic(path) as draft:
        draft.write_bytes(save({name: array.copy(order="C") for name, array in arrays.items()}))


def read_arrays(path: Path) -> "dict[str, np.ndarray]":
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise damaged(path, error) from None


def link_or_copy(source: Path, target: Path) -> None:
    """Give `target` the files of the folder `source`. They never change, so they share disk space where they can."""

    def link(old: str, new: str) -> None:
        try:
            os.link(old, new)
        except OSError:
            shutil.copyfile(old, new)

    with atomic(target) as draft:
        shutil.copytree(source, draft, copy_function=link)


def pack_folder(folder: Path) -> dict[str, bytes]:
    """A folder's files in memory, by their paths inside it, for sending to another process."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unpack_folder(files: Mapping[str, bytes], folder: Path) -> None:
    with atomic(folder) as draft:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
