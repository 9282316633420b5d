"""One step of training: the gradient of a batch, in mixed precision and in as many pieces as memory needs."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hasoc_kit.core.recipes import NeuralRecipe
from hasoc_kit.models.networks.devices import computing_in, is_out_of_memory, upload
from hasoc_kit.models.networks.network import Encoder, Network
from hasoc_kit.models.networks.objective import Objective
from hasoc_kit.util import progress

FIRST_LOSS_SCALE = 2.0**12  # each overflow costs a step, and a small training set has few


class Learner:
    """Updates a network that is on the device already. No step waits for the device."""

    def __init__(
        self,
        network: Network,
        *,
        objective: Objective,
        groups: list[dict[str, Any]],
        recipe: NeuralRecipe,
        device: torch.device,
        precision: torch.dtype,
    ) -> None:
        self.network, self.objective, self.device, self.precision = network, objective, device, precision
        self.tuned = [value for group in groups for value in group["params"]]
        self.rates = [group["lr"] for group in groups]
        self.optimiser = torch.optim.AdamW(
            groups, betas=(0.9, recipe.beta2), weight_decay=recipe.weight_decay, fused=True
        )
        self.piece_size: int | None = None
        """The most posts that memory holds at a time, once a batch has proved too large."""

        # Small gradients vanish in float16 unless the loss is scaled. cuDNN's LSTM uses it even in place of bfloat16.
        recurrent = any(isinstance(module, nn.RNNBase) for module in network.modules())
        in_float16 = precision == torch.float16 or (precision == torch.bfloat16 and recurrent)
        self.scaler = torch.amp.GradScaler("cuda", FIRST_LOSS_SCALE, enabled=in_float16 and device.type == "cuda")
        for module in network.modules():
            if isinstance(module, Encoder) and self.scaler.is_enabled():
                module.scaler = self.scaler

    def learn(self, posts: Any, batch: np.ndarray, shares: np.ndarray, pace: float) -> Tensor:
        """Returns the batch's loss. `shares` are its labels, and `pace` is the schedule's share of the rates."""
        for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * pace
        labels = upload(shares.astype(np.float32), self.device)
        while (loss := self._gradient(posts, batch, labels, pace)) is None:
            self.optimiser.zero_grad()
            progress.note(f"Memory is short: adding up the gradient of each batch from pieces of {self.piece_size}.")
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.tuned, 1.0, foreach=self.device.type != "mps")
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        return loss

    def _gradient(self, posts: Any, batch: np.ndarray, labels: Tensor, pace: float) -> Tensor | None:
        """Adds up the gradient and returns the loss. If memory runs out, it halves the pieces and returns None."""
        size, losses = min(len(batch), self.piece_size or len(batch)), []
        try:
            for start in range(0, len(batch), size):
                piece = slice(start, start + size)
                with computing_in(self.precision, self.device):
                    loss = self.network.loss(posts, batch[piece], partial(self.objective, shares=labels, piece=piece))
                self.scaler.scale(loss).backward()
                self.network.encoder.step(pace)
                losses.append(loss.detach())
        except RuntimeError as error:
            if size == 1 or not is_out_of_memory(error):
                raise
            self.piece_size = -(-size // 2)
            return None
        return torch.stack(losses).sum()
