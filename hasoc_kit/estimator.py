"""The models as a scikit-learn classifier."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from hasoc_kit.core.task import Task
from hasoc_kit.ensembles.models_together import train_together
from hasoc_kit.prediction.classifier import Classifier
from hasoc_kit.prediction.inputs import posts_from
from hasoc_kit.training.requests import jobs_for
from hasoc_kit.training.split import Split
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import pack_folder
from hasoc_kit.util.workspace import Workspace


class HasocClassifier(ClassifierMixin, BaseEstimator):
    """Takes strings, or a DataFrame with a text column. `fit` trains `folds` models, and prediction averages them.

    `neutral` is the label of harmless posts, which EDAL's loss needs; without one, the loss is cross-entropy.
    `settings` are recipe settings. Columns of `predict_proba` follow `classes_`; `cv_macro_f1_` is the out-of-fold
    score. Nothing is left on disk.
    """

    _loaded: Classifier | None

    def __init__(
        self,
        model: str = "topk",
        *,
        lang: str = "en",
        recipe: str | None = None,
        settings: dict[str, Any] | None = None,
        neutral: Any = None,
        folds: int = 5,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.model, self.lang, self.recipe, self.settings = model, lang, recipe, settings
        self.neutral, self.folds, self.seed, self.device = neutral, folds, seed, device

    def fit(self, X: Iterable[str], y: Any) -> Self:
        y = column_or_1d(y)
        check_classification_targets(y)
        classes, targets = np.unique(y, return_inverse=True)
        if len(classes) < 2 or (self.neutral is not None and self.neutral not in classes.tolist()):
            raise HasocError(f"y needs two or more classes, among them `neutral`; found {listing(classes)}.")
        labels = [repr(label) for label in classes.tolist()]
        neutral = None if self.neutral is None else labels[classes.tolist().index(self.neutral)]
        subtask = {"columns": ["y"], "labels": labels, "neutral": neutral}
        task = Task.from_dict({"name": "fit", "languages": [self.lang], "subtasks": {"A": subtask}})
        posts = replace(posts_from(X, task), labels={"A": [labels[each] for each in targets]})
        check_consistent_length(posts.texts, y)
        split = Split(task, {(self.lang, "train"): posts}, int(self.folds))
        with tempfile.TemporaryDirectory() as scratch:
            home, settings = Workspace(Path(scratch)), self.settings or {}
            jobs = jobs_for(
                split, self.lang, "A", self.model, self.recipe, settings, int(self.seed), None, self.device, home
            )
            run = train_together(jobs, home, device=self.device, name=None, force=False)
            self.files_ = pack_folder(run.folder)
        self.classes_, self.cv_macro_f1_, self._loaded = classes, run.cv_macro_f1, None
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        return self._classifier().predict_proba(X)

    def predict(self, X: Iterable[str]) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def _classifier(self) -> Classifier:
        if self._loaded is None:
            self._loaded = Classifier.from_files(self.files_, "fitted", self.device)
        return self._loaded

    def __getstate__(self) -> dict[str, Any]:
        """For joblib's workers: the run's files travel, the loaded networks do not."""
        return {**super().__getstate__(), "_loaded": None}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
