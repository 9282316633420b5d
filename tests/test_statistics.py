import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.metrics import f1_score

from hasoc_kit.core.targets import Head, agree, reconcile
from hasoc_kit.ensembles.offsets import soft_f1
from hasoc_kit.ensembles.stacking import Stack, Stacking, cross_fit
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.significance import interval, paired

HEADS = (Head("A", ("x", "y", "z")),)


def f1(gold, predicted):
    return f1_score(gold, predicted, average="macro")


def noisy(gold, accuracy, random):
    return np.where(random.random(len(gold)) < accuracy, gold, random.integers(0, 3, len(gold)))


def test_identical_systems_give_p_of_one():
    gold, guess = np.random.default_rng(0).integers(0, 3, (2, 100))
    found = paired(gold, guess, guess, 3)
    assert (found.difference, found.interval, found.p_value) == (0, (0, 0), 1)


def test_p_value_matches_trying_every_swap():
    gold, first, second = (np.array(list(map(int, row))) for row in ("00011122", "00011102", "10201210"))
    observed = f1(gold, first) - f1(gold, second)
    swaps = [np.array(swap) for swap in itertools.product([False, True], repeat=8)]
    shifted = [f1(gold, np.where(s, second, first)) - f1(gold, np.where(s, first, second)) for s in swaps]
    found = paired(gold, first, second, 3)
    assert found.difference == pytest.approx(observed)
    assert found.p_value == pytest.approx(np.mean(np.abs(shifted) >= abs(observed) - 1e-12), abs=0.015)


def test_intervals_match_resampling_posts():
    random = np.random.default_rng(0)
    gold = random.integers(0, 3, 400)
    first, second = noisy(gold, 0.8, random), noisy(gold, 0.6, random)
    draws = random.integers(0, 400, (2000, 400))
    one, two = (
        metrics.macro_f1(np.array([metrics.confusion(gold[d], s[d], 3) for d in draws])) for s in (first, second)
    )
    assert interval(metrics.confusion(gold, first, 3)) == pytest.approx(np.quantile(one, [0.025, 0.975]), abs=0.005)
    assert paired(gold, first, second, 3).interval == pytest.approx(np.quantile(one - two, [0.025, 0.975]), abs=0.006)


@given(
    st.lists(st.tuples(st.lists(st.integers(1, 4), min_size=3, max_size=3), st.booleans()), min_size=1),
    st.integers(0, 2),
)
def test_agreement_changes_only_rows_that_disagree(rows, neutral):
    counts, wanted = (np.array(side) for side in zip(*rows, strict=True))
    before = counts / counts.sum(1, keepdims=True)
    after, fine = agree(before, neutral, wanted), (before.argmax(1) == neutral) == wanted
    assert ((after.argmax(1) == neutral) == wanted).all()
    assert (after[fine] == before[fine]).all()
    np.testing.assert_allclose(after.sum(1), 1)


def members(strengths, posts=900, shares=(0.8, 0.12, 0.08)):
    random = np.random.default_rng(0)
    gold = random.choice(3, posts, p=shares)
    odds = np.exp(
        [
            s * (s * np.eye(3)[gold] + random.normal(size=(posts, 3))) if s else random.normal(size=(posts, 3))
            for s in strengths
        ]
    )
    odds = odds * shares
    return odds / odds.sum(-1, keepdims=True), gold[:, None], np.arange(posts) % 5


def test_stacking_prefers_the_informed_member():
    shares = Stack.fit(HEADS, *members([0, 1.5]), Stacking()).shares("A")
    assert shares[1] > 0.8


def test_offsets_raise_macro_f1_on_rare_classes():
    probabilities, gold, folds = members([1.0], posts=3000)
    tuned = cross_fit(HEADS, probabilities, gold, folds, Stacking(weights=False))
    assert f1(gold, tuned.argmax(1)) > f1(gold, probabilities[0].argmax(1)) + 0.02


def test_cross_fitting_never_sees_a_folds_labels():
    probabilities, gold, folds = members([1, 1.2])
    changed = np.where(folds[:, None] == 0, (gold + 1) % 3, gold)
    first, second = (cross_fit(HEADS, probabilities, labels, folds, Stacking()) for labels in (gold, changed))
    assert (first[folds == 0] == second[folds == 0]).all()
    assert (first[folds == 1] != second[folds == 1]).any()


def test_the_gradient_of_soft_f1_through_a_hierarchy():
    heads = (Head("A", ("bad", "fine"), 1), Head("B", ("none", "x", "y"), 0, "A"), Head("C", ("p", "q")))
    random = np.random.default_rng(0)
    scores, targets, offsets = (
        random.normal(size=(50, 7)),
        random.integers(-1, [2, 3, 2], (50, 3)),
        random.normal(size=7),
    )
    expected = approx_fprime(offsets, lambda moved: soft_f1(moved, heads, scores, targets)[0])
    np.testing.assert_allclose(soft_f1(offsets, heads, scores, targets)[1], expected, atol=1e-5)


@pytest.mark.parametrize(("say", "neutral", "labels"), [(0, 0.6, [0, 0]), (0.5, 1 / (1 + 6**0.5), [1, 1])])
def test_b_has_its_say_in_whether_a_post_is_neutral(say, neutral, labels):
    """The odds of neutral are 3:2 in A and 1:9 in B."""
    heads = Head("A", ("NOT", "HOF"), 0), Head("B", ("NONE", "HATE", "PRFN"), 0, "A", say)
    (found,) = reconcile(heads, np.array([[0.6, 0.4, 0.1, 0.7, 0.2]]))
    assert found[:2] == pytest.approx([neutral, 1 - neutral])
    assert [found[:2].argmax(), found[2:].argmax()] == labels
