"""What kind of thing a column holds, to judge by its cells."""

import re
from collections import Counter
from collections.abc import Sequence

from hasoc_kit.data.formats.table import filled
from hasoc_kit.data.layout import ballots

MOST_LABELS = 200
_ENOUGH = 2000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e-?\d+)?", re.IGNORECASE)
_MEDIA = re.compile(r"\.(jpe?g|png|gif|webp|bmp|mp4|wav|mp3)$", re.IGNORECASE)


def number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def without_zero_fraction(cell: str) -> str:
    """`1.0` is how pandas writes 1 in a column that has gaps."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", cell)


def items(cell: str) -> list[str]:
    """A list's items, one a line or written as `['a', 'b']`. Any other cell is a list of one."""
    is_list = "\n" in cell or cell[:1] + cell[-1:] == "[]"
    return filled(ballots(cell) if is_list else [cell])


def with_votes_apart(cells: list[str]) -> list[str]:
    """The column with an item on each line, if its cells list votes as `0,1,1` does; else as it is."""
    lists = [ballots(cell) for cell in cells[:200] if "[" not in cell and "\n" not in cell]
    repeats = any(len(set(each)) < len(each) > 2 for each in lists)
    votes = {vote for each in lists for vote in each}
    if repeats and len(votes) <= 12 and all(len(vote) <= 30 for vote in votes):
        return ["\n".join(ballots(cell)) for cell in cells]
    return cells


def is_nested(cells: Sequence[str]) -> bool:
    """Whether each annotator gave a list of labels."""
    return any(cell.startswith(("[[", "{")) or "\n[" in cell for cell in cells[:_ENOUGH])


def is_prose(cells: Sequence[str]) -> bool:
    """Several words a cell, or a stretch of a script without spaces."""
    some = filled(cells[:_ENOUGH])
    joined = "".join(some)
    if not some or sum(map(str.isdigit, joined)) > 0.25 * len(joined) or is_media(some):
        return False
    words = sum(len(cell.split()) for cell in some)
    return words >= 2.5 * len(some) or sum(letter > "\u0e00" for letter in joined) >= 5 * len(some)


def is_varied(cells: Sequence[str], share: float) -> bool:
    """Whether there are at least `share` different values a cell."""
    return len(set(cells) - {""}) >= share * len(cells)


def has_few_values(cells: Sequence[str]) -> bool:
    """Whether the cells, or the items of their lists, could be classes."""
    counts = Counter(item for cell in filled(cells) for item in items(cell))
    return 2 <= len(counts) <= MOST_LABELS and len(counts) < counts.total() and len(counts) <= 4 + counts.total() / 2


def is_shares(cells: Sequence[str]) -> bool:
    """Numbers from 0 to 1, with fractions among them, and at most a few other cells."""
    counts = Counter(filled(cells))
    numbers = {cell: value for cell in counts if (value := number(cell)) is not None}
    numeric = sum(counts[cell] for cell in numbers) >= 0.95 * counts.total()
    return numeric and all(0 <= value <= 1 for value in numbers.values()) and any(v % 1 for v in numbers.values())


def is_quantity(cells: Sequence[str], consecutive: bool) -> bool:
    """Scores or counts: many different numbers. Classes are often numbered, so `consecutive` ones count on request."""
    values = {number(cell) for cell in set(filled(cells))}
    numbers = [value for value in values if value is not None]
    if None in values or len(numbers) <= 11:
        return False
    return consecutive or any(value % 1 for value in numbers) or max(numbers) - min(numbers) > 1.5 * len(numbers)


def is_media(cells: Sequence[str]) -> bool:
    some = filled(cells[:_ENOUGH])
    return 2 * sum(bool(_MEDIA.search(cell)) for cell in some) > len(some)


def is_spans(cells: Sequence[str]) -> bool:
    """Lists of character offsets, or tags of tokens such as `B-TOXIC`."""
    lists = [items(cell) for cell in filled(cells[:_ENOUGH])]
    values = {item.strip("[]() ") for each in lists for item in each}
    if "O" in values and values - {"O"} and all(re.match("O$|[BIES]-", value) for value in values):
        return True
    several = any(len(each) > 1 for each in lists)
    return several and len(values) > 30 and all(re.fullmatch(r"[\d, ]*", value) for value in values)
