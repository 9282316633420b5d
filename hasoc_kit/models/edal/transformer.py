"""The `edal` model: EDAL's attention head on a pretrained encoder."""

import hashlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import EdalRecipe
from hasoc_kit.core.targets import Target
from hasoc_kit.models.base import BuildInputs
from hasoc_kit.models.encoders.layer_split import Part, check_split
from hasoc_kit.models.encoders.pretrained import Pretrained, load_pretrained
from hasoc_kit.models.encoders.state_cache import cached_states
from hasoc_kit.models.encoders.subword_posts import MULTIPLE, SubwordEncoder, SubwordPosts
from hasoc_kit.models.networks.attention import AttentionHead
from hasoc_kit.models.networks.batches import even_batches, padded, rounded
from hasoc_kit.models.networks.devices import enough_memory, has_bfloat16, seeded, upload
from hasoc_kit.models.networks.network import Network
from hasoc_kit.models.networks.neural import Neural, Trained
from hasoc_kit.util import progress
from hasoc_kit.util.cores import cores, torch_threads
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest, read_json, write_json

OVERHEAD = 1.3  # padding, the optimiser, and short batches
NARROW = 256  # below this width, bfloat16 saves no time on a CPU


class Edal(Neural[EdalRecipe, SubwordPosts]):
    batch_tokens = 1024
    multiple = MULTIPLE
    chunk = 2_000

    def __init__(self, recipe: EdalRecipe, targets: Sequence[Target], device: str) -> None:
        super().__init__(recipe, targets, device)
        self.whole = not (recipe.rank or recipe.frozen)
        self.concurrent &= not self.whole  # the encoder's own dropout draws from the global generator

    def estimate(self, inputs: BuildInputs, folds: int) -> float:
        """Scales the time of one step by the tokens and the passes that training needs."""
        self._load(self.recipe.encoder)
        recipe, (forward, backward) = self.recipe, self._seconds_a_token()
        own, extra = self._tokens(inputs.posts.texts), self._tokens(inputs.extra.posts.texts) if inputs.extra else 0
        learnt = own * recipe.epochs * (folds - 1) + extra * recipe.extra_epochs
        read = own * recipe.epochs + (own + extra) * self.first / (self.last - self.first)
        workers = cores() if self.device.type == "cpu" else 1
        return OVERHEAD * (learnt * (forward + backward) + read * forward) / workers

    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        self._load(self.recipe.encoder)
        if self.encoder.revision is None:  # a folder cannot be fetched again, so the run keeps a copy
            self.encoder.save(folder / "encoder", torch.bfloat16 if self.recipe.rank else torch.float32)
        facts = {"name": self.recipe.encoder, "revision": self.encoder.revision, "checksum": self.encoder.checksum}
        write_json(folder / "encoder.json", facts)
        self.learn_extra(folder, inputs)
        return {"encoder": facts | {"tuned_layers": [self.first + 1, self.last], "bfloat16": self.mixed}}

    def open(self, folder: Path) -> None:
        super().open(folder)
        facts = read_json(folder / "encoder.json")
        name = self.recipe.encoder if facts["revision"] else str(folder / "encoder")
        self._load(name, facts["revision"] if name == facts["name"] else None)
        if self.encoder.checksum != facts["checksum"]:
            raise HasocError(
                f"The weights of {name} are not those that the run was trained on ({facts['name']}, revision "
                f"{facts['revision']}). Pass a folder that holds those with --encoder DIR."
            )

    def network(self, classes: int) -> Network:
        part, width = Part(self.encoder.model, self.first, self.last), self.encoder.model.config.hidden_size
        part.tune(self.recipe.rank)
        encoder = SubwordEncoder(part=part, width=width, pad=self.pad, device=self.device, dropout=self.whole)
        return Network(encoder=encoder, head=AttentionHead(width=width, classes=classes, dropout=self.recipe.dropout))

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        return [
            {"params": [value for value in network.encoder.parameters() if value.requires_grad], "lr": self.recipe.lr},
            {"params": list(network.head.parameters()), "lr": self.recipe.head_lr},
        ]

    def autocast(self, training: bool) -> torch.autocast:
        return super().autocast(training=True)

    def encode(self, posts: Posts, cache: Path | None = None) -> SubwordPosts:
        return self._with_states(self._subwords(posts.texts), cache)

    def _with_states(self, posts: SubwordPosts, cache: Path | None) -> SubwordPosts:
        if not self.first:
            return posts
        shape, dtype = (len(posts.ids), self.encoder.model.config.hidden_size), np.dtype("i2" if self.mixed else "f4")
        if cache:
            content = hashlib.sha256(posts.ids.tobytes() + posts.lengths.tobytes()).hexdigest()
            key = digest(
                [self.encoder.checksum, self.first, self.mixed, not self.recipe.rank, self.device.type, content]
            )
            return replace(posts, states=cached_states(cache, key, shape, dtype, lambda put: self._lower(posts, put)))
        states = np.empty(shape, dtype)
        self._lower(posts, lambda row, rows: np.copyto(states[row : row + len(rows)], rows), quiet=True)
        return replace(posts, states=states)

    def attention(self, folds: Sequence[Trained], posts: Posts) -> list[np.ndarray]:
        features, weights = self.encode(posts), []
        by_fold = (fold.attention(features) for fold in folds)
        for text, start, *rows in zip(posts.texts, features.starts, *by_fold, strict=True):
            mean = np.mean(rows, 0)
            words = features.words[start : start + len(mean)]
            weights.append(np.bincount(words[words >= 0], mean[words >= 0], len(self.tokenizer.words(text))))
        return weights

    @enough_memory()
    def _load(self, name: str, revision: str | None = None) -> None:
        recipe = self.recipe
        self.encoder, self.mixed = _ready(name, revision, self.device, adapters=bool(recipe.rank))
        self.pad = self.encoder.tokenizer.pad_token_id or 0
        layers = self.encoder.model.config.num_hidden_layers
        self.last = max(1, round(recipe.depth * layers))
        self.first = min(round(recipe.frozen * layers), self.last - 1)
        with self.autocast(training=False):
            check_split(self.encoder.model, self.first, self.last, self._dummy(4))

    @enough_memory()
    def _seconds_a_token(self) -> np.ndarray:
        """Forward and backward through the tuned layers, on one thread."""
        part, ids, times = Part(self.encoder.model, self.first, self.last), self._dummy(32).repeat(16, 1), []
        with seeded(0, self.device):
            part.tune(self.recipe.rank)
        part.to(self.device)
        states = torch.zeros(*ids.shape, self.encoder.model.config.hidden_size, device=self.device)
        with torch_threads(1):
            for _ in range(2):  # the first pass warms up
                began = time.perf_counter()
                with self.autocast(training=True):
                    total = part(ids, torch.ones_like(ids), states if self.first else None).sum()
                total.item()
                halfway = time.perf_counter()
                total.backward()
                total.item()
                times = [halfway - began, time.perf_counter() - halfway]
        return np.array(times) / ids.numel()

    def _dummy(self, length: int) -> torch.Tensor:
        return upload(np.resize(self._subwords(["a b c"]).ids, (1, min(length, self._most_tokens()))), self.device)

    def _most_tokens(self) -> int:
        positions = getattr(self.encoder.model.config, "max_position_embeddings", -1)
        most = (positions - 2) // MULTIPLE * MULTIPLE
        return min(self.recipe.max_tokens, most) if most > 0 else self.recipe.max_tokens

    def _subwords(self, texts: Sequence[str]) -> SubwordPosts:
        return SubwordPosts.of(texts, self.tokenizer, self.encoder.tokenizer, self._most_tokens())

    def _tokens(self, texts: list[str]) -> float:
        return float(self._subwords(texts[:: 1 + len(texts) // 500]).lengths.mean() * len(texts))

    @enough_memory()
    def _lower(self, posts: SubwordPosts, put: Callable[..., None], quiet: bool = False) -> None:
        def states_of(batch: np.ndarray) -> np.ndarray:
            places, real = padded(posts.starts[batch], posts.lengths[batch], MULTIPLE)
            ids, mask = (upload(array, self.device) for array in (np.where(real, posts.ids[places], self.pad), real))
            with self.autocast(training=False):
                states = Part(self.encoder.model, 0, self.first + 1).below(self.first, ids, mask)
            return (states.bfloat16().view(torch.int16) if self.mixed else states).cpu().numpy()

        batches = even_batches(rounded(posts.lengths, MULTIPLE), self.batch_tokens)
        bar = nullcontext(lambda amount: None) if quiet else progress.bar("Frozen layers", len(posts.ids))
        pool = ThreadPoolExecutor(cores() if self.device.type == "cpu" else 1)
        try:
            with bar as advance, torch_threads(1):
                for batch, states in zip(batches, pool.map(states_of, batches), strict=True):
                    for post, rows in zip(batch, states, strict=True):
                        put(int(posts.starts[post]), rows[: posts.lengths[post]])
                    advance(int(posts.lengths[batch].sum()))
        finally:
            pool.shutdown(cancel_futures=True)


def _ready(name: str, revision: str | None, device: torch.device, *, adapters: bool) -> tuple[Pretrained, bool]:
    """The encoder on the device, and whether it computes in bfloat16."""
    changed = [path.stat().st_mtime_ns for path in sorted(Path(name).glob("*"))]
    return _remembered(name, revision, device, adapters, tuple(changed))


@lru_cache(maxsize=2)
def _remembered(
    name: str, revision: str | None, device: torch.device, adapters: bool, changed: tuple[int, ...]
) -> tuple[Pretrained, bool]:
    # Weights under adapters are rounded to bfloat16 on every machine, so a run is the same model wherever it goes.
    dtype = torch.bfloat16 if adapters else torch.float32
    encoder = load_pretrained(name, revision, dtype=dtype, fused_attention=device.type != "cpu")
    mixed = has_bfloat16(device) and (device.type == "cuda" or encoder.model.config.hidden_size >= NARROW)
    encoder.model.to(device, dtype if mixed else torch.float32)
    return encoder, mixed
