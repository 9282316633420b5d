"""The one training loop, and prediction, for every neural model."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from hasoc_kit.core.recipes import LinearRecipe, NeuralRecipe, Recipe
from hasoc_kit.core.targets import UNLABELLED, Head, class_weights
from hasoc_kit.models.base import F, Lesson, Model, Watch, Weights
from hasoc_kit.models.lexicon import Counts
from hasoc_kit.models.linear import Linear
from hasoc_kit.models.networks.attention import EDALLoss
from hasoc_kit.models.networks.batches import even_batches, rounded, shuffled_batches
from hasoc_kit.models.networks.devices import enough_memory, find_device, has_bfloat16, seeded, upload
from hasoc_kit.models.networks.network import Dropout, Network
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import read_arrays, write_arrays

R = TypeVar("R", bound=NeuralRecipe)

WARM_UP = 0.1  # of all steps
EXTRA_BATCH = 32
FEWEST_STEPS = 120  # on a small training set, a linear schedule shrinks the batches to take about this many steps
START = "start.safetensors"


class Neural(Model[R, F]):
    """Features have `lengths`, in tokens, `counts` for the linear path, and whatever the network's encoder reads."""

    learns_from_extra = True
    batch_tokens = 8192
    """How much is predicted at a time."""
    multiple = 1
    """The encoder pads a batch to a multiple of this many tokens."""

    def __init__(self, recipe: R, heads: Sequence[Head], device: str) -> None:
        super().__init__(recipe, heads, device)
        self.device = find_device(device)
        self.concurrent = self.device.type == "cpu"
        self.mixed = self.device.type == "cuda" and has_bfloat16(self.device)
        self.start: Weights = {}
        shared = {field.name: getattr(recipe, field.name) for field in fields(Recipe)}
        shared["lowercase"] = True
        self.linear = Linear(LinearRecipe(**shared), heads, device)

    @abstractmethod
    def network(self, classes: int) -> Network:
        """A new network, on the CPU or already on the device."""

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        return [{"params": list(network.parameters()), "lr": self.recipe.lr}]

    def learn_extra(self, folder: Path, lesson: Lesson) -> None:
        """Train once on the extra data, with its own heads. Every fold starts from all of it but the last layer."""
        if extra := lesson.extra:
            posts = self.encode(extra.texts, lesson.workspace.cache)
            with progress.bar("Learning from the extra data", 1) as advance:
                weights = self._train(
                    posts,
                    extra.targets,
                    extra.heads,
                    lesson.seed,
                    Watch(advance),
                    self.recipe.extra_epochs,
                    EXTRA_BATCH,
                )
            write_arrays(folder / START, {key: value for key, value in weights.items() if "head.classify" not in key})

    def open(self, folder: Path) -> None:
        self.start = read_arrays(folder / START) if (folder / START).exists() else {}

    def fit(self, features: Any, targets: np.ndarray, seed: int, watch: Watch) -> Weights:
        size = self.recipe.batch_size
        if self.recipe.schedule == "linear":
            size = min(size, max(4, len(targets) * self.recipe.epochs // FEWEST_STEPS))
        wide = self.linear.fit(features.counts, targets, seed, Watch(lambda share: None)) if self.recipe.wide else {}
        beside = self._linear_path(wide)
        return wide | self._train(features, targets, self.heads, seed, watch, self.recipe.epochs, size, beside)

    @enough_memory()
    def load(self, weights: Weights) -> Any:
        with seeded(0, self.device):
            network = self.network(sum(len(head.labels) for head in self.heads))
        network.restore(weights)
        return Trained(self, network.to(self.device), self._linear_path(weights))

    def autocast(self, training: bool) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed and training)

    def _linear_path(self, weights: Weights) -> Callable[[Counts], np.ndarray] | None:
        own = {name: value for name, value in weights.items() if not name.startswith(("encoder.", "head."))}
        return self.linear.load(own) if self.recipe.wide else None

    @enough_memory()
    def _train(
        self,
        posts: Any,
        targets: np.ndarray,
        heads: Sequence[Head],
        seed: int,
        watch: Watch,
        epochs: int,
        size: int,
        wide: Callable[[Counts], np.ndarray] | None = None,
    ) -> Weights:
        with ExitStack() as stack:
            with ExitStack() as seeding:
                (seeding if self.concurrent else stack).enter_context(seeded(seed, self.device))
                network = self.network(sum(len(head.labels) for head in heads))
            network.restore(self.start)
            network.encoder.adapt(posts)
            network.to(self.device)
            generator = torch.Generator(self.device).manual_seed(seed)
            for module in network.modules():
                if isinstance(module, Dropout):
                    module.generator = generator

            recipe, random = self.recipe, np.random.default_rng(seed)
            objective = Objective(heads, targets, recipe).to(self.device)
            groups = self.parameter_groups(network)
            tuned, rates = [value for group in groups for value in group["params"]], [group["lr"] for group in groups]
            optimiser = torch.optim.AdamW(
                groups, betas=(0.9, recipe.beta2), weight_decay=recipe.weight_decay, fused=True
            )
            step, steps = 0, epochs * -(-len(targets) // size)
            for _ in range(epochs):
                network.train()
                losses = []
                for batch in shuffled_batches(posts.lengths, size, random):
                    scale = _schedule(step, steps) if recipe.schedule == "linear" else 1
                    for group, rate in zip(optimiser.param_groups, rates, strict=True):
                        group["lr"] = rate * scale
                    with self.autocast(training=True):
                        logits, attention = network(posts, batch)
                    loss = objective(logits, attention, upload(targets[batch], self.device))
                    loss.backward()
                    torch.nn.utils.clip_grad_norm_(tuned, 1.0, foreach=self.device.type != "mps")
                    optimiser.step()
                    optimiser.zero_grad()
                    network.encoder.step(scale)
                    losses.append(loss.detach())
                    step += 1
                    watch.advance(1 / steps)
                mean = torch.stack(losses).mean().item()
                if not np.isfinite(mean):
                    raise HasocError(f"Training diverged: the loss is {mean}. Lower the setting lr ({recipe.lr}).")
                watch.epoch(mean, Trained(self, network, wide) if step < steps else None)
        return network.weights()


class Objective(torch.nn.Module):
    """The mean of the heads' losses, each counted by the share of the batch that it labels."""

    def __init__(self, heads: Sequence[Head], targets: np.ndarray, recipe: NeuralRecipe) -> None:
        super().__init__()
        self.sizes = [len(head.labels) for head in heads]
        self.labels_a_post = float((targets != UNLABELLED).sum(1).mean())
        self.losses = torch.nn.ModuleList(
            EDALLoss(
                neutral=head.neutral,
                lam=getattr(recipe, "lam", 0),
                weight=torch.tensor(class_weights(gold, len(head.labels), recipe.balance), dtype=torch.float32),
            )
            for head, gold in zip(heads, targets.T, strict=True)
        )

    def forward(self, logits: Tensor, attention: Tensor | None, targets: Tensor) -> Tensor:
        parts = zip(self.losses, logits.split(self.sizes, 1), targets.unbind(1), strict=True)
        shares = (targets != UNLABELLED).float().mean(0) / self.labels_a_post
        return torch.stack([loss(part, attention, gold) for loss, part, gold in parts]) @ shares


@dataclass(frozen=True)
class Trained:
    """A fold's network, as a function from features to probabilities."""

    model: Neural[Any, Any]
    network: Network
    wide: Callable[[Counts], np.ndarray] | None
    """The linear path beside it."""

    def __call__(self, posts: Any) -> np.ndarray:
        sizes = [len(head.labels) for head in self.model.heads]
        result = np.empty((len(posts.lengths), sum(sizes)), np.float32)
        for batch, logits, _ in self._forward(posts):
            result[batch] = torch.cat([part.softmax(1) for part in logits.float().split(sizes, 1)], 1).cpu().numpy()
        share = self.model.recipe.wide
        return share * self.wide(posts.counts) + (1 - share) * result if self.wide else result

    def attention(self, posts: Any) -> list[np.ndarray]:
        rows: dict[int, np.ndarray] = {}
        for batch, _, attention in self._forward(posts):
            rows |= dict(zip(batch.tolist(), attention.cpu().numpy(), strict=True))
        return [rows[post][:length] for post, length in enumerate(posts.lengths)]

    def _forward(self, posts: Any) -> list[tuple[Any, ...]]:
        self.network.eval()
        batches = even_batches(rounded(posts.lengths, self.model.multiple), self.model.batch_tokens)
        with torch.no_grad(), self.model.autocast(training=False), enough_memory():
            return [(batch, *self.network(posts, batch)) for batch in batches]


def _schedule(step: int, steps: int) -> float:
    """Up to 1 over the warm-up, then down to 0."""
    return min(1, (step + 1) / (WARM_UP * steps), (steps - step) / ((1 - WARM_UP) * steps))
