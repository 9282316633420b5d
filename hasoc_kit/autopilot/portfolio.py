"""What `auto` trains, in order of use for the time spent. A member that does not fit the budget is passed over."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

SEEDS = 5
OTHER_ENCODERS = {"en": "sentence-transformers/all-mpnet-base-v2"}  # elsewhere the multilingual one
LARGE_ENCODERS = {"en": "FacebookAI/roberta-large", "de": "deepset/gbert-large"}
LARGE_MULTILINGUAL = "FacebookAI/xlm-roberta-large"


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
    """The first is trained whatever the budget. The first three are what `train` makes by default on a CPU."""
    yield Member("linear", "linear")
    yield Member("topk", "topk")
    yield Member("edal", "edal", stand_in=Member("edal-small", "edal", {"depth": 0.5}))
    for seed in range(SEEDS):
        for member in _networks(lang, gpu):
            yield _alone(member, seed)


def _networks(lang: str, gpu: bool) -> Iterator[Member]:
    yield Member("topk-net", "topk", extra=True)
    if gpu:
        large = {"encoder": LARGE_ENCODERS.get(lang, LARGE_MULTILINGUAL), "frozen": 0.25, "depth": 1, "lr": 3e-4}
        yield Member("edal-full", "edal", preset="full", extra=True)
        yield Member("edal-large", "edal", large, extra=True)
    deep = Member("edal-deep", "edal", {"depth": 0.83, "lr": 7e-4})
    yield replace(deep, extra=True, stand_in=deep)
    if lang in OTHER_ENCODERS:
        yield Member("edal-other", "edal", {"encoder": OTHER_ENCODERS[lang], "frozen": 0.5, "depth": 0.92})
    else:
        yield Member("edal-multilingual", "edal", {"multilingual": True, "depth": 0.75, "epochs": 3}, extra=True)
    yield Member("edal-lstm", "edal-lstm")


def _alone(member: Member, seed: int) -> Member:
    """Without a linear path, since the ensemble has one already."""
    stand_in = member.stand_in and _alone(member.stand_in, seed)
    return replace(member, seed=seed, stand_in=stand_in)
