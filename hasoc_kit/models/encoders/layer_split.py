"""Cuts a Hugging Face encoder in two: frozen lower layers, computed once, and tuned upper layers.

It knows no architecture. The model's own `forward` runs both parts, with some of its layers taken out and a hook
where the parts meet. Shapes: B posts, T tokens, D width.
"""

import copy
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hasoc_kit.util.errors import HasocError

PLAIN_ATTENTION = {"bert", "roberta", "xlm-roberta", "camembert", "distilbert", "electra"}  # all tokens see all


class Batch(NamedTuple):
    """What an encoder reads."""

    ids: Tensor
    mask: Tensor
    """(B, T), true on real tokens."""
    segments: Tensor | None = None
    """(B, T): which text of a pair each token belongs to, for encoders that are told."""
    states: Tensor | None = None
    """(B, T, D): the output of the layers below, for a part that does not start at the first."""


class Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank change (LoRA, Hu et al. 2021)."""

    def __init__(self, frozen: nn.Module, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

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
        if model.base_model is model and getattr(model, "pooler", None) and model.config.model_type != "albert":
            self.model.pooler = None  # only a classifier reads it
        if (first, last) != (0, model.config.num_hidden_layers):
            if len(self._layers()) != model.config.num_hidden_layers:
                raise CannotSplit.of(model)
            del self._layers()[last:], self._layers()[:first]
        if first:
            self._layers()[0].register_forward_pre_hook(partial(_inject, self.given))

    def forward(self, batch: Batch, **options: Any) -> Any:
        """The model's own output, such as its `last_hidden_state`."""
        self.given[:] = [] if batch.states is None else [self._turned(batch.states)]
        if batch.segments is not None:
            options["token_type_ids"] = batch.segments
        mask, config = batch.mask.long(), self.model.config
        plain = config.model_type in PLAIN_ATTENTION and not getattr(config, "is_decoder", False)
        if plain and config._attn_implementation == "sdpa":
            # Given a mask of two dimensions, transformers would wait for the GPU to tell whether it hides anything.
            mask = batch.mask[:, None, None].expand(-1, 1, mask.shape[1], -1)
        return self.model(input_ids=batch.ids, attention_mask=mask, **options)

    def below(self, layer: int, batch: Batch) -> Tensor:
        """The input of a layer (B, T, D). Several threads may call it on their own parts."""

        def stop(module: nn.Module, args: tuple[Any, ...]) -> None:
            raise _Reached(args[0])

        with self._layers()[layer].register_forward_pre_hook(stop), torch.no_grad():
            try:
                self(batch)
            except _Reached as reached:
                return self._turned(reached.args[0])
        raise CannotSplit.of(self.model)

    def tune(self, rank: int) -> None:
        """Train adapters of this rank; with 0, train the layers themselves, and the embeddings if `first` is 0."""
        scope = self._layers() if self.first else self.model
        for module in list(scope.modules()):
            if rank:
                for name, child in list(module.named_children()):
                    if isinstance(child, nn.Linear):
                        setattr(module, name, Adapted(child, child.in_features, child.out_features, rank))
                    elif type(child).__name__ == "Conv1D":  # GPT-2's linear layer
                        inputs, outputs = child.get_parameter("weight").shape
                        setattr(module, name, Adapted(child, inputs, outputs, rank))
            else:
                for name, value in list(module.named_parameters(recurse=False)):
                    setattr(module, name, nn.Parameter(value.detach().to(torch.float32, copy=True)))

    def _layers(self) -> nn.ModuleList:
        for module in self.model.modules():
            if isinstance(module, nn.ModuleList):
                return module
        raise CannotSplit.of(self.model)

    def _turned(self, states: Tensor) -> Tensor:
        return states.transpose(0, 1) if self.time_first else states


class CannotSplit(HasocError):
    @classmethod
    def of(cls, model: Any) -> "CannotSplit":
        return cls(
            f"The layers of a {model.config.model_type} encoder cannot be split. Use --recipe full, "
            "or --set frozen=0 --set depth=1."
        )


class _Reached(Exception):
    pass


def _inject(given: list[Tensor], module: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
    return given.pop().to(args[0].dtype), *args[1:]


def check_split(model: Any, first: int, last: int, batch: Batch) -> None:
    """Refuse an architecture whose two parts do not add up to the whole."""
    whole = Part(model, 0, last)
    if first:
        with torch.no_grad():
            joined = Part(model, first, last)(batch._replace(states=whole.below(first, batch))).last_hidden_state
            if not torch.allclose(joined, whole(batch).last_hidden_state, atol=0.02, rtol=0.02):
                raise CannotSplit.of(model)
