"""The settings of the models that stand on a pretrained encoder."""

from typing import ClassVar

from hasoc_kit.core.recipes.base import EDAL_PAPER, Amount, Count, Length, NeuralRecipe, Positive, Recipe, Share, Size

_WHOLE_ENCODER = {"frozen": 0, "depth": 1, "rank": 0, "lr": 2e-5, "batch_size": 32, "epochs": 3}


class EdalRecipe(NeuralRecipe, frozen=True):
    model: ClassVar = "edal"
    presets: ClassVar = {
        "fast": {},
        "full": _WHOLE_ENCODER | {"lr": 3e-5, "head_lr": 1e-3, "epochs": 4},
        "paper": EDAL_PAPER | _WHOLE_ENCODER | {"head_lr": 2e-5},
    }
    when_absent: ClassVar = {"context_tokens": 0}
    suits_mps: ClassVar = True

    lowercase: bool = False
    inform: Share = 0.5
    balance: Share = 0.75
    epochs: Count = 2
    batch_size: Count = 16
    lr: Positive = 1e-3
    max_tokens: Length = 128
    context_tokens: Size = 64
    encoder: str = ""
    multilingual: bool = False
    frozen: Share = 0.33
    depth: Share = 0.67
    rank: Size = 16
    head_lr: Positive = 2e-3
    lam: Amount = 0.05


class ProbeRecipe(Recipe, frozen=True):
    """Its defaults for the text and for `frozen` are those of `edal`, so that the two share the lower layers' pass."""

    model: ClassVar = "probe"
    uses_gpu: ClassVar = True
    suits_mps: ClassVar = True

    lowercase: bool = False
    inform: Share = 0.25
    balance: Share = 0.75
    max_tokens: Length = 128
    encoder: str = ""
    multilingual: bool = False
    frozen: Share = 0.33
    depth: Share = 1.0
    c: Positive = 0.7


EncoderRecipe = EdalRecipe | ProbeRecipe
