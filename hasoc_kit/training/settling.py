"""Settles a recipe: fills in the defaults that depend on the language or on the machine."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import structs

from hasoc_kit.core.recipes import EdalRecipe, EncoderRecipe, Recipe, WordRecipe, make_recipe, recipe_class
from hasoc_kit.core.recipes.pretrained import MULTILINGUAL, PAPER_ENCODER, listed
from hasoc_kit.training.encoder_choice import check_allowed, default_encoders, first_reachable
from hasoc_kit.util.errors import HasocError


def is_cuda(device: str, model: str) -> bool:
    """Refuses a device that is not there. Where the answer cannot matter to the model, torch is not loaded."""
    if device.lower() == "cpu" or (device.lower() == "auto" and not issubclass(recipe_class(model), EncoderRecipe)):
        return False
    from hasoc_kit.models.networks.devices import find_device

    return find_device(device).type == "cuda"


def settle_recipe(
    model: str,
    preset: str | None,
    settings: Mapping[str, Any],
    lang: str,
    cuda: bool = False,
    *,
    edition: str | None = None,
    labelled: bool = True,
) -> tuple[Recipe, str]:
    """The recipe with nothing left to a default that depends on the machine, and the name of its preset.

    Its encoder has not seen the `edition`, and without `labelled` it was not tuned on labelled data.
    """
    recipe, usual = make_recipe(model, preset, settings), next(iter(recipe_class(model).presets))
    if isinstance(recipe, WordRecipe):
        recipe = structs.replace(recipe, vectors=absolute(recipe.vectors), corpus=tuple(map(absolute, recipe.corpus)))
    if not isinstance(recipe, EncoderRecipe):
        return recipe, preset or usual

    lang = MULTILINGUAL if recipe.multilingual else lang
    if encoder := absolute(recipe.encoder):
        if encoder.startswith((".", "/", "~")) and not Path(encoder).is_dir():
            raise HasocError(f"The encoder {encoder} is no folder. Give --encoder DIR or a name on the hub.")
        check_allowed(encoder, edition, labelled=labelled)
    elif (preset, lang) == ("paper", "en"):
        encoder = PAPER_ENCODER
    else:
        encoder = first_reachable(default_encoders(model, lang, edition, labelled=labelled, gpu=cuda)).name
    entry = listed(encoder)
    # A large encoder gets adapters on a GPU too: tuned whole, its five folds would fill gigabytes of disk.
    whole = cuda and isinstance(recipe, EdalRecipe) and not (entry and entry.for_gpu)
    preset = preset or ("full" if whole else usual)
    suited = entry.settings.get(preset, {}) if entry else {}
    return make_recipe(model, preset, {**suited, **settings, "encoder": encoder}), preset


def absolute(name: str) -> str:
    """A path in full. A name that is no path, such as a model's on the hub, stays as it is."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib's raises for an unknown user)
    return str(path.resolve()) if name and path.exists() else name
