"""Streams a UTF-8 text file, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Generator
from pathlib import Path

from hasoc_kit import progress
from hasoc_kit.errors import HasocError

GZIP_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error)
BLOCK = 1 << 20


def read_lines(path: Path) -> Generator[tuple[int, str], None, None]:
    """Each line that is not blank, with its number and without trailing space."""
    number = 0
    try:
        with (
            path.open("rb") as raw,
            io.TextIOWrapper(gzip.open(raw) if path.suffix.lower() == ".gz" else raw, "utf-8-sig") as text,
            progress.bar(f"Reading {path.name}", path.stat().st_size) as advance,
        ):
            done = 0
            while block := text.readlines(BLOCK):
                advance(raw.tell() - done)
                done = raw.tell()
                for line in block:
                    number += 1
                    if line := line.rstrip(" \t\n"):
                        yield number, line
    except UnicodeDecodeError as error:
        found = error.object[max(error.start - 20, 0) : error.end + 20]
        raise HasocError(f"{path} is not UTF-8 text: found {found!r}. Save it as UTF-8.") from None
    except GZIP_ERRORS as error:
        raise HasocError(f"{path} is truncated or is not gzip ({error}). Download or copy it again.") from None
    except OSError as error:
        raise HasocError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
