"""A declared run-file format, applied to one subtask."""

import re
from contextlib import suppress
from dataclasses import dataclass
from string import Formatter

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import RunFormat, Subtask, Task, load_task, task_files
from hasoc_kit.core.task_schema import LANGUAGE_NAMES
from hasoc_kit.util.errors import HasocError, listing

_NAME, _CELLS = "{edition}_{lang}_{subtask}_{number}", ("id", "label", "text")
GENERIC = {
    "csv": RunFormat(name=f"{_NAME}.csv", cells=_CELLS),
    "tsv": RunFormat(name=f"{_NAME}.tsv", cells=_CELLS, separator="\t"),
    "jsonl": RunFormat(name=f"{_NAME}.jsonl", cells=_CELLS, syntax="jsonl"),
}


@dataclass(frozen=True)
class Form:
    declared: RunFormat
    subtask: Subtask
    fields: dict[str, str]
    """What stands in the braces of the name and the header."""

    @classmethod
    def of(cls, task: Task, subtask: str, format: str | None = None) -> "Form":
        own = task.subtask(subtask)
        owner = task if format in (None, task.name, *GENERIC) else _edition(str(format))
        declared = GENERIC.get(str(format), owner.run_file)
        if not {"label", f"label:{own.name}"} & set(declared.cells):
            raise HasocError(f"{owner.name}'s run files have no column for subtask {own.name}. Pass --format csv.")
        title = owner.subtasks.get(own.name, own).title or own.name
        return cls(
            declared, own, {"edition": task.name, "subtask": own.name, "n": str(ord(own.name) - 64), "title": title}
        )

    @classmethod
    def all(cls, task: Task, format: str | None = None) -> list["Form"]:
        """For each subtask that the format has a column for. The first always has one."""
        first, *rest = task.subtasks
        forms = [cls.of(task, first, format)]
        for name in rest:
            with suppress(HasocError):
                forms.append(cls.of(task, name, format))
        return forms

    @property
    def name(self) -> str:
        """With braces around what the user chooses."""
        return self._filled(self.declared.name)

    @property
    def generic(self) -> bool:
        return self.declared in GENERIC.values()

    @property
    def cells(self) -> list[str]:
        """As declared, with `label` for this subtask's column."""
        return ["label" if cell == f"label:{self.subtask.name}" else cell for cell in self.declared.cells]

    @property
    def header(self) -> list[str]:
        names = self.cells if self.declared.header is None else self.declared.header
        return [self._filled(name) for name in names]

    @property
    def extra(self) -> list[str]:
        """The columns that are copied from the posts' file."""
        return [cell for cell in self.cells if cell.partition(":")[0] not in ("id", "text", "label")]

    def _filled(self, template: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda field: self.fields.get(field[1], field[0]), template)

    def fits_name(self, name: str) -> bool:
        free = {"number": r"\d+"} | {field: re.escape(value) for field, value in self.fields.items()}
        parts = Formatter().parse(self.declared.name)
        pattern = "".join(re.escape(text) + (free.get(field, ".+") if field else "") for text, field, _, _ in parts)
        return bool(re.fullmatch(pattern, name))


def can_write(task: Task, dataset: Posts, format: str | None = None) -> bool:
    """Whether the posts have the columns that the format copies. One that stands in for the ids counts only once."""
    form = Form.of(task, next(iter(task.subtasks)), format)
    taken = dataset.ids if "id" in form.cells else None
    return all(dataset.columns.get(name, taken) != taken for name in form.extra)


def run_file_name(task: Task, lang: str, subtask: str, *, team: str, number: int, format: str | None = None) -> str:
    form = Form.of(task, subtask, format)
    if not re.fullmatch(r"\w[\w.-]{0,63}", team):
        raise HasocError(f"The team name {team!r} cannot stand in a file name. Use up to 64 letters, digits, - and _.")
    language = LANGUAGE_NAMES.get(lang, lang)
    return form.declared.name.format(
        **form.fields, team=team, number=number, lang=lang, LANG=lang.upper(), language=language
    )


def _edition(format: str) -> Task:
    if format.lower() not in task_files() and not format.endswith(".toml"):
        raise HasocError(f"There is no format {format!r}. Choose one of {listing([*GENERIC, *task_files()], 20)}.")
    return load_task(format)
