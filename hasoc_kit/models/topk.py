"""The `topk` model: Multi-Topk self-attention with K-max pooling, and a linear path beside it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hasoc_kit.errors import HasocError
from hasoc_kit.heads import Head
from hasoc_kit.models.base import Watch, Weights
from hasoc_kit.models.linear import Linear
from hasoc_kit.models.network import Network
from hasoc_kit.models.topk_layers import TopkHead, TopkSelfAttention
from hasoc_kit.models.word_inputs import WordPosts
from hasoc_kit.models.word_model import WordModel
from hasoc_kit.recipe import LinearRecipe, TopkRecipe

Predict = Callable[[WordPosts], np.ndarray]


class Topk(WordModel[TopkRecipe]):
    def __init__(self, recipe: TopkRecipe, heads: Sequence[Head], device: str) -> None:
        super().__init__(recipe, heads, device)
        self.linear = Linear(LinearRecipe(balance=recipe.balance), heads, device)
        self.needs_counts = recipe.wide > 0

    def open(self, folder: Path) -> None:
        super().open(folder)
        recipe = self.recipe
        width = self.vectors.dim if self.vectors and recipe.table == "none" else recipe.width
        if recipe.residual and recipe.blocks * recipe.heads * recipe.head_width % width:
            raise HasocError(
                f"The residual path needs blocks × heads × head_width ({recipe.blocks} × {recipe.heads} × "
                f"{recipe.head_width}) to be a multiple of the input width ({width}). "
                "Change one of them, or set residual=false."
            )

    def network(self, classes: int) -> Network:
        recipe, inputs = self.recipe, self.inputs()
        sizes = {"blocks": recipe.blocks, "heads": recipe.heads, "head_width": recipe.head_width, "k": recipe.k}
        layers: list[TopkSelfAttention] = []
        for _ in range(recipe.layers):
            width = layers[-1].width if layers else inputs.width
            layers.append(TopkSelfAttention(width=width, residual=recipe.residual, **sizes))
        head = TopkHead(layers=layers, pool=recipe.pool, dense=recipe.dense, classes=classes, dropout=recipe.dropout)
        return Network(encoder=inputs, head=head)

    def fit(self, features: WordPosts, targets: np.ndarray, seed: int, watch: Watch) -> Weights:
        wide = self.linear.fit(features.counts, targets, seed, Watch(lambda share: None)) if features.counts else {}
        mixed = replace(watch, epoch=lambda loss, deep: watch.epoch(loss, deep and self._mix(deep, wide)))
        return wide | super().fit(features, targets, seed, mixed)

    def load(self, weights: Weights) -> Predict:
        wide = {name: value for name, value in weights.items() if not name.startswith(("encoder.", "head."))}
        return self._mix(super().load(weights), wide)

    def _mix(self, deep: Predict, weights: Weights) -> Predict:
        if not weights:
            return deep
        wide, share = self.linear.load(weights), self.recipe.wide

        def predict(posts: WordPosts) -> np.ndarray:
            assert posts.counts
            return share * wide(posts.counts) + (1 - share) * deep(posts)

        return predict
