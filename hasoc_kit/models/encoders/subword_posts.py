"""Posts as an encoder's subwords, and the encoder that reads them. Shapes: B posts, T tokens, D width."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from hasoc_kit.core.text import Tokenizer
from hasoc_kit.models.encoders.layer_split import Part
from hasoc_kit.models.networks.batches import padded
from hasoc_kit.models.networks.devices import upload
from hasoc_kit.models.networks.network import Encoder

MULTIPLE = 4  # of tokens in a batch; a CPU compiles and keeps bfloat16 kernels for each shape that it meets
CHARACTERS_A_TOKEN = 32  # no subword is longer in practice, so the rest of a huge post need not be tokenised


@dataclass(frozen=True)
class SubwordPosts:
    """The arrays `ids`, `words` and `states` hold all posts end to end; post i has `lengths[i]` from `starts[i]`."""

    ids: np.ndarray
    words: np.ndarray
    """The index, in its post, of the token that each subword belongs to; -1 for the encoder's special tokens."""
    starts: np.ndarray
    lengths: np.ndarray
    states: np.ndarray | None = None
    """The frozen layers' output. bfloat16 values are held as int16, since NumPy has no such type."""

    @classmethod
    def of(cls, texts: Sequence[str], tokenizer: Tokenizer, subwords: Any, most: int) -> Self:
        sentences = [tokenizer.sentence(text) for text in texts]
        plain = [sentence[: most * CHARACTERS_A_TOKEN] for sentence, _ in sentences]
        options = {"return_offsets_mapping": True, "return_special_tokens_mask": True, "split_special_tokens": True}
        encoded = subwords(plain, truncation=True, max_length=most, **options)
        ids = [row or [subwords.unk_token_id or 0] for row in encoded["input_ids"]]
        words = []
        for (_, ends), offsets, special in zip(
            sentences, encoded["offset_mapping"], encoded["special_tokens_mask"], strict=True
        ):
            owners = np.searchsorted(ends, [end for _, end in offsets]).clip(max=len(ends) - 1)
            words.append(np.where(special, -1, owners) if offsets else np.array([-1]))
        lengths = np.array([len(row) for row in ids], np.int64)
        flat = np.fromiter(chain.from_iterable(ids), np.int64)
        return cls(flat, np.concatenate(words), np.cumsum(lengths) - lengths, lengths)

    def take(self, indices: np.ndarray) -> Self:
        return replace(self, starts=self.starts[indices], lengths=self.lengths[indices])


class SubwordEncoder(Encoder):
    """The mask that it returns leaves out special tokens, so that attention falls on words, if the post has any."""

    def __init__(self, *, part: Part, width: int, pad: int, device: torch.device, dropout: bool) -> None:
        super().__init__()
        self.part, self.width, self.pad, self.device, self.dropout = part, width, pad, device, dropout

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self.dropout)

    def forward(self, posts: SubwordPosts, batch: np.ndarray) -> tuple[Tensor, Tensor]:
        places, real = padded(posts.starts[batch], posts.lengths[batch], MULTIPLE)
        is_word = real & (posts.words[places] >= 0)
        attended = np.where(is_word.any(1, keepdims=True), is_word, real)
        ids, states = np.where(real, posts.ids[places], self.pad), None
        if posts.states is not None:
            states = upload(np.asarray(posts.states[places]), self.device)
            states = states.view(torch.bfloat16) if states.dtype == torch.int16 else states
        return self.part(upload(ids, self.device), upload(real, self.device), states), upload(attended, self.device)
