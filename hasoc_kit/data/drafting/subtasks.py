"""A subtask for each label column: its labels, its neutral label and the subtask that it refines."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from hasoc_kit.data.drafting import cells, names
from hasoc_kit.data.drafting.classes import Classes, classes_of, neutral_of
from hasoc_kit.data.drafting.label_columns import candidates, meanings
from hasoc_kit.data.drafting.notes import Given, Notes, quoted
from hasoc_kit.data.drafting.pooling import Pool
from hasoc_kit.data.formats.table import key
from hasoc_kit.data.layout import LabelReader
from hasoc_kit.util.errors import HasocError


@dataclass
class Drafted:
    letter: str
    declared: dict[str, Any]
    """Its table in the task file."""
    training: dict[tuple[int, int], str | None] = field(default_factory=dict)
    """Each training post's label, by the post's place. Empty for votes."""
    conditional: bool = False
    """It applies only to the posts with some labels of a subtask above it."""


def draft_subtasks(pool: Pool, earlier: list[Drafted], given: Given, notes: Notes) -> list[Drafted]:
    """One subtask; or, if each cell lists the tags that apply to its post, one for each tag."""
    values = pool.values()
    lists = [cells.items(cell) for cell in set(values)]
    letter = _letter(len(earlier), pool)
    if cells.is_shares(values):
        return [_shares(letter, pool, given, notes)]
    if not any(len(each) > 1 for each in lists):
        return [_single(letter, pool, earlier, given, notes)]
    if any(len(set(each)) < len(each) for each in lists):
        return [_votes(letter, pool, given, notes)]
    tags = sorted({tag for each in lists for tag in each})
    notes.guessed(f"subtasks.{letter}", f"{pool.name!r} lists several labels a post, so each is a subtask of its own.")
    return [_tag(_letter(len(earlier) + at, pool), tag, pool) for at, tag in enumerate(tags)]


def _letter(number: int, pool: Pool) -> str:
    if number >= 26:
        raise HasocError(f"With {pool.name!r} there are more than 26 subtasks. Pass --label COLUMN for fewer.")
    return chr(ord("A") + number)


def _shares(letter: str, pool: Pool, given: Given, notes: Notes) -> Drafted:
    notes.found(f"subtasks.{letter}.votes", f"{pool.name!r} holds the share of annotators who chose 1 over 0.")
    others = sorted({cell for cell in pool.values() if cells.number(cell) is None})
    declared = _declare(letter, pool, Classes({"0": 0, "1": 0}, {}, [], others), given, notes)
    return Drafted(letter, declared | {"votes": True})


def _votes(letter: str, pool: Pool, given: Given, notes: Notes) -> Drafted:
    notes.found(f"subtasks.{letter}.votes", f"{pool.name!r} holds each annotator's label: models learn their shares.")
    classes = classes_of((vote for cell in pool.values() for vote in cells.items(cell)), given.fillers)
    return Drafted(letter, _declare(letter, pool, classes, given, notes) | {"votes": True})


def _tag(letter: str, tag: str, pool: Pool) -> Drafted:
    aliases = {cell: str(int(tag in cells.items(cell))) for cell in sorted(set(pool.values()))}
    aliases = {cell: {"0": f"not {tag}", "1": tag}[flag] for cell, flag in aliases.items() if cell != tag}
    declared = {"title": tag, "columns": pool.names, "labels": [f"not {tag}", tag], "neutral": f"not {tag}"}
    return Drafted(letter, declared | {"hateful": [tag] * bool(names.ABUSE.search(key(tag))), "aliases": aliases})


def _single(letter: str, pool: Pool, earlier: list[Drafted], given: Given, notes: Notes) -> Drafted:
    main = pool.samples[0]
    others = (Counter(column) for name, column in candidates(main).items() if name != pool.name)
    elsewhere = {*main.columns, *(cell for counts in others for cell, count in counts.items() if count > 2)}
    classes = classes_of(pool.values(), given.fillers, elsewhere)
    unnumbered = [label for label in classes.counts if not re.match(r"\d+\.\d* ", label)]
    if len(classes.counts) > 2 and [key(label) for label in unnumbered] == ["none"] and not _is_named("none", given):
        classes.drop(unnumbered[0])  # it stands outside the numbered list of classes
    for placeholder in {"-1", "?"} & classes.counts.keys() - set(pool.training().values()):
        classes.drop(placeholder)  # it marks test posts that are not scored
    training = {place: classes.label_of.get(cell) for place, cell in pool.training().items()}
    tied, conditional, narrower = None, False, False
    implies: dict[str, str] = {}
    for parent in reversed(earlier):
        if implies := _implies(training, parent.training):
            above = parent.declared.get("neutral")
            under_neutral = [label for label in implies if implies[label] == above]
            tied = under_neutral[0] if len(under_neutral) == 1 else None
            conditional = len(set(implies.values())) < len(parent.declared["labels"])
            narrower = conditional
            conditional |= parent.conditional
            break
    declared = _declare(letter, pool, classes, given, notes, tied, conditional)
    if implies:
        declared |= {"parent": parent.letter, "implies": {k: implies[k] for k in classes.counts if k in implies}}
        applies = f"applies only where {parent.letter} is {quoted(sorted(set(implies.values())))}"
        relation = applies if narrower else f"refines {parent.letter}"
        notes.found(f"subtasks.{letter}.parent", f"{letter} {relation}.")
        if tied and key(tied) == "none" and len(classes.counts) > 2 and not _is_named(tied, given):
            fix = f"If only the other posts are scored, pass --filler {tied}."
            notes.guessed(f"subtasks.{letter}.labels", f"{tied!r} is a class of {letter}, as in HASOC. {fix}")
    return Drafted(letter, declared, training, conditional)


def _is_named(label: str, given: Given) -> bool:
    return key(label) in map(key, given.neutral)


def _implies(own: dict[Any, str | None], above: dict[Any, str | None]) -> dict[str, str]:
    """The parent's label for each of a subtask's labels, if nearly all posts under every parent label bear it out."""
    pairs = Counter((label, above[place]) for place, label in own.items() if place in above)
    implies = {label: parent for (label, parent), _ in reversed(pairs.most_common()) if label and parent}
    posts: Counter[str | None] = Counter()
    wrong: Counter[str | None] = Counter()
    for (label, parent), count in pairs.items():
        posts[parent] += count
        wrong[parent] += count * (label is not None and implies.get(label) != parent)
    labelled = sum(count for (label, _), count in pairs.items() if label)
    holds = wrong.total() <= 0.02 * labelled and all(wrong[parent] <= 0.1 * posts[parent] for parent in posts)
    return implies if holds and len(set(posts) - {None}) > 1 else {}


def _declare(
    letter: str,
    pool: Pool,
    classes: Classes,
    given: Given,
    notes: Notes,
    tied: str | None = None,
    conditional: bool = False,
) -> dict[str, Any]:
    """`tied` is the one label under the parent's neutral label. A `conditional` subtask has no harmless posts."""
    labels, where = list(classes.counts), f"subtasks.{letter}"
    if not 2 <= len(labels) <= cells.MOST_LABELS:
        raise HasocError(
            f"{pool.samples[0].source.name}: {pool.name!r} holds {len(labels):,} labels ({quoted(labels, 3)}), not 2 "
            f"to {cells.MOST_LABELS}. Pass --label with another column."
        )
    said = meanings(pool.samples[0], pool.name)
    neutral = next((label for label in labels if LabelReader.fold(label) in map(LabelReader.fold, given.neutral)), tied)
    if neutral is None and not conditional:
        if neutral := neutral_of(labels, pool.name, said):
            meaning = f" ({said[neutral]!r})" if neutral in said else ""
            text = f"{letter}'s harmless posts are {neutral!r}{meaning}. --neutral names another label."
            notes.guessed(f"{where}.neutral", text)
        else:
            text = f"No label of {letter} reads as harmless. If one is, pass --neutral: EDAL and HateCheck need it."
            notes.check(f"{where}.labels", text)
    declared: dict[str, Any] = {"columns": pool.names, "labels": sorted(labels, key=lambda label: label != neutral)}
    if neutral:
        others = [label for label in labels if label != neutral]
        hateful = [label for label in others if names.ABUSE.search(key(said.get(label, label)))]
        if names.ABUSE.search(key(pool.name)) or (len(others) == 1 and letter == "A"):
            hateful = hateful or others
        declared |= {"neutral": neutral, "hateful": hateful}
        if hateful:
            notes.guessed(f"{where}.hateful", f"In {letter}, HateCheck counts as hateful: {quoted(hateful)}.")
    aliases = {cell: own for cell, own in classes.label_of.items() if LabelReader.fold(cell) != LabelReader.fold(own)}
    unlabelled = classes.fillers + classes.strays or [""] * ("" in pool.values())
    _report(letter, pool, classes, notes)
    return declared | {name: value for name, value in (("aliases", aliases), ("not_applicable", unlabelled)) if value}


def _report(letter: str, pool: Pool, classes: Classes, notes: Notes) -> None:
    where = f"subtasks.{letter}.not_applicable"
    if classes.fillers:
        notes.guessed(where, f"{quoted(classes.fillers)} is no class of {letter}: such posts have no label for it.")
    if empty := pool.values().count(""):
        notes.found(where, f"{empty:,} cells of {pool.name!r} are empty: their posts have no label for {letter}.")
    for cell in filter(None, classes.strays):
        found = f"{quoted([cell])} in {pool.name!r} ({pool.locate(cell)})"
        notes.check(where, f"{found} is a stray cell, not a class: its post has no label for {letter}.")
    if rare := [f"{label!r} ({count})" for label, count in classes.counts.items() if 0 < count < 5]:
        notes.check(f"subtasks.{letter}.labels", f"Classes of {letter} with very few posts: {', '.join(rare[:8])}.")
