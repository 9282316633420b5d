"""Cuts a Hugging Face encoder in two: frozen lower layers, computed once, and tuned upper layers.

It knows no architecture. The model's own `forward` runs both parts, with some of its layers taken out and a hook
where the parts meet. Shapes: B posts, T tokens, D width.
"""

import copy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from hasoc_kit.util.errors import HasocError


class Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank change (LoRA, Hu et al. 2021)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) * frozen.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        low = rows @ self.down.T
        return self.frozen(rows).addmm_(low, self.up.T.to(low.dtype)).unflatten(0, inputs.shape[:-1])


class Part(nn.Module):
    """The layers from `first` up to `last`. It shares the model's weights until `tune` gives it its own."""

    def __init__(self, model: Any, first: int, last: int) -> None:
        super().__init__()
        self.model = copy.deepcopy(model, {id(value): value for value in model.parameters()})
        self.first, self.given = first, list[Tensor]()
        self.time_first = model.config.model_type == "xlnet"
        if (first, last) != (0, model.config.num_hidden_layers):
            del self._layers()[last:], self._layers()[:first]
        if first:
            self._layers()[0].register_forward_pre_hook(partial(_inject, self.given))

    def forward(self, ids: Tensor, mask: Tensor, states: Tensor | None = None) -> Tensor:
        """`states` (B, T, D) are the input of layer `first`, unless that is 0."""
        self.given[:] = [] if states is None else [self._turned(states)]
        return self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state  # type: ignore[no-any-return]

    def below(self, layer: int, ids: Tensor, mask: Tensor) -> Tensor:
        """The input of a layer (B, T, D). Several threads may call it on their own parts."""

        def stop(module: nn.Module, args: tuple[Any, ...]) -> None:
            raise _Reached(args[0])

        with self._layers()[layer].register_forward_pre_hook(stop), torch.no_grad():
            try:
                self(ids, mask)
            except _Reached as reached:
                return self._turned(reached.args[0])
        raise self.cannot_split()

    def tune(self, rank: int) -> None:
        """Train adapters of this rank; with 0, train the layers themselves, and the embeddings if `first` is 0."""
        scope = self._layers() if self.first else self.model
        for module in list(scope.modules()):
            if rank:
                for name, child in list(module.named_children()):
                    if isinstance(child, nn.Linear):
                        setattr(module, name, Adapted(child, rank))
            else:
                for name, value in list(module.named_parameters(recurse=False)):
                    setattr(module, name, nn.Parameter(value.detach().to(torch.float32, copy=True)))

    def cannot_split(self) -> HasocError:
        return HasocError(
            f"The layers of a {self.model.config.model_type} encoder cannot be split. Use --recipe full, "
            "or --set frozen=0 --set depth=1."
        )

    def _layers(self) -> nn.ModuleList:
        for module in self.model.modules():
            if isinstance(module, nn.ModuleList):
                return module
        raise self.cannot_split()

    def _turned(self, states: Tensor) -> Tensor:
        return states.transpose(0, 1) if self.time_first else states


class _Reached(Exception):
    pass


def _inject(given: list[Tensor], module: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
    return given.pop().to(args[0].dtype), *args[1:]


def check_split(model: Any, first: int, last: int, ids: Tensor) -> None:
    """Refuse an architecture whose two parts do not add up to the whole."""
    layers, whole, mask = model.config.num_hidden_layers, Part(model, 0, last), torch.ones_like(ids)
    if (first, last) != (0, layers) and len(whole._layers()) != last:
        raise whole.cannot_split()
    if first:
        with torch.no_grad():
            joined = Part(model, first, last)(ids, mask, whole.below(first, ids, mask))
            if not torch.allclose(joined, whole(ids, mask), atol=0.02, rtol=0.02):
                raise whole.cannot_split()
