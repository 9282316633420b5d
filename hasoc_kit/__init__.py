"""Train, compare and submit hate-speech classifiers for HASOC-style shared tasks.

Each name is imported when it is first used, so `import hasoc_kit` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from hasoc_kit.api import compare, ensemble, folds, import_run, load, predict, results, train
    from hasoc_kit.autopilot.pilot import auto
    from hasoc_kit.estimator import HasocClassifier
    from hasoc_kit.models.networks.attention import AttentionHead, EDALLoss
    from hasoc_kit.prediction.classifier import Classifier
    from hasoc_kit.prediction.explaining import Explanation
    from hasoc_kit.runs.run import Run
    from hasoc_kit.sweeps import sweep
    from hasoc_kit.util.errors import HasocError

_HOMES = {
    "api": ("compare", "ensemble", "folds", "import_run", "load", "predict", "results", "train"),
    "prediction.classifier": ("Classifier",),
    "prediction.explaining": ("Explanation",),
    "util.errors": ("HasocError",),
    "estimator": ("HasocClassifier",),
    "models.networks.attention": ("AttentionHead", "EDALLoss"),
    "autopilot.pilot": ("auto",),
    "runs.run": ("Run",),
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
    "folds",
    "import_run",
    "load",
    "predict",
    "results",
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
