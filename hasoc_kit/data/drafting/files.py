"""What each file is: which split, and for which subtasks."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hasoc_kit.data.drafting import cells
from hasoc_kit.data.drafting.label_columns import candidates
from hasoc_kit.data.drafting.languages import is_language
from hasoc_kit.data.drafting.notes import Given, Notes
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.file_names import split_in, split_of_folder, words
from hasoc_kit.data.formats.table import key

_SHARD = re.compile(r"-\d+-of-\d+(-[0-9a-f]+)?")
_TRIAL = {"trial", "sample", "example", "practice"}
_SUBTASK = re.compile(r"(?:task|track|level)[\s_.-]?(?:([1-9])|([a-z])(?![a-z]))", re.IGNORECASE)


def without_trials(samples: list[Sample]) -> list[Sample]:
    """Trial files are samples of the training data, so they count only where there is nothing else."""
    real = [sample for sample in samples if sample.named or not _TRIAL & set(words(sample.name))]
    return real if any(map(candidates, real)) else samples


def find_splits(samples: list[Sample], given: Given, notes: Notes) -> None:
    """A file's split column tells its split, else its name or folder, else its labels. None if it holds several."""
    for sample in samples:
        told = set(map(split_in, set(sample.cells("split")))) or {named_split(sample)}
        sample.split = told.pop() if len(told) == 1 else None
    for sample in samples:
        if sample.split is None and "split" not in sample.roles:
            fuller = any(set(sample.columns) < set(other.columns) for other in samples if other.lang == sample.lang)
            labelled = any(map(sample.find, given.labels)) or (candidates(sample) and not fuller)
            sample.split = "train" if labelled else "test"
            reason = "has labels" if labelled else "lacks labels"
            notes.guessed("files", f"{sample.name!r} is the {sample.split} split, since it {reason}.")
    if all(sample.split in ("dev", "test") for sample in samples):  # EVALITA calls its training data "dev"
        for sample in (sample for sample in samples if sample.split == "dev" and not sample.cells("split")):
            if candidates(sample):
                sample.split = "train"
                notes.guessed("files", f"{sample.name!r} is the train split, since no other file is.")


def named_split(sample: Sample) -> str | None:
    path = Path(sample.source.name)
    return split_in(path.name) or split_of_folder(path.parent)


def named_subtask(sample: Sample) -> str:
    """The letter of the subtask that a file's name speaks of, as `task2` and `levelb` do; else empty."""
    number, letter = next(reversed(_SUBTASK.findall(sample.name)), ("", ""))
    return chr(64 + int(number)) if number else letter.upper()


def by_subtask(samples: list[Sample]) -> list[list[Sample]]:
    """The files in families, each with subtasks of its own. Usually there is one family."""
    training = [sample for sample in samples if sample.split in ("train", None)] or samples[:1]
    families: list[list[Sample]] = []
    for sample in training:
        fitting = [family for family in families if not any(_differ(sample, other) for other in family)]
        closest = nearest(sample, [other for family in fitting for other in family])
        if family := next((family for family in fitting if closest[0] in family), None):
            family.append(sample)
        else:
            families.append([sample])
    for sample in samples:
        if sample not in training:
            closest = nearest(sample, training)
            for family in families:
                if set(family) & set(closest):
                    family.append(sample)
    return families


def nearest(sample: Sample, others: list[Sample]) -> list[Sample]:
    """Those whose names are most like this one's."""
    distances = [len(_stem(sample) ^ _stem(other)) for other in others]
    return [other for other, distance in zip(others, distances, strict=True) if distance == min(distances)]


def _stem(sample: Sample) -> set[str]:
    """The words of a file's path that could tell its subtask."""
    path = _SHARD.sub("", sample.source.name)
    return {word for word in words(path) if not split_in(word) and not is_language(word)}


def _differ(one: Sample, other: Sample) -> bool:
    """Whether two training files are for different subtasks, and not parts or languages of the same data."""
    if one.lang != other.lang or _stem(one) == _stem(other):
        return False
    if _SUBTASK.search(one.source.name) and _SUBTASK.findall(one.source.name) != _SUBTASK.findall(other.source.name):
        return True
    if one.name == other.name and len(_stem(one) ^ _stem(other)) == 2:  # hate/train.csv and irony/train.csv
        return True
    own, others = (
        {
            key(name): {item.lower() for cell in set(column) for item in cells.items(cell)}
            for name, column in each.items()
        }
        for each in (candidates(one), candidates(other))
    )
    shared = [(own[name], others[name]) for name in own if name in others]
    return not any(2 * len(a & b) > min(len(a), len(b)) for a, b in shared)


def separate_tests(samples: list[Sample], letters: list[str], notes: Notes) -> None:
    """Where subtasks share their training file but have test posts of their own, give each test file its subtask."""
    tests = [sample for sample in samples if sample.split == "test" and not sample.subtask]
    for sample in tests:
        if any(other.lang == sample.lang and other.cells("text") != sample.cells("text") for other in tests):
            named = named_subtask(sample)
            subtask = next(iter(sample.labels)) if sample.joined and len(sample.labels) == 1 else named
            if subtask in letters and len(letters) > 1:
                sample.subtask = subtask
                notes.guessed("files", f"{sample.name!r} holds the test posts of subtask {subtask} alone.")


def without_rivals(samples: list[Sample], notes: Notes) -> list[Sample]:
    """A workspace holds one set of posts for each split, so of files that compete for it only the first is added."""
    kept: dict[tuple[str | None, ...], list[Sample]] = {}
    for sample in sorted(samples, key=lambda sample: not named_split(sample)):
        held = kept.setdefault((sample.lang, sample.split, sample.subtask), [])
        parts = _SHARD.search(sample.name) or sample.split is None
        if held and not parts and Counter(sample.cells("text")) != Counter(held[0].cells("text")):
            notes.check(
                "",
                f"{sample.name!r} would be the same split as {held[0].name!r}, so it is left out. "
                "Join the two, or add it with another --split.",
            )
        else:
            held.append(sample)
    return [sample for sample in samples if any(sample in held for held in kept.values())]


def file_rules(samples: list[Sample], unused: list[str], several_languages: bool) -> list[dict[str, Any]]:
    """A `[[files]]` rule for each file. It ties the file to this task, and says what the file's name does not.

    `unused` are the paths that `data add` is to pass over in a folder or zip.
    """
    described = [(each, sample) for sample in samples for each in (sample, *sample.gold_files)]
    paths, rules = [each.source.name for each, _ in described] + unused, []
    for file, sample in described:
        split = sample.split or split_in(file.name) or "train"  # a split column comes before the rule
        rule = {
            "match": _pattern(file.source.name, paths),
            "split": split_in(file.name) != split and split,
            "lang": several_languages and sample.lang,
            "subtask": sample.subtask or _labelled_by(file, sample),
            "labels_only": file is not sample,
        }
        rules.append({name: value for name, value in rule.items() if value})
    return [*rules, *_subtask_rules(samples), *({"match": _pattern(path, paths), "skip": True} for path in unused)]


def _labelled_by(file: Sample, sample: Sample) -> str | None:
    """The subtask that a file of labels is for, if there is just one. Unless it is told, `data add` tries A first."""
    letters = [letter for letter, own in sample.labels.items() if sample.joined.get(own, (None,))[0] is file]
    return letters[0] if len(letters) == 1 and letters != ["A"] else None


def _subtask_rules(samples: list[Sample]) -> Iterator[dict[str, Any]]:
    """For test files that come later: the word that stands in the names of one subtask's files, and of no others."""
    tokens = {sample: re.findall(r"[a-z\d]+", sample.name.lower().partition(".")[0]) for sample in samples}
    for sample in (sample for sample in samples if sample.subtask and sample.split == "train"):
        foreign = {token for other in samples if other.subtask != sample.subtask for token in tokens[other]}
        own = [token for token in tokens[sample] if token not in foreign and not split_in(token)]
        if own := [token for token in own if not token.isdecimal() and not is_language(token)]:
            yield {"match": rf"(?<![a-z\d]){own[0]}(?![a-z\d])", "subtask": sample.subtask}


def _pattern(path: str, paths: list[str]) -> str:
    """The file's name, with as many of its folders as tell it from the other files."""
    parts = Path(path).parts
    for count in range(1, len(parts) + 1):
        if not any(Path(other).parts[-count:] == parts[-count:] for other in paths if other != path):
            break
    return ("^" if count == 1 else "(^|/)") + re.escape("/".join(parts[-count:])).replace("\\-", "-") + "$"
