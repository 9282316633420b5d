"""A pretrained model made ready for a device. `edal` and `probe` stand on one, and share it if it is the same."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.text import Preprocessing, Tokenizer
from hasoc_kit.models.encoders.layer_split import check_split
from hasoc_kit.models.encoders.pretrained import load_pretrained
from hasoc_kit.models.encoders.subword_posts import SubwordPosts
from hasoc_kit.models.encoders.subwords import Subwords
from hasoc_kit.models.networks.devices import CPU, computing_in, enough_memory, fastest_precision
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import read_json, write_json

T = TypeVar("T")
MOST_SPLITS = 16
MULTIPLE = 4  # of tokens in a batch; 16-bit kernels are compiled and kept for each shape that is met
NARROW = 256  # below this width, bfloat16 saves no time on a CPU
FACTS, COPY = "encoder.json", "encoder"  # in a run's shared folder
_on_gpu: dict["Backbone", Any] = {}  # never more than one


class Backbone:
    """With `rounded`, the weights are rounded to bfloat16 on every machine, so a run is the same model everywhere."""

    def __init__(self, name: str, revision: str | None, device: torch.device, rounded: bool) -> None:
        self.name, self.device, self.rounded = name, device, rounded
        self.stored_as = torch.bfloat16 if rounded else torch.float32
        loaded = load_pretrained(name, revision, dtype=self.stored_as, fused_attention=device != CPU)
        self.config, self.checksums = loaded.model.config, loaded.checksums()
        self.width, self.layers = self.config.hidden_size, self.config.num_hidden_layers
        self.precision = torch.float32 if device == CPU and self.width < NARROW else fastest_precision(device)
        self.held_as = self.precision if rounded else torch.float32
        # XLNet's classifier reads the last position, even if that is padding.
        unpadded = (device, self.precision) == (CPU, torch.float32) or self.config.model_type == "xlnet"
        self.multiple = 1 if unpadded else MULTIPLE
        # A copy maps no file. Windows would refuse to rename a run's folder while one of its files is mapped.
        on_host = _copied(loaded.model, CPU, self.held_as if device == CPU else self.stored_as)
        self.pretrained = replace(loaded, model=on_host)
        self._found: dict[Hashable, Any] = {}
        self._splits: dict[Hashable, SubwordPosts] = {}

    @classmethod
    @enough_memory()
    def load(cls, name: str, device: torch.device, *, rounded: bool, revision: str | None = None) -> "Backbone":
        """The last two are remembered, unless their files have changed."""
        changed = tuple(path.stat().st_mtime_ns for path in sorted(Path(name).glob("*")))
        return _remembered(name, revision, device, rounded, changed)

    @classmethod
    def reopen(cls, folder: Path, name: str, device: torch.device, *, rounded: bool) -> "Backbone":
        """The model that `keep` recorded in `folder`. `name` is where the user says that a hub model is now."""
        facts = read_json(folder / FACTS)
        name = name if facts["revision"] else str(folder / COPY)
        found = cls.load(name, device, rounded=rounded, revision=facts["revision"] if name == facts["name"] else None)
        if any(facts[key] != found.checksums.get(key) for key in facts if key.endswith("checksum")):
            raise HasocError(
                f"The weights of {name} are not those that the run was trained on ({facts['name']}, revision "
                f"{facts['revision']}). Pass a folder that holds those with --encoder DIR."
            )
        return found

    def keep(self, folder: Path, *, context: bool) -> dict[str, Any]:
        """Record in a run which model this is, and whether the run reads contexts. Returns those facts."""
        if self.pretrained.revision is None:  # a folder cannot be fetched again, so the run keeps a copy
            self.pretrained.save(folder / COPY, self.stored_as)
        facts = {"name": self.name, "revision": self.pretrained.revision, **self.checksums, "context": context}
        write_json(folder / FACTS, facts)
        return facts | {"precision": str(self.precision).removeprefix("torch.")}

    def on_device(self) -> Any:
        """The model. On a GPU it takes the place of whichever was there."""
        if self.device == CPU:
            return self.pretrained.model
        if self not in _on_gpu:
            _on_gpu.clear()
            _on_gpu[self] = _copied(self.pretrained.model, self.device, self.held_as)
        return _on_gpu[self]

    def on_host(self) -> Any:
        """The model, for a caller that will bring a whole copy of its own to the GPU. That is cleared for it."""
        _on_gpu.clear()
        return self.pretrained.model

    def once(self, key: Hashable, find: Callable[[], T]) -> T:
        """What `find` gave the first time that this key was asked for. `auto` asks for the same timings often."""
        if key not in self._found:
            self._found[key] = find()
        return self._found[key]

    def computing(self) -> torch.autocast:
        return computing_in(self.precision, self.device)

    def layer_range(self, frozen: float, depth: float) -> tuple[int, int]:
        """How many layers lie below these two shares of the encoder. At least one lies between them."""
        last = max(1, round(depth * self.layers))
        return min(round(frozen * self.layers), last - 1), last

    @enough_memory()
    def check_split(self, first: int, last: int, tokenizer: Tokenizer) -> None:
        """Raises CannotSplit unless the layers from `first` to `last` can run on their own."""

        def check() -> None:
            batch = self.split(Posts.of(["a b c"]), tokenizer, 8).batch(np.arange(1), self.device if first else CPU)
            with self.computing():
                check_split((self.on_device() if first else self.pretrained.model).base_model, first, last, batch)

        self.once(("split", first, last), check)

    def split(self, posts: Posts, tokenizer: Tokenizer, max_tokens: int, context_tokens: int = 0) -> SubwordPosts:
        """The posts as subwords, within the model's own limit. The last few results are remembered."""
        preprocessing = tuple(getattr(tokenizer.settings, name) for name in Preprocessing.__struct_fields__)
        contexts = tuple(posts.contexts if context_tokens else ())
        key = tuple(posts.texts), contexts, preprocessing, max_tokens, context_tokens
        found = self._splits.get(key) or self._split(posts, tokenizer, max_tokens, context_tokens)
        self._splits = dict([*self._splits.items(), (key, found)][-MOST_SPLITS:])
        return found

    def _split(self, posts: Posts, tokenizer: Tokenizer, max_tokens: int, context_tokens: int) -> SubwordPosts:
        positions = getattr(self.config, "max_position_embeddings", -1)
        limit = (positions - 2) // MULTIPLE * MULTIPLE if positions > 2 else max_tokens + context_tokens + MULTIPLE
        subwords = Subwords(
            words=tokenizer,
            pieces=self.pretrained.tokenizer,
            pad=self.config.pad_token_id,
            multiple=self.multiple,
            has_segments=getattr(self.config, "type_vocab_size", 0) > 1,
            looks_back=any(getattr(module, "is_causal", False) for module in self.pretrained.model.modules()),
        )
        return subwords.split(posts, min(max_tokens, limit), context_tokens, limit)


def reads_context(folder: Path) -> bool:
    """Whether the run with this shared folder learnt from contexts. One that did not must not be shown any."""
    return bool(read_json(folder / FACTS).get("context"))


@lru_cache(maxsize=2)
def _remembered(name: str, revision: str | None, device: torch.device, rounded: bool, changed: object) -> Backbone:
    return Backbone(name, revision, device, rounded)


def _copied(model: Any, device: torch.device, dtype: torch.dtype) -> Any:
    weights = {id(value): nn.Parameter(value.to(device, dtype, copy=True), False) for value in model.parameters()}
    copied = copy.deepcopy(model, weights)
    for module in copied.modules():
        for name, buffer in module.named_buffers(recurse=False):
            setattr(module, name, buffer.to(device))
    return copied
