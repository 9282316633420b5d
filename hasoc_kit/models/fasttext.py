"""The `fasttext` baseline: the library's own supervised classifier, one for each head."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Self

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import FastTextRecipe
from hasoc_kit.core.targets import UNLABELLED, Gold, Target, class_weights, columns
from hasoc_kit.models.base import FitCallbacks, Model, Weights
from hasoc_kit.util.errors import HasocError

PREFIX = "__label__"
# fastText repeats its results only with one thread, and then initialises only a tenth of its input matrix.
# In a fresh process the rest is untouched memory, and so zero; in a used one it is whatever was there.
TRAIN = "import fasttext, json, sys; fasttext.train_supervised(**json.loads(sys.argv[1])).save_model(sys.argv[2])"
FRESH_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "16384"}


@dataclass(frozen=True)
class Lines:
    lines: list[str]

    def take(self, indices: np.ndarray) -> Self:
        return type(self)([self.lines[index] for index in indices])


class FastText(Model[FastTextRecipe, Lines]):
    def __init__(self, recipe: FastTextRecipe, targets: Sequence[Target], device: str) -> None:
        if not find_spec("fasttext"):
            raise HasocError(
                "The fasttext model needs the fasttext library, which is not installed. "
                "Run `pip install fasttext` (it needs a C++ compiler), or use --model linear."
            )
        super().__init__(recipe, targets, device)

    def encode(self, posts: Posts, cache: Path | None = None) -> Lines:
        return Lines([" ".join(self.tokenizer.words(text)) for text in posts.texts])

    def fit(self, features: Lines, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        weights, order = {}, np.random.default_rng(seed).permutation(len(gold))
        for target, place, own in zip(self.targets, columns(self.targets).values(), gold.indices.T, strict=True):
            lines = [f"{PREFIX}{own[post]} {features.lines[post]}\n" for post in order if own[post] != UNLABELLED]
            weights[f"{target.name}.model"] = self._train(lines, seed)
            weights[f"{target.name}.balance"] = class_weights(
                gold.shares[:, place], target.balance(self.recipe.balance)
            )
            callbacks.advance(1 / len(self.targets))
        return weights

    def _train(self, lines: list[str], seed: int) -> np.ndarray:
        """The bytes of the library's model file."""
        recipe = self.recipe
        with tempfile.TemporaryDirectory() as folder:
            posts, saved = Path(folder, "posts.txt"), Path(folder, "model.bin")
            posts.write_text("".join(lines), encoding="utf-8")
            options = {"input": str(posts), "dim": recipe.dim, "epoch": recipe.epochs, "lr": recipe.lr}
            options |= {"bucket": recipe.buckets, "wordNgrams": 2, "minn": 3, "maxn": 5}
            options |= {"thread": 1, "verbose": 0, "seed": seed}
            command = [sys.executable, "-P", "-c", TRAIN, json.dumps(options), str(saved)]
            done = subprocess.run(command, env=os.environ | FRESH_MEMORY, capture_output=True, text=True)
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2]
                raise HasocError(f"fastText failed ({cause}). Check the free disk space, or lower the setting lr.")
            return np.fromfile(saved, np.uint8)

    def load(self, weights: Weights) -> Callable[[Lines], np.ndarray]:
        import fasttext

        classifiers = []
        with tempfile.TemporaryDirectory() as folder:
            for target in self.targets:
                weights[f"{target.name}.model"].tofile(saved := Path(folder, "model.bin"))
                classifiers.append((fasttext.load_model(str(saved)), weights[f"{target.name}.balance"]))

        def predict(features: Lines) -> np.ndarray:
            blocks = []
            for classifier, balance in classifiers:
                block = np.full((len(features.lines), len(balance)), 1e-9)
                # For a list, predict() repeats the top probability under every label, so ask line by line.
                for row, line in zip(block, features.lines, strict=True):
                    for probability, label in classifier.f.predict(line + "\n", -1, 0.0, "strict"):
                        row[int(label.removeprefix(PREFIX))] = probability
                block *= balance
                blocks.append(block / block.sum(1, keepdims=True))
            return np.hstack(blocks)

        return predict
