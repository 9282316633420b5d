"""The recipes that a sweep tries: every combination of the values, or a seeded random draw."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Any

from hasoc_kit.core.recipes import make_recipe, recipe_class
from hasoc_kit.sweeps.spec import MOST_RUNS, Spec
from hasoc_kit.training.requests import settings_by_model
from hasoc_kit.util.errors import HasocError

NUMBER = r"[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
DRAWS = 100  # for each trial, before the space counts as used up


@dataclass(frozen=True)
class Candidate:
    model: str
    preset: str | None
    settings: dict[str, Any]


@dataclass(frozen=True)
class Range:
    """Both ends included."""

    low: float
    high: float
    log: bool
    whole: bool

    def at(self, share: float) -> float:
        low, high = self.low, self.high + self.whole
        value = low * (high / low) ** share if self.log else low + (high - low) * share
        return min(max(int(value) if self.whole else float(f"{value:.3g}"), self.low), self.high)


def candidates(spec: Spec) -> list[Candidate]:
    """A setting or a named recipe applies to the models that have it. One that none has is refused."""
    models = list(dict.fromkeys(model.lower() for model in spec.model))
    for preset in spec.recipe:
        if not any(preset in recipe_class(model).presets for model in models):
            make_recipe(models[0], preset)  # raises, with the choices
    found = []
    for model, wanted in settings_by_model(models, spec.settings).items():
        axes = {key: [_parsed(model, key, value) for value in wanted[key]] for key in sorted(wanted)}
        presets: list[str | None] = [name for name in spec.recipe if name in recipe_class(model).presets]
        if spec.trials:
            found += _search(model, presets or [None], axes, spec.trials, spec.search_seed)
        else:
            found += _grid(model, presets or [None], axes)
    return found


def _parsed(model: str, key: str, value: Any) -> Any:
    """A Range, or the value in the setting's own type."""

    def checked(each: Any) -> Any:
        return getattr(make_recipe(model, None, {key: each}), key)

    if not (found := re.fullmatch(rf"({NUMBER})\.\.({NUMBER})(:log)?", str(value).lower())):
        return checked(value)
    low, high = checked(found[1]), checked(found[2])
    if not isinstance(low, int | float) or low >= high or (found[3] and low <= 0):
        raise HasocError(
            f"Found {key}={value}. A range is LOW..HIGH for a numeric setting, or LOW..HIGH:log with LOW above 0."
        )
    return Range(low, high, bool(found[3]), isinstance(low, int))


def _grid(model: str, presets: list[str | None], axes: dict[str, list[Any]]) -> Iterator[Candidate]:
    listed = [[each for value in values for each in _every(key, value)] for key, values in axes.items()]
    check_size(len(presets) * math.prod(map(len, listed)))
    for preset, *values in product(presets, *listed):
        yield Candidate(model, preset, dict(zip(axes, values, strict=True)))


def _every(key: str, value: Any) -> list[Any]:
    if not isinstance(value, Range):
        return [value]
    if value.log or not value.whole:
        raise HasocError(
            f"A grid cannot try every {key} from {value.low:g} to {value.high:g}. "
            "List the values, or search at random with --trials N."
        )
    return list(range(int(value.low), int(value.high) + 1))


def _search(
    model: str, presets: list[str | None], axes: dict[str, list[Any]], trials: int, seed: int
) -> list[Candidate]:
    """Distinct draws. More trials begin with the same ones, so a search can be extended."""
    share = Random(f"{seed} {model}").random  # the one method whose numbers Python never changes

    def pick(values: list[Any]) -> Any:
        value = values[int(share() * len(values))]
        return value.at(share()) if isinstance(value, Range) else value

    drawn: dict[str, Candidate] = {}
    for _ in range(DRAWS * trials):
        candidate = Candidate(model, pick(presets), {key: pick(values) for key, values in axes.items()})
        drawn.setdefault(repr(candidate), candidate)
        if len(drawn) == trials:
            break
    return list(drawn.values())


def check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise HasocError(
            f"The sweep has {runs:,} runs or more; the limit is {MOST_RUNS:,}. List fewer values, or use --trials N."
        )
