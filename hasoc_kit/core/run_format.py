"""The `[run_file]` table of a task file: what a leaderboard expects."""

import re
from collections.abc import Collection
from typing import Annotated, Literal

from msgspec import Meta

from hasoc_kit.core.declared import Declared
from hasoc_kit.util.errors import listing

Separator = Annotated[str, Meta(pattern=r'^[^"\r\n]$')]


class RunFormat(Declared, frozen=True):
    name: str = "{edition}_{lang}_{subtask}_{number}.csv"
    cells: tuple[str, ...] = ("id", "label")
    """`id`, `text`, `label`, `label:A` (filled only in a run of that subtask), or an extra column."""
    header: tuple[str, ...] | None = None
    """None names the columns as `cells` does. Empty means no header."""
    separator: Separator = ","
    syntax: Literal["csv", "plain", "jsonl"] = "csv"
    filler: str = ""
    ordered: bool = False

    def __post_init__(self) -> None:
        if self.header and len(self.header) != len(self.cells):
            raise ValueError("header and cells differ in length")
        if not any(cell.partition(":")[0] == "label" for cell in self.cells):
            raise ValueError("cells holds no label")
        known = ("edition", "team", "number", "lang", "LANG", "language", "subtask", "n", "title")
        for template in (self.name, *(self.header or ())):
            if set("{}") & set(re.sub(rf"\{{({'|'.join(known)})\}}", "", template)):
                raise ValueError(f"{template!r} may hold only these in braces: {', '.join(known)}")

    def check(self, extra: Collection[str], outputs: dict[str, tuple[str, ...]]) -> None:
        """Raise a ValueError unless the task has every cell. `outputs` holds the labels of each `Target.column`."""
        cells = {"id", "text", "label", *extra, *(f"label:{name}" for name in outputs)}
        if unknown := set(self.cells) - cells:
            raise ValueError(f"run_file.cells holds {listing(sorted(unknown))}; it may hold {listing(sorted(cells))}")
