"""What a task file declares. docs/tasks.md describes every key."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from hasoc_kit.core.declared import Declared
from hasoc_kit.core.run_format import RunFormat
from hasoc_kit.util.errors import HasocError, listing

Code = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_-]*$")]
Metric = Literal["macro_f1", "harmonic_macro_f1", "weighted_f1", "accuracy", "jensen_shannon"]
VoteRule = Literal["majority", "shares", "most", "any", "all", "disagree", "binary_shares"]
LANGUAGE_NAMES = {
    **{"en": "english", "de": "german", "es": "spanish", "fr": "french"},
    **{"hi": "hindi", "mr": "marathi", "as": "assamese", "bn": "bengali", "brx": "bodo"},
}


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
    votes: bool = False
    """Its column holds each annotator's label, or the share of them that chose the second of two labels."""
    derived: dict[str, VoteRule] = {}
    """The outputs that are submitted and scored, each with the rule that derives it from the votes."""
    metric: Metric | None = None
    run_file: RunFormat | None = None
    """These two replace the task's."""

    def __post_init__(self) -> None:
        if len({label.strip() for label in self.labels} - {""}) < len(self.labels):
            raise ValueError("a label is empty or listed twice")
        used = {self.neutral, *self.hateful, *self.implies, *self.aliases.values()} - {None}
        if unknown := used - set(self.labels):
            raise ValueError(f"{listing(sorted(map(str, unknown)))} is not among the labels {listing(self.labels)}")
        if self.derived and not (self.votes and self.neutral):
            raise ValueError("derived outputs need votes = true and a neutral label")
        if sum(rule in ("majority", "shares") for rule in self.derived.values()) > 1:
            raise ValueError("only one derived output may have the rule majority or shares")

    @property
    def outputs(self) -> dict[str, tuple[str, ...]]:
        """The labels of each thing that is submitted: the subtask itself, or else its derived outputs."""
        own = ("majority", "shares")
        derived = {name: self.labels if rule in own else ("0", "1") for name, rule in self.derived.items()}
        return derived or {self.name: self.labels}

    def contradicts(self, label: str | None, above: str | None) -> bool:
        """Whether a post cannot have both `label` and the parent's label `above`."""
        if label is None:
            return above in self.implies.values()
        return self.implies.get(label, above) != above


class Columns(Declared, frozen=True):
    id: tuple[str, ...] = ()
    text: tuple[str, ...] = ("text",)
    extra: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    split: tuple[str, ...] = ()


class Dialect(Declared, frozen=True):
    headerless: tuple[str, ...] = ()
    """The columns of a file that has no header."""
    plain_quotes: bool = False
    line: str | None = None
    """A regular expression whose named groups are the columns of a line."""

    def __post_init__(self) -> None:
        if self.line and not _compile(self.line).groupindex:
            raise ValueError("line has no named group, such as (?P<text>.*)")


class FileRule(Declared, frozen=True):
    """What a file is, if its name matches. A pattern that holds a `/` is searched in the whole path."""

    match: str
    split: Literal["train", "dev", "test"] | None = None
    subtask: str | None = None
    lang: str | None = None
    labels_only: bool = False
    skip: bool = False

    def __post_init__(self) -> None:
        _compile(self.match)


class Download(Declared, frozen=True):
    url: str
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    lang: str | None = None
    splits: tuple[Literal["train", "dev", "test"], ...] = ()
    """The splits in the file, so that nobody is sent to download one that is not there. Empty if not known."""


class Origin(Declared, frozen=True):
    homepage: str = ""
    licence: str = ""
    citation: str = ""
    note: str = ""
    registration: bool = False
    """The authors ask people to register before they download."""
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
    metric: Metric = "macro_f1"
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
        outputs = {name: labels for each in earlier.values() for name, labels in each.outputs.items()}
        distributions = [each for each in earlier.values() if self.metric_of(each.name) == "jensen_shannon"]
        calibrated = [output for each in distributions for output in each.outputs]
        for name in earlier:
            self.run_file_of(name).check(self.columns.extra, outputs, calibrated)
        for rule in self.files:
            if rule.lang and rule.lang not in self.languages:
                raise ValueError(f"the files that match {rule.match!r} have a lang that is not among the languages")

    def metric_of(self, subtask: str) -> str:
        return self.subtasks[subtask].metric or self.metric

    def run_file_of(self, subtask: str) -> RunFormat:
        return self.subtasks[subtask].run_file or self.run_file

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
