"""Every setting that shapes a model. A run stores its whole recipe."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin

from hasoc_kit.core.text import Preprocessing
from hasoc_kit.util.errors import HasocError, listing

Count = Annotated[int, 1, 100_000]
Size = Annotated[int, 0, 100_000]
Share = Annotated[float, 0, 1]
Rate = Annotated[float, 0, 0.95]
Amount = Annotated[float, 0, 1e6]
Positive = Annotated[float, 1e-12, 1e6]


@dataclass(frozen=True)
class Recipe(Preprocessing):
    """The settings that all models have. docs/recipes.md explains each."""

    model: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]] = {"default": {}}

    joint: bool = True
    inform: Share = 0.15
    balance: Share = 1.0

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(field.name, getattr(self, field.name), field.type))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class LinearRecipe(Recipe):
    model = "linear"

    c: Positive = 2.0


@dataclass(frozen=True)
class FastTextRecipe(Recipe):
    model = "fasttext"

    dim: Count = 32
    epochs: Count = 25
    lr: Positive = 0.5
    buckets: Annotated[int, 1_000, 10_000_000] = 50_000


@dataclass(frozen=True)
class NeuralRecipe(Recipe):
    epochs: Count = 3
    extra_epochs: Count = 1
    batch_size: Count = 32
    lr: Positive = 2e-3
    schedule: Literal["linear", "constant"] = "linear"
    beta2: Annotated[float, 0, 0.9999] = 0.99
    weight_decay: Share = 0.01
    dropout: Rate = 0.1
    max_tokens: Annotated[int, 4, 8192] = 64
    wide: Rate = 0.5


@dataclass(frozen=True)
class WordRecipe(NeuralRecipe):
    """Networks whose input for a word is its fastText vector, a trained table's rows, or their sum."""

    vectors: str = ""
    corpus: tuple[str, ...] = ()
    vector_dim: Size = 32
    vector_epochs: Count = 5
    table: Literal["ngrams", "words", "none"] = "ngrams"
    table_lr: Positive = 0.2
    width: Count = 48

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.table == "none" and not self.has_vectors:
            raise HasocError("With table=none and vector_dim=0 a word has no input. Change one of the two.")

    @property
    def has_vectors(self) -> bool:
        return bool(self.vectors or self.corpus or self.vector_dim)


_AS_PUBLISHED = {"joint": False, "balance": 0, "schedule": "constant", "wide": 0}
_EDAL_PAPER = _AS_PUBLISHED | {"lam": 10, "links": "drop", "emoji": "drop", "punctuation": "drop"}


@dataclass(frozen=True)
class TopkRecipe(WordRecipe):
    model = "topk"
    presets: ClassVar = {
        "default": {},
        "paper": _AS_PUBLISHED
        | {"table": "none", "vector_dim": 300, "heads": 10, "head_width": 30, "dense": 128, "residual": False}
        | {"epochs": 5, "batch_size": 16, "lr": 1e-3, "beta2": 0.999, "weight_decay": 0, "dropout": 0},
    }

    layers: Count = 1
    blocks: Count = 2
    heads: Count = 2
    head_width: Count = 24
    k: Count = 3
    pool: Count = 3
    dense: Count = 64
    residual: bool = True
    wide: Rate = 0.6


@dataclass(frozen=True)
class LstmRecipe(WordRecipe):
    model = "edal-lstm"
    presets: ClassVar = {
        "default": {},
        "paper": _EDAL_PAPER
        | {"table": "words", "vector_dim": 0, "width": 128, "hidden": 256, "lr": 5e-3, "batch_size": 64},
    }

    hidden: Count = 64
    lam: Amount = 0.1


@dataclass(frozen=True)
class EdalRecipe(NeuralRecipe):
    model = "edal"
    _whole: ClassVar = {"frozen": 0, "depth": 1, "rank": 0, "lr": 2e-5, "batch_size": 32, "epochs": 3}
    presets: ClassVar = {
        "fast": {},
        "full": _whole | {"lr": 3e-5, "head_lr": 1e-3, "epochs": 4},
        "paper": _EDAL_PAPER | _whole | {"head_lr": 2e-5},
    }

    lowercase: bool = False
    inform: Share = 0.5
    balance: Share = 0.75
    epochs: Count = 2
    batch_size: Count = 16
    lr: Positive = 1e-3
    max_tokens: Annotated[int, 4, 8192] = 128
    encoder: str = ""
    multilingual: bool = False
    frozen: Share = 0.33
    depth: Share = 0.67
    rank: Size = 16
    head_lr: Positive = 2e-3
    lam: Amount = 0.05


RECIPES: dict[str, type[Recipe]] = {
    kind.model: kind for kind in (TopkRecipe, EdalRecipe, LstmRecipe, LinearRecipe, FastTextRecipe)
}
ENCODERS = {"en": "FacebookAI/roberta-base", "de": "deepset/gbert-base"}
MULTILINGUAL = "FacebookAI/xlm-roberta-base"
PAPER_ENCODER = "google-bert/bert-base-cased"


def recipe_class(model: str) -> type[Recipe]:
    if model not in RECIPES:
        raise HasocError(f"There is no model {model!r}. Choose from {listing(RECIPES)}.")
    return RECIPES[model]


def make_recipe(model: str, preset: str | None = None, settings: Mapping[str, Any] | None = None) -> Recipe:
    """A model's named recipe (its first, if none is named) with `settings` on top. Values may be strings."""
    kind, settings = recipe_class(model), settings or {}
    if preset and preset not in kind.presets:
        raise HasocError(f"The model {model} has no recipe {preset!r}. Choose from {listing(kind.presets)}.")
    known = [field.name for field in fields(kind)]
    for key in settings:
        if key not in known:
            hint = "".join(f" Did you mean {close}?" for close in get_close_matches(key, known, 1))
            raise HasocError(f"The model {model} has no setting {key!r}.{hint} It has {listing(sorted(known), 99)}.")
    return kind(**{**kind.presets.get(preset or "", {}), **settings})


def read_settings(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise HasocError(f"{path} is not TOML in UTF-8 ({error}). Write one `key = value` a line.") from None


def _checked(name: str, value: Any, hint: Any) -> Any:
    """The value as its declared type."""
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        kind, low, high = args
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if low <= number <= high and kind(number) == number:
            return kind(number)
        wanted = f"a {'whole ' if kind is int else ''}number from {low:g} to {high:g}"
    elif origin is tuple:
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    elif hint is str:
        return str(value)
    else:
        choices = {"true": True, "false": False} if hint is bool else {choice: choice for choice in args}
        if (spelled := str(value).lower()) in choices:
            return choices[spelled]
        wanted = f"one of {listing(choices)}"
    raise HasocError(f"The setting {name} must be {wanted}; found {value!r}.")
