"""The one training loop, and prediction, for every neural model."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from hasoc_kit.core.recipes import NeuralRecipe
from hasoc_kit.core.targets import Gold, Target, class_weights, columns
from hasoc_kit.models.base import BuildInputs, F, FitCallbacks, Model, Weights
from hasoc_kit.models.networks.attention import EDALLoss
from hasoc_kit.models.networks.averaging import WeightAverage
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
    """Features have `lengths`, in tokens, and whatever the network's encoder reads."""

    learns_from_extra = True
    batch_tokens = 8192
    """How much is predicted at a time."""
    multiple = 1
    """The encoder pads a batch to a multiple of this many tokens."""

    def __init__(self, recipe: R, targets: Sequence[Target], device: str) -> None:
        super().__init__(recipe, targets, device)
        self.device = find_device(device)
        self.concurrent = self.device.type == "cpu"
        self.mixed = self.device.type == "cuda" and has_bfloat16(self.device)
        self.start: Weights = {}

    @abstractmethod
    def network(self, classes: int) -> Network:
        """A new network, on the CPU or already on the device."""

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        return [{"params": list(network.parameters()), "lr": self.recipe.lr}]

    def learn_extra(self, folder: Path, inputs: BuildInputs) -> None:
        """Train once on the extra data, with its own targets. Every fold starts from all of it but the last layer."""
        if extra := inputs.extra:
            posts = self.encode(extra.posts, inputs.workspace.cache)
            with progress.bar("Learning from the extra data", 1) as advance:
                weights = self._train(
                    posts,
                    extra.gold,
                    extra.targets,
                    inputs.seed,
                    FitCallbacks(advance),
                    self.recipe.extra_epochs,
                    EXTRA_BATCH,
                )
            write_arrays(folder / START, {key: value for key, value in weights.items() if "head.classify" not in key})

    def open(self, folder: Path) -> None:
        self.start = read_arrays(folder / START) if (folder / START).exists() else {}

    def fit(self, features: Any, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        size = self.recipe.batch_size
        if self.recipe.schedule == "linear":
            size = min(size, max(4, len(gold) * self.recipe.epochs // FEWEST_STEPS))
        return self._train(features, gold, self.targets, seed, callbacks, self.recipe.epochs, size)

    @enough_memory()
    def load(self, weights: Weights) -> Any:
        with seeded(0, self.device):
            network = self.network(sum(len(target.labels) for target in self.targets))
        network.restore(weights)
        return Trained(self, network.to(self.device))

    def autocast(self, training: bool) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed and training)

    @enough_memory()
    def _train(
        self,
        posts: Any,
        gold: Gold,
        targets: Sequence[Target],
        seed: int,
        callbacks: FitCallbacks,
        epochs: int,
        size: int,
    ) -> Weights:
        with ExitStack() as stack:
            with ExitStack() as seeding:
                (seeding if self.concurrent else stack).enter_context(seeded(seed, self.device))
                network = self.network(sum(len(target.labels) for target in targets))
            network.restore(self.start)
            network.encoder.adapt(posts)
            network.to(self.device)
            generator = torch.Generator(self.device).manual_seed(seed)
            for module in network.modules():
                if isinstance(module, Dropout):
                    module.generator = generator

            recipe, random = self.recipe, np.random.default_rng(seed)
            objective = Objective(targets, gold, recipe).to(self.device)
            groups = self.parameter_groups(network)
            tuned, rates = [value for group in groups for value in group["params"]], [group["lr"] for group in groups]
            optimiser = torch.optim.AdamW(
                groups, betas=(0.9, recipe.beta2), weight_decay=recipe.weight_decay, fused=True
            )
            step, steps = 0, epochs * -(-len(gold) // size)
            average = WeightAverage(network, recipe.average, steps)
            for _ in range(epochs):
                network.train()
                losses = []
                for batch in shuffled_batches(posts.lengths, size, random):
                    scale = _schedule(step, steps) if recipe.schedule == "linear" else 1
                    for group, rate in zip(optimiser.param_groups, rates, strict=True):
                        group["lr"] = rate * scale
                    with self.autocast(training=True):
                        logits, attention = network(posts, batch)
                    loss = objective(logits, attention, upload(gold.shares[batch].astype(np.float32), self.device))
                    loss.backward()
                    torch.nn.utils.clip_grad_norm_(tuned, 1.0, foreach=self.device.type != "mps")
                    optimiser.step()
                    optimiser.zero_grad()
                    network.encoder.step(scale)
                    losses.append(loss.detach())
                    step += 1
                    average.after(step)
                    callbacks.advance(1 / steps)
                mean = torch.stack(losses).mean().item()
                if not np.isfinite(mean):
                    raise HasocError(f"Training diverged: the loss is {mean}. Lower the setting lr ({recipe.lr}).")
                callbacks.epoch(mean, Trained(self, network) if step < steps else None)
        average.apply()
        return network.weights()


class Objective(torch.nn.Module):
    """The mean of the heads' losses, each counted by the share of the batch that it labels."""

    def __init__(self, targets: Sequence[Target], gold: Gold, recipe: NeuralRecipe) -> None:
        super().__init__()
        self.sizes = [len(target.labels) for target in targets]
        self.labels_a_post = float(gold.shares.sum(1).mean())
        self.losses = torch.nn.ModuleList(
            EDALLoss(
                neutral=target.neutral,
                lam=getattr(recipe, "lam", 0),
                weight=torch.tensor(
                    class_weights(gold.shares[:, place], target.balance(recipe.balance)), dtype=torch.float32
                ),
            )
            for target, place in zip(targets, columns(targets).values(), strict=True)
        )

    def forward(self, logits: Tensor, attention: Tensor | None, shares: Tensor) -> Tensor:
        parts = zip(self.losses, logits.split(self.sizes, 1), shares.split(self.sizes, 1), strict=True)
        losses = [loss.of_shares(part, attention, gold) * gold.sum() for loss, part, gold in parts]
        return torch.stack(losses).sum() / (len(shares) * self.labels_a_post)


@dataclass(frozen=True)
class Trained:
    """A fold's network, as a function from features to probabilities."""

    model: Neural[Any, Any]
    network: Network

    def __call__(self, posts: Any) -> np.ndarray:
        sizes = [len(target.labels) for target in self.model.targets]
        result = np.empty((len(posts.lengths), sum(sizes)), np.float32)
        for batch, logits, _ in self._forward(posts):
            result[batch] = torch.cat([part.softmax(1) for part in logits.float().split(sizes, 1)], 1).cpu().numpy()
        return result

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
