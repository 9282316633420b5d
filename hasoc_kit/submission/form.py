"""A declared run-file format, applied to one subtask: which cells its file has, and what they are called."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from string import Formatter

from hasoc_kit.core.examples import targets_of
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.run_format import RunFormat, is_prediction, share_cells
from hasoc_kit.core.targets import Target
from hasoc_kit.core.task import Subtask, Task, load_task, task_files
from hasoc_kit.scoring.metrics import DISTANCE
from hasoc_kit.submission.probabilities import probability_names
from hasoc_kit.submission.tables import GENERIC
from hasoc_kit.util.errors import HasocError, listing


@dataclass(frozen=True)
class Form:
    task: Task
    declared: RunFormat
    subtask: Subtask
    subtasks: tuple[Subtask, ...]
    """All that the file holds: `subtask` alone, unless the file is joint."""
    title: str

    @classmethod
    def of(cls, task: Task, subtask: str, format: str | None = None, among: Collection[str] | None = None) -> "Form":
        """`format` is a generic format's name or another edition's. A joint file holds only subtasks `among` these."""
        own = task.subtask(subtask)
        owner = task if format in (None, task.name, *GENERIC) else _edition(str(format))
        official = owner.run_file_of(own.name) if own.name in owner.subtasks else owner.run_file
        named = [each for each in task.subtasks.values() if _has_cells(official, each)]
        if own not in named and format not in GENERIC:
            raise HasocError(f"{owner.name}'s run files have no column for subtask {own.name}. Pass --format csv.")
        joined = [each for each in named if among is None or each.name in (own.name, *among)]
        held = joined if official.joint and own in named else [own]
        title = owner.subtasks.get(held[0].name, held[0]).title or held[0].name
        return cls(task, GENERIC.get(str(format), official), own, tuple(held), title)

    @classmethod
    def all(cls, task: Task, format: str | None = None) -> list["Form"]:
        """For each subtask that the format has a column for."""
        forms = []
        for name in task.subtasks:
            with suppress(HasocError):
                forms.append(cls.of(task, name, format))
        return forms or [cls.of(task, next(iter(task.subtasks)), format)]  # which raises, and says why

    @property
    def generic(self) -> bool:
        return self.declared in GENERIC.values()

    @property
    def delimited(self) -> bool:
        return self.declared.syntax in ("csv", "plain")

    @cached_property
    def cells(self) -> list[str]:
        """As declared, with a bare `label` spelt out. Where no header fixes the width, it stands for every output."""
        if self.declared.header is None:
            spelt = [cell for subtask in self.subtasks for cell in _submitted_cells(self.task, subtask)]
        else:
            spelt = [f"label:{targets_of(self.task, self.subtask)[0].column}"]
        return [cell for declared in self.declared.cells for cell in (spelt if declared == "label" else [declared])]

    @property
    def extra(self) -> list[str]:
        """The columns that are copied from the posts' file."""
        return [cell for cell in self.cells if cell not in ("id", "text", *self.fixed) and not is_prediction(cell)]

    @property
    def unquoted(self) -> set[str]:
        """The cells that JSON holds as numbers or truth values."""
        listed = set(self.declared.unquoted)
        return listed | {cell for cell in self.cells if "label" in listed and cell.startswith("label:")}

    @property
    def fixed(self) -> dict[str, str]:
        """The text of each cell that is the same in every row."""
        return {cell: cell.removeprefix("fixed:") for cell in self.cells if cell.startswith("fixed:")}

    @cached_property
    def targets(self) -> list[Target]:
        """Those that the file holds labels or shares for."""
        found = (target for subtask in self.subtasks for target in targets_of(self.task, subtask))
        return [each for each in found if {f"label:{each.column}", f"share:{each.column}:1"} & set(self.cells)]

    @property
    def own_targets(self) -> list[Target]:
        return [target for target in self.targets if target.subtask == self.subtask.name]

    @cached_property
    def names(self) -> list[str]:
        """What each cell's column is called."""
        if self.declared.header:
            return [self._filled(name) for name in self.declared.header]
        columns = {each.name: each.columns[0] for each in self.subtasks}
        distinct = len({"id", "text", *columns.values()}) == len(columns) + 2
        plain = {f"label:{name}": column if distinct else name for name, column in columns.items()}
        plain |= {f"label:{self.subtask.name}": "label"} if len(self.subtasks) == 1 else {}
        plain |= {f"label:{target.output}": target.output for target in self.targets if target.output}
        shares = [cell for target in self.targets for cell in shares_of(target)]
        plain |= zip(shares, probability_names({each.column: each.labels for each in self.targets}), strict=True)
        return [plain.get(cell, cell) for cell in self.cells]

    @property
    def header(self) -> list[str]:
        """Empty if the format has none."""
        return [] if self.declared.header == () else self.names

    @property
    def fields(self) -> dict[str, str]:
        """What stands in the braces of the file's name and the header."""
        letters = "".join(each.name for each in self.subtasks)
        return {"edition": self.task.name, "subtask": letters, "n": str(ord(letters[0]) - 64), "title": self.title}

    @property
    def name(self) -> str:
        """The file's name, with braces around what the user chooses."""
        return self._filled(self.declared.name)

    def fits_name(self, name: str) -> bool:
        free = {"number": r"\d+"} | {field: re.escape(value) for field, value in self.fields.items()}
        parts = Formatter().parse(self.declared.name)
        pattern = "".join(re.escape(text) + (free.get(field, ".+") if field else "") for text, field, _, _ in parts)
        return bool(re.fullmatch(pattern, name))

    def wanted(self, posts: Posts) -> list[bool]:
        """Which posts get a row."""
        if not self.declared.only_applicable:
            return [True] * len(posts)
        return [any(row) for row in zip(*(applicable(each, posts) for each in self.subtasks), strict=True)]

    def _filled(self, template: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda field: self.fields.get(field[1], field[0]), template)


def shares_of(target: Target) -> list[str]:
    """The cells for a target's shares. A format that has any of them has the last."""
    return share_cells(target.column, len(target.labels))


def applicable(subtask: Subtask, posts: Posts) -> Sequence[bool]:
    """Whether the subtask applies to each post, by its labels or its parent's. Without either, it applies to all."""
    if own := posts.labels.get(subtask.name):
        return [label is not None for label in own]
    if subtask.implies and (above := posts.labels.get(subtask.parent or "")):
        return [label in subtask.implies.values() for label in above]
    return [True] * len(posts)


def _submitted_cells(task: Task, subtask: Subtask) -> list[str]:
    """The label of each output, or its shares where they are what is scored."""
    if task.metric_of(subtask.name) != DISTANCE:
        return [f"label:{output}" for output in subtask.outputs]
    shares = [cell for output, labels in subtask.outputs.items() for cell in share_cells(output, len(labels))]
    return shares if subtask.derived else [f"label:{subtask.name}", *shares]


def _has_cells(declared: RunFormat, subtask: Subtask) -> bool:
    cells = {"label", *(cell for output in subtask.outputs for cell in (f"label:{output}", f"share:{output}:1"))}
    return bool(cells & set(declared.cells))


def _edition(format: str) -> Task:
    if format.lower() not in task_files() and not format.endswith(".toml"):
        raise HasocError(f"There is no format {format!r}. Choose one of {listing([*GENERIC, *task_files()], 30)}.")
    return load_task(format)
