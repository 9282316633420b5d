"""The `[run_file]` table of a task file: what a leaderboard expects."""

import re
from collections.abc import Collection
from itertools import chain
from typing import Annotated, Literal

from msgspec import Meta

from hasoc_kit.core.declared import Declared
from hasoc_kit.util.errors import listing

Separator = Annotated[str, Meta(pattern=r'^[^"\r\n]$')]


class RunFormat(Declared, frozen=True):
    name: str = "{edition}_{lang}_{subtask}_{number}.csv"
    cells: tuple[str, ...] = ("id", "label")
    """Each is `id`, `text`, an extra column of the posts, `fixed:TEXT` (the same in every row), or a prediction:

    - `label`: the label for the subtask that the file is for;
    - `label:NAME`: the label for an output, which is a subtask's letter or the name of a derived output;
    - `share:NAME:I`: the probability of that output's label number I, counted from 0. Of two labels, the second's
      share may stand alone.
    """
    header: tuple[str, ...] | None = None
    """None names the columns as `cells` does. Empty means no header."""
    separator: Separator = ","
    syntax: Literal["csv", "plain", "jsonl", "json", "xlsx"] = "csv"
    unquoted: tuple[str, ...] = ()
    """The cells that JSON holds as numbers, or as true and false, and not as strings."""
    filler: str = ""
    """What stands in the cells of other subtasks, unless the file is `joint`."""
    ordered: bool = False
    """The rows must be in the order of the test file."""
    joint: bool = False
    """One file holds every subtask that `cells` names."""
    zip: bool = False
    """The leaderboard takes the file in a flat zip."""
    only_applicable: bool = False
    """A subtask that applies under one label of its parent has rows for those posts alone."""

    def __post_init__(self) -> None:
        if self.header and len(self.header) != len(self.cells):
            raise ValueError("header and cells differ in length")
        if not any(map(is_prediction, self.cells)):
            raise ValueError("cells holds no label")
        if self.unquoted and (self.syntax not in ("json", "jsonl") or not set(self.unquoted) <= set(self.cells)):
            raise ValueError("unquoted lists some of cells, and is for the syntaxes json and jsonl")
        if self.joint and "label" in self.cells:
            raise ValueError("a joint file names each label's subtask, as in label:A")
        known = ("edition", "team", "number", "lang", "LANG", "language", "subtask", "n", "title")
        for template in (self.name, *(self.header or ())):
            if set("{}") & set(re.sub(rf"\{{({'|'.join(known)})\}}", "", template)):
                raise ValueError(f"{template!r} may hold only these in braces: {', '.join(known)}")

    def check(self, extra: Collection[str], outputs: dict[str, tuple[str, ...]], calibrated: Collection[str]) -> None:
        """Raise a ValueError unless the task has every cell.

        `outputs` holds the labels of each `Target.column`. `calibrated` names those with the metric jensen_shannon.
        """
        shares = {name: share_cells(name, len(labels)) for name, labels in outputs.items()}
        cells = ["id", "text", "label", *extra, *(f"label:{name}" for name in outputs), *chain(*shares.values())]
        if unknown := {cell for cell in self.cells if not cell.startswith("fixed:")} - set(cells):
            raise ValueError(f"run_file.cells holds {listing(sorted(unknown))}; it may hold {listing(cells, 20)}")
        for name, group in shares.items():
            if not set(group) & set(self.cells):
                continue
            needed = group[1:] if len(group) == 2 else group
            if missing := [cell for cell in needed if cell not in self.cells]:
                raise ValueError(f"run_file.cells lacks {listing(missing)}: the shares of {name} must add up to 1")
            if name not in calibrated:
                raise ValueError(
                    f'run_file.cells holds shares of {name}, so its subtask needs metric = "jensen_shannon": '
                    "under any other metric, probabilities favour the rare labels"
                )


def is_prediction(cell: str) -> bool:
    """Whether a cell holds a label or a share, and not something copied from the posts."""
    return cell == "label" or cell.startswith(("label:", "share:"))


def share_cells(output: str, labels: int) -> list[str]:
    """The cells for the shares of an output with so many labels."""
    return [f"share:{output}:{number}" for number in range(labels)]
