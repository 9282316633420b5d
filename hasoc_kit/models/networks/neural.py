"""The one training loop, for every neural model."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from hasoc_kit.core.recipes import NeuralRecipe
from hasoc_kit.core.targets import Examples, Gold, Target
from hasoc_kit.models.base import BuildInputs, F, FitCallbacks, Model, Weights
from hasoc_kit.models.networks.averaging import WeightAverage
from hasoc_kit.models.networks.batches import shuffled_batches
from hasoc_kit.models.networks.devices import CPU, enough_memory, fastest_precision, find_device, seeded
from hasoc_kit.models.networks.learner import Learner
from hasoc_kit.models.networks.network import Dropout, Network
from hasoc_kit.models.networks.objective import Objective
from hasoc_kit.models.networks.trained import Trained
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
        self.device = find_device(device, suits_mps=recipe.suits_mps)
        if self.device.type == "mps" and not recipe.suits_mps and torch.__version__ < "2.10":
            raise HasocError(f"On MPS, {recipe.model} needs torch 2.10; found {torch.__version__}. Use --device cpu.")
        self.concurrent = self.device == CPU
        self.precision = torch.float32 if self.device == CPU else fastest_precision(self.device)
        """Of the matrix products in training."""
        self.start: Weights = {}

    @abstractmethod
    def network(self, classes: int) -> Network:
        """A new network, on the CPU or already on the device."""

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        return [{"params": list(network.parameters()), "lr": self.recipe.lr}]

    def learn_extra(self, folder: Path, inputs: BuildInputs) -> None:
        """Train once on the extra data, with its own targets. Every fold starts from all of it but the last layer."""
        if inputs.extra:
            write_arrays(folder / START, self.weights_from_extra(inputs.extra, inputs.seed, inputs.workspace.cache))

    def weights_from_extra(self, extra: Examples, seed: int, cache: Path) -> Weights:
        posts, epochs = self.encode(extra.posts, cache), self.recipe.extra_epochs
        with progress.bar("Learning from the extra data", 1) as advance:
            weights = self._train(posts, extra.gold, extra.targets, seed, FitCallbacks(advance), epochs, EXTRA_BATCH)
        return {key: value for key, value in weights.items() if "head.classify" not in key}

    def open(self, folder: Path) -> None:
        self.start = read_arrays(folder / START) if (folder / START).exists() else {}

    def fit(self, features: Any, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        size = self.recipe.batch_size
        if self.recipe.schedule == "linear":
            size = min(size, max(4, len(gold) * self.recipe.epochs // FEWEST_STEPS))
        return self._train(features, gold, self.targets, seed, callbacks, self.recipe.epochs, size)

    @enough_memory()
    def load(self, weights: Weights) -> Any:
        """On a GPU the network is made anew for each call, so that the GPU holds one fold at a time."""

        def network() -> Network:
            with seeded(0, self.device):
                made = self.network(sum(len(target.labels) for target in self.targets))
            made.restore(weights)
            return made.to(self.device)

        if self.device != CPU:
            return Trained(self, network)
        kept = network()
        return Trained(self, lambda: kept)

    def predicting(self) -> AbstractContextManager[Any]:
        """The block in which the network predicts. By default that is in float32."""
        return nullcontext()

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
            learner = Learner(
                network,
                objective=Objective(targets, gold, recipe, self.device),
                groups=self.parameter_groups(network),
                recipe=recipe,
                device=self.device,
                precision=self.precision,
            )
            step, steps = 0, epochs * -(-len(gold) // size)
            average = WeightAverage(network, recipe.average, steps)
            for _ in range(epochs):
                network.train()
                losses = []
                for batch in shuffled_batches(posts.lengths, size, random):
                    pace = _schedule(step, steps) if recipe.schedule == "linear" else 1
                    losses.append(learner.learn(posts, batch, gold.shares[batch], pace))
                    step += 1
                    average.after(step)
                    callbacks.advance(1 / steps)
                mean = torch.stack(losses).mean().item()
                if not np.isfinite(mean):
                    raise HasocError(f"Training diverged: the loss is {mean}. Lower the setting lr ({recipe.lr}).")
                callbacks.epoch(mean, Trained(self, lambda: network) if step < steps else None)
        average.apply()
        return network.weights()


def _schedule(step: int, steps: int) -> float:
    """Up to 1 over the warm-up, then down to 0."""
    return min(1, (step + 1) / (WARM_UP * steps), (steps - step) / ((1 - WARM_UP) * steps))
