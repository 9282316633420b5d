"""Runs an encoder's frozen layers over posts, once. Shapes: N posts, B of them in a batch, T tokens, D width.

The lower layers give each token's state, which `edal` and `probe` both start from. For `probe`, the upper layers
then give each post's mean state in every layer, and a classifier's logits.
"""

import hashlib
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from hasoc_kit.models.encoders.backbone import Backbone
from hasoc_kit.models.encoders.layer_split import Part
from hasoc_kit.models.encoders.state_cache import Put, cached_states, is_cached
from hasoc_kit.models.encoders.subword_posts import SubwordPosts
from hasoc_kit.models.networks.batches import even_batches, rounded
from hasoc_kit.models.networks.devices import CPU, enough_memory, in_pieces
from hasoc_kit.util import progress
from hasoc_kit.util.cores import cores, torch_threads
from hasoc_kit.util.files import digest

STORED_AS = {torch.bfloat16: "int16", torch.float16: "float16", torch.float32: "float32"}


def batch_tokens(device: torch.device) -> int:
    """How much an encoder reads at a time when it is not learning."""
    return 8192 if device.type == "cuda" else 1024


def workers(device: torch.device) -> int:
    return cores() if device == CPU else 1


@dataclass(frozen=True)
class FrozenPass:
    backbone: Backbone
    posts: SubwordPosts
    first: int
    """How many layers count as the lower ones."""
    cache: Path | None

    def states(self) -> SubwordPosts:
        """The posts, with the output of the lower layers."""
        if not self.first:
            return self.posts

        def fill(put: Put) -> None:
            def store(post: int, rows: np.ndarray) -> None:
                put(int(self.posts.starts[post]), rows[: self.posts.lengths[post]])

            self._run("Frozen layers", self._lower, store)

        shape, dtype = (len(self.posts.ids), self.backbone.width), np.dtype(STORED_AS[self.backbone.precision])
        return replace(self.posts, states=cached_states(self.cache, self.key("states"), shape, dtype, fill))

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """Each upper layer's mean state (N, layers, D), and the logits (N, labels; none but a classifier's)."""
        backbone, key = self.backbone, self.key("pooled")
        posts = self.posts if is_cached(self.cache, key) else self.states()

        def fill(put: Put) -> None:
            self._run("Upper layers", partial(self._upper, posts), lambda post, row: put(post, row[None]))

        means = (backbone.layers - self.first) * backbone.width
        shape = len(posts.lengths), means + backbone.config.num_labels * backbone.pretrained.is_classifier
        found = cached_states(self.cache, key, shape, np.dtype("float32"), fill)
        return found[:, :means].reshape(len(found), -1, backbone.width), found[:, means:]

    @enough_memory()
    def seconds(self, *, pooled: bool) -> float:
        """How long `states` or `pooled` will take, from the time of one batch. What is cached takes none."""
        if is_cached(self.cache, self.key("pooled" if pooled else "states")):
            return 0
        done = self.first if is_cached(self.cache, self.key("states")) else 0
        layers = (self.backbone.layers if pooled else self.first) - done
        tokens = int(rounded(self.posts.lengths, self.posts.multiple).sum())
        a_token = layers and self.backbone.once("frozen pass", self._seconds_a_token_and_layer)
        return layers * tokens * a_token / workers(self.backbone.device)

    def _seconds_a_token_and_layer(self) -> float:
        """On one thread. It times two layers on the fullest batch, or all of them if the pass is not cut."""
        tokens = rounded(self.posts.lengths, self.posts.multiple)
        batch = max(even_batches(tokens, batch_tokens(self.backbone.device)), key=lambda at: tokens[at].sum())
        layers = min(2, self.first) or self.backbone.layers
        work = replace(self, first=layers)._lower if self.first else partial(self._upper, self.posts)
        with torch_threads(1):
            fastest = min(timeit.repeat(lambda: in_pieces(work, batch), number=1, repeat=2))
        return float(fastest / layers / tokens[batch].sum())

    def key(self, kind: object) -> str:
        """The cache's name for some kind of result from these posts, this encoder and this precision."""
        backbone, posts = self.backbone, self.posts
        content = hashlib.sha256(posts.ids.tobytes() + posts.lengths.tobytes()).hexdigest()
        computed = [self.first, str(backbone.precision), backbone.rounded, backbone.device.type]
        return digest([kind, backbone.checksums, computed, content])

    def _lower(self, batch: np.ndarray) -> np.ndarray:
        """(B, T, D)"""
        backbone = self.backbone
        part = Part(backbone.on_device().base_model, 0, self.first + 1)
        with backbone.computing():
            states = part.below(self.first, self.posts.batch(batch, backbone.device)).to(backbone.precision)
        return (states.view(torch.int16) if states.dtype == torch.bfloat16 else states).cpu().numpy()

    def _upper(self, posts: SubwordPosts, batch: np.ndarray) -> np.ndarray:
        """A row for each post: its means, then its logits."""
        backbone = self.backbone
        part, inputs = Part(backbone.on_device(), self.first, backbone.layers), posts.batch(batch, backbone.device)
        with torch.no_grad(), backbone.computing():
            output = part(inputs, output_hidden_states=True)
        mask = inputs.mask[..., None]
        layers = output.hidden_states[self.first - backbone.layers :]
        means = [states.float().masked_fill(~mask, 0).sum(1) / mask.sum(1) for states in layers]
        logits = [output.logits.float()] if backbone.pretrained.is_classifier else []
        return torch.cat(means + logits, 1).cpu().numpy()

    @enough_memory()
    def _run(self, title: str, work: Callable[[np.ndarray], np.ndarray], store: Put) -> None:
        """Calls `work` on every batch, a core each, and `store` with each post's number and its part of the result."""
        lengths, device = self.posts.lengths, self.backbone.device
        batches = even_batches(rounded(lengths, self.posts.multiple), batch_tokens(device))
        bar = progress.bar(title, int(lengths.sum())) if self.cache else nullcontext(lambda amount: None)
        pool = ThreadPoolExecutor(workers(device))
        try:
            with bar as advance, torch_threads(1):
                for batch, pieces in zip(batches, pool.map(lambda at: in_pieces(work, at), batches), strict=True):
                    for post, result in zip(batch.tolist(), np.concatenate(pieces), strict=True):
                        store(post, result)
                    advance(int(lengths[batch].sum()))
        finally:
            pool.shutdown(cancel_futures=True)
