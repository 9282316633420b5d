"""The sizes past which input is refused. docs/data.md states them."""

from hasoc_kit.util.errors import HasocError

FILE_BYTES = 1 << 30
"""A file that is read into memory, or downloaded. Streamed posts have no limit."""
UNPACKED_BYTES = 2 << 30
"""Everything in one zip or workbook."""
ZIP_MEMBERS = 10_000
SHEET_CELLS = 30_000_000
POST_CHARACTERS = 100_000
LINE_CHARACTERS = 10 * POST_CHARACTERS


def refuse_above(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise HasocError(f"{what} is {size >> 20:,} MiB, above the limit of {limit >> 20:,} MiB. Split it into parts.")
