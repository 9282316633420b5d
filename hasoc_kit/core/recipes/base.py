"""The settings that all models have, and those that all networks have. docs/recipes.md explains each."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta

from hasoc_kit.core.text import Preprocessing

Count = Annotated[int, Meta(ge=1, le=100_000)]
Size = Annotated[int, Meta(ge=0, le=100_000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(ge=0, le=0.95)]
Amount = Annotated[float, Meta(ge=0, le=1e6)]
Positive = Annotated[float, Meta(ge=1e-12, le=1e6)]
Length = Annotated[int, Meta(ge=4, le=8192)]

AS_PUBLISHED = {"joint": False, "balance": 0, "schedule": "constant", "average": 0}
EDAL_PAPER = AS_PUBLISHED | {"lam": 10, "links": "drop", "emoji": "drop", "punctuation": "drop"}


class Recipe(Preprocessing, frozen=True):
    model: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]] = {"default": {}}
    """Named recipes, as changes to the defaults. The first is the default."""
    when_absent: ClassVar[dict[str, Any]] = {}
    """For each setting that stored runs may lack, the value that describes them. Base classes' entries count too."""
    uses_gpu: ClassVar[bool] = False
    suits_mps: ClassVar[bool] = False
    """Whether `--device auto` takes Apple's GPU, which compiles and keeps a graph for every shape of batch."""

    joint: bool = True
    inform: Share = 0.15
    balance: Share = 1.0
    context: bool = True

    def to_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class NeuralRecipe(Recipe, frozen=True):
    when_absent: ClassVar = {"average": 0}
    uses_gpu: ClassVar = True

    epochs: Count = 3
    extra_epochs: Count = 1
    batch_size: Count = 32
    lr: Positive = 2e-3
    schedule: Literal["linear", "constant"] = "linear"
    beta2: Annotated[float, Meta(ge=0, le=0.9999)] = 0.99
    weight_decay: Share = 0.01
    dropout: Rate = 0.1
    max_tokens: Length = 64
    average: Share = 0.0
