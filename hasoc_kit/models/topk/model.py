"""The `topk` model: Multi-Topk self-attention with K-max pooling."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hasoc_kit.core.recipes import TopkRecipe
from hasoc_kit.models.networks.network import Network
from hasoc_kit.models.networks.word_inputs import WordInputs, WordNetwork
from hasoc_kit.models.networks.word_model import WordModel
from hasoc_kit.models.topk.layers import TopkHead, TopkSelfAttention
from hasoc_kit.util.errors import HasocError


class TopkNetwork(WordNetwork):
    """Trains on inputs that were moved in the direction that raises the loss most (Miyato et al. 2017).

    `adversarial` is the length of that move, over all of a post's words together.
    """

    def __init__(self, *, encoder: WordInputs, head: TopkHead, adversarial: float) -> None:
        super().__init__(encoder=encoder, head=head)
        self.adversarial = adversarial

    def loss(self, posts: Any, batch: np.ndarray, loss_of: Callable[[Tensor, Tensor | None], Tensor]) -> Tensor:
        inputs, mask = self.encoder(posts, batch)
        if self.adversarial:
            (gradient,) = torch.autograd.grad(loss_of(*self.head(inputs, mask)), inputs)
            inputs = inputs + self.adversarial * F.normalize(gradient.float().flatten(1)).view_as(inputs)
        return loss_of(*self.head(inputs, mask))


class Topk(WordModel[TopkRecipe]):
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
        return TopkNetwork(encoder=inputs, head=head, adversarial=recipe.adversarial)
