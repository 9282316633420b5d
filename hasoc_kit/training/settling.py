"""Settles a recipe: fills in the defaults that depend on the language or on the machine."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import structs

from hasoc_kit.core.recipes import (
    EdalRecipe,
    Recipe,
    WordRecipe,
    make_recipe,
    recipe_class,
)
from hasoc_kit.core.recipes.encoders import ENCODERS, MULTILINGUAL, PAPER_ENCODER
from hasoc_kit.util.errors import HasocError


def is_cuda(device: str, model: str) -> bool:
    """Refuses a device that is not there. Where the answer cannot matter to the model, torch is not loaded."""
    if device.lower() == "cpu" or (device.lower() == "auto" and model != EdalRecipe.model):
        return False
    from hasoc_kit.models.networks.devices import find_device

    return find_device(device).type == "cuda"


def settle_recipe(
    model: str, preset: str | None, settings: Mapping[str, Any], lang: str, cuda: bool = False
) -> tuple[Recipe, str]:
    """The recipe with nothing left to a default that depends on the machine, and the name of its preset."""
    if cuda and model == EdalRecipe.model:
        preset = preset or "full"
    preset = preset or next(iter(recipe_class(model).presets))
    recipe = make_recipe(model, preset, settings)
    if isinstance(recipe, EdalRecipe):
        usual = PAPER_ENCODER if (preset, lang) == ("paper", "en") else ENCODERS.get(lang, MULTILINGUAL)
        usual = MULTILINGUAL if recipe.multilingual else usual
        recipe = structs.replace(recipe, encoder=absolute(recipe.encoder) or usual)
        if recipe.encoder.startswith((".", "/", "~")) and not Path(recipe.encoder).is_dir():
            raise HasocError(f"The encoder {recipe.encoder} is no folder. Give --encoder DIR or a name on the hub.")
    elif isinstance(recipe, WordRecipe):
        recipe = structs.replace(recipe, vectors=absolute(recipe.vectors), corpus=tuple(map(absolute, recipe.corpus)))
    return recipe, preset


def absolute(name: str) -> str:
    """A path in full. A name that is no path, such as a model's on the hub, stays as it is."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib's raises for an unknown user)
    return str(path.resolve()) if name and path.exists() else name
