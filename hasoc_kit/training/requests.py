"""What `--model`, `--recipe` and `--set` ask for, when `--model` may name several models, as in `topk+linear`."""

from collections.abc import Mapping
from typing import Any

from hasoc_kit.core.recipes import Recipe, make_recipe, recipe_class
from hasoc_kit.models import model_class
from hasoc_kit.training.extra_data import with_extra_data
from hasoc_kit.training.job import Job
from hasoc_kit.training.settling import is_cuda, settle_recipe
from hasoc_kit.training.split import Split
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace


def jobs_for(
    split: Split,
    lang: str,
    subtask: str,
    model: str,
    preset: str | None,
    settings: Mapping[str, Any],
    seed: int,
    extra_data: bool | None,
    device: str,
    workspace: Workspace,
) -> list[Job]:
    """A job for each model. A named recipe, a setting and extra data each apply to the models that can take them."""
    models = [name.strip().lower() for name in model.split("+")]
    if len(set(models)) < len(models):
        raise HasocError(f"{model} names a model twice. For two seeds, train each and use `hasoc-kit ensemble`.")
    if preset and not any(preset in recipe_class(name).presets for name in models):
        make_recipe(models[0], preset)  # raises, with the choices
    own, jobs = settings_by_model(models, settings), []
    takers = [name for name in models if extra_data and model_class(name).learns_from_extra]
    if extra_data and not takers:
        raise HasocError(f"The model {model} cannot use extra data. Leave out --extra-data.")
    for name in models:
        own_preset = preset if preset in recipe_class(name).presets else None
        recipe, own_preset = settle_recipe(
            name,
            own_preset,
            own[name],
            "+".join(split.languages),
            is_cuda(device, name),
            edition=split.task.name,
            labelled=extra_data is not False,
        )
        job = Job(split, lang, subtask, recipe, own_preset, seed, named=named_encoder(recipe, own[name]))
        jobs.append(with_extra_data(job, workspace) if name in takers else job)
    return jobs


def named_encoder(recipe: Recipe, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {"encoder": recipe.to_dict()["encoder"]} if settings.get("encoder") else {}


def settings_by_model(models: list[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each model gets the settings that it has, and `MODEL.KEY` is for that model alone. Others are refused."""
    found: dict[str, dict[str, Any]] = {model: {} for model in models}
    for full in sorted(settings, key=lambda full: "." in full):
        owner, _, key = full.rpartition(".")
        if owner and owner not in models:
            raise HasocError(
                f"The setting {full} is for the model {owner!r}, which is not among {listing(models)}. "
                "Add the model, or take the setting out."
            )
        takers = [model for model in ([owner] if owner else models) if key in recipe_class(model).__struct_fields__]
        if not takers:
            make_recipe(owner or models[0], None, {key: None})  # raises, with the choices
        for model in takers:
            found[model][key] = settings[full]
    return found
