"""The settings of the models that read words: the two baselines, `topk` and `edal-lstm`."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from hasoc_kit.core.recipes.base import AS_PUBLISHED, EDAL_PAPER, Amount, Count, NeuralRecipe, Positive, Recipe, Size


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

    vectors: str = ""
    corpus: tuple[str, ...] = ()
    vector_dim: Size = 32
    vector_epochs: Count = 5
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
        | {"table": "none", "vector_dim": 300, "heads": 10, "head_width": 30, "dense": 128, "residual": False}
        | {"epochs": 5, "batch_size": 16, "lr": 1e-3, "beta2": 0.999, "weight_decay": 0, "dropout": 0},
    }

    layers: Count = 1
    blocks: Count = 2
    heads: Count = 2
    head_width: Count = 24
    k: Count = 3
    pool: Count = 3
    dense: Count = 64
    residual: bool = True


class LstmRecipe(WordRecipe, frozen=True):
    model: ClassVar = "edal-lstm"
    presets: ClassVar = {
        "default": {},
        "paper": EDAL_PAPER
        | {"table": "words", "vector_dim": 0, "width": 128, "hidden": 256, "lr": 5e-3, "batch_size": 64},
    }

    hidden: Count = 64
    lam: Amount = 0.1
