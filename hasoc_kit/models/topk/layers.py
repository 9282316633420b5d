"""Multi-Topk self-attention with K-max pooling (Shi and Zhou).

Shapes: B posts, T tokens, D input width, H heads, E width of a head, K values kept, C classes.
"""

import torch
from torch import Tensor, nn

from hasoc_kit.models.networks.network import Dropout
from hasoc_kit.models.topk import bulk


def topk_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, k: int) -> Tensor:
    """Each query (B, H, T, E) attends to its `k` best real keys, or to all of them in a shorter post."""
    query, k = query * query.shape[-1] ** -0.5, min(k, key.shape[-2])
    if bulk.suits(query, mask):
        by_key = (key @ query.transpose(-1, -2)).permute(2, 0, 1, 3).contiguous()
        return bulk.topk_softmax(by_key, k).permute(1, 2, 3, 0) @ value
    scores = query @ key.transpose(-1, -2)
    best, places = scores.masked_fill(~mask[:, None, None, :], -torch.inf).topk(k, sorted=False)
    return torch.zeros_like(scores).scatter_(-1, places, best.float().softmax(-1).to(scores.dtype)) @ value


def kmax_pool(states: Tensor, mask: Tensor, k: int) -> Tensor:
    """The `k` largest values of each feature over real tokens, largest first: (B, T, D) gives (B, K, D).

    A post shorter than `k` is filled up with zeros.
    """
    kept = min(k, states.shape[1])
    if bulk.suits(states, mask):
        pooled = bulk.largest(states.transpose(0, 1), kept).transpose(0, 1)
    else:
        pooled = states.masked_fill(~mask[..., None], -torch.inf).topk(kept, dim=1).values
    missing = torch.arange(kept, device=mask.device) >= mask.sum(1, keepdim=True)
    return nn.functional.pad(pooled.masked_fill(missing[..., None], 0), (0, 0, 0, k - kept))


class TopkSelfAttention(nn.Module):
    """`blocks` multi-head blocks side by side, their outputs concatenated: (B, T, D) gives (B, T, blocks·H·E)."""

    def __init__(self, *, width: int, blocks: int, heads: int, head_width: int, k: int, residual: bool) -> None:
        super().__init__()
        self.heads, self.k, self.residual = blocks * heads, k, residual
        self.width = blocks * heads * head_width
        self.project = nn.Linear(width, 3 * self.width, bias=False)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.project(states).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = topk_attention(query, key, value, mask, self.k).transpose(1, 2).flatten(2)
        if not self.residual:
            return mixed
        return (mixed.unflatten(-1, (-1, states.shape[-1])) + states[:, :, None]).flatten(2)


class TopkHead(nn.Module):
    """Top-k self-attention layers, K-max pooling, dense, tanh, dense. Every post needs at least one real token."""

    def __init__(self, *, layers: list[TopkSelfAttention], pool: int, dense: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.layers, self.pool = nn.ModuleList(layers), pool
        self.dropout = Dropout(dropout)
        self.dense = nn.Linear(pool * layers[-1].width, dense)
        self.classify = nn.Linear(dense, classes)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, None]:
        """States (B, T, D) and a mask (B, T) give logits (B, C). There is no one attention vector to return."""
        for layer in self.layers:
            states = layer(states, mask)
        pooled = kmax_pool(states, mask, self.pool).flatten(1)
        return self.classify(self.dense(self.dropout(pooled)).tanh()), None
