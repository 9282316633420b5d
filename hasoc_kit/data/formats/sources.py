"""A file's content as lines of text or as a workbook's rows."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial, wraps
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

from charset_normalizer import from_bytes

from hasoc_kit.data.formats import limits
from hasoc_kit.data.formats.workbooks import read_sheets
from hasoc_kit.util.errors import HasocError

Record = tuple[int, list[str]]
"""A row's number, as a spreadsheet counts, and its cells."""

F = TypeVar("F", bound=Callable[..., Any])
_SAMPLE_BYTES = 16 << 20
_MISREAD_UTF8 = re.compile(
    "Ã[Ÿ„–œ\xa0-¿]|â€|ðŸ|à¤"
)  # how its letters, quotes, emoji and Devanagari look in Windows-1252
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Source:
    """A file on disk, and its name in messages, which differs for a zip's member or standard input."""

    path: Path
    name: str
    memo: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, file: "Path | str | Source", limited: bool = True) -> "Source":
        source = file if isinstance(file, Source) else cls(Path(file), str(file))
        if not source.path.is_file():
            problem = "is not a regular file" if source.path.exists() else "does not exist"
            raise HasocError(f"{source.name} {problem}. Give the path of a CSV, TSV, XLSX or JSON Lines file.")
        if limited:
            limits.refuse_above(source.path.stat().st_size, limits.FILE_BYTES, source.name)
        return source

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @cached_property
    def is_workbook(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(4) in _WORKBOOKS

    @cached_property
    def encoding(self) -> str:
        with self.path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
        end = len(sample)
        while len(sample) == _SAMPLE_BYTES and end and sample[end - 1] > 127:  # end on a whole character
            end -= 2
        # One tiny chunk turns off the guessing by style, which posts mislead: the first encoding that fits is taken.
        best = from_bytes(sample[:end], 1, 1, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False)
        return str(getattr(best.best(), "encoding", "utf_8")).replace("utf_8", "utf_8_sig")

    @cached_property
    def head(self) -> list[str]:
        """The first lines."""
        return list(islice(self.lines(), 200))

    def lines(self) -> Iterator[str]:
        """Every kind of line end arrives as a line feed."""
        with self.path.open(encoding=self.encoding) as file:
            try:
                for number, line in enumerate(iter(partial(file.readline, limits.LINE_CHARACTERS), ""), 1):
                    if len(line) == limits.LINE_CHARACTERS:
                        raise HasocError(
                            f"{self.name}, line {number}: the line passes the limit of {len(line):,} characters. "
                            "Put one post on each row."
                        )
                    if "\u0a00" in line and self.encoding == "utf_16":  # no character: a line feed read out of step
                        raise UnicodeError(f"bytes are missing in line {number}")
                    if self.encoding == "cp1252" and _MISREAD_UTF8.search(line):
                        raise UnicodeError(f"line {number} is in UTF-8, but other bytes are not")
                    yield line
            except UnicodeError as error:
                raise HasocError(
                    f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252 throughout ({error}). "
                    "Save it as CSV in UTF-8."
                ) from None

    @cached_property
    def sheets(self) -> dict[str, list[Record]]:
        return read_sheets(self.path, self.name)


def once_a_source(function: F) -> F:
    """Remember the result, since recognising a file opens it once for each edition."""

    @wraps(function)
    def remembering(source: Source, *rest: Hashable) -> Any:
        if (function, rest) not in source.memo:
            source.memo[function, rest] = function(source, *rest)
        return source.memo[function, rest]

    return cast(F, remembering)


@contextmanager
def rereadable(path: Path | None) -> Iterator[Source]:
    """The file itself, or a temporary copy of a pipe or, for None, of standard input."""
    if path and not (path.is_fifo() or path.is_char_device()):
        yield Source.of(path, limited=False)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with copy.open("wb") as target:
            if path:
                with path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, target)
            else:
                shutil.copyfileobj(sys.stdin.buffer, target)
        yield Source(copy, str(path or "standard input"))
