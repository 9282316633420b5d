"""What each column of a sample submission holds, as a cell of `[run_file]`."""

import re
from typing import Any

from hasoc_kit.data.drafting import cells, names
from hasoc_kit.data.drafting.notes import Notes, quoted
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.file_names import words
from hasoc_kit.data.formats.table import filled, key
from hasoc_kit.data.layout import LabelReader
from hasoc_kit.util.errors import HasocError

Subtasks = dict[str, dict[str, Any]]
"""The tables of the task file, by letter."""

_PREDICTION = re.compile("pred|value|answer|output|result|prob|score")


def cells_of(submission: Sample, samples: list[Sample], subtasks: Subtasks, notes: Notes) -> dict[str, str]:
    """The cell for each column. A label whose subtask the columns do not tell is the bare `label`."""
    columns = submission.columns
    found = _copied(submission, samples, subtasks)
    for name in (name for name in columns if name not in found):
        if cell := _named_prediction(name, columns, subtasks):
            found[name] = cell
    found |= _derived({name: column for name, column in columns.items() if name not in found}, subtasks, notes)
    rest = [name for name in columns if name not in found]
    likely = [name for name in rest if fitting(columns[name], subtasks)]
    likely = likely or [name for name in rest if names.LABEL.search(key(name)) or _PREDICTION.search(key(name))]
    if not any(cell.startswith(("label", "share")) for cell in found.values()):
        # Without a header, a subtask's column may hold a placeholder. Before the ids, it is rather the task's name.
        placeholders = not submission.has_header and (rest[:1] != list(columns)[:1] or "id" not in found.values())
        if len(subtasks) > 1 and len(subtasks) in (len(likely), len(rest) * placeholders):
            in_order = likely if len(likely) == len(subtasks) else rest
            found |= {name: f"label:{letter}" for name, letter in zip(in_order, subtasks, strict=True)}
        elif len(likely or rest) == 1:
            found[(likely or rest)[0]] = "label"
    for name in (name for name in rest if name not in found):
        if len(set(columns[name])) != 1 or name in likely:
            raise HasocError(
                f"{submission.source.name}: nothing in the data tells what belongs in the column {name!r}. Pass "
                "--label or --id for its column in the data, or leave out --sample-submission and write [run_file] "
                "as the draft shows."
            )
        found[name] = f"fixed:{columns[name][0]}"
        notes.guessed("run_file.cells", f"Every row of a run file will say {quoted(columns[name][:1])} in {name!r}.")
    return {name: found[name] for name in columns}


def fitting(column: list[str], subtasks: Subtasks) -> list[str]:
    """The subtasks that have all of these cells among their labels."""
    values = set(map(LabelReader.fold, filled(column)))
    spellings = {letter: [*each["labels"], *each.get("not_applicable", ())] for letter, each in subtasks.items()}
    return [letter for letter in subtasks if values and values <= set(map(LabelReader.fold, spellings[letter]))]


def holds_share(column: list[str], subtask: dict[str, Any]) -> bool:
    """Whether a column is for the probability of the second of two labels. With votes, `0.0` says so too."""
    decimals = subtask.get("votes", False) and set(column) <= {"0.0", "1.0"} and bool(column)
    return len(subtask["labels"]) == 2 and (cells.is_shares(column) or decimals)


def _copied(submission: Sample, samples: list[Sample], subtasks: Subtasks) -> dict[str, str]:
    """The columns that are copied from the posts: their ids, their text, or some other column of theirs."""
    found: dict[str, str] = {}
    labels = {key(name) for each in subtasks.values() for name in each["columns"]}
    posts = [sample for sample in samples if sample.split == "test"] or samples
    for name, column in submission.columns.items():
        owners = [(sample, own) for sample in posts if (own := sample.find(name)) is not None]
        if owners and key(name) not in labels and submission.has_header and len(submission.columns) > 1:
            sample, own = owners[0]
            role = next((role for role in ("id", "text") if sample.roles.get(role) == own), None)
            if role or not cells.has_few_values(sample.columns[own]):
                found[name] = role or own
        elif cells.is_prose(column) and cells.is_varied(column, 0.9) and not fitting(column, subtasks):
            found[name] = "text"
    if "id" not in found.values():
        ids = {cell for sample in samples for cell in sample.cells("id")}
        for at, (name, column) in enumerate(submission.columns.items()):
            named = names.ID.fullmatch(key(name)) or "id" in words(name)
            coded = set(column) <= ids or (at == 0 and all(re.search(r"\d", cell) for cell in column))
            several = len(submission.columns) > 1 and bool(column)
            if name not in found and (named or (several and coded and cells.is_varied(column, 1))):
                return found | {name: "id"}
    return found


def _named_prediction(name: str, columns: dict[str, list[str]], subtasks: Subtasks) -> str | None:
    """The cell for a column that is named for a subtask, or for one of its labels."""
    bare = key(re.sub(r"(?i)pred(ict(ion|ed))?s?|prob(a|ability)?s?", "", name))
    named = [letter for letter, each in subtasks.items() if bare in map(key, [*each["columns"], each.get("title", "")])]
    if len(named) == 1 and bare:
        return f"share:{named[0]}:1" if holds_share(columns[name], subtasks[named[0]]) else f"label:{named[0]}"
    prefix = "".join(re.findall(r"(?i)^(?:[a-z_]+\.|p_|prob[a-z]*_)", name))  # as in `value.YES` and `prob_HOF`
    for letter, each in subtasks.items():
        labels = [key(prefix + label) for label in each["labels"]]
        if key(name) in labels and set(labels) <= set(map(key, columns)):
            return f"share:{letter}:{labels.index(key(name))}"
    return None


def _derived(columns: dict[str, list[str]], subtasks: Subtasks, notes: Notes) -> dict[str, str]:
    """Columns that follow from annotators' votes. They are declared on the subtask, or on a copy if it has others."""
    voted = next((letter for letter, each in subtasks.items() if each.get("votes") and "neutral" in each), None)
    if voted is None or len(columns) < 2:
        return {}
    labels, rules, found = subtasks[voted]["labels"], {}, {}
    for name, column in columns.items():
        rule = next((rule for word, rule in names.VOTE_RULES.items() if word in words(name)), None)
        if numbered := re.fullmatch(r"(.+?)_?(\d+)", name):
            size = sum(other.startswith(numbered[1]) for other in columns)
            if size in (2, len(labels)) and int(numbered[2]) < size:
                rules[numbered[1]] = "shares" if size == len(labels) else "binary_shares"
                found[name] = f"share:{numbered[1]}:{numbered[2]}"
        elif rule:
            is_class = rule == "most" and (not set(column) <= {"0", "1"} or "multi" in words(name))
            rules[name], found[name] = "majority" if is_class else rule, f"label:{name}"
    if rules:
        letter = chr(ord("A") + len(subtasks)) if "derived" in subtasks[voted] else voted
        own = {name: value for name, value in subtasks[voted].items() if name not in ("metric", "run_file")}
        subtasks[letter] = own | {"derived": rules}
        notes.guessed(f"subtasks.{letter}.derived", f"The names {quoted(rules)} tell how each follows from the votes.")
    return found
