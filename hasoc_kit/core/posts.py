"""Posts in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from hasoc_kit.util.files import digest


@dataclass(frozen=True)
class Dataset:
    """Posts in file order. Every list has one entry a post."""

    ids: list[str]
    texts: list[str]
    labels: dict[str, list[str | None]] = field(default_factory=dict)
    """By subtask, for those that the file labels. None where the subtask does not apply to the post."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """Further columns that the task declares, such as `tweet_id`."""
    rows: list[int] = field(default_factory=list)
    """Where each post stands in its file, as a spreadsheet counts rows. Empty if there is no file."""
    source: str = ""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of ids, texts and labels: the same however the file was saved."""
        return digest([self.ids, self.texts, self.labels])

    def take(self, indices: Iterable[int]) -> "Dataset":
        chosen = list(indices)
        return Dataset(
            ids=[self.ids[i] for i in chosen],
            texts=[self.texts[i] for i in chosen],
            labels={name: [values[i] for i in chosen] for name, values in self.labels.items()},
            columns={name: [values[i] for i in chosen] for name, values in self.columns.items()},
            rows=[self.rows[i] for i in chosen] if self.rows else [],
            source=self.source,
        )
