"""Which columns hold labels, and which only describe the posts."""

from itertools import combinations

from hasoc_kit.data.drafting import cells, names
from hasoc_kit.data.drafting.notes import Given, Notes, quoted
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.file_names import words
from hasoc_kit.data.formats.objects import class_names
from hasoc_kit.data.formats.table import filled, key
from hasoc_kit.util.errors import HasocError

MOST_SUBTASKS = 26
Columns = dict[str, list[str]]


def candidates(sample: Sample) -> Columns:
    """The columns whose cells could be classes, votes or shares, unless their names say that they are not."""
    return {
        name: column
        for name, column in sample.free().items()
        if not _describes(name) and not _marks_spans(name, column) and not cells.is_media(column)
        if cells.is_shares(column) or (cells.has_few_values(column) and not _holds_scores(name, column))
        if not cells.is_nested(column)
    }


def label_columns(family: list[Sample], submissions: list[Sample], given: Given, notes: Notes) -> list[str]:
    """The label columns of files that share their subtasks, in the files' order. `--label` gives its own order."""
    training = [sample for sample in family if sample.split in ("train", None)] or family
    columns: Columns = {}
    for sample in training:
        columns |= {name: column for name, column in sample.free().items() if key(name) not in map(key, columns)}
    main = training[0]
    if given.labels:
        chosen = list(dict.fromkeys(name for label in given.labels for name in columns if key(name) == key(label)))
        refuse_spans(main, [name for name in chosen if cells.is_spans(columns[name]) or _is_offsets(name, columns)])
        return chosen
    possible = {name: columns[name] for name in columns if any(s.find(name) in candidates(s) for s in training)}
    counts = _vote_counts(main)
    repeated = [twin for name in possible for twin in _twins(name, possible)]
    # Of `soft_label.0` and `soft_label.1`, the second says it all.
    repeated += [name for name in possible if name.endswith(".0") and f"{name[:-1]}1" in possible]
    unlearnable = [name for name, column in possible.items() if _never_a_majority(column)]
    possible = {name: column for name, column in possible.items() if name not in (*counts, *repeated, *unlearnable)}
    submitted = {key(name) for sample in submissions for name in sample.columns}
    sure = [name for name in possible if names.LABEL.search(key(name)) or key(name) in submitted]
    likely = [name for name in possible if name in sure or names.LABEL_LIKE.search(key(name))]
    # What an unlabelled test file lacks is to be predicted, and what it has is not.
    tests = [sample for sample in family if sample.split == "test" and _is_unlabelled(sample)]
    withheld = [name for name in possible if tests and not any(_varies(test, name) for test in tests)]
    if withheld and (set(withheld) & set(likely) or not likely):
        sure = chosen = [name for name in possible if name in (*sure, *withheld)]
    else:
        chosen = [name for name in possible if name in likely or not sure or _goes_with(name, likely, possible)]
    spans = [name for name, column in columns.items() if _marks_spans(name, column)]
    if not chosen:
        refuse_spans(main, spans)
        chosen = _ask(main, columns, notes)
    elif len(chosen) > MOST_SUBTASKS:
        problem = f"{main.source.name} has {len(chosen)} columns that could be labels; a task has 26 at most."
        chosen = notes.choose(problem, "--label COLUMN for each subtask", chosen)
    elif guessed := [name for name in chosen if name not in sure]:
        notes.guessed("subtasks", f"Few values, so taken for labels: {quoted(guessed, 26)}. --label chooses others.")
    if spans:
        notes.check("", f"{quoted(spans)} marks spans, which hasoc-kit does not predict. It is left out.")
    few = [name for name, column in columns.items() if cells.has_few_values(column) or cells.is_shares(column)]
    few += [name for name, column in columns.items() if _holds_scores(name, column) and _says_label(name)]
    if left := [name for name in columns if name in few and name not in (*chosen, *spans)]:
        notes.guessed("subtasks", f"Not taken for labels: {quoted(left, 26)}. --label chooses others.")
    return chosen


def meanings(sample: Sample, name: str) -> dict[str, str]:
    """What a column's numbers stand for, if a twin column, counts of votes or a Parquet file's metadata says so."""
    if name not in sample.columns:
        return {}
    column = sample.columns[name]
    for twin in _twins(name, sample.free()):
        return dict(zip(column, sample.columns[twin], strict=True))
    if len(counts := _vote_counts(sample)[:-1]) == len(set(column)):
        winners = [max(counts, key=lambda each: int(sample.columns[each][row])) for row in range(len(column))]
        if len(pairs := set(zip(column, winners, strict=True))) == len(counts):
            return dict(pairs)
    return {str(number): label for number, label in enumerate(class_names(sample.source, name))}


def without_span_files(samples: list[Sample], notes: Notes) -> list[Sample]:
    """A task's folder may hold the file of a span subtask beside those of subtasks that label whole posts."""
    kept, labelled = [], [sample for sample in samples if candidates(sample)]
    for sample in samples:
        has_spans = any(cells.is_spans(column) for column in sample.free().values())
        if has_spans and labelled and sample not in labelled and not sample.named:
            notes.check("", f"{sample.name!r} is for a span task, which hasoc-kit does not support. It is left out.")
        else:
            kept.append(sample)
    return kept


def refuse_spans(sample: Sample, spans: list[str]) -> None:
    if spans:
        raise HasocError(
            f"{sample.source.name} is a span task: {spans[0]!r} marks stretches of each post. hasoc-kit labels whole "
            "posts, and does not support span tasks. If a column labels the whole post, pass --label COLUMN."
        )


def _ask(sample: Sample, columns: Columns, notes: Notes) -> list[str]:
    if scores := [name for name, column in columns.items() if _holds_scores(name, column) and _says_label(name)]:
        raise HasocError(
            f"{sample.source.name}: {scores[0]!r} holds scores, and hasoc-kit does not support regression. Turn them "
            "into classes, or into shares from 0 to 1."
        )
    if not columns:
        raise HasocError(f"{sample.source.name} has no labels. Pass --from with the file that has them too.")
    return notes.choose(f"{sample.source.name} has no column that looks like labels.", "--label COLUMN", list(columns))


def _holds_scores(name: str, column: list[str]) -> bool:
    return cells.is_quantity(column, consecutive=bool(names.GRADED.search(key(name))))


def _never_a_majority(column: list[str]) -> bool:
    """Shares that stay at or below a half give every post the same label."""
    return cells.is_shares(column) and all((cells.number(cell) or 0) <= 0.5 for cell in set(column))


def _says_label(name: str) -> bool:
    return any(pattern.search(key(name)) for pattern in (names.LABEL, names.LABEL_LIKE, names.GRADED))


def _describes(name: str) -> bool:
    if "annotators" in words(name) and not names.LABEL.search(key(name)):  # their ages, countries and so on
        return True
    is_id = words(name)[-1:] == ["id"] and not names.LABEL.search(key(name))
    return is_id or any(each.fullmatch(key(name)) for each in (names.METADATA, names.LANGUAGE, names.SPLIT))


def _marks_spans(name: str, column: list[str]) -> bool:
    flags = set(map(str.lower, column)) <= {"0", "1", "true", "false", "yes", "no"}
    return cells.is_spans(column) or (bool(names.SPANS.fullmatch(key(name.partition(".")[0]))) and not flags)


def _is_offsets(name: str, columns: Columns) -> bool:
    return _marks_spans(name, columns[name]) and any(len(cells.items(cell)) > 1 for cell in columns[name])


def _is_unlabelled(test: Sample) -> bool:
    return not any(names.LABEL.search(key(name)) or names.ABUSE.search(key(name)) for name in candidates(test))


def _varies(sample: Sample, name: str) -> bool:
    own = sample.find(name)
    return own is not None and len(set(filled(sample.columns[own]))) > 1


def _goes_with(name: str, labels: list[str], columns: Columns) -> bool:
    """Whether a column of unknown meaning is a yes or no, or has one value under a class of some label column."""
    own = columns[name]
    if set(map(str.lower, filled(own))) in ({"0", "1"}, {"false", "true"}, {"no", "yes"}):
        return True
    for above in (columns[label] for label in labels if len(columns[label]) == len(own)):
        commonest = max(set(above), key=above.count) if cells.has_few_values(above) else None
        if len({cell for cell, label in zip(own, above, strict=True) if label == commonest}) == 1:
            return True
    return False


def _twins(name: str, columns: Columns) -> list[str]:
    """Columns that spell out this one's labels, as `label_text` does for `label`."""
    own, suffixes = columns.get(name, []), ("text", "name", "str", "string", "id", "num", "encoded")
    named = [other for other in columns if key(other) in [key(name) + suffix for suffix in suffixes]]
    pairs = {other: set(zip(own, columns[other], strict=False)) for other in named}
    return [other for other in named if len(pairs[other]) == len(set(own)) == len(set(columns[other]))]


def _vote_counts(sample: Sample) -> list[str]:
    """Neighbouring columns that count each class's annotators, and last the column that holds their sum."""
    free = sample.free()
    numbers = {name: list(map(int, column)) for name, column in free.items() if all(map(str.isdecimal, column))}
    for total in (name for name in numbers if min(numbers[name]) > 1):
        rest = [name for name in numbers if name != total]
        for start, end in combinations(range(len(rest) + 1), 2):
            rows = zip(numbers[total], *(numbers[name] for name in rest[start:end]), strict=True)
            if end - start > 1 and all(row[0] == sum(row[1:]) for row in rows):
                return [*rest[start:end], total]
    return []
