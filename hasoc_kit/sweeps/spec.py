"""What a sweep asks for, from a TOML file or from flags. docs/sweep.md lists the keys."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from hasoc_kit.core.recipes import read_settings
from hasoc_kit.util.errors import HasocError, listing

MOST_RUNS = 10_000
AXES = ("model", "recipe", "lang", "task", "seed", "extra_data")
PATHS = ("edition", "train", "vectors", "corpus", "encoder")


class Spec(msgspec.Struct, frozen=True, kw_only=True):
    edition: str | None = None
    train: str | None = None
    model: tuple[str, ...] = ("topk",)
    recipe: tuple[str, ...] = ()
    lang: tuple[str, ...] = ()
    task: tuple[str, ...] = ("A",)
    seed: tuple[int, ...] = (0,)
    extra_data: tuple[bool, ...] = (False,)
    folds: int = 5
    split_seed: int = 0
    trials: Annotated[int, Meta(ge=1, le=MOST_RUNS)] | None = None
    search_seed: int = 0
    settings: dict[str, list[Any]] = {}
    """The values to try, under KEY or MODEL.KEY."""


def make_spec(file: Path | None, given: Mapping[str, Any]) -> Spec:
    """What is `given` overrides the file: key by key, and setting by setting."""
    written, flags = _normal(read_settings(file), file) if file else {"settings": {}}, _normal(given, None)
    # A flag for all models also overrides what the file says for one.
    kept = {key: each for key, each in written["settings"].items() if key.rpartition(".")[2] not in flags["settings"]}
    try:
        return msgspec.convert(written | flags | {"settings": kept | flags["settings"]}, Spec, strict=False)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at ")
        key = re.sub(r"[`$.]|\[.*", "", where)
        raise HasocError(f"The sweep's {key} is {(written | flags).get(key)!r} ({problem}). Correct it.") from None


def _normal(content: Mapping[str, Any], file: Path | None) -> dict[str, Any]:
    """With a list for every axis, flat settings, and paths as seen from the file."""
    where, known = file or "The sweep", Spec.__struct_fields__
    result = {key: value for key, value in content.items() if value is not None}
    for key in result:
        if key not in known:
            hint = "".join(f" Did you mean {close}?" for close in get_close_matches(key, known, 1))
            raise HasocError(
                f"{where} has the unknown key {key!r}.{hint} The keys are {listing(known, 99)}; "
                "a model's settings go under [settings]."
            )
    if not isinstance(nested := result.pop("settings", {}), Mapping):
        raise HasocError(f"{where} has settings = {nested!r}. Write a table: [settings], then KEY = [VALUES].")
    settings = {}
    for key, value in nested.items():
        for name, each in value.items() if isinstance(value, Mapping) else [(None, value)]:
            full = f"{key}.{name}" if name else key
            settings[full] = _beside(file, name or key.rpartition(".")[2], _values(each, full, where))
    for key, value in result.items():
        result[key] = _values(value, key, where) if key in AXES else _beside(file, key, value)
    if "seed" in result:
        result["seed"] = [seed for each in result["seed"] for seed in _seeds(each)]
    return result | {"settings": settings}


def _values(value: Any, key: str, where: object) -> list[Any]:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    values = list(value) if isinstance(value, list | tuple | range) else [value]
    if not values:
        raise HasocError(f"{where} has no value for {key}. Give at least one, or leave the key out.")
    return values


def _seeds(value: Any) -> list[Any]:
    if not (found := re.fullmatch(r"(\d+)\.\.(\d+)", str(value))):
        return [value]
    low, high = map(int, found.groups())
    if not 0 <= high - low < MOST_RUNS:
        raise HasocError(f"Found the seeds {value}. Write LOW..HIGH, for at most {MOST_RUNS:,} seeds.")
    return list(range(low, high + 1))


def _beside(file: Path | None, key: str, value: Any) -> Any:
    if key not in PATHS:
        return value
    if isinstance(value, list | tuple):
        return [_beside(file, key, each) for each in value]
    if file and isinstance(value, str) and value:
        path = file.parent / value
        if path.is_file() or (key == "encoder" and path.is_dir()):
            return str(path)
    return str(value) if isinstance(value, Path) else value
