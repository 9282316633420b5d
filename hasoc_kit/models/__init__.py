"""The models, behind one interface. A model's module is imported when it is first used."""

from importlib import import_module
from typing import Any

from hasoc_kit.models.base import Model

MODELS = {
    "topk": "topk.model:Topk",
    "edal": "edal.transformer:Edal",
    "probe": "probe.model:Probe",
    "edal-lstm": "edal.lstm:EdalLstm",
    "linear": "linear:Linear",
    "fasttext": "fasttext:FastText",
}


def model_class(name: str) -> type[Model[Any, Any]]:
    module, attribute = MODELS[name].split(":")
    return getattr(import_module(f"{__name__}.{module}"), attribute)  # type: ignore[no-any-return]
