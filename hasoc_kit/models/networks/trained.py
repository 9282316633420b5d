"""Prediction with one fold's network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from hasoc_kit.models.networks.batches import even_batches, rounded
from hasoc_kit.models.networks.devices import enough_memory, in_pieces
from hasoc_kit.models.networks.network import Network

if TYPE_CHECKING:
    from hasoc_kit.models.networks.neural import Neural


@dataclass(frozen=True)
class Trained:
    """A fold, as a function from features to probabilities."""

    model: "Neural[Any, Any]"
    network: Callable[[], Network]
    """Gives the network, on the device. It is held only for the length of a call."""

    def __call__(self, posts: Any) -> np.ndarray:
        sizes = [len(target.labels) for target in self.model.targets]
        result = np.empty((len(posts.lengths), sum(sizes)), np.float32)
        for batch, logits, _ in self._forward(posts):
            result[batch] = torch.cat([part.softmax(1) for part in logits.float().split(sizes, 1)], 1).cpu().numpy()
        return result

    def attention(self, posts: Any) -> list[np.ndarray]:
        """For each post, a weight for each of its tokens."""
        rows: dict[int, np.ndarray] = {}
        for batch, _, attention in self._forward(posts):
            rows |= dict(zip(batch.tolist(), attention.cpu().numpy(), strict=True))
        return [rows[post][:length] for post, length in enumerate(posts.lengths)]

    @enough_memory()
    def _forward(self, posts: Any) -> list[tuple[Any, ...]]:
        """Each batch's indices, logits and attention."""
        network = self.network().eval()
        batches = even_batches(rounded(posts.lengths, self.model.multiple), self.model.batch_tokens)
        with torch.no_grad(), self.model.predicting():
            return [found for batch in batches for found in in_pieces(lambda at: (at, *network(posts, at)), batch)]
