"""A stored run, ready to label texts."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit.core.agreement import reconciled_for
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.prediction.explaining import EFFORT, Explanation, Word
from hasoc_kit.prediction.inputs import posts_from
from hasoc_kit.prediction.predictors import ALL, predictor_of
from hasoc_kit.runs.run import Run
from hasoc_kit.util.files import pack_folder, unpack_folder


class Classifier:
    """Averages a run's folds. The label is the most probable one, and the earlier in `labels` on a tie.

    `texts` are a list or a Series of strings, or a DataFrame with a text column and perhaps a context column.
    """

    def __init__(self, run: Run, device: str = "auto", encoder: str | None = None) -> None:
        run.verify()
        self.run, self.labels, self._options = run, run.labels, (device, encoder)
        self._predictor = predictor_of(run, device, encoder)
        self.weighs_by = self._predictor.weighs_by

    @classmethod
    def from_files(cls, files: dict[str, bytes], name: str, device: str, encoder: str | None = None) -> "Classifier":
        """From a packed run folder. Its temporary copy lasts as long as the classifier."""
        scratch = Path(tempfile.mkdtemp(prefix="hasoc-kit-"))
        unpack_folder(files, scratch / "runs" / name)
        classifier = cls(Run.open(scratch / "runs" / name), device, encoder)
        weakref.finalize(classifier, shutil.rmtree, scratch, ignore_errors=True)
        return classifier

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the run's files, so it works where the run's folder is not."""
        files = pack_folder(self.run.folder)
        files.pop(self.run.paths.format_1_texts.name, None)
        return self.from_files, (files, self.run.name, *self._options)

    def predict_proba(self, texts: Iterable[str] | Posts) -> np.ndarray:
        """One row a text and one column for each of `labels`."""
        raw = self.raw(posts_from(texts, self.run.task))
        return reconciled_for(self.run.record.subtask, self.run.targets, raw)

    def predict(self, texts: Iterable[str] | Posts) -> list[str]:
        return Predictions([], self.labels, self.predict_proba(texts)).decisions

    def explain(self, text: str) -> Explanation:
        """The weight of each word: attention where the model has it, else how much leaving the word out matters."""
        return self.explain_many([text])[0]

    def explain_many(self, texts: Iterable[str] | Posts) -> list[Explanation]:
        posts = posts_from(texts, self.run.task)
        found = Predictions([], self.labels, self.predict_proba(posts))
        weighed = self._predictor.weigh(posts, found.probabilities.argmax(1), ALL, EFFORT) if posts else []
        rows = zip(found.decisions, found.probabilities.tolist(), weighed, strict=True)
        return [Explanation(label, dict(zip(self.labels, row, strict=True)), words) for label, row, words in rows]

    def weigh_in_fold(self, posts: Posts, labels: Sequence[str], fold: int, effort: int = EFFORT) -> list[list[Word]]:
        """The words' weights in one fold alone, counted from 0, for a given label of each post."""
        indices = np.array([self.labels.index(label) for label in labels])
        return self._predictor.weigh(posts, indices, slice(fold, fold + 1), effort) if posts else []

    def raw(self, posts: Posts, split: str | None = None) -> np.ndarray:
        """All targets' probabilities, before subtasks are made to agree. `split` is set if these are its posts."""
        width = sum(len(each.labels) for each in self.run.targets)
        return self._predictor.raw(posts, split) if posts else np.empty((0, width))
