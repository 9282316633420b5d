"""The settings of the models that read words: the two baselines, `topk` and `edal-lstm`."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from hasoc_kit.core.recipes.base import (
    AS_PUBLISHED,
    EDAL_PAPER,
    Amount,
    Count,
    Length,
    NeuralRecipe,
    Positive,
    Rate,
    Recipe,
    Share,
    Size,
)

PLAIN_INPUTS = {"unit_vectors": False, "vector_dropout": 0, "pairs": 0}


class LinearRecipe(Recipe, frozen=True):
    model: ClassVar = "linear"

    c: Positive = 2.0


class FastTextRecipe(Recipe, frozen=True):
    model: ClassVar = "fasttext"

    dim: Count = 32
    epochs: Count = 25
    lr: Positive = 0.5
    buckets: Annotated[int, Meta(ge=1_000, le=10_000_000)] = 50_000


class WordRecipe(NeuralRecipe, frozen=True):
    """Networks whose input for a word is its fastText vector, a trained table's rows, or their sum."""

    when_absent: ClassVar = PLAIN_INPUTS | {"vector_scale": 0.1, "pretrained_scale": 0.1}

    max_tokens: Length = 128
    vectors: str = ""
    corpus: tuple[str, ...] = ()
    vector_dim: Size = 32
    vector_epochs: Count = 5
    unit_vectors: bool = True
    vector_scale: Amount = 0.05
    pretrained_scale: Amount = 0.15
    vector_dropout: Rate = 0.3
    pairs: Amount = 0.5
    table: Literal["ngrams", "words", "none"] = "ngrams"
    table_lr: Positive = 0.2
    width: Count = 48

    def __post_init__(self) -> None:
        if self.table == "none" and not self.has_vectors:
            raise ValueError("with table=none and vector_dim=0 a word has no input; change one of the two")

    @property
    def has_vectors(self) -> bool:
        return bool(self.vectors or self.corpus or self.vector_dim)


class TopkRecipe(WordRecipe, frozen=True):
    model: ClassVar = "topk"
    presets: ClassVar = {
        "default": {},
        "paper": AS_PUBLISHED
        | PLAIN_INPUTS
        | {"adversarial": 0, "pool": 3}
        | {"table": "none", "vector_dim": 300, "heads": 10, "head_width": 30, "dense": 128, "residual": False}
        | {"epochs": 5, "batch_size": 16, "lr": 1e-3, "beta2": 0.999, "weight_decay": 0, "dropout": 0},
    }
    when_absent: ClassVar = {"adversarial": 0}

    epochs: Count = 4
    lr: Positive = 1e-3
    schedule: Literal["linear", "constant"] = "constant"
    average: Share = 0.7
    table_lr: Positive = 0.25
    adversarial: Amount = 0.2
    layers: Count = 1
    blocks: Count = 2
    heads: Count = 2
    head_width: Count = 24
    k: Count = 3
    pool: Count = 8
    dense: Count = 64
    residual: bool = True


class LstmRecipe(WordRecipe, frozen=True):
    model: ClassVar = "edal-lstm"
    presets: ClassVar = {
        "default": {},
        "paper": EDAL_PAPER
        | PLAIN_INPUTS
        | {"table": "words", "vector_dim": 0, "width": 128, "hidden": 256, "lr": 5e-3, "batch_size": 64},
    }

    hidden: Count = 64
    lam: Amount = 0.1
