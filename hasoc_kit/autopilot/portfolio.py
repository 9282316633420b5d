"""The models that `auto` may train, and what each is expected to add to the official score.

The gains are rough priors from out-of-fold scores on HASOC 2020. They only order the work: what a member really adds is
measured after it is trained.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hasoc_kit.core.recipes.pretrained import ListedModel

SEEDS = 3
SOME, ALL = 9_000, 16_000  # posts of extra data


@dataclass(frozen=True)
class Member:
    label: str
    model: str
    gain: float
    settings: dict[str, Any] = field(default_factory=dict)
    preset: str | None = None
    seed: int = 0
    extra: int = 0
    """It first learns up to this many posts of extra data."""

    @property
    def encoder(self) -> str:
        return str(self.settings.get("encoder", ""))


Sizes = list[Member]
"""Forms of one member, from which the plan takes the best that fits, or none."""

FIRST = Member("linear", "linear", 1.0)
"""It is trained whatever the budget."""


def portfolio(encoders: Sequence[ListedModel], gpu: bool) -> list[Sizes]:
    """`encoders` are those that may be used, best first."""
    members = [[Member("topk", "topk", 0.004)], [Member("topk", "topk", 0.0015, extra=SOME)]]
    for rank, entry in enumerate(encoders[:2]):
        name, gain = "-second" * rank, (0.02 if entry.labelled else 0.004) / (1 + rank)
        probe = Member(f"probe{name}", "probe", gain, {"encoder": entry.name})
        lower_half = probe.settings | {"frozen": 0.33, "depth": 0.5}
        members.append([probe, replace(probe, label=f"probe-small{name}", gain=0.4 * gain, settings=lower_half)])
        sizes = [replace(each, label=each.label + name, gain=each.gain / (1 + 3 * rank)) for each in _edal(entry, gpu)]
        members.append(sizes)
        for seed in range(1, SEEDS) if gpu else ():
            members.append([replace(sizes[0], seed=seed, gain=sizes[0].gain / (8 * seed))])
    return members


def _edal(entry: ListedModel, gpu: bool) -> Sizes:
    """Extra data pays only after the full number of epochs, and not in an encoder that was tuned on labels already."""
    own, knows = {"encoder": entry.name}, entry.labelled
    usual = Member("edal", "edal", 0.008 if knows else 0.02, own, None if gpu else "fast")
    full, cut = [usual], [replace(usual, label="edal-short", gain=0.6 * usual.gain, settings=own | {"epochs": 1})]
    if not (knows or gpu):
        full.append(replace(usual, label="edal-deep", gain=0.023, settings=own | {"depth": 0.83, "lr": 7e-4}))
        cut.append(replace(usual, label="edal-small", gain=0.007, settings=own | {"depth": 0.5, "epochs": 1}))
    gains = {} if knows else {SOME: 1.5, ALL: 1.55}
    return [
        *full,
        *cut,
        *(replace(each, gain=each.gain * gains[posts], extra=posts) for each in full for posts in gains),
    ]
