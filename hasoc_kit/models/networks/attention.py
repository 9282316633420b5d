"""EDAL's attention head and loss (Fahim et al.), for use on any encoder.

Shapes: B posts, T tokens, D encoder width, C classes.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hasoc_kit.models.networks.network import Dropout


class AttentionHead(nn.Module):
    """`α = softmax(W·h + b)` over real tokens, `c = Σ α h`, then a linear classifier."""

    def __init__(self, *, width: int, classes: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)
        self.dropout = Dropout(dropout)
        self.classify = nn.Linear(width, classes)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """States (B, T, D) and a mask (B, T), true on real tokens, give logits (B, C) and attention (B, T)."""
        padding = ~mask.bool()
        with torch.autocast(states.device.type, enabled=False):
            states = states.to(self.score.weight.dtype).masked_fill(padding[..., None], 0)
            scores = self.score(states).squeeze(-1).float().masked_fill(padding, torch.finfo(torch.float32).min)
            attention = scores.softmax(-1).masked_fill(padding, 0)
            context = (attention.to(states.dtype)[:, None] @ states).squeeze(1)
            return self.classify(self.dropout(context)), attention


def attention_entropy(attention: Tensor) -> Tensor:
    """`H = −Σ α log α` for each post: (B, T) gives (B,). Padding, where α is 0, adds nothing."""
    attention = attention.float()
    return -(attention * attention.clamp_min(1e-30).log()).sum(-1)


class EDALLoss(nn.Module):
    """`CE + λ·(mean H over non-neutral posts − mean H over neutral posts)`. A side with no post adds 0.

    `neutral` is the index of the neutral class; with None, or with `lam=0`, the loss is plain cross-entropy.
    `weight` (C,) multiplies each post's cross-entropy by that of its class. Posts whose target is -1 are left out.
    """

    weight: Tensor | None

    def __init__(self, *, neutral: int | None, lam: float, weight: Tensor | None = None) -> None:
        super().__init__()
        self.neutral, self.lam = neutral, lam
        self.register_buffer("weight", weight)

    def forward(self, logits: Tensor, attention: Tensor | None, targets: Tensor) -> Tensor:
        """Logits (B, C), or (B,) or (B, 1) for the log-odds of class 1; attention (B, T); class indices (B,)."""
        logits = logits.reshape(len(targets), -1)
        if logits.shape[1] == 1:
            logits = F.pad(logits, (1, 0))
        shares = targets[:, None] == torch.arange(logits.shape[1], device=targets.device)
        return self.of_shares(logits, attention, shares.float())

    def of_shares(self, logits: Tensor, attention: Tensor | None, shares: Tensor, piece: slice = slice(None)) -> Tensor:
        """The loss for soft labels (B, C). A post is neutral by its neutral share, and a row of zeros is left out.

        If the logits and attention are those of a `piece` of the batch, this is that piece's part of the loss.
        """

        def mean(values: Tensor, counts: Tensor) -> Tensor:
            """By multiplying, not indexing, so that a GPU need not report the count to the host."""
            return (values * counts[piece]).sum() / counts.sum().clamp_min(1)

        labelled = shares.sum(1)
        loss = mean(F.cross_entropy(logits.float(), shares[piece], self.weight, reduction="none"), labelled)
        if attention is None or self.neutral is None or not self.lam:
            return loss
        entropy, neutral = attention_entropy(attention), shares[:, self.neutral]
        return loss + self.lam * (mean(entropy, labelled - neutral) - mean(entropy, neutral))
