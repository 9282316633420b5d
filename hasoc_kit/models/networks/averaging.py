"""Weight averaging (Izmailov et al. 2018): a network ends as the mean of its states in the last part of training."""

import numpy as np
import torch
from torch import Tensor

from hasoc_kit.models.networks.network import Network

SNAPSHOTS = 16  # more add little, and each one reads the whole of a large table


class WeightAverage:
    """The mean of evenly spaced snapshots from the last `share` of all `steps`. With a share of 0 it does nothing."""

    def __init__(self, network: Network, share: float, steps: int) -> None:
        self.network = network
        self.moments = set(np.linspace(steps * (1 - share), steps, SNAPSHOTS).round().tolist()) if share else set()
        self.mean: dict[str, Tensor] = {}
        self.taken = 0

    @torch.no_grad()
    def after(self, step: int) -> None:
        """Call it when this many steps are done."""
        if step in self.moments:
            self.taken += 1
            for name, value in self.network.trained().items():
                if name not in self.mean:
                    self.mean[name] = value.clone()
                elif value.is_floating_point():
                    self.mean[name].lerp_(value, 1 / self.taken)

    @torch.no_grad()
    def apply(self) -> None:
        """Give the network the mean weights."""
        trained = self.network.trained()
        for name, mean in self.mean.items():
            trained[name].copy_(mean)
