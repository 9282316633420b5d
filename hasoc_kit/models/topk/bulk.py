"""Top-k selection for labelling many posts on a CPU, where `torch.topk` sorts one short row at a time.

These functions work on whole slices at once instead. They give the same values, but no gradient.
"""

import torch
from torch import Tensor

FEWEST_VALUES = 50_000  # for fewer, `torch.topk` is faster


def suits(values: Tensor, mask: Tensor) -> bool:
    """Whether this is a large batch without padding that a CPU labels."""
    labelling_on_cpu = values.device.type == "cpu" and not torch.is_grad_enabled()
    return labelling_on_cpu and values.numel() >= FEWEST_VALUES and bool(mask.all())


def largest(values: Tensor, k: int) -> Tensor:
    """The `k` largest values along the first axis, largest first. Each slice in turn is inserted into that order."""
    ranked = values.new_full((k + 1, *values.shape[1:]), -torch.inf)
    ranked[0] = torch.inf
    above, kept = ranked[:-1], ranked[1:]
    arriving = torch.empty_like(kept)
    for each in values:
        torch.maximum(kept, torch.minimum(above, each, out=arriving), out=kept)
    return kept


def topk_softmax(scores: Tensor, k: int) -> Tensor:
    """The softmax over the `k` largest scores along the first axis, and zero elsewhere. It overwrites `scores`.

    Scores that tie for the last places, as a repeated word's do, share those places' weight.
    """
    best = largest(scores, k)
    last = best[-1]
    tied = torch.eq(scores, last, out=torch.empty_like(scores))
    tied *= (best == last).sum(0) / tied.sum(0)
    kept = torch.gt(scores, last, out=torch.empty_like(scores)).add_(tied)
    weights = scores.sub_(best[0]).exp_().mul_(kept)
    return weights.div_(weights.sum(0))
