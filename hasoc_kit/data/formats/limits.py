"""The sizes past which input is refused. docs/data.md states them."""

from hasoc_kit.util.errors import HasocError

FILE_BYTES = 1 << 30
"""A file that is read into memory (gzip and Parquet once unpacked), or downloaded. Streamed posts have no limit."""
UNPACKED_BYTES = 2 << 30
"""Everything in one zip or workbook."""
ZIP_MEMBERS = 10_000
SHEET_CELLS = 30_000_000
"""One sheet of a workbook, or a Parquet file."""
FIELDS = 10_000
"""The different keys of a JSON file's rows."""
POST_CHARACTERS = 100_000
LINE_CHARACTERS = 10 * POST_CHARACTERS


def refuse_above(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise HasocError(f"{what} is {size >> 20:,} MiB, above the limit of {limit >> 20:,} MiB. Split it into parts.")


def refuse_unpacking_above(size_so_far: int, name: str) -> None:
    if size_so_far > FILE_BYTES:
        raise HasocError(f"Unpacked, {name} is above the limit of {FILE_BYTES >> 20:,} MiB. Split it into parts.")
