"""A large table of trained rows, of which each step of training touches only a few."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional as F

from hasoc_kit.models.networks.devices import upload
from hasoc_kit.models.networks.network import Encoder


class SparseTable(Encoder):
    """It starts at zero. A step updates only the rows that its batch read, by Adagrad with one accumulator a row."""

    rows: Tensor
    squares: Tensor

    def __init__(self, *, size: int, width: int, lr: float) -> None:
        super().__init__()
        self.width, self.lr = width, lr
        self.register_buffer("rows", torch.zeros(size, width))
        self.register_buffer("squares", torch.zeros(size), persistent=False)
        self.read: tuple[Tensor, Tensor] | None = None
        """In training: the indices of the rows last read, and a copy of them that collects the gradient."""

    def forward(self, mix: csr_array) -> Tensor:
        """The product `mix @ rows`."""
        rows, indices, device = self.rows, mix.indices, self.rows.device
        if self.training:
            distinct, indices = np.unique(indices, return_inverse=True)
            chosen = upload(distinct.astype(np.int64), device)
            rows = self.learnable(self.rows.index_select(0, chosen))
            self.read = chosen, rows
        places, offsets = (upload(array.astype(np.int64), device) for array in (indices, mix.indptr[:-1]))
        return F.embedding_bag(places, rows, offsets, mode="sum", per_sample_weights=upload(mix.data, device))

    def step(self, scale: float) -> None:
        if self.read and (gradient := self.read[1].grad) is not None:
            chosen, rows = self.read
            squares = self.squares[chosen] + gradient.square().mean(1)
            self.squares[chosen] = squares
            rates = (-self.lr * scale) / (squares.sqrt() + 1e-4)
            self.rows.index_copy_(0, chosen, rows.detach().addcmul_(gradient, rates[:, None]))
