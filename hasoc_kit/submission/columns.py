"""Finding the columns of labels and of probabilities in a table, under any of the names that people give them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hasoc_kit.core.targets import Target
from hasoc_kit.data.formats.table import Table
from hasoc_kit.submission.form import Form, shares_of
from hasoc_kit.submission.tables import unprotected

LABEL_NAMES = ("label", "labels", "prediction", "predicted", "pred")
_PREFIXES = ("", "p_", "prob_", "proba_", "probability_")


def prediction_columns(table: Table, forms: list[Form]) -> dict[str, dict[str, int]]:
    """The place of each cell, for each subtask that the table could hold all of.

    A column with a general name, such as `prediction`, counts only if no subtask has a column under its own name.
    """
    for general in ((), LABEL_NAMES):
        if found := {form.subtask.name: own for form in forms if (own := _own_columns(table, form, general))}:
            return found
    return {}


def _own_columns(table: Table, form: Form, general: Sequence[str]) -> dict[str, int] | None:
    named = dict(zip(form.cells, form.names, strict=True))
    places: dict[str, int] = {}
    for target in form.own_targets:
        label, shares, found = f"label:{target.column}", shares_of(target), {}
        if label in named:
            names = [named[label], label, target.output] if target.output else [named[label], label]
            if len(form.own_targets) == 1:
                names += ["label"] * (not form.header and "label" in form.declared.cells)
                names += [*form.subtask.columns, *general]
            if (at := table.find(names)) is not None:
                found[label] = at
        if declared := [cell for cell in shares if cell in named]:
            found |= zip(declared, find_all(table, [[named[cell] for cell in declared], declared]) or (), strict=False)
            if shares[-1] not in found:
                spellings = probability_spellings(target, alone=len(form.own_targets) == 1)
                found |= zip(shares, find_all(table, spellings) or (), strict=False)
        if not found:
            return None
        places |= found
    return places


def probability_spellings(target: Target, alone: bool) -> list[list[str]]:
    """Each way of naming a target's columns of probabilities. Bare labels do only for a target that stands `alone`."""
    spellings = [[f"{target.column}:{label}" for label in target.labels]]
    if target.output:
        spellings.append([f"{target.output}_{number}" for number in range(len(target.labels))])
    if alone:
        spellings += [[prefix + label for label in target.labels] for prefix in _PREFIXES]
    return spellings


def find_all(table: Table, spellings: Sequence[Sequence[str]]) -> list[int] | None:
    """The places of the first of these sets of columns that the table has whole."""
    table = replace(table, header=list(map(unprotected, table.header)))
    for names in spellings:
        places = [at for name in names if (at := table.find([name])) is not None]
        if len(set(places)) == len(names):
            return places
    return None


def number_in(cell: str, decimal_comma: bool = True) -> float:
    """NaN if the cell holds no number."""
    try:
        return float(cell.replace(",", ".") if decimal_comma else cell)
    except ValueError:
        return math.nan
