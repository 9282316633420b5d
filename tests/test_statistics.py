import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.metrics import f1_score

from hasoc_kit.core.agreement import follow, reconcile
from hasoc_kit.core.targets import Gold, Target
from hasoc_kit.ensembles.offsets import smooth_score
from hasoc_kit.ensembles.stacking import Stack, Stacking, cross_fit
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.scoring.significance import interval, paired

TARGETS = (Target("A", ("x", "y", "z")),)


def f1(gold, predicted):
    return f1_score(gold, predicted, average="macro")


def card(gold, predicted):
    return Scorecard.of("A", TARGETS, Gold.of(TARGETS, gold[:, None]), np.eye(3)[predicted])


def compare(gold, first, second):
    return paired(card(gold, first), card(gold, second), np.arange(len(gold)))


def noisy(gold, accuracy, random):
    return np.where(random.random(len(gold)) < accuracy, gold, random.integers(0, 3, len(gold)))


def test_identical_systems_give_p_of_one():
    gold, guess = np.random.default_rng(0).integers(0, 3, (2, 100))
    found = compare(gold, guess, guess)
    assert (found.difference, found.interval, found.p_value) == (0, (0, 0), 1)


def test_p_value_matches_trying_every_swap():
    gold, first, second = (np.array(list(map(int, row))) for row in ("00011122", "00011102", "10201210"))
    observed = f1(gold, first) - f1(gold, second)
    swaps = [np.array(swap) for swap in itertools.product([False, True], repeat=8)]
    shifted = [f1(gold, np.where(s, second, first)) - f1(gold, np.where(s, first, second)) for s in swaps]
    found = compare(gold, first, second)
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
    assert interval(card(gold, first), np.arange(400)) == pytest.approx(np.quantile(one, [0.025, 0.975]), abs=0.005)
    assert compare(gold, first, second).interval == pytest.approx(np.quantile(one - two, [0.025, 0.975]), abs=0.006)


@given(
    st.lists(st.tuples(st.lists(st.integers(1, 4), min_size=3, max_size=3), st.booleans()), min_size=1),
    st.integers(0, 2),
)
def test_agreement_changes_only_rows_that_disagree(rows, neutral):
    counts, wanted = (np.array(side) for side in zip(*rows, strict=True))
    before = counts / counts.sum(1, keepdims=True)
    after, fine = (
        follow(Target("B", (), neutral), before, Target("A", (), 1), np.eye(2)[wanted.astype(int)]),
        (before.argmax(1) == neutral) == wanted,
    )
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
    return odds / odds.sum(-1, keepdims=True), Gold.of(TARGETS, gold[:, None]), np.arange(posts) % 5


def test_stacking_prefers_the_informed_member():
    shares = Stack.fit(TARGETS, *members([0, 1.5]), Stacking()).shares("A")
    assert shares[1] > 0.8


def test_offsets_raise_macro_f1_on_rare_classes():
    probabilities, gold, folds = members([1.0], posts=3000)
    tuned = cross_fit(TARGETS, probabilities, gold, folds, Stacking(weights=False))
    assert f1(gold.indices, tuned.argmax(1)) > f1(gold.indices, probabilities[0].argmax(1)) + 0.02


def test_cross_fitting_never_sees_a_folds_labels():
    probabilities, gold, folds = members([1, 1.2])
    changed = Gold.of(TARGETS, np.where(folds[:, None] == 0, (gold.indices + 1) % 3, gold.indices))
    first, second = (cross_fit(TARGETS, probabilities, labels, folds, Stacking()) for labels in (gold, changed))
    assert (first[folds == 0] == second[folds == 0]).all()
    assert (first[folds == 1] != second[folds == 1]).any()


@pytest.mark.parametrize("metric", metrics.FORMULAS)
def test_the_gradient_of_the_smooth_score_through_a_hierarchy(metric):
    family = (Target("A", ("bad", "fine"), 1), Target("B", ("none", "x", "y"), 0, "A"), Target("C", ("p", "q")))
    family = [replace(each, metric=metric) for each in family]
    random = np.random.default_rng(0)
    scores, targets, offsets = (
        random.normal(size=(50, 7)),
        random.integers(-1, [2, 3, 2], (50, 3)),
        random.normal(size=7),
    )
    expected = approx_fprime(offsets, lambda moved: smooth_score(moved, family, scores, targets)[0])
    np.testing.assert_allclose(smooth_score(offsets, family, scores, targets)[1], expected, atol=1e-5)


@pytest.mark.parametrize(("inform", "neutral", "labels"), [(0, 0.6, [0, 0]), (0.5, 1 / (1 + 6**0.5), [1, 1])])
def test_b_has_its_say_in_whether_a_post_is_neutral(inform, neutral, labels):
    """The odds of neutral are 3:2 in A and 1:9 in B."""
    family = Target("A", ("NOT", "HOF"), 0), Target("B", ("NONE", "HATE", "PRFN"), 0, "A", inform)
    (found,) = reconcile(family, np.array([[0.6, 0.4, 0.1, 0.7, 0.2]]))
    assert found[:2] == pytest.approx([neutral, 1 - neutral])
    assert [found[:2].argmax(), found[2:].argmax()] == labels
