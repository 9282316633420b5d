"""Which members to train in the time left, and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from hasoc_kit.autopilot.portfolio import Member
from hasoc_kit.training.job import Job

LEAST_GAIN = 0.001  # a member that is expected to add less is not worth its time


@dataclass(frozen=True)
class Option:
    member: Member
    job: Job
    gain: float
    seconds: float


def best_plan(choices: Sequence[Sequence[Option]], seconds: float) -> list[Option]:
    """At most one option of each choice, for the most gain in the time. Those that gain most a second come first."""
    plans: list[tuple[Option, ...]] = [()]
    for options in choices:
        useful = [option for option in options if option.gain >= LEAST_GAIN]
        longer = ((*plan, option) for plan, option in product(plans, useful))
        plans, best = sorted([*plans, *(plan for plan in longer if _seconds(plan) <= seconds)], key=_seconds), -1.0
        plans = [plan for plan in plans if _gain(plan) > best and (best := _gain(plan)) >= 0]  # slower must gain more
    return sorted(plans[-1], key=lambda option: -option.gain / max(option.seconds, 1e-9))


def _seconds(plan: Sequence[Option]) -> float:
    return sum(option.seconds for option in plan)


def _gain(plan: Sequence[Option]) -> float:
    return sum(option.gain for option in plan)
