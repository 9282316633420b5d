"""A file's content, unpacked if it is gzipped: as bytes, lines of text, JSON or a workbook's rows."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import msgspec
from charset_normalizer import from_bytes

from hasoc_kit.data.formats import limits
from hasoc_kit.data.formats.workbooks import read_sheets
from hasoc_kit.util.errors import HasocError

Record = tuple[int, list[str]]
"""A row's number, as a spreadsheet counts, and its cells."""

F = TypeVar("F", bound=Callable[..., Any])
_SAMPLE_BYTES = 16 << 20
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Source:
    """A file on disk, and its name in messages, which differs for a zip's member or standard input."""

    path: Path
    name: str
    limited: bool = field(default=True, compare=False)
    """False for posts that are streamed, which may pass the limits on size."""
    frame: Any = field(default=None, compare=False, repr=False)
    """A pandas DataFrame that stands in for the file."""
    memo: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, file: "Path | str | Source", limited: bool = True) -> "Source":
        source = file if isinstance(file, Source) else cls(Path(file), str(file))
        if source.frame is not None:
            return source
        if source.path.is_dir():
            from hasoc_kit.data.formats.archives import conversations_in  # which builds on this module

            source = conversations_in(source.path) or source
        if not source.path.is_file():
            problem = "is not a regular file" if source.path.exists() else "does not exist"
            raise HasocError(f"{source.name} {problem}. Give the path of a CSV, TSV, XLSX, JSON or Parquet file.")
        if limited:
            _refuse_large(source)
        return source if source.limited == limited else replace(source, limited=limited)

    @classmethod
    def of_frame(cls, frame: Any, name: str = "the DataFrame") -> "Source":
        """A pandas DataFrame. An index that has a name counts as a column."""
        named = [level for level in frame.index.names if level is not None and level not in frame.columns]
        return cls(Path(os.devnull), name, frame=frame.reset_index(named) if named else frame)

    @property
    def suffix(self) -> str:
        """`.csv` for both `posts.csv` and `posts.csv.gz`."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def is_gzip(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == b"\x1f\x8b"

    @cached_property
    def is_workbook(self) -> bool:
        with self.open() as file:
            return file.read(4) in _WORKBOOKS

    @cached_property
    def is_parquet(self) -> bool:
        with self.open() as file:
            return file.read(5) == b"PAR1\x15"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with gzip.open(self.path) if self.is_gzip else self.path.open("rb") as file:
                yield cast(IO[bytes], file)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise HasocError(f"{self.name} cannot be unpacked ({error}). Download it again.") from None

    @cached_property
    def encoding(self) -> str:
        with self.open() as file:
            sample = file.read(_SAMPLE_BYTES)
        end = len(sample)
        while len(sample) == _SAMPLE_BYTES and end and sample[end - 1] > 127:  # end on a whole character
            end -= 2
        # One tiny chunk turns off the guessing by style, which posts mislead: the first encoding that fits is taken.
        best = from_bytes(sample[:end], 1, 1, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False)
        return str(getattr(best.best(), "encoding", "utf_8")).replace("utf_8", "utf_8_sig")

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Every kind of line end arrives as a line feed."""
        try:
            with self.open() as file, io.TextIOWrapper(file, self.encoding) as text:
                yield text
        except UnicodeError as error:
            raise HasocError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252 throughout ({error}). "
                "Save it as CSV in UTF-8."
            ) from None

    @cached_property
    def start(self) -> str:
        """The first characters, without the white space before them."""
        with self.text() as file:
            return file.read(4096).lstrip()

    @cached_property
    def head(self) -> list[str]:
        """The first lines."""
        return list(islice(self.lines(), 200))

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            for number, line in enumerate(iter(partial(file.readline, limits.LINE_CHARACTERS), ""), 1):
                if len(line) == limits.LINE_CHARACTERS:
                    raise HasocError(
                        f"{self.name}, line {number}: the line passes the limit of {len(line):,} characters. "
                        "Put one post on each row."
                    )
                yield line

    def json(self) -> Any:
        """The whole file as one JSON document. It is read into memory, so the limit holds even for a stream."""
        _refuse_large(self)
        try:
            with self.text() as file:
                return msgspec.json.decode(file.read())
        except (msgspec.DecodeError, RecursionError) as error:
            raise HasocError(f"{self.name} is not valid JSON ({error}). Correct it, or download it again.") from None

    @cached_property
    def sheets(self) -> dict[str, list[Record]]:
        _refuse_large(self)
        with self.open() as file:
            return read_sheets(io.BytesIO(file.read()), self.name)


def once_a_source(function: F) -> F:
    """Remember the result, since recognising a file opens it once for each edition."""

    @wraps(function)
    def remembering(source: Source, *rest: Hashable) -> Any:
        if (function, rest) not in source.memo:
            source.memo[function, rest] = function(source, *rest)
        return source.memo[function, rest]

    return cast(F, remembering)


@once_a_source
def _refuse_large(source: Source) -> None:
    limits.refuse_above(source.path.stat().st_size, limits.FILE_BYTES, source.name)
    if source.is_gzip:  # the size that it states cannot be trusted
        with source.open() as file:
            limits.refuse_unpacking_above(file.seek(limits.FILE_BYTES + 1), source.name)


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
        yield Source(copy, str(path or "standard input"), limited=False)
