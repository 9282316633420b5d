import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from hasoc_kit import HasocClassifier, HasocError


def test_grid_search_over_a_pipeline_of_series(sample, home):
    posts = sample()
    texts, labels = (pd.Series(values, index=range(len(posts), 0, -1)) for values in (posts.texts, posts.labels["B"]))
    pipeline = make_pipeline(FunctionTransformer(lambda series: series.str.strip()), HasocClassifier("linear", folds=2))
    grid = {"hasocclassifier__settings": [{"c": 1e-9, "balance": 0}, {"c": 2}]}
    search = GridSearchCV(pipeline, grid, scoring="f1_macro", cv=2, error_score="raise").fit(texts, labels)
    assert search.best_params_ == {"hasocclassifier__settings": {"c": 2}}
    assert (search.predict(texts) == search.classes_[search.predict_proba(texts).argmax(1)]).all()
    assert not list(home.iterdir())


def test_integer_labels_clone_and_pickle(sample):
    posts = sample()
    labels = np.where(np.array(posts.labels["A"]) == "NOT", 10, 2)
    fitted = HasocClassifier("edal-lstm", neutral=10, folds=2).fit(posts.texts, labels)
    assert fitted.classes_.tolist() == [2, 10]
    assert fitted.score(posts.texts, labels) > 0.8
    assert (pickle.loads(pickle.dumps(fitted)).predict_proba(posts.texts) == fitted.predict_proba(posts.texts)).all()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(posts.texts)


def test_an_unknown_neutral_label_is_refused(sample):
    with pytest.raises(HasocError, match="neutral"):
        HasocClassifier(neutral="fine").fit(sample().texts, sample().labels["A"])
