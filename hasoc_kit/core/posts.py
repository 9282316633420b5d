"""Posts in memory: what readers give, models read and run files label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import chain
from typing import Any

from hasoc_kit.util.files import digest


@dataclass(frozen=True)
class Posts:
    """Posts in file order. Every list has one entry a post, or is empty if the file has no such thing."""

    ids: list[str]
    texts: list[str]
    labels: dict[str, list[str | None]] = field(default_factory=dict)
    """By subtask, for those that the file labels. None where the subtask does not apply to the post."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """Further columns that the task declares, such as `tweet_id`."""
    rows: list[int] = field(default_factory=list)
    """Where each post stands in its file, as a spreadsheet counts rows."""
    source: str = ""
    contexts: list[str] = field(default_factory=list)
    """What a reader saw before each post, such as the posts above it in a thread: oldest first, one a line."""
    groups: list[str] = field(default_factory=list)
    """Posts with the same value, such as those of one thread, stay in one fold and are resampled together."""
    votes: dict[str, list[list[float]]] = field(default_factory=dict)
    """By subtask: the share of a post's annotators that chose each label, in the order of the subtask's labels.
    `labels` then holds the label with the most votes, and the earliest of them on a tie."""

    @classmethod
    def of(cls, texts: Sequence[str], contexts: Sequence[str] = ()) -> "Posts":
        """Unlabelled posts, numbered from 1."""
        return cls([str(number) for number in range(1, len(texts) + 1)], list(texts), contexts=list(contexts))

    @classmethod
    def joined(cls, parts: Sequence["Posts"]) -> "Posts":
        """The parts one after another. What only some parts have is left blank for the others; ids may repeat."""

        def join(lists: Iterable[list[Any] | None], blank: Any) -> list[Any]:
            found = list(lists)
            filled = (values or [blank] * len(part) for values, part in zip(found, parts, strict=True))
            return list(chain.from_iterable(filled)) if any(found) else []

        def join_each(name: str, blank: Any) -> dict[str, list[Any]]:
            tables = [getattr(part, name) for part in parts]
            return {key: join((table.get(key) for table in tables), blank) for key in dict.fromkeys(chain(*tables))}

        return cls(
            ids=join((part.ids for part in parts), ""),
            texts=join((part.texts for part in parts), ""),
            labels=join_each("labels", None),
            columns=join_each("columns", ""),
            rows=join((part.rows for part in parts), 0),
            source=" + ".join(part.source for part in parts),
            contexts=join((part.contexts for part in parts), ""),
            groups=join((part.groups for part in parts), ""),
            votes=join_each("votes", []),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a model can learn from: the same however the file was saved."""
        optional = [self.contexts, self.groups, self.votes]
        return digest([self.ids, self.texts, self.labels, *(optional if any(optional) else ())])

    @cached_property
    def identity(self) -> str:
        """A hash of which posts these are, whatever their order, spacing and labels."""
        return digest(sorted((post, text.split()) for post, text in zip(self.ids, self.texts, strict=True)))

    def take(self, indices: Iterable[int]) -> "Posts":
        chosen = list(indices)

        def part(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: part(values) for name, values in value.items()}
            return [value[index] for index in chosen] if value and isinstance(value, list) else value

        return Posts(**{each.name: part(getattr(self, each.name)) for each in fields(self)})
