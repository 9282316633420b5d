"""The `probe` model. Shapes: N posts, F features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import ProbeRecipe
from hasoc_kit.core.targets import Gold, Target, class_weights, columns
from hasoc_kit.models.base import BuildInputs, FitCallbacks, Model, Weights
from hasoc_kit.models.encoders.backbone import Backbone, reads_context
from hasoc_kit.models.encoders.frozen_pass import FrozenPass
from hasoc_kit.models.encoders.layer_split import CannotSplit
from hasoc_kit.models.networks.devices import find_device
from hasoc_kit.models.probe.head import fit_softmax

CONTEXT_WEIGHT = 0.5  # of the context's features, beside the post's own
MOST_ABOVE = 4  # posts of a context that are read: the last ones
HEAD_SECONDS = 2e-8  # to fit one coefficient to one post


@dataclass(frozen=True)
class Readings:
    """What the pretrained model says about some posts."""

    values: np.ndarray
    """(N, F). The context's features are NaN for a post that has none."""
    weights: np.ndarray
    """(F,): the spread that the head gives each feature. A few logits together weigh as much as a wide state."""

    def take(self, indices: np.ndarray) -> Self:
        return replace(self, values=self.values[indices])


class Probe(Model[ProbeRecipe, Readings]):
    chunk = 2_000

    def __init__(self, recipe: ProbeRecipe, targets: Sequence[Target], device: str) -> None:
        super().__init__(recipe, targets, device)
        self.device = find_device(device)

    def estimate(self, inputs: BuildInputs, folds: int) -> float:
        self._start(inputs)
        passes = [self._frozen_pass(texts, inputs.workspace.cache) for texts in self._texts(inputs.posts)]
        coefficients = len(passes) * self.backbone.width * sum(len(target.labels) for target in self.targets)
        heads = HEAD_SECONDS * coefficients * len(inputs.posts) * (folds - 1)
        return sum(each.seconds(pooled=True) for each in passes) + heads

    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        self._start(inputs)
        facts = self.backbone.keep(folder, context=self.context)
        read = {"pooled_layers": [self.first + 1, self.last], "logits": self.backbone.pretrained.is_classifier}
        return {"encoder": facts | read}

    def open(self, folder: Path) -> None:
        self._use(Backbone.reopen(folder, self.recipe.encoder, self.device, rounded=True), reads_context(folder))

    def encode(self, posts: Posts, cache: Path | None = None) -> Readings:
        own, *above = (self._read(texts, cache) for texts in self._texts(posts))
        if not self.context:
            return own
        context = np.full_like(own.values, np.nan)
        if above:
            rows = {text: row for row, text in enumerate(self._texts(posts)[1])}
            for post, lines in enumerate(map(_posts_above, posts.contexts)):
                if lines:
                    context[post] = above[0].values[[rows[line] for line in lines]].mean(0)
        values = np.hstack([own.values, context, np.isnan(context[:, :1])])
        return Readings(values, np.concatenate([own.weights, CONTEXT_WEIGHT * own.weights, [CONTEXT_WEIGHT]]))

    def fit(self, features: Readings, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        known = np.ma.masked_invalid(features.values)
        spread = known.std(0).filled(0)
        weights = {
            "centre": known.mean(0).filled(0).astype(np.float32),
            "scale": (features.weights * (spread > 1e-6) / spread.clip(min=1e-6)).astype(np.float32),
        }
        inputs, heads = _standardised(features, weights), []
        for target, place in zip(self.targets, columns(self.targets).values(), strict=True):
            shares = gold.shares[:, place]
            counts = shares * class_weights(shares, target.balance(self.recipe.balance))
            heads.append(fit_softmax(inputs, counts, self.recipe.c))
            callbacks.advance(1 / len(self.targets))
        return weights | {"coefficients": np.hstack(heads)}

    def load(self, weights: Weights) -> Callable[[Readings], np.ndarray]:
        def predict(features: Readings) -> np.ndarray:
            logits = _standardised(features, weights) @ weights["coefficients"][:-1] + weights["coefficients"][-1]
            return np.hstack([softmax(logits[:, place], axis=1) for place in columns(self.targets).values()])

        return predict

    def _start(self, inputs: BuildInputs) -> None:
        backbone = Backbone.load(self.recipe.encoder, self.device, rounded=True)
        self._use(backbone, self.recipe.context and any(inputs.posts.contexts))

    def _use(self, backbone: Backbone, context: bool) -> None:
        self.backbone, self.context = backbone, context
        self.first, self.last = backbone.layer_range(self.recipe.frozen, self.recipe.depth)
        self.cut = self.first
        """Where the pass is cut in two, to share its lower part with `edal`."""
        try:
            backbone.check_split(self.first, backbone.layers, self.tokenizer)
        except CannotSplit:
            self.cut = 0

    def _texts(self, posts: Posts) -> list[list[str]]:
        """What the encoder reads: the posts, and then, if there are any, the distinct posts of their contexts."""
        above = dict.fromkeys(line for context in posts.contexts if self.context for line in _posts_above(context))
        return [posts.texts, list(above)] if above else [posts.texts]

    def _frozen_pass(self, texts: list[str], cache: Path | None) -> FrozenPass:
        subwords = self.backbone.split(Posts.of(texts), self.tokenizer, self.recipe.max_tokens)
        return FrozenPass(self.backbone, subwords, self.cut, cache)

    def _read(self, texts: list[str], cache: Path | None) -> Readings:
        """The mean state over a text's tokens and over the recipe's layers, and a classifier's logits."""
        means, logits = self._frozen_pass(texts, cache).pooled()
        blocks = [means[:, self.first - self.cut : self.last - self.cut].mean(1), logits]
        widths = np.array([block.shape[1] for block in blocks])
        return Readings(np.hstack(blocks), np.repeat(widths, widths) ** -0.5)


def _posts_above(context: str) -> list[str]:
    return [line for line in context.split("\n") if line.strip()][-MOST_ABOVE:]


def _standardised(features: Readings, weights: Weights) -> np.ndarray:
    """A missing context counts as the average one."""
    return np.nan_to_num((features.values - weights["centre"]) * weights["scale"], copy=False)
