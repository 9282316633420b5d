"""The loss of a network that has an output for each of several targets."""

from collections.abc import Sequence

import torch
from torch import Tensor

from hasoc_kit.core.recipes import NeuralRecipe
from hasoc_kit.core.targets import Gold, Target, class_weights, columns
from hasoc_kit.models.networks.attention import EDALLoss


class Objective:
    """The mean of the targets' losses, each counted by the share of the batch that it labels."""

    def __init__(self, targets: Sequence[Target], gold: Gold, recipe: NeuralRecipe, device: torch.device) -> None:
        self.places = list(columns(targets).values())
        self.labels_a_post = float(gold.shares.sum(1).mean())
        self.losses: list[EDALLoss] = []
        lam = getattr(recipe, "lam", 0)
        for target, place in zip(targets, self.places, strict=True):
            weight = torch.from_numpy(class_weights(gold.shares[:, place], target.balance(recipe.balance))).float()
            self.losses.append(EDALLoss(neutral=target.neutral, lam=lam, weight=weight.to(device)))

    def __call__(self, logits: Tensor, attention: Tensor | None, shares: Tensor, piece: slice) -> Tensor:
        """What the posts at `piece` add to the loss of a batch. `shares` are the whole batch's labels."""
        losses = [
            loss.of_shares(logits[:, place], attention, shares[:, place], piece) * shares[:, place].sum()
            for loss, place in zip(self.losses, self.places, strict=True)
        ]
        return torch.stack(losses).sum() / (len(shares) * self.labels_a_post)
