"""The attention and the pooling against slow, obvious references."""

import math

import pytest
import torch

from hasoc_kit.models.topk import bulk
from hasoc_kit.models.topk.layers import TopkHead, TopkSelfAttention, kmax_pool, topk_attention

LENGTHS = [7, 1, 2, 4]
MASK = torch.arange(7) < torch.tensor(LENGTHS)[:, None]


def random(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def slow_attention(query, keys, values, k):
    scores = [float(query @ key) / math.sqrt(len(query)) for key in keys]
    best = sorted(range(len(keys)), key=lambda j: -scores[j])[:k]
    total = sum(math.exp(scores[j]) for j in best)
    return sum(math.exp(scores[j]) / total * values[j] for j in best)


@pytest.mark.parametrize("k", [1, 3, 7, 20])
def test_attention(k):
    query, key, value = random(3, 4, 2, 7, 5)
    found = topk_attention(query, key, value, MASK, k)
    for post, length in enumerate(LENGTHS):
        for head in range(2):
            for token in range(length):
                keys, values = key[post, head, :length], value[post, head, :length]
                expected = slow_attention(query[post, head, token], keys, values, k)
                torch.testing.assert_close(found[post, head, token], expected)


def test_negative_scores_are_masked_not_multiplied():
    query, key = torch.ones(1, 1, 3, 1), torch.tensor([-1.0, -2.0, -3.0]).view(1, 1, 3, 1)
    value = torch.tensor([10.0, 20.0, 30.0]).view(1, 1, 3, 1)
    assert topk_attention(query, key, value, torch.ones(1, 3, dtype=torch.bool), 1).flatten().tolist() == [10, 10, 10]


@pytest.mark.parametrize("k", [1, 3, 9])
def test_pooling(k):
    states = random(4, 7, 5) - 3  # below zero, so that pooled padding would win
    found = kmax_pool(states.masked_fill(~MASK[..., None], 0), MASK, k)
    for post, length in enumerate(LENGTHS):
        for feature in range(5):
            expected = (sorted(states[post, :length, feature].tolist(), reverse=True) + [0] * k)[:k]
            assert found[post, :, feature].tolist() == expected


@pytest.mark.parametrize("depth", [1, 2])
def test_padding_and_batch_change_nothing(depth):
    torch.manual_seed(0)
    layers = [TopkSelfAttention(width=8, blocks=2, heads=2, head_width=2, k=3, residual=True) for _ in range(depth)]
    head = TopkHead(layers=layers, pool=3, dense=6, classes=4, dropout=0.5).eval()
    states = (random(4, 7, 8) + 100 * ~MASK[..., None]).requires_grad_()
    together = head(states, MASK)[0]
    for post, length in enumerate(LENGTHS):
        torch.testing.assert_close(together[post], head(states[None, post, :length], MASK[None, post, :length])[0][0])
    together.sum().backward()
    assert states.grad.isfinite().all()
    assert states.grad[MASK].any()
    assert not states.grad[~MASK].any()


@pytest.mark.parametrize("k", [1, 3, 20])
def test_bulk_labelling_gives_the_same_values_even_for_repeated_words(k):
    query, key, value = random(3, 400, 2, 5, 16)[:, :, :, [0, 1, 2, 1, 3, 1, 4]]
    mask, states = torch.ones(400, 7, dtype=torch.bool), value.transpose(1, 2).flatten(2)
    expected = topk_attention(query, key, value, mask, k), kmax_pool(states, mask, k)
    with torch.no_grad():
        assert bulk.suits(query, mask)
        found = topk_attention(query, key, value, mask, k), kmax_pool(states, mask, k)
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-5)
