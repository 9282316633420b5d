"""The `linear` baseline: TF-IDF of words, word pairs and character n-grams, and logistic regression.

Shapes: N posts, F folds, C labels of all targets together.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import LinearRecipe
from hasoc_kit.core.targets import Gold, Target, class_weights, columns
from hasoc_kit.models.base import BuildInputs, FitCallbacks, Model, Weights
from hasoc_kit.models.calibration import Calibration, calibration
from hasoc_kit.models.contexts import ContextReader
from hasoc_kit.models.lexicon import Lexicon, Words, idf, weighted

_LIBLINEAR = threading.Lock()  # it has one random generator for the whole process
CERTAIN = 30.0  # the log-odds for a label that a fold's posts all have, or all lack
# Among more than two labels, one-against-rest fits are shy of the rare ones: this much more balance is added.
TILT = 0.3


@dataclass(frozen=True)
class Counts:
    """Sparse arrays with one row a post."""

    terms: csr_array
    """Counts of words and word pairs."""
    ngrams: csr_array
    """Counts of character n-grams."""
    contexts: csr_array

    def take(self, indices: np.ndarray) -> Self:
        return type(self)(self.terms[indices], self.ngrams[indices], self.contexts[indices])


class Linear(Model[LinearRecipe, Counts]):
    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        Lexicon.of(Words.of(map(self.tokenizer.words, inputs.posts.texts))).save(folder)
        ContextReader.of(self.tokenizer, inputs.posts).save(folder)
        return {}

    def open(self, folder: Path) -> None:
        self.lexicon, self.contexts = Lexicon.load(folder), ContextReader.load(self.tokenizer, folder)
        self._merged = lru_cache(maxsize=1)(Regressions.merged)

    def encode(self, posts: Posts, cache: Path | None = None) -> Counts:
        words = Words.of(map(self.tokenizer.words, posts.texts))
        return Counts(*self.lexicon.count(words), self.contexts.rows(posts))

    def fit(self, features: Counts, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        correction = calibration(self, self._fit, features, gold, seed, callbacks)
        return self._fit(features, gold, seed, callbacks) | correction._asdict()

    def _fit(self, features: Counts, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        weights = {"term_idf": idf(features.terms), "ngram_idf": idf(features.ngrams)}
        blocks = weighted(features.terms, weights["term_idf"]), weighted(features.ngrams, weights["ngram_idf"])
        inputs = hstack([*blocks, features.contexts], format="csr", dtype=np.float64)
        fitted, tilts = [], []
        for target, place in zip(self.targets, columns(self.targets).values(), strict=True):
            labelled, balance = gold.shares[:, place].any(1), target.balance(self.recipe.balance)
            rows, shares = inputs if labelled.all() else inputs[labelled], gold.shares[labelled, place]
            if len(target.labels) == 2:
                second = self._one_against_rest(rows, shares[:, 1], balance, seed)
                fitted += [-second, second]
            else:
                fitted += [self._one_against_rest(rows, own, balance, seed) for own in shares.T]
            tilts.append(class_weights(shares, TILT * balance * (len(target.labels) > 2)))
            callbacks.advance(1 / len(self.targets))
        matrix = np.stack(fitted, axis=1).astype(np.float32)
        return weights | {"coefficients": matrix[:-1], "intercepts": matrix[-1], "tilts": np.concatenate(tilts)}

    def _one_against_rest(self, inputs: csr_array, share: np.ndarray, balance: float, seed: int) -> np.ndarray:
        """The coefficients, then the intercept, for a label that has this share of each post's votes."""
        from sklearn.linear_model import LogisticRegression

        if (share == 1).all() or not share.any():
            return np.append(np.zeros(inputs.shape[1]), CERTAIN if share.any() else -CERTAIN)
        sides = np.column_stack([1 - share, share])
        posts, side = np.nonzero(sides)  # a post with divided votes stands on both sides, weighted by its shares
        regression = LogisticRegression(C=self.recipe.c, solver="liblinear", dual=True, tol=0.01, random_state=seed)
        rows = inputs if len(posts) == len(share) else inputs[posts]
        with _LIBLINEAR:
            regression.fit(rows, side, sample_weight=(sides * class_weights(sides, balance))[posts, side])
        return np.append(regression.coef_, regression.intercept_)

    def load(self, weights: Weights) -> Callable[[Counts], np.ndarray]:
        return Regressions.of(self.targets, weights)

    def mean(self, folds: Sequence[Any], features: Counts, posts: int) -> np.ndarray:
        return self._merged(*folds)(features)


@dataclass(frozen=True, eq=False)
class Regressions:
    """The regressions of one or more folds, side by side, so that one pass over the counts serves them all."""

    targets: tuple[Target, ...]
    arrays: dict[str, np.ndarray]
    """In each, the last axis runs over the folds."""

    @classmethod
    def of(cls, targets: tuple[Target, ...], weights: Weights) -> Self:
        term_idf, ngram_idf = weights["term_idf"], weights["ngram_idf"]
        terms, ngrams, contexts = np.split(weights["coefficients"], np.cumsum([len(term_idf), len(ngram_idf)]))
        arrays = {"terms": terms * term_idf[:, None], "ngrams": ngrams * ngram_idf[:, None], "contexts": contexts}
        arrays |= {"term_squares": term_idf**2, "ngram_squares": ngram_idf**2}
        arrays |= {"intercepts": weights["intercepts"], "tilts": weights["tilts"]}
        powers, shifts = Calibration.stored(weights, len(weights["tilts"]))
        arrays |= {"powers": powers, "factors": np.exp(shifts)}
        return cls(targets, {name: array[..., None] for name, array in arrays.items()})

    def merged(self, *others: Self) -> Self:
        arrays = {name: np.concatenate([each.arrays[name] for each in (self, *others)], -1) for name in self.arrays}
        return type(self)(self.targets, arrays)

    def __call__(self, features: Counts) -> np.ndarray:
        """The mean of the folds' probabilities, (N, C)."""
        arrays = self.arrays
        logits = arrays["intercepts"] + _product(features.contexts, arrays["contexts"])
        logits += _tfidf_product(features.terms, arrays["terms"], arrays["term_squares"])
        logits += _tfidf_product(features.ngrams, arrays["ngrams"], arrays["ngram_squares"])
        odds = arrays["tilts"] / (1 + np.exp(-logits.clip(-CERTAIN, CERTAIN)))
        odds = odds.astype(float) ** arrays["powers"] * arrays["factors"]
        blocks = [odds[:, at] / odds[:, at].sum(1, keepdims=True) for at in columns(self.targets).values()]
        return np.hstack([block.mean(-1) for block in blocks])


def _product(rows: csr_array, coefficients: np.ndarray) -> np.ndarray:
    """Rows (N, D) and coefficients (D, C, F) give (N, C, F)."""
    width, labels, folds = coefficients.shape
    return np.reshape(rows @ coefficients.reshape(width, labels * folds), (-1, labels, folds))


def _tfidf_product(counts: csr_array, coefficients: np.ndarray, squared_idf: np.ndarray) -> np.ndarray:
    """The product with `weighted(counts, idf)`, for coefficients that each fold's IDF has multiplied already."""
    logs = csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)
    squares = csr_array((logs.data**2, counts.indices, counts.indptr), shape=counts.shape)
    lengths: np.ndarray = np.sqrt(squares @ squared_idf).clip(min=1e-12)
    return np.divide(_product(logs, coefficients), lengths[:, None])  # type: ignore[no-any-return]
