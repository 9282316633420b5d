"""What `auto` trains, in order of use for the time spent. A member that does not fit the budget is passed over."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

MOST_ROUNDS = 5


@dataclass(frozen=True)
class Member:
    label: str
    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    preset: str | None = None
    seed: int = 0
    extra: bool = False
    """Learns from the extra data first, if there is any."""
    stand_in: "Member | None" = None
    """A cheaper member, tried if this one does not fit."""


def members(lang: str, gpu: bool) -> Iterator[Member]:
    """The first is trained whatever the budget."""
    yield Member("linear", "linear")
    yield Member("topk", "topk")
    small = Member("edal-small", "edal", {"frozen": 0.33, "depth": 0.5}, "fast")
    yield Member("edal", "edal", preset="fast", stand_in=small)
