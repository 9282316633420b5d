"""Reads a pretrained file through the cache."""

import time
from collections.abc import Callable, Collection
from pathlib import Path

from hasoc_kit.embeddings.binfile import MAGIC, read_bin
from hasoc_kit.embeddings.cache import VERSION, load_cached, locked, record
from hasoc_kit.embeddings.vecfile import read_vec
from hasoc_kit.embeddings.vectors import Vectors
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest, read_json, write_json

SETTLED_SECONDS = 2  # a younger file could change again within the same tick of the file system's clock
READERS = {".bin": read_bin, ".ftz": read_bin, ".vec": read_vec, ".vec.gz": read_vec}  # read_bin explains .ftz


def read_pretrained(folder: Path, file: Path, wanted: Collection[str]) -> tuple[Vectors, Path, bool]:
    """The cache file is named by the checksum of what was read, so the gigabytes that were not read are not hashed.

    As in git's index, a note under the file's identity and times saves reading an untouched file again.
    """
    read = _reader(file)
    stat = file.stat()
    settled = time.time() - max(stat.st_mtime, stat.st_ctime) > SETTLED_SECONDS
    stamp = [str(file.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    key = digest([VERSION, stamp, sorted(wanted)])
    note = record(folder, key)
    with locked(folder, key):
        if note.exists() and (vectors := load_cached(path := folder / read_json(note))):
            return vectors, path, True
        vectors = read(file, wanted)
        path = folder / f"pretrained-{vectors.checksum[:16]}.safetensors"
        cached = load_cached(path) is not None
        if not cached:
            vectors.save(path)
        if settled:
            write_json(note, path.name)
    return vectors, path, cached


def _reader(file: Path) -> Callable[[Path, Collection[str]], Vectors]:
    name = file.name.lower()
    if not file.is_file():
        raise HasocError(f"There is no vector file {file}. Give the path of a .bin, .vec or .vec.gz file, or cc.")
    with file.open("rb") as opened:
        if opened.read(len(MAGIC)) == MAGIC:  # whatever its name
            return read_bin
    for ending, read in READERS.items():
        if name.endswith(ending):
            return read
    fix = "Unpack it first (gunzip)." if name.endswith(".bin.gz") else "Rename it if it has one of these formats."
    raise HasocError(f"{file} is not named .bin, .vec or .vec.gz, which are the formats that can be read. {fix}")
