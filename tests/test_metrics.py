import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from hasoc_kit.core.targets import Gold, Target
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.scorecard import Scorecard

TARGETS = [Target("A", tuple("abcd"), metric="harmonic_macro_f1")]


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40))
def test_scores_equal_scikit_learns(pairs):
    gold, predicted = zip(*pairs, strict=True)
    scores = Scorecard.of("A", TARGETS, Gold.of(TARGETS, np.c_[list(gold)]), np.eye(4)[list(predicted)]).to_dict()
    precision, recall, f1, _ = reference.precision_recall_fscore_support(gold, predicted, average="macro")
    assert scores["macro_f1"] == pytest.approx(f1)
    assert scores["official"] == pytest.approx(2 * precision * recall / (precision + recall or 1))
    assert scores["weighted_f1"] == pytest.approx(reference.f1_score(gold, predicted, average="weighted"))
    assert scores["accuracy"] == pytest.approx(reference.accuracy_score(gold, predicted))
    assert scores["rows"] == len(pairs)


def test_the_two_official_formulas_differ():
    matrix = np.array([[8, 0], [1, 1]])
    assert metrics.official(matrix, "macro_f1") == pytest.approx((16 / 17 + 2 / 3) / 2)
    assert metrics.official(matrix, "harmonic_macro_f1") == pytest.approx(2 * (17 / 18) * 0.75 / (17 / 18 + 0.75))


@pytest.mark.parametrize("metric", sorted(set(metrics.FORMULAS) - {metrics.DISTANCE}))
def test_leading_axes_are_kept(metric):
    matrices = np.random.default_rng(0).integers(0, 3, (2, 5, 3, 3))
    one_by_one = [[metrics.official(matrix, metric) for matrix in row] for row in matrices]
    np.testing.assert_allclose(metrics.official(matrices, metric), one_by_one)
