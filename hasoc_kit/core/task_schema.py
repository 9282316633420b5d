"""What a task file declares. docs/tasks.md describes every key."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from hasoc_kit.util.errors import HasocError, listing

Code = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_-]*$")]
Separator = Annotated[str, Meta(pattern=r'^[^"\r\n]$')]
LANGUAGE_NAMES = {"en": "english", "de": "german", "hi": "hindi", "mr": "marathi", "es": "spanish", "fr": "french"}


class Declared(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of a task file. A `ValueError` in `__post_init__` is reported with the table's place."""


class Subtask(Declared, frozen=True):
    columns: Annotated[tuple[str, ...], Meta(min_length=1)]
    labels: Annotated[tuple[str, ...], Meta(min_length=2)]
    name: str = ""
    title: str = ""
    neutral: str | None = None
    parent: str | None = None
    hateful: tuple[str, ...] = ()
    implies: dict[str, str] = {}
    """The parent's label that each label stands under."""
    aliases: dict[str, str] = {}
    not_applicable: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len({label.strip() for label in self.labels} - {""}) < len(self.labels):
            raise ValueError("a label is empty or listed twice")
        used = {self.neutral, *self.hateful, *self.implies, *self.aliases.values()} - {None}
        if unknown := used - set(self.labels):
            raise ValueError(f"{listing(sorted(map(str, unknown)))} is not among the labels {listing(self.labels)}")

    def contradicts(self, label: str | None, above: str | None) -> bool:
        """Whether a post cannot have both `label` and the parent's label `above`."""
        if label is None:
            return above in self.implies.values()
        return self.implies.get(label, above) != above


class Columns(Declared, frozen=True):
    id: tuple[str, ...] = ()
    text: tuple[str, ...] = ("text",)
    extra: tuple[str, ...] = ()


class Dialect(Declared, frozen=True):
    headerless: tuple[str, ...] = ()
    """The columns of a file that has no header."""
    plain_quotes: bool = False
    line: str | None = None
    """A regular expression whose named groups are the columns of a line."""

    def __post_init__(self) -> None:
        if self.line and not _compile(self.line).groupindex:
            raise ValueError("line has no named group, such as (?P<text>.*)")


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


class FileRule(Declared, frozen=True):
    """What a file is, if its name matches."""

    match: str
    split: Literal["train", "test"] | None = None
    subtask: str | None = None
    labels_only: bool = False

    def __post_init__(self) -> None:
        _compile(self.match)


class Download(Declared, frozen=True):
    url: str
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    lang: str | None = None


class Origin(Declared, frozen=True):
    homepage: str = ""
    licence: str = ""
    citation: str = ""
    note: str = ""
    downloads: tuple[Download, ...] = ()


class Published(Declared, frozen=True):
    system: str
    lang: str
    subtask: str
    score: float
    credit: str


class Task(Declared, frozen=True):
    name: str
    languages: Annotated[tuple[Code, ...], Meta(min_length=1)]
    subtasks: Annotated[dict[Annotated[str, Meta(pattern="^[A-Z]$")], Subtask], Meta(min_length=1)]
    title: str = ""
    metric: Literal["macro_f1", "harmonic_macro_f1", "weighted_f1", "accuracy"] = "macro_f1"
    bundled: bool = False
    """The data lies beside the built-in task file."""
    columns: Columns = field(default_factory=Columns)
    dialect: Dialect = field(default_factory=Dialect)
    run_file: RunFormat = field(default_factory=RunFormat)
    files: tuple[FileRule, ...] = ()
    source: Origin = field(default_factory=Origin)
    published: tuple[Published, ...] = ()

    def __post_init__(self) -> None:
        earlier: dict[str, Subtask] = {}
        for name, subtask in self.subtasks.items():
            implies = subtask.implies
            if subtask.parent:
                if (parent := earlier.get(subtask.parent)) is None:
                    raise ValueError(f"the parent of {name}, {subtask.parent}, is not a subtask declared before it")
                if unknown := set(implies.values()) - set(parent.labels):
                    raise ValueError(f"{name} implies {listing(sorted(unknown))}, which its parent does not have")
                if not implies and subtask.neutral and parent.neutral and len(parent.labels) == 2:
                    (other,) = set(parent.labels) - {parent.neutral}
                    implies = dict.fromkeys(subtask.labels, other) | {subtask.neutral: parent.neutral}
            earlier[name] = msgspec.structs.replace(subtask, name=name, implies=implies)
        self.subtasks.update(earlier)
        cells = {"id", "text", "label", *self.columns.extra, *(f"label:{name}" for name in earlier)}
        if unknown := set(self.run_file.cells) - cells:
            raise ValueError(f"run_file.cells holds {listing(sorted(unknown))}; it may hold {listing(sorted(cells))}")

    def language(self, lang: str | None) -> str:
        """`lang` if the task has it; for None, the task's only language."""
        if lang is None and len(self.languages) == 1:
            return self.languages[0]
        if lang not in self.languages:
            problem = f"has no language {lang!r} in its task file" if lang else "has several languages"
            raise HasocError(f"{self.name} {problem}. Pass --lang with one of: {listing(self.languages)}.")
        return str(lang)

    def subtasks_for(self, lang: str | None) -> list[Subtask]:
        languages = {self.language(lang)} if lang else set(self.languages)
        return [each for each in self.subtasks.values() if languages & set(each.languages or self.languages)]

    def subtask(self, name: str, lang: str | None = None) -> Subtask:
        offered = {each.name: each for each in self.subtasks_for(lang)}
        if name.upper() not in offered:
            where = f"{self.name} in {lang}" if lang else self.name
            raise HasocError(f"{where} has no subtask {name!r}. Pass --task with one of: {listing(offered)}.")
        return offered[name.upper()]

    def to_dict(self) -> dict[str, Any]:
        return msgspec.json.decode(msgspec.json.encode(self))

    @classmethod
    def from_dict(cls, declared: Any, where: str = "The stored task") -> "Task":
        try:
            return msgspec.convert(declared, cls)
        except msgspec.ValidationError as error:
            problem = str(error).replace("$.", "")
            raise HasocError(f"{where} is not a valid task: {problem}. `hasoc-kit tasks show` has examples.") from None


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None
