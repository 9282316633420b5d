"""A recipe is every setting that shapes a model. A run stores its whole recipe."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec

from hasoc_kit.core.recipes.base import NeuralRecipe, Recipe
from hasoc_kit.core.recipes.encoders import EdalRecipe, EncoderRecipe, ProbeRecipe
from hasoc_kit.core.recipes.words import FastTextRecipe, LinearRecipe, LstmRecipe, TopkRecipe, WordRecipe
from hasoc_kit.util.errors import HasocError, listing

__all__ = [
    "EdalRecipe",
    "EncoderRecipe",
    "FastTextRecipe",
    "LinearRecipe",
    "LstmRecipe",
    "NeuralRecipe",
    "ProbeRecipe",
    "Recipe",
    "TopkRecipe",
    "WordRecipe",
]

RECIPES: dict[str, type[Recipe]] = {
    kind.model: kind for kind in (TopkRecipe, EdalRecipe, ProbeRecipe, LstmRecipe, LinearRecipe, FastTextRecipe)
}


def recipe_class(model: str) -> type[Recipe]:
    if model not in RECIPES:
        raise HasocError(f"There is no model {model!r}. Choose from {listing(RECIPES)}.")
    return RECIPES[model]


def make_recipe(model: str, preset: str | None = None, settings: Mapping[str, Any] | None = None) -> Recipe:
    """A model's named recipe (its first, if none is named) with `settings` on top. Values may be strings."""
    kind, settings = recipe_class(model), settings or {}
    if preset and preset not in kind.presets:
        raise HasocError(f"The model {model} has no recipe {preset!r}. Choose from {listing(kind.presets)}.")
    known = kind.__struct_fields__
    for key in settings:
        if key not in known:
            hint = "".join(f" Did you mean {close}?" for close in get_close_matches(key, known, 1))
            hint = f" To mix in the linear model, use --model {model}+linear." if key == "wide" else hint
            raise HasocError(f"The model {model} has no setting {key!r}.{hint} It has {listing(sorted(known), 99)}.")
    typed = {key: _as_typed(value, getattr(kind(), key)) for key, value in settings.items()}
    try:
        return msgspec.convert(kind.presets.get(preset or "", {}) | typed, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        what = f"The setting {(key := place.rstrip('`'))} cannot be {settings.get(key)!r}" if place else "Bad settings"
        raise HasocError(f"{what}: {problem}. docs/recipes.md lists the values.") from None


def stored_recipe(model: str, settings: Mapping[str, Any]) -> Recipe:
    """A stored run's recipe. A setting that is newer than the run takes its `when_absent` value, not the default."""
    absent = [vars(kind).get("when_absent", {}) for kind in reversed(recipe_class(model).__mro__)]
    return make_recipe(model, None, {key: value for table in [*absent, settings] for key, value in table.items()})


def read_settings(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise HasocError(f"{path} is not TOML in UTF-8 ({error}). Write one `key = value` a line.") from None


def _as_typed(value: Any, default: Any) -> Any:
    """A value from Python or the command line, in a form that msgspec converts: no paths, NumPy numbers or `.5`."""
    if isinstance(default, tuple):
        return [str(each) for each in (value if isinstance(value, list | tuple) else [value])]
    text = str(value)
    if isinstance(default, str):  # a name or a path keeps its letter case, and one of a few choices need not
        return text.lower() if default else text
    return "0" + text if text.startswith(".") else text
