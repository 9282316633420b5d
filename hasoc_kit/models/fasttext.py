"""The `fasttext` baseline: the library's own supervised classifier, one for each head."""

import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import FastTextRecipe
from hasoc_kit.core.targets import Gold, Target, class_weights, columns
from hasoc_kit.models.base import BuildInputs, FitCallbacks, Model, Weights
from hasoc_kit.models.calibration import Calibration, calibration
from hasoc_kit.models.contexts import ContextReader
from hasoc_kit.util.errors import HasocError

PREFIX = "__label__"
VOTES = 20  # a post with divided votes lists about this many labels, of which fastText draws one in each epoch
PRIVATE_USE = range(0xF0000, 0x110000)  # characters that Unicode gives no meaning
# fastText repeats its results only with one thread, and then initialises only a tenth of its input matrix. The rest
# must be zero. So it trains in a fresh process, without the user's settings for the memory allocator.
TRAIN = "import fasttext, json, sys; fasttext.train_supervised(**json.loads(sys.argv[1])).save_model(sys.argv[2])"
ALLOCATOR_SETTINGS = ("MALLOC", "Malloc", "GLIBC_TUNABLES", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES")
ZEROED_MEMORY = {"MALLOC_PERTURB_": "255"}  # glibc fills new memory with the complement of this byte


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

    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        ContextReader.of(self.tokenizer, inputs.posts).save(folder)
        return {}

    def open(self, folder: Path) -> None:
        self.contexts = ContextReader.load(self.tokenizer, folder)

    def encode(self, posts: Posts, cache: Path | None = None) -> Lines:
        pairs = zip(posts.texts, self.contexts.words(posts), strict=True)
        return Lines([" ".join([*self.tokenizer.words(text), *map(_code, context)]) for text, context in pairs])

    def fit(self, features: Lines, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        correction = calibration(self, self._fit, features, gold, seed, callbacks)
        return self._fit(features, gold, seed, callbacks) | correction._asdict()

    def _fit(self, features: Lines, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        weights, order = {}, np.random.default_rng(seed).permutation(len(gold))
        for target, place in zip(self.targets, columns(self.targets).values(), strict=True):
            shares = gold.shares[:, place]
            lines = [f"{_labels(shares[post])}{features.lines[post]}\n" for post in order if shares[post].any()]
            weights[f"{target.name}.model"] = self._train(lines, seed)
            weights[f"{target.name}.balance"] = class_weights(shares, target.balance(self.recipe.balance))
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
            kept = {name: value for name, value in os.environ.items() if not name.startswith(ALLOCATOR_SETTINGS)}
            done = subprocess.run(command, env=kept | ZEROED_MEMORY, capture_output=True, text=True)
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2]
                raise HasocError(f"fastText failed ({cause}). Check the free disk space, or lower the setting lr.")
            return np.fromfile(saved, np.uint8)

    def load(self, weights: Weights) -> Callable[[Lines], np.ndarray]:
        import fasttext

        classifiers = []
        powers, shifts = Calibration.stored(weights, sum(len(target.labels) for target in self.targets))
        with tempfile.TemporaryDirectory() as folder:
            for target in self.targets:
                weights[f"{target.name}.model"].tofile(saved := Path(folder, "model.bin"))
                classifiers.append((fasttext.load_model(str(saved)), weights[f"{target.name}.balance"]))

        def predict(features: Lines) -> np.ndarray:
            blocks = []
            for (classifier, balance), at in zip(classifiers, columns(self.targets).values(), strict=True):
                block = np.full((len(features.lines), len(balance)), 1e-9)
                # For a list, predict() repeats the top probability under every label, so ask line by line.
                for row, line in zip(block, features.lines, strict=True):
                    for probability, label in classifier.f.predict(line + "\n", -1, 0.0, "strict"):
                        row[int(label.removeprefix(PREFIX))] = probability
                block = (block * balance) ** powers[at] * np.exp(shifts[at])
                blocks.append(block / block.sum(1, keepdims=True))
            return np.hstack(blocks)

        return predict


def _code(word: str) -> str:
    """One character for a word of the context: it shares no n-gram with the post's words, and weighs less than they."""
    return chr(PRIVATE_USE[zlib.crc32(word.encode()) % len(PRIVATE_USE)])


def _labels(shares: np.ndarray) -> str:
    """The start of a training line: each label, repeated in proportion to its share."""
    repeats = np.rint(shares * (1 if shares.max() == 1 else max(VOTES, len(shares)))).astype(int)
    return "".join(f"{PREFIX}{label} " * count for label, count in enumerate(repeats))
