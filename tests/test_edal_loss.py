"""The attention head and the loss against values worked out by hand."""

from math import log

import pytest
import torch

from hasoc_kit import AttentionHead, EDALLoss

ATTENTION = torch.tensor([[0.5, 0.5, 0, 0], [0.25, 0.25, 0.25, 0.25], [1.0, 0, 0, 0]])  # H = log 2, log 4, 0


def fixed_head():
    head = AttentionHead(width=2, classes=2)
    weights = {"score.weight": [[1.0, 0.0]], "score.bias": [5.0], "classify.bias": [0.0, 1.0]}
    head.load_state_dict({k: torch.tensor(v) for k, v in weights.items()} | {"classify.weight": torch.eye(2)})
    return head


def test_head_ignores_padding_even_if_it_is_nan():
    states = torch.tensor([[[0, 4], [log(3), 8], [torch.nan] * 2], [[2, 6], [9, 9], [9, 9]]])
    logits, attention = fixed_head()(states, torch.tensor([[1, 1, 0], [1, 0, 0]]))
    torch.testing.assert_close(attention, torch.tensor([[0.25, 0.75, 0], [1, 0, 0]]))
    torch.testing.assert_close(logits, torch.tensor([[0.75 * log(3), 8], [2, 7]]))


@pytest.mark.parametrize(
    ("targets", "neutral", "entropy_term"),
    [
        ([1, 0, 2], 0, log(2) / 2 - log(4)),
        ([1, 0, 2], 2, (log(2) + log(4)) / 2),
        ([0, 0, 0], 0, -log(2)),
        ([1, 2, 1], 0, log(2)),
        ([1, -1, 0], 0, log(2)),
        ([1, 0, 2], None, 0),
    ],
)
def test_multi_class_loss(targets, neutral, entropy_term):
    loss = EDALLoss(neutral=neutral, lam=10)(torch.zeros(3, 3), ATTENTION, torch.tensor(targets))
    assert loss.item() == pytest.approx(log(3) + 10 * entropy_term, abs=1e-5)


def test_binary_loss_takes_one_logit():
    loss = EDALLoss(neutral=0, lam=2)(torch.full((3,), log(3)), ATTENTION, torch.tensor([1, 0, 1]))
    assert loss.item() == pytest.approx(-(2 * log(0.75) + log(0.25)) / 3 + 2 * (log(2) / 2 - log(4)), abs=1e-6)


def test_class_weights():
    loss = EDALLoss(neutral=0, lam=0, weight=torch.tensor([1.0, 4.0]))
    assert loss(torch.zeros(3, 2), ATTENTION, torch.tensor([1, 0, 0])).item() == pytest.approx(2 * log(2))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_reduced_precision_keeps_loss_and_gradient_finite(dtype):
    states = torch.tensor([[[200, 1], [-200, 1], [0, 0]], [[1, 1], [1, 1], [0, 0]]], dtype=dtype, requires_grad=True)
    logits, attention = fixed_head().to(dtype)(states, torch.tensor([[1, 1, 0], [1, 1, 0]]))
    loss = EDALLoss(neutral=1, lam=10)(logits, attention, torch.tensor([0, 1]))
    loss.backward()
    assert loss.item() == pytest.approx(log(1 + torch.e**-1) / 2 - 10 * log(2), abs=1e-3)
    assert states.grad.isfinite().all()
