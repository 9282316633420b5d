"""A word's input. It is the sum of its frozen fastText vector and of trained rows: for its character n-grams, for the
pair that it makes with the word before it, and for the post's context.

Shapes: B posts, T tokens, W distinct words, U units (character n-grams or whole words), P known pairs, D width.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional as F

from hasoc_kit.core.recipes import WordRecipe
from hasoc_kit.models.base import Weights
from hasoc_kit.models.lexicon import idf, weighted
from hasoc_kit.models.networks.batches import padded
from hasoc_kit.models.networks.devices import upload
from hasoc_kit.models.networks.network import Dropout, Encoder, Network
from hasoc_kit.models.networks.word_tables import SparseTable

CONTEXT_PACE = 0.1  # the context's rows learn this much more slowly than the others: each is added to every word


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
    units: csr_array
    """Counts, W by U."""
    pairs: csr_array
    """Entries of `ids` by P: the recipe's `pairs` where a word ends a known pair."""
    contexts: csr_array
    """A row for each post."""

    def take(self, indices: np.ndarray) -> Self:
        parts = {name: getattr(self, name)[indices] for name in ("starts", "lengths", "bag", "contexts")}
        return replace(self, **parts)


class WordInputs(Encoder):
    """`units`, `pairs` and `contexts` are the sizes of the three tables. Any of them may be 0."""

    idf: Tensor

    def __init__(self, recipe: WordRecipe, *, vector_width: int, units: int, pairs: int, contexts: int) -> None:
        super().__init__()
        self.width = width = recipe.width if units else vector_width
        self.vector_scale = recipe.pretrained_scale if recipe.vectors else recipe.vector_scale
        self.project = nn.Linear(vector_width, width, bias=False) if units and vector_width else None
        self.dropout = Dropout(recipe.vector_dropout)

        def table(size: int, lr: float) -> SparseTable | None:
            return SparseTable(size=size, width=width, lr=lr) if size else None

        self.table, self.pairs = table(units, recipe.table_lr), table(pairs, recipe.table_lr)
        self.contexts = table(contexts, CONTEXT_PACE * recipe.table_lr)
        self.register_buffer("idf", torch.zeros(units))
        self.weighted_units: tuple[csr_array, csr_array] | None = None
        """The last `WordPosts.units`, and the same weighted by `idf`."""

    def adapt(self, posts: WordPosts) -> None:
        """Units that only the extra data taught keep the weight that they had there."""
        own = torch.from_numpy(idf(posts.bag @ posts.units))
        self.idf = torch.where(own > 0, own, self.idf)

    def tables(self, prefix: str) -> Iterable[tuple[str, Tensor]]:
        return self.state_dict(prefix=prefix).items()

    def step(self, scale: float) -> None:
        for table in (self.table, self.pairs, self.contexts):
            if table:
                table.step(scale)

    def forward(self, posts: WordPosts, batch: np.ndarray) -> tuple[Tensor, Tensor]:
        """Inputs (B, T, D), and the mask of real tokens."""
        places, mask = padded(posts.starts[batch], posts.lengths[batch])
        words, where = np.unique(posts.ids[places], return_inverse=True)
        inputs = F.embedding(upload(where.reshape(mask.shape), self.idf.device), self._words(posts, words))
        if self.pairs:
            inputs = inputs + self.pairs(posts.pairs[places.ravel()]).view_as(inputs)
        if self.contexts:
            inputs = inputs + self.contexts(posts.contexts[batch])[:, None]
        return inputs, upload(mask, self.idf.device)

    def _words(self, posts: WordPosts, words: np.ndarray) -> Tensor:
        """For each of some distinct words: its vector, plus its units' rows, weighted by IDF and scaled to length 1."""
        parts = []
        if self.table:
            if self.weighted_units is None or self.weighted_units[0] is not posts.units:
                self.weighted_units = posts.units, weighted(posts.units, self.idf.cpu().numpy())
            parts.append(self.table(self.weighted_units[1][words]))
        if posts.vectors is not None:
            vectors = self.dropout(posts.vectors[upload(words, self.idf.device)])
            parts.append(self.vector_scale * self.project(vectors) if self.project else vectors)
        return sum(parts[1:], parts[0])  # type: ignore[no-any-return]


class WordNetwork(Network):
    def restore(self, weights: Weights) -> None:
        """Stored runs may name the units' rows by their table alone."""
        super().restore({name + ".rows" * name.endswith(".table"): value for name, value in weights.items()})
