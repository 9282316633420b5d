"""Streams a file, gzipped or not, with a progress bar."""

import codecs
import gzip
import zlib
from collections.abc import Generator
from pathlib import Path

from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError

GZIP_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error)
BLOCK = 1 << 20
BINARY_FIX = "Unpack it if it is compressed; for word2vec's binary format, export the vectors as .vec text."


def read_blocks(path: Path, description: str) -> Generator[bytes, None, None]:
    """The unpacked content, in blocks that end where a line does."""
    with (
        path.open("rb") as raw,
        gzip.open(raw) if path.suffix.lower() == ".gz" else raw as file,
        progress.bar(description, path.stat().st_size) as advance,
    ):
        done = 0
        while block := file.read(BLOCK) + file.readline():
            yield block
            advance(raw.tell() - done)
            done = raw.tell()


def read_lines(path: Path) -> Generator[tuple[int, str], None, None]:
    """Each line of UTF-8 text that is not blank, with its number and without trailing space."""
    number = 0
    try:
        for block in read_blocks(path, f"Reading {path.name}"):
            for raw in block.splitlines():
                number += 1
                if line := raw.decode("utf-8-sig" if number == 1 else "utf-8").rstrip(" \t"):
                    yield number, line
    except UnicodeDecodeError as error:
        if b"\0" in error.object and not error.object.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise HasocError(f"{path} is not text: line {number:,} holds binary data. {BINARY_FIX}") from None
        found = error.object[max(error.start - 20, 0) : error.end + 20]
        raise HasocError(f"{path}, line {number:,}: found {found!r}, which is not UTF-8. Save it as UTF-8.") from None
    except GZIP_ERRORS as error:
        raise HasocError(f"{path} is truncated or is not gzip ({error}). Download or copy it again.") from None
    except OSError as error:
        raise HasocError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
