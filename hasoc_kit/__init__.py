"""Train, compare and submit hate-speech classifiers for HASOC-style shared tasks.

Each name is imported when it is first used, so `import hasoc_kit` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from hasoc_kit.api import compare, ensemble, load, train
    from hasoc_kit.autopilot import auto
    from hasoc_kit.classifier import Classifier, Explanation
    from hasoc_kit.errors import HasocError
    from hasoc_kit.estimator import HasocClassifier
    from hasoc_kit.models.attention import AttentionHead, EDALLoss
    from hasoc_kit.runs import Run
    from hasoc_kit.sweeps import sweep

_HOMES = {
    "api": ("compare", "ensemble", "load", "train"),
    "classifier": ("Classifier", "Explanation"),
    "errors": ("HasocError",),
    "estimator": ("HasocClassifier",),
    "models.attention": ("AttentionHead", "EDALLoss"),
    "autopilot": ("auto",),
    "runs": ("Run",),
    "sweeps": ("sweep",),
}
__all__ = [
    "AttentionHead",
    "Classifier",
    "EDALLoss",
    "Explanation",
    "HasocClassifier",
    "HasocError",
    "Run",
    "auto",
    "compare",
    "ensemble",
    "load",
    "sweep",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
