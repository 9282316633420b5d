"""The `[run_file]` tables, from the organisers' sample submissions."""

import re
from typing import Any

from hasoc_kit.data.drafting.cells import without_zero_fraction
from hasoc_kit.data.drafting.notes import Notes, quoted
from hasoc_kit.data.drafting.run_cells import Subtasks, cells_of, fitting, holds_share
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.file_names import words
from hasoc_kit.data.formats.objects import has_objects
from hasoc_kit.data.formats.records import WHOLE_LINE
from hasoc_kit.data.formats.table import filled, key
from hasoc_kit.data.layout import LabelReader
from hasoc_kit.util.errors import HasocError

_FIELDS = ("title", "subtask", "n")
_EXAMPLE = r"(?i)(sample|example|dummy|baseline|trial)[\s_-]*|[\s_-]*(sample|example)(?=\.)"


def add_run_files(declared: dict[str, Any], submissions: list[Sample], samples: list[Sample], notes: Notes) -> None:
    """A lone sample gives the format for all subtasks. Of several, each gives its own subtask's."""
    subtasks, languages = declared["subtasks"], declared["languages"]
    covered: set[str] = set()
    for submission in submissions:
        found = cells_of(submission, samples, subtasks, notes)
        letters = _subtasks_of(submission, found, samples, subtasks)
        run_file = _run_file(submission, found, letters, subtasks, notes)
        run_file["name"] = _with_language(run_file["name"], languages)
        if extra := [cell for cell in found.values() if cell not in ("id", "text", "label") and ":" not in cell]:
            declared["columns"]["extra"] = list(dict.fromkeys([*declared["columns"].get("extra", ()), *extra]))
        by_letter = [cell for cell in found.values() if cell.startswith(("label:", "share:"))]
        shared = "label" in run_file["cells"] and len(subtasks) > 1
        if len(submissions) > 1 or (not shared and len(letters) == 1 < len(subtasks)):
            for letter in letters if by_letter else letters[:1]:
                if "run_file" in subtasks[letter]:
                    raise HasocError(
                        f"{submission.source.name} is a second sample for subtask {letter}. Pass only one for each "
                        "subtask, with the subtask in its name, as in task_B.csv."
                    )
                subtasks[letter]["run_file"] = run_file
        else:
            declared["run_file"] = _for_any_subtask(run_file, letters, subtasks, notes) if shared else run_file
        where = "run_file" if "run_file" in declared else f"subtasks.{letters[0]}.run_file"
        notes.found(
            where, f"{submission.name!r} gives the run file {run_file['name']!r}: {quoted(found.values(), 30)}."
        )
        covered |= set(subtasks if shared and len(submissions) == 1 else letters if by_letter else letters[:1])
    if submissions and (rest := [letter for letter in subtasks if letter not in covered]):
        outcome = "it is not submitted" if "run_file" in declared else "its run files will hold id,label"
        notes.check("", f"No sample has a column for subtask {', '.join(rest)}: {outcome}.")


def _subtasks_of(submission: Sample, found: dict[str, str], samples: list[Sample], subtasks: Subtasks) -> list[str]:
    """The subtasks that a sample is for: by its columns' names, else by its labels, else by its own name."""
    outputs = {cell.split(":")[1] for cell in found.values() if cell.startswith(("label:", "share:"))}
    if outputs:
        return [letter for letter, each in subtasks.items() if outputs & {letter, *each.get("derived", ())}]
    column = next(submission.columns[name] for name, cell in found.items() if cell == "label")
    possible = fitting(column, subtasks) or list(subtasks)
    for field in _FIELDS:
        if named := [letter for letter in possible if _mention(field, letter, subtasks).search(submission.name)]:
            return named
    return possible


def _mention(field: str, letter: str, subtasks: Subtasks) -> re.Pattern[str]:
    """How a file's name speaks of a subtask: by its column (`title`), its letter (`subtask`) or its number (`n`)."""
    patterns = {
        "title": rf"(?<![a-z]){re.escape(subtasks[letter]['columns'][0])}(?![a-z])(?<!label)",
        "subtask": rf"((?<=task)|(?<![a-z]))(?-i:{letter})(?![a-z])",
        "n": rf"((?<=task)|(?<=task[_-])|(?<=track)){ord(letter) - 64}(?!\d)",
    }
    return re.compile(patterns[field], re.IGNORECASE)


def _run_file(
    submission: Sample, found: dict[str, str], letters: list[str], subtasks: Subtasks, notes: Notes
) -> dict[str, Any]:
    source, separator = submission.source, submission.table.separator
    found, run_file = dict(found), dict[str, Any](name=_name(submission))
    for name, cell in found.items():
        column, letter = submission.columns[name], letters[0] if cell == "label" else cell.partition(":")[2]
        if cell.startswith("label") and letter in subtasks and holds_share(column, subtasks[letter]):
            found[name] = f"share:{letter}:1"
        elif cell.startswith("label") and letter in subtasks:
            placeholder = _adopt_spelling(submission, name, letter, subtasks[letter], notes)
            if placeholder and len(letters) > 1 and cell != "label" and not submission.has_header:
                run_file["filler"] = placeholder
    predictions = [cell for cell in found.values() if cell.startswith(("label", "share:"))]
    shares = {cell.split(":")[1] for cell in predictions if cell.startswith("share:")}
    for letter, subtask in subtasks.items():
        if shares & {letter, *subtask.get("derived", ())}:
            subtask["metric"] = "jensen_shannon"
            text = f"{letter} submits probabilities, so it is steered by their distance from the labels."
            notes.found(f"subtasks.{letter}.metric", text)
    alone = len(predictions) == 1 and predictions[0].removeprefix("label:") in subtasks
    run_file["header"] = list(found) if submission.has_header else []
    run_file["cells"] = ["label" if alone and cell in predictions else cell for cell in found.values()]
    if source.is_workbook or has_objects(source):
        run_file["syntax"] = "xlsx" if source.is_workbook else "json" if source.start.startswith("[") else "jsonl"
        cell_of = dict(zip(found, run_file["cells"], strict=True))
        if unquoted := [cell_of[name] for name in _unquoted(submission) if not cell_of[name].startswith("share:")]:
            run_file["unquoted"] = unquoted
    elif separator and separator != WHOLE_LINE:
        run_file["separator"] = separator
        if separator == "\t" and "text" in found.values():
            run_file["syntax"] = "plain"
    flags = {
        "ordered": "id" not in found.values(),
        "joint": len(predictions) > 1 and len(letters) > 1 and "filler" not in run_file,
        "zip": ".zip/" in source.name.lower() and submission.named,
    }
    return run_file | {name: True for name, value in flags.items() if value}


def _unquoted(submission: Sample) -> list[str]:
    """The keys whose values a JSON sample writes as numbers, or as true and false."""
    text = "" if submission.source.is_workbook or submission.source.is_parquet else "".join(submission.source.head)
    return [name for name in submission.columns if re.search(rf'"{re.escape(name)}"\s*:\s*[-\dtf]', text)]


def _adopt_spelling(submission: Sample, name: str, letter: str, subtask: dict[str, Any], notes: Notes) -> str | None:
    """Spell a subtask's labels as the sample does. If its column only holds a placeholder, return that."""
    values, labels = set(map(without_zero_fraction, filled(submission.columns[name]))), subtask["labels"]
    values -= set(subtask.get("not_applicable", ()))
    spellings = [dict(zip(labels, map(case, labels), strict=True)) for case in (str, str.lower, str.upper, str.title)]
    own = {LabelReader.fold(value): value for value in values}
    spellings.append({label: own.get(LabelReader.fold(label), label) for label in labels})
    if len(labels) == 2 and "neutral" in subtask:
        spellings.append(dict(zip(labels, "01", strict=True)))
    spelling = next((each for each in spellings if values <= set(each.values())), None)
    if spelling is None:
        if len(values) > 1:
            raise HasocError(
                f"{submission.source.name}: {name!r} holds {quoted(sorted(values))}, but the data's labels are "
                f"{quoted(labels)}. Pass the right --label, or leave out --sample-submission and declare `aliases`."
            )
        return next(iter(values))
    if spelling != spellings[0] and "parent" not in subtask:
        text = (
            f"The sample spells {letter}'s labels {quoted(labels)} as {quoted(spelling.values())}; so will run files."
        )
        notes.guessed(f"subtasks.{letter}.labels", text)
        subtask["respelt"] = spelling
    return None


def respell(subtasks: Subtasks) -> None:
    """Apply the spellings that the samples asked for, wherever a label is named."""
    for letter, subtask in subtasks.items():
        if spelling := subtask.pop("respelt", None):
            aliases = {cell: spelling[label] for cell, label in subtask.get("aliases", {}).items()}
            subtask["aliases"] = aliases | {old: new for old, new in spelling.items() if old != new}
            subtask |= {k: [spelling[label] for label in subtask[k]] for k in ("labels", "hateful") if k in subtask}
            if "neutral" in subtask:
                subtask["neutral"] = spelling[subtask["neutral"]]
            for child in (each for each in subtasks.values() if each.get("parent") == letter):
                child["implies"] = {label: spelling[above] for label, above in child["implies"].items()}


def _name(submission: Sample) -> str:
    """`sample_submission.csv` gives `submission.csv`, and `teamname_run1.csv` gives `{team}_run{number}.csv`."""
    name = re.sub(r"[{}]|\.gz$", "", re.sub(_EXAMPLE, "", submission.name))
    name = re.sub(r"(?i)(?<![a-z])((your|my)_?)?(team|group)(_?(name|id))?(?![a-z])", "{team}", name)
    name = re.sub(r"(?i)((?<![a-z])run[_-]?|\{team\}[_-])\d(?!\d)", r"\1{number}", name)
    return f"submission{name}" if name.startswith(".") else name


def _with_language(name: str, languages: list[str]) -> str:
    if len(languages) == 1:
        return name
    for code in (code for code in languages if code in words(name)):
        return re.sub(rf"(?i)(?<![a-z]){code}(?![a-z])", lambda m: "{LANG}" if m[0].isupper() else "{lang}", name)
    return _with_suffix(name, "{lang}")


def _with_suffix(name: str, field: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return f"{stem}_{field}.{suffix}" if dot else f"{name}_{field}"


def _for_any_subtask(run_file: dict[str, Any], letters: list[str], subtasks: Subtasks, notes: Notes) -> dict[str, Any]:
    """One subtask's sample as a format for all, whose files must not overwrite each other."""
    name, column = run_file["name"], subtasks[letters[0]]["columns"][0]
    templates = (_mention(field, letters[0], subtasks).sub(f"{{{field}}}", name, count=1) for field in _FIELDS)
    general = dict(run_file, name=next((each for each in templates if each != name), name))
    if general["name"] == name:
        general["name"] = _with_suffix(name, "{subtask}")
        if len(letters) == 1:
            subtasks[letters[0]]["run_file"] = run_file
    if key(column) != "label":
        own = re.compile(re.escape(column), re.IGNORECASE)
        general["header"] = [own.sub("{title}", name) for name in run_file["header"]]
    spelt = next((match[0] for text in run_file["header"] if (match := re.search(re.escape(column), text, re.I))), "")
    if "{title}" in str(general):
        for subtask in subtasks.values():
            title = subtask["columns"][0]
            subtask["title"] = title.lower() if spelt.islower() and not column.islower() else title
    notes.guessed("run_file.name", f"The other subtasks take the same format, in files named {general['name']!r}.")
    return general
