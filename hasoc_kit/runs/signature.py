"""A run in few words: what sets it apart from the default, and the signature that goes with its scores."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

from hasoc_kit.core.recipes import RECIPES
from hasoc_kit.runs.record import ENSEMBLE, IMPORTED, Record

RESOURCES = ("encoder", "vectors", "corpus")


def variant(record: Record) -> list[str]:
    """A word for each way in which one model's run differs from what `train` makes of that model by default."""
    usual = next(iter(RECIPES[record.model].presets)) if record.model in RECIPES else record.preset
    words = [record.preset] * (record.preset != usual)
    words += [f"{key}={short(value)}" for key, value in sorted(record.changes.items())]
    words += ["+".join(languages(record))] * (len(languages(record)) > 1) + ["extra"] * bool(record.extra_data)
    return words + ["with-dev"] * record.lineage.with_dev + [f"seed{record.seed}"] * bool(record.seed)


def signature(record: Record, trained: Sequence[Record]) -> str:
    """Fields between bars, as sacreBLEU's. `trained` are an ensemble's members, or else the record itself."""
    if record.model == ENSEMBLE:
        members = (f"({'|'.join([*_model(each), f'seed:{each.seed}'])})" for each in trained)
        steps = [f"{step}=false" for step in ("weights", "offsets") if not record.recipe.get(step, True)]
        model = [f"model:{record.shown_as or ENSEMBLE}", *steps, f"members:{'+'.join(members)}"]
    else:
        model = _model(record)
    extra = "+".join(f"{source['edition']}-{source['lang']}" for source in record.extra_data)
    metric = record.task.metric_of(record.subtask)
    with_dev = any(each.lineage.with_dev for each in (record, *trained))
    fields = [
        *model,
        *[f"metric:{metric}"] * (metric != "macro_f1"),
        f"folds:{record.folds}" + f"/{record.split_seed}" * bool(record.split_seed),
        *[f"seed:{record.seed}"] * (record.model not in (ENSEMBLE, IMPORTED)),
        f"extra:{extra or ('unknown' if any(each.model == IMPORTED for each in trained) else 'none')}",
        f"data:{record.data.fingerprint[:8]}",
        *["dev:learnt"] * with_dev,
        f"version:{record.versions.get('hasoc-kit', 'unknown')}",
    ]
    return "|".join(fields)


def languages(record: Record) -> list[str]:
    return list(dict.fromkeys(part.lang for part in record.lineage.parts))


def short(value: Any) -> str:
    """A setting's value as it would be typed. A path loses its folders, which may name a blind submission's author."""
    if isinstance(value, tuple | list):
        return "+".join(map(short, value))
    if isinstance(value, str):
        return PureWindowsPath(value).name if PureWindowsPath(value).root else value  # it splits at / too
    return str(value).lower().removesuffix(".0")


def _model(record: Record) -> list[str]:
    if record.model == IMPORTED:
        return [f"model:{IMPORTED}"]
    fields = [f"model:{record.shown_as or record.model}", f"recipe:{record.preset}"]
    fields += [f"{key}={short(value)}" for key, value in sorted(record.changes.items()) if key not in RESOURCES]
    fields += [f"wide={record.linear_share}"] * bool(record.linear_share)
    fields += [f"{key}:{short(record.recipe[key])}" for key in RESOURCES if record.recipe.get(key)]
    fields += ["vectors:own"] * bool(record.recipe.get("vector_dim") and not record.recipe.get("vectors"))
    return fields + [f"langs:{'+'.join(languages(record))}"] * (len(languages(record)) > 1)
