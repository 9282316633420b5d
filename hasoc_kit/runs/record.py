"""A run's record, `run.json`: what was trained, on what, and how it scored. Older formats are converted on reading."""

from pathlib import Path
from typing import Any

import msgspec

from hasoc_kit.core.recipes import Recipe, make_recipe, stored_recipe
from hasoc_kit.core.targets import Target
from hasoc_kit.core.task import Task
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import damaged, digest, read_json, write_json

FORMAT = 2
ENSEMBLE, IMPORTED = "ensemble", "imported"


class Data(msgspec.Struct, frozen=True):
    """The posts that the run's out-of-fold score is about."""

    source: str
    rows: int
    fingerprint: str


class Part(msgspec.Struct, frozen=True):
    """One language's training or dev split, as it was when the run was made."""

    lang: str
    split: str
    rows: int
    fingerprint: str


class Lineage(msgspec.Struct, frozen=True):
    """What a run was made from, beside its `extra_data`, its members and the hashes of its posts."""

    parts: tuple[Part, ...]
    """Those of the run's own language are the scored posts, in this order."""
    subtasks: tuple[str, ...]
    """The subtasks whose labels the fingerprints cover."""
    with_dev: bool = False
    """It was meant to learn the dev split."""
    from_file: bool = False
    """The posts came from `--train`, not from the workspace's data."""
    code: str = ""
    """A hash of the model's source code."""


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    lang: str
    subtask: str
    model: str
    """A name that `--model` takes, ENSEMBLE or IMPORTED."""
    shown_as: str = ""
    """Replaces `model` in tables where that says too little, such as `topk+linear`."""
    preset: str
    changes: dict[str, Any] = {}
    """The settings that differ from the named recipe."""
    seed: int
    folds: int
    split_seed: int
    fold_hash: str
    data: Data
    lineage: Lineage
    key: str
    """A hash of everything that decides the weights. Subtasks and languages that were learnt together share it."""
    recipe: dict[str, Any]
    linear_share: float = 0.0
    """In a network of format 1: the share of the linear model that its folds also hold."""
    targets: tuple[Target, ...] = msgspec.field(name="heads")
    task: Task
    extra_data: tuple[dict[str, Any], ...] = ()
    members: tuple[str, ...] = ()
    facts: dict[str, Any] = {}
    seconds: float = 0.0
    created: str = ""
    versions: dict[str, str] = {}
    scores: dict[str, Any] = {}
    files: dict[str, str] = {}
    """The SHA-256 of each file that scores and predictions depend on."""


def changed_settings(recipe: Recipe, usual: Recipe) -> dict[str, Any]:
    return {key: value for key, value in recipe.to_dict().items() if value != getattr(usual, key)}


def write_record(path: Path, record: Record) -> None:
    content = msgspec.to_builtins(record)
    write_json(path, content | {"checksum": digest(content)})


def read_record(path: Path) -> Record:
    content = read_json(path)
    try:
        if content["format"] > FORMAT:
            raise HasocError(
                f"{path} has run format {content['format']}; this version reads up to {FORMAT}. Upgrade hasoc-kit."
            )
        if content["format"] == 1:
            content = _from_format_1(content)
        elif content.pop("checksum") != digest(content):
            raise damaged(path, "it was changed after it was written")
        record = msgspec.convert(content, Record)
        (own,) = (each.labels for each in record.targets if each.name == record.subtask)
        if not own == record.task.subtasks[record.subtask].labels == tuple(record.scores["per_class"]):
            raise damaged(path, "its lists of labels differ")
    except HasocError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from None
    return record


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    data, task, model, recipe = (content[key] for key in ("data", "task", "model", "recipe"))
    for target in content["heads"]:
        target |= {"inform": target.pop("say"), "metric": task["metric"]}
    part = {"lang": content["lang"], "split": "train", "rows": data["rows"], "fingerprint": data["fingerprint"]}
    content["lineage"] = {"parts": [part], "subtasks": list(task["subtasks"])}
    if model != ENSEMBLE:
        share = recipe.pop("wide", 0)
        changes = changed_settings(stored_recipe(model, recipe), make_recipe(model, content["preset"]))
        content["changes"] = {key: value for key, value in changes.items() if key in recipe}  # not later settings
        content |= {"linear_share": share, "shown_as": f"{model}+linear" if share else ""}
    return content
