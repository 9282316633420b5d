"""What the user chose, and what the draft tells the user in return."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hasoc_kit.util.errors import HasocError, listing

Ask = Callable[[str, list[str]], str]
"""Puts a question with its possible answers to the user, and returns what was typed."""


@dataclass(frozen=True)
class Given:
    """The options of `tasks new`. Whatever is left empty is inferred."""

    languages: Sequence[str] = ()
    text: str | None = None
    id: str | None = None
    context: str | None = None
    group: str | None = None
    labels: Sequence[str] = ()
    neutral: Sequence[str] = ()
    fillers: Sequence[str] = ()
    metric: str | None = None
    sample_submissions: Sequence[Path] = ()


@dataclass(frozen=True)
class Note:
    kind: Literal["found", "guessed", "check"]
    """The files settle it; they only suggest it; something in them needs a look."""
    key: str
    """The key of the task file that it is about, such as `subtasks.A.neutral`. Empty if there is none."""
    text: str


@dataclass
class Notes:
    ask: Ask | None = None
    made: list[Note] = field(default_factory=list)

    def found(self, key: str, text: str) -> None:
        self._add(Note("found", key, text))

    def guessed(self, key: str, text: str) -> None:
        self._add(Note("guessed", key, text))

    def check(self, key: str, text: str) -> None:
        self._add(Note("check", key, text))

    def choose(self, problem: str, option: str, choices: Sequence[str]) -> list[str]:
        """The user's choices where a guess could well be wrong. With nobody to ask, an error that names the option."""
        if self.ask is None or not choices:
            among = f", choosing from {quoted(choices, 30)}" if choices else ""
            raise HasocError(f"{problem} Pass {option}{among}.")
        answer = self.ask(problem, list(choices)).strip()
        chosen = [answer] if answer in choices else [part.strip() for part in answer.split(",")]
        if not set(chosen) <= set(choices):
            raise HasocError(f"{answer!r} is not among {quoted(choices, 30)}. Answer with one of them.")
        return chosen

    def _add(self, note: Note) -> None:
        if note not in self.made:
            self.made.append(note)


def quoted(values: Iterable[str], most: int = 8) -> str:
    """Cells or names from the user's files, for a message or a comment of one line."""
    return listing((repr(value[:60]) for value in values), most)
