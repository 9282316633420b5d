"""Which columns hold the posts' text, ids, context, group and split."""

import re
from collections.abc import Callable

from hasoc_kit.data.drafting import cells, names
from hasoc_kit.data.drafting.notes import Given, Notes, quoted
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.file_names import split_in, words
from hasoc_kit.data.formats.table import filled, key
from hasoc_kit.data.layout import ID_NAMES
from hasoc_kit.util.errors import HasocError

_FEWEST_GROUPS = 10
"""Fewer would leave too few for the folds."""


def require_given(samples: list[Sample], given: Given) -> None:
    """Refuse an option that names a column which no file has."""
    options = [("--text", given.text), ("--id", given.id), ("--context", given.context), ("--group", given.group)]
    options += [("--label", label) for label in given.labels]
    for option, name in options:
        if name is not None and all(sample.find(name) is None for sample in samples):
            offered = dict.fromkeys(own for sample in samples for own in sample.columns)
            raise HasocError(
                f"{samples[0].source.name} has no column {name!r}. Pass {option} with one of {quoted(offered, 30)}."
            )
    if given.text and key(given.text) in (key(name) for _, name in options[1:] if name):
        raise HasocError(f"The column {given.text!r} cannot be the text and something else. Name another column.")


def find_text(samples: list[Sample], given: Given, notes: Notes) -> None:
    """Give each file that has posts its `text` role. A file of labels, or of something else, gets none."""
    chosen = [given.text] if given.text else []
    taken = {key(name) for name in (given.id, given.context, given.group, *given.labels) if name}
    for sample in samples:
        name = next(filter(None, map(sample.find, chosen)), None)
        if name is None or (sample.dialect and not given.text and not cells.is_prose(sample.columns[name])):
            name = _text_column(sample, taken, notes)
        if name:
            sample.roles["text"] = name
            chosen.append(name)


def _text_column(sample: Sample, taken: set[str], notes: Notes) -> str | None:
    free = {name: column for name, column in sample.columns.items() if name and key(name) not in taken}
    prose = [name for name, column in free.items() if cells.is_prose(column) and cells.is_varied(column[:2000], 0.1)]
    prose = [name for name in prose if not cells.has_few_values(free[name])] or prose
    worded = [name for name, column in free.items() if 2 * len(filled(column)) > len(column) and _has_words(column)]
    known = [name for wanted in names.TEXT for name in worded if key(name) == key(wanted)]
    known = [name for name in known if name in prose] or (known if not prose or "text" in map(key, known) else [])
    prose = [name for name in prose if name in worded]
    prose = [name for name in prose if not names.CONTEXT.fullmatch(key(name))] or prose
    prose = [name for name in prose if not names.TEXT_REWORKED.search(key(name))] or prose
    prose = list(dict.fromkeys([*known, *(name for name in prose if names.TEXT_LIKE.search(key(name)))])) or prose
    if known and (len(prose) == 1 or key(known[0]) in ("text", "tweet", "fulltext")):
        notes.found("columns.text", f"The posts are in {known[0]!r}.")
        return known[0]
    if len(prose) > 1:
        problem = f"{sample.source.name} has several columns that could hold the posts."
        return notes.choose(problem, "--text COLUMN", prose)[0]
    if prose:
        notes.guessed("columns.text", f"The posts are in {prose[0]!r}, which reads like prose. --text names another.")
    return next(iter(prose), None)


def _has_words(column: list[str]) -> bool:
    return not cells.is_media(column) and any(cells.number(cell) is None for cell in filled(column[:200]))


def find_roles(samples: list[Sample], submissions: list[Sample], given: Given, notes: Notes) -> None:
    """The id, split, context and group of files that have posts."""
    taken = {key(name) for name in (given.id, given.context, given.group, *given.labels) if name}

    def assign(role: str, name: str | None, guess: Callable[[Sample, dict[str, list[str]]], str | None]) -> None:
        chosen = [] if name is None else [name]
        for sample in samples:
            own = next((own for each in chosen if (own := sample.find(each)) in sample.free()), None)
            if own is None and (not chosen or role in ("id", "split")):
                own = guess(sample, {name: cells for name, cells in sample.free().items() if key(name) not in taken})
            if own is not None:
                sample.roles[role] = own
                chosen.append(own)

    assign("split", None, lambda sample, free: _split_column(free, notes))
    assign("id", given.id, lambda sample, free: _id_column(sample, free, samples, submissions, notes))
    assign("context", given.context, lambda sample, free: _context_column(free, samples, notes))
    assign("group", given.group, lambda sample, free: _group_column(free, notes))
    if not any("id" in sample.roles for sample in samples):
        notes.guessed("columns.id", "No column looks like ids, so posts are numbered in order. --id names one.")
    for name, column in samples[0].free().items():
        if key(name) not in taken and _is_free_text(column):
            notes.check("", f"{name!r} holds text too, and is not read. If models should see it, pass --context.")
    for name, column in samples[0].columns.items():
        if cells.is_media(column):
            notes.check("", f"{name!r} names images or recordings. Models read the text alone.")


def _is_free_text(column: list[str]) -> bool:
    varied = len(set(column)) > 1 and not cells.has_few_values(column)
    return varied and cells.is_prose(column) and not cells.is_nested(column)


def _split_column(free: dict[str, list[str]], notes: Notes) -> str | None:
    for name, column in free.items():
        values = set(filled(column))
        plain = all(len(words(value)) == 1 for value in values) and len(values) > 1
        if 0 < len(values) < 30 and all(map(split_in, values)) and (plain or names.SPLIT.fullmatch(key(name))):
            notes.found("columns.split", f"{name!r} sorts the rows into splits: {quoted(sorted(values))}.")
            return name
    return None


def _id_column(
    sample: Sample, free: dict[str, list[str]], samples: list[Sample], submissions: list[Sample], notes: Notes
) -> str | None:
    submitted = {key(name) for each in submissions for name in each.columns if each.has_header}
    listed = {cell for each in submissions for column in each.columns.values() for cell in column}

    def naming(name: str) -> int:
        """3 for `id`, 2 for a name such as `tweet_id` or `S. No.`, 1 for a first column of numbers or codes."""
        if key(name) in ("id", "ids"):
            return 3
        if names.ID.fullmatch(key(name)) or "id" in words(name) or key(name) in map(key, ID_NAMES):
            return 0 if names.NOT_ID.search(key(name)) and not cells.is_varied(free[name], 1) else 2
        first = name == next(iter(sample.columns)) and not cells.is_shares(free[name])
        return int(first and all(re.fullmatch(r"\S*\d\S*", cell) for cell in free[name]))

    def merit(name: str) -> tuple[bool, bool, bool, bool, int]:
        everywhere = [each.columns[own] for each in samples if (own := each.find(name)) is not None]
        in_submission = any(set(column) <= listed for column in everywhere)
        unique = cells.is_varied(free[name], 0.9)
        return unique, key(name) in submitted, len(everywhere) == len(samples), in_submission, naming(name)

    usable = [name for name, column in free.items() if naming(name)]
    usable = [name for name in usable if cells.is_varied(free[name], 0.9) or key(name) in map(key, ID_NAMES)]
    usable = [name for name in usable if all(free[name])] or usable
    if not usable:
        return None
    best = max(usable, key=merit)
    rivals = [name for name in usable if name != best and naming(name) > 1]
    what = f"The ids are in {best!r}" if best else "The ids are in the first column, which has no name"
    if key(best) in submitted or (naming(best) > 1 and not rivals):
        notes.found("columns.id", f"{what}.")
    else:
        notes.guessed("columns.id", f"{what}{f', not {quoted(rivals)}' if rivals else ''}. --id names another.")
    if repeats := len(filled(free[best])) - len(set(filled(free[best]))):
        notes.check("columns.id", f"{repeats:,} rows of {sample.name!r} repeat an earlier row's id.")
    return best


def _context_column(free: dict[str, list[str]], samples: list[Sample], notes: Notes) -> str | None:
    for name, column in free.items():
        everywhere = all(sample.find(name) for sample in samples)
        if names.CONTEXT.fullmatch(key(name)) and cells.is_prose(column) and everywhere:
            tell = notes.found if key(name) == "context" else notes.guessed
            tell("columns.context", f"{name!r} is what a post answers: models read it beside the post.")
            return name
    return None


def _group_column(free: dict[str, list[str]], notes: Notes) -> str | None:
    for pattern, fewest, tell in ((names.THREAD, 2, notes.found), (names.GROUP, _FEWEST_GROUPS, notes.guessed)):
        for name, column in free.items():
            if pattern.fullmatch(key(name)) and fewest <= (count := len(set(column))) < len(column):
                tell("columns.group", f"Posts with the same {name!r} stay in one fold: there are {count:,} groups.")
                return name
    return None
