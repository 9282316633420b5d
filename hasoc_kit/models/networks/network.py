"""What the one training loop needs from a network."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hasoc_kit.models.base import Weights

LARGE = 1_000_000  # values; a tensor of this size is stored in half precision


class Dropout(nn.Module):
    """Dropout that draws from its own `generator`, so that folds which train at once do not disturb each other."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.generator: torch.Generator | None = None

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return values
        draw = torch.rand(values.shape, generator=self.generator, device=values.device)
        return values * draw.ge_(self.rate).div_(1 - self.rate)


class Network(nn.Module):
    """An encoder, which takes a batch to states and a mask, and a head, which takes those to logits and attention."""

    def __init__(self, *, encoder: "Encoder", head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, posts: Any, batch: np.ndarray) -> tuple[Tensor, Tensor | None]:
        return self.head(*self.encoder(posts, batch))  # type: ignore[no-any-return]

    def loss(self, posts: Any, batch: np.ndarray, loss_of: Callable[[Tensor, Tensor | None], Tensor]) -> Tensor:
        """What training minimises. `loss_of` takes the batch's logits and attention, and may be called again."""
        return loss_of(*self(posts, batch))

    def trained(self) -> dict[str, Tensor]:
        """The tensors that training changes, by name."""
        tuned = {name: value for name, value in self.named_parameters() if value.requires_grad}
        return tuned | dict(self.encoder.tables("encoder."))

    def weights(self) -> Weights:
        """A copy of what training changes, to be stored."""
        return {
            name: value.detach().to("cpu", torch.half if value.numel() >= LARGE else torch.float, copy=True).numpy()
            for name, value in self.trained().items()
        }

    def restore(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()}, strict=False)


class Encoder(nn.Module):
    """`forward(posts, batch)` gives states (B, T, `width`) and a mask (B, T) for the posts at the indices `batch`."""

    width: int
    scaler: torch.amp.GradScaler | None = None
    """What multiplies the loss, while the network trains in float16."""

    def learnable(self, rows: Tensor) -> Tensor:
        """Makes rows of a table collect their true gradient, for `step`. It is zero if float16 overflowed."""
        rows.requires_grad_()
        if scaler := self.scaler:
            scale = scaler.scale(rows.new_ones(()))
            rows.register_hook(lambda scaled: torch.where(scaled.isfinite().all(), scaled / scale, 0))
        return rows

    def adapt(self, posts: Any) -> None:
        """Take statistics from the posts that are about to be learnt."""

    def step(self, scale: float) -> None:
        """Update what the optimiser does not. `scale` is the schedule's share of the learning rate."""

    def tables(self, prefix: str) -> Iterable[tuple[str, Tensor]]:
        """Trained state that is no parameter."""
        return ()
