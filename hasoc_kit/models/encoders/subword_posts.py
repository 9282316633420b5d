"""Posts as an encoder's subwords, and the encoder that reads them. Shapes: B posts, T tokens, D width."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from hasoc_kit.models.encoders.layer_split import Batch, Part
from hasoc_kit.models.networks.batches import padded
from hasoc_kit.models.networks.devices import upload
from hasoc_kit.models.networks.network import Encoder


@dataclass(frozen=True)
class SubwordPosts:
    """`ids`, `words`, `segments` and `states` hold all posts end to end; post i has `lengths[i]` from `starts[i]`."""

    ids: np.ndarray
    words: np.ndarray
    """The index, in its post, of the word that each subword belongs to; -1 for special tokens and for the context."""
    segments: np.ndarray | None
    starts: np.ndarray
    lengths: np.ndarray
    pad: int
    multiple: int
    """A batch is filled up with the token `pad` to a multiple of this length."""
    states: np.ndarray | None = None
    """The frozen layers' output. bfloat16 values are held as int16, since NumPy has no such type."""

    def take(self, indices: np.ndarray) -> Self:
        return replace(self, starts=self.starts[indices], lengths=self.lengths[indices])

    def batch(self, indices: np.ndarray, device: torch.device) -> Batch:
        """These posts, padded to one length."""
        places, real = padded(self.starts[indices], self.lengths[indices], self.multiple)
        segments = None if self.segments is None else upload(self.segments[places], device)
        states = None if self.states is None else upload(np.asarray(self.states[places]), device)
        if states is not None and states.dtype == torch.int16:
            states = states.view(torch.bfloat16)
        return Batch(upload(np.where(real, self.ids[places], self.pad), device), upload(real, device), segments, states)

    def attended(self, indices: np.ndarray) -> np.ndarray:
        """(B, T): true on the subwords of each post's own words, or on all its tokens if it has no word."""
        places, real = padded(self.starts[indices], self.lengths[indices], self.multiple)
        is_word = real & (self.words[places] >= 0)
        return np.where(is_word.any(1, keepdims=True), is_word, real)


class SubwordEncoder(Encoder):
    """Its layers read the context too. The mask that it returns makes attention fall on the post's words alone."""

    def __init__(self, *, part: Part, width: int, device: torch.device, dropout: bool) -> None:
        super().__init__()
        self.part, self.width, self.device, self.dropout = part, width, device, dropout

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self.dropout)

    def forward(self, posts: SubwordPosts, batch: np.ndarray) -> tuple[Tensor, Tensor]:
        return self.part(posts.batch(batch, self.device)).last_hidden_state, upload(posts.attended(batch), self.device)
