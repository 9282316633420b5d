"""The `edal-lstm` model: EDAL's attention head on an LSTM."""

from collections.abc import Iterable, Sequence

import numpy as np
from torch import Tensor, nn

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import LstmRecipe
from hasoc_kit.models.networks.attention import AttentionHead
from hasoc_kit.models.networks.network import Encoder, Network
from hasoc_kit.models.networks.neural import Trained
from hasoc_kit.models.networks.word_inputs import WordInputs, WordNetwork, WordPosts
from hasoc_kit.models.networks.word_model import WordModel


class LstmEncoder(Encoder):
    """It reads left to right, so padding, which comes last, cannot reach a real token's state."""

    def __init__(self, *, inputs: WordInputs, hidden: int) -> None:
        super().__init__()
        self.inputs, self.width = inputs, hidden
        self.lstm = nn.LSTM(inputs.width, hidden, batch_first=True)

    def forward(self, posts: WordPosts, batch: np.ndarray) -> tuple[Tensor, Tensor]:
        words, mask = self.inputs(posts, batch)
        return self.lstm(words)[0], mask

    def adapt(self, posts: WordPosts) -> None:
        self.inputs.adapt(posts)

    def step(self, scale: float) -> None:
        self.inputs.step(scale)

    def tables(self, prefix: str) -> Iterable[tuple[str, Tensor]]:
        return self.inputs.tables(prefix + "inputs.")


class EdalLstm(WordModel[LstmRecipe]):
    def network(self, classes: int) -> Network:
        encoder = LstmEncoder(inputs=self.inputs(), hidden=self.recipe.hidden)
        head = AttentionHead(width=encoder.width, classes=classes, dropout=self.recipe.dropout)
        return WordNetwork(encoder=encoder, head=head)

    def attention(self, folds: Sequence[Trained], posts: Posts) -> list[np.ndarray]:
        features = self.encode(posts)
        means = [np.mean(rows, 0) for rows in zip(*(fold.attention(features) for fold in folds), strict=True)]
        counts = [len(self.tokenizer.words(text)) for text in posts.texts]
        return [np.pad(mean, (0, count))[:count] for mean, count in zip(means, counts, strict=True)]
