"""The `linear` baseline: TF-IDF of words, word pairs and character n-grams, and logistic regression."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import LinearRecipe
from hasoc_kit.core.targets import UNLABELLED, Gold, class_weights, columns
from hasoc_kit.models.base import BuildInputs, FitCallbacks, Model, Weights
from hasoc_kit.models.lexicon import Counts, Lexicon, Words, idf, weighted

_LIBLINEAR = threading.Lock()  # it has one random generator for the whole process
CERTAIN = 30.0  # the log-odds for a label that a fold's posts all have, or all lack
# Among more than two labels, one-against-rest fits are shy of the rare ones: this much more balance is added.
TILT = 0.3


class Linear(Model[LinearRecipe, Counts]):
    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        Lexicon.of(Words.of(map(self.tokenizer.words, inputs.posts.texts))).save(folder)
        return {}

    def open(self, folder: Path) -> None:
        self.lexicon = Lexicon.load(folder)

    def encode(self, posts: Posts, cache: Path | None = None) -> Counts:
        return self.lexicon.count(Words.of(map(self.tokenizer.words, posts.texts)))

    def fit(self, features: Counts, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        weights = {"term_idf": idf(features.terms), "ngram_idf": idf(features.ngrams)}
        inputs = hstack(_tfidf(features, weights), format="csr", dtype=np.float64)
        fitted, tilts = [], []
        for target, place, own in zip(self.targets, columns(self.targets).values(), gold.indices.T, strict=True):
            labelled, balance = own != UNLABELLED, target.balance(self.recipe.balance)
            rows, own = inputs if labelled.all() else inputs[labelled], own[labelled]
            if len(target.labels) == 2:
                second = self._one_against_rest(rows, own == 1, balance, seed)
                fitted += [-second, second]
            else:
                fitted += [
                    self._one_against_rest(rows, own == label, balance, seed) for label in range(len(target.labels))
                ]
            tilts.append(class_weights(gold.shares[:, place], TILT * balance * (len(target.labels) > 2)))
            callbacks.advance(1 / len(self.targets))
        matrix = np.stack(fitted, axis=1).astype(np.float32)
        return weights | {"coefficients": matrix[:-1], "intercepts": matrix[-1], "tilts": np.concatenate(tilts)}

    def _one_against_rest(self, inputs: csr_array, chosen: np.ndarray, balance: float, seed: int) -> np.ndarray:
        """The coefficients, then the intercept."""
        from sklearn.linear_model import LogisticRegression

        if chosen.all() or not chosen.any():
            return np.append(np.zeros(inputs.shape[1]), CERTAIN if chosen.any() else -CERTAIN)
        weight = dict(enumerate(class_weights(np.column_stack([~chosen, chosen]), balance)))
        regression = LogisticRegression(
            C=self.recipe.c, solver="liblinear", dual=True, tol=0.01, class_weight=weight, random_state=seed
        )
        with _LIBLINEAR:
            regression.fit(inputs, chosen.astype(int))
        return np.append(regression.coef_, regression.intercept_)

    def load(self, weights: Weights) -> Callable[[Counts], np.ndarray]:
        for_terms, for_ngrams = np.split(weights["coefficients"], [len(weights["term_idf"])])

        def predict(features: Counts) -> np.ndarray:
            terms, ngrams = _tfidf(features, weights)
            logits = terms @ for_terms + ngrams @ for_ngrams + weights["intercepts"]
            odds = weights["tilts"] / (1 + np.exp(-logits.clip(-CERTAIN, CERTAIN)))
            return np.hstack([odds[:, at] / odds[:, at].sum(1, keepdims=True) for at in columns(self.targets).values()])

        return predict


def _tfidf(features: Counts, weights: Weights) -> list[csr_array]:
    return [weighted(features.terms, weights["term_idf"]), weighted(features.ngrams, weights["ngram_idf"])]
