"""Atomic writes, JSON, arrays and content hashes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hasoc_kit.util.errors import HasocError

if TYPE_CHECKING:
    import numpy as np


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`. The file or folder made there becomes `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".tmp-{os.urandom(4).hex()}-{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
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
