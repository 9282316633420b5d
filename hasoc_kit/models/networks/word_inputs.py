"""A word's input: its frozen fastText vector plus the rows of a trained, sparse table.

Shapes: B posts, T tokens, W distinct words, U table rows (character n-grams or whole words), D width.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional as F

from hasoc_kit.models.lexicon import idf, weighted
from hasoc_kit.models.networks.batches import padded
from hasoc_kit.models.networks.devices import upload
from hasoc_kit.models.networks.network import Encoder

VECTOR_SCALE = 0.1  # beside a table that starts at zero, full-size vectors would drown what it learns


@dataclass(frozen=True)
class WordPosts:
    """Post i is the words `ids[starts[i] : starts[i] + lengths[i]]`."""

    ids: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    bag: csr_array
    """Counts, posts by W."""
    vectors: Tensor | None
    """(W, vector width), on the device."""
    units: csr_array | None
    """Counts, W by U."""

    def take(self, indices: np.ndarray) -> Self:
        return replace(self, starts=self.starts[indices], lengths=self.lengths[indices], bag=self.bag[indices])


class WordInputs(Encoder):
    """A step reads and updates only the rows that its batch uses, by Adagrad with one accumulator a row."""

    table: Tensor
    squares: Tensor
    idf: Tensor

    def __init__(self, *, vector_width: int, rows: int, width: int, table_lr: float) -> None:
        super().__init__()
        self.width, self.table_lr = width if rows else vector_width, table_lr
        self.project = nn.Linear(vector_width, width, bias=False) if rows and vector_width else None
        self.register_buffer("table", torch.zeros(rows, width))
        self.register_buffer("squares", torch.zeros(rows), persistent=False)
        self.register_buffer("idf", torch.zeros(rows))
        self.used: tuple[Tensor, Tensor] | None = None
        self.mixes: tuple[csr_array, csr_array] | None = None

    def adapt(self, posts: WordPosts) -> None:
        """Rows that only the extra data taught keep the weight that they had there."""
        if posts.units is not None:
            own = torch.from_numpy(idf(posts.bag @ posts.units))
            self.idf = torch.where(own > 0, own, self.idf)

    def tables(self, prefix: str) -> Iterable[tuple[str, Tensor]]:
        return [(prefix + "table", self.table), (prefix + "idf", self.idf)]

    def forward(self, posts: WordPosts, batch: np.ndarray) -> tuple[Tensor, Tensor]:
        device = self.table.device
        places, mask = padded(posts.starts[batch], posts.lengths[batch])
        words, where = np.unique(posts.ids[places], return_inverse=True)
        inputs = self._from_table(posts.units, words) if posts.units is not None else None
        if posts.vectors is not None:
            vectors = posts.vectors[upload(words, device)]
            inputs = vectors if inputs is None or not self.project else inputs + VECTOR_SCALE * self.project(vectors)
        assert inputs is not None
        return F.embedding(upload(where.reshape(mask.shape), device), inputs), upload(mask, device)

    def _from_table(self, units: csr_array, words: np.ndarray) -> Tensor:
        """Each word is the sum of its rows, weighted by IDF and scaled to length 1."""
        if self.mixes is None or self.mixes[0] is not units:
            self.mixes = units, weighted(units, self.idf.cpu().numpy())
        mix, device = self.mixes[1][words], self.table.device
        table, rows = self.table, mix.indices
        if self.training:
            distinct, rows = np.unique(rows, return_inverse=True)
            chosen = upload(distinct.astype(np.int64), device)
            table = self.learnable(self.table.index_select(0, chosen))
            self.used = chosen, table
        rows, offsets = (upload(array.astype(np.int64), device) for array in (rows, mix.indptr[:-1]))
        return F.embedding_bag(rows, table, offsets, mode="sum", per_sample_weights=upload(mix.data, device))

    def step(self, scale: float) -> None:
        if self.used and self.used[1].grad is not None:
            rows, gradient = self.used[0], self.used[1].grad
            squares = self.squares[rows] + gradient.square().mean(1)
            self.squares[rows] = squares
            rates = (-self.table_lr * scale) / (squares.sqrt() + 1e-4)
            self.table.index_copy_(0, rows, self.used[1].detach().addcmul_(gradient, rates[:, None]))
