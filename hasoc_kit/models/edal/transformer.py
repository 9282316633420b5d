"""The `edal` model: EDAL's attention head on a pretrained encoder."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import EdalRecipe
from hasoc_kit.core.targets import Examples, Target
from hasoc_kit.models.base import BuildInputs, Weights
from hasoc_kit.models.encoders.backbone import Backbone, reads_context
from hasoc_kit.models.encoders.frozen_pass import FrozenPass, batch_tokens, workers
from hasoc_kit.models.encoders.layer_split import Part
from hasoc_kit.models.encoders.state_cache import cached_weights, is_cached
from hasoc_kit.models.encoders.subword_posts import SubwordEncoder, SubwordPosts
from hasoc_kit.models.networks.attention import AttentionHead
from hasoc_kit.models.networks.devices import enough_memory, in_pieces, seeded
from hasoc_kit.models.networks.network import Network
from hasoc_kit.models.networks.neural import Neural
from hasoc_kit.models.networks.trained import Trained
from hasoc_kit.util.cores import torch_threads

OVERHEAD = 1.3  # padding, the optimiser, and short batches
TIMED_POSTS, TIMED_TOKENS = 16, 32
# These settings do not change what is learnt from extra data. The encoder counts by its weights, not by its name.
ONLY_FOR_FOLDS = {"epochs", "batch_size", "joint", "inform", "context", "context_tokens", "encoder", "multilingual"}


class Edal(Neural[EdalRecipe, SubwordPosts]):
    chunk = 2_000

    def __init__(self, recipe: EdalRecipe, targets: Sequence[Target], device: str) -> None:
        super().__init__(recipe, targets, device)
        self.batch_tokens = batch_tokens(self.device)
        self.whole = not (recipe.rank or recipe.frozen)
        """Whether every weight is tuned."""
        self.concurrent &= not self.whole  # the encoder's own dropout draws from the global generator

    def estimate(self, inputs: BuildInputs, folds: int) -> float:
        """Scales the time of one step by the tokens and the passes that training needs."""
        self._start(inputs)
        recipe, cache = self.recipe, inputs.workspace.cache
        own = self._frozen_pass(inputs.posts, cache)
        unlearnt = inputs.extra and not is_cached(cache, self._extra_key(inputs.extra))
        extra = [self._frozen_pass(inputs.extra.posts, cache)] if inputs.extra and unlearnt else []
        own_tokens, extra_tokens = len(own.posts.ids), sum(len(each.posts.ids) for each in extra)
        a_layer = self.backbone.once(("step", recipe.rank, self.whole), self._seconds_a_token_and_layer)
        forward, backward = a_layer * (self.last - self.first)
        in_folds = own_tokens * recipe.epochs * ((folds - 1) * (forward + backward) + forward)
        on_extra = extra_tokens * recipe.extra_epochs * (forward + backward)
        frozen = sum(each.seconds(pooled=False) for each in [own, *extra])
        return frozen + OVERHEAD * (in_folds + on_extra) / workers(self.device)

    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        self._start(inputs)
        facts = self.backbone.keep(folder, context=self.context)
        self.learn_extra(folder, inputs)
        return {"encoder": facts | {"tuned_layers": [self.first + 1, self.last]}}

    def weights_from_extra(self, extra: Examples, seed: int, cache: Path) -> Weights:
        """Learnt once, from one seed, for all runs and tasks that have the same extra posts."""
        return cached_weights(cache, self._extra_key(extra), partial(super().weights_from_extra, extra, 0, cache))

    def open(self, folder: Path) -> None:
        super().open(folder)
        backbone = Backbone.reopen(folder, self.recipe.encoder, self.device, rounded=bool(self.recipe.rank))
        self._use(backbone, reads_context(folder))

    def network(self, classes: int) -> Network:
        width = self.backbone.width
        encoder = SubwordEncoder(part=self._tuned_part(), width=width, device=self.device, dropout=self.whole)
        return Network(encoder=encoder, head=AttentionHead(width=width, classes=classes, dropout=self.recipe.dropout))

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        return [
            {"params": [value for value in network.encoder.parameters() if value.requires_grad], "lr": self.recipe.lr},
            {"params": list(network.head.parameters()), "lr": self.recipe.head_lr},
        ]

    def predicting(self) -> torch.autocast:
        return self.backbone.computing()

    def encode(self, posts: Posts, cache: Path | None = None) -> SubwordPosts:
        return self._frozen_pass(posts, cache).states()

    def attention(self, folds: Sequence[Trained], posts: Posts) -> list[np.ndarray]:
        features, weights = self.encode(posts), []
        by_fold = (fold.attention(features) for fold in folds)
        for text, start, *rows in zip(posts.texts, features.starts, *by_fold, strict=True):
            mean = np.mean(rows, 0)
            words = features.words[start : start + len(mean)]
            weights.append(np.bincount(words[words >= 0], mean[words >= 0], len(self.tokenizer.words(text))))
        return weights

    def _start(self, inputs: BuildInputs) -> None:
        backbone = Backbone.load(self.recipe.encoder, self.device, rounded=bool(self.recipe.rank))
        self._use(backbone, self.recipe.context and any(inputs.posts.contexts))

    def _use(self, backbone: Backbone, context: bool) -> None:
        self.backbone, self.context = backbone, context
        self.precision, self.multiple = backbone.precision, backbone.multiple
        self.first, self.last = backbone.layer_range(self.recipe.frozen, self.recipe.depth)
        backbone.check_split(self.first, self.last, self.tokenizer)

    def _frozen_pass(self, posts: Posts, cache: Path | None) -> FrozenPass:
        context_tokens = self.recipe.context_tokens if self.context else 0
        subwords = self.backbone.split(posts, self.tokenizer, self.recipe.max_tokens, context_tokens)
        return FrozenPass(self.backbone, subwords, self.first, cache)

    def _extra_key(self, extra: Examples) -> str:
        settings = {name: value for name, value in self.recipe.to_dict().items() if name not in ONLY_FOR_FOLDS}
        outputs = [[len(target.labels), target.neutral, target.metric] for target in extra.targets]
        labels = hashlib.sha256(extra.gold.shares.tobytes()).hexdigest()
        return self._frozen_pass(extra.posts, None).key([settings, outputs, labels])

    def _tuned_part(self) -> Part:
        model = self.backbone.on_host() if self.whole else self.backbone.on_device()
        part = Part(model.base_model, self.first, self.last)
        part.tune(self.recipe.rank)
        return part

    @enough_memory()
    def _seconds_a_token_and_layer(self) -> np.ndarray:
        """Forward and backward through the tuned layers, on one thread."""
        with seeded(0, self.device):
            part = self._tuned_part().to(self.device)
        posts = self.backbone.split(Posts.of(["a " * TIMED_TOKENS] * TIMED_POSTS), self.tokenizer, TIMED_TOKENS)
        if self.first:
            posts = replace(posts, states=np.zeros((len(posts.ids), self.backbone.width), np.float32))

        def step(batch: np.ndarray) -> list[float]:
            began = time.perf_counter()
            with self.backbone.computing():
                total = part(posts.batch(batch, self.device)).last_hidden_state.float().mean()
            total.item()
            halfway = time.perf_counter()
            total.backward()
            total.item()
            return [halfway - began, time.perf_counter() - halfway]

        with torch_threads(1):
            _warm_up, times = (in_pieces(step, np.arange(TIMED_POSTS)) for _ in range(2))
        return np.sum(times, 0) / len(posts.ids) / (self.last - self.first)
