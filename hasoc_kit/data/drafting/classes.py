"""The classes in a column's cells: one spelling for each, without fillers and stray cells."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher

from hasoc_kit.data.drafting import cells, names
from hasoc_kit.data.drafting.languages import is_language
from hasoc_kit.data.formats.table import key
from hasoc_kit.data.layout import LabelReader


@dataclass
class Classes:
    counts: dict[str, int]
    """Each label, in natural order, with its number of cells."""
    label_of: dict[str, str]
    """The label of each spelling that has one."""
    fillers: list[str]
    """Cells that say that the subtask does not apply."""
    strays: list[str]
    """Rare cells of another kind than the labels: a shifted cell, a remark, a slip of the keys."""

    def drop(self, label: str) -> None:
        """Make a filler of a label."""
        del self.counts[label]
        self.fillers += [cell for cell, own in self.label_of.items() if own == label]
        self.label_of = {cell: own for cell, own in self.label_of.items() if own != label}


def classes_of(values: Iterable[str], fillers: Collection[str] = (), elsewhere: Collection[str] = ()) -> Classes:
    """`fillers` are the ones that the user named. `elsewhere` are common values of the file's other columns."""
    spellings = Counter(value for value in values if value)
    commonest = {_plain(cell): cell for cell, _ in reversed(spellings.most_common())}
    label_of = {cell: cells.without_zero_fraction(commonest[_plain(cell)]) for cell in spellings}
    counts: Counter[str] = Counter()
    for cell, count in spellings.items():
        counts[label_of[cell]] += count
    empty = [label for label in counts if LabelReader.fold(label) in map(LabelReader.fold, fillers)]
    usual = [label for label in counts if LabelReader.fold(label) in names.FILLERS and label not in empty]
    if len(counts) - len(empty) - len(usual) >= 2:  # beside one other label, NA is "not abusive"
        empty += usual
    real = Counter({label: count for label, count in counts.items() if label not in empty})
    strays = [label for label in real if _is_stray(label, real, elsewhere)]
    return Classes(
        {label: real[label] for label in sorted(real, key=_natural) if label not in strays},
        {cell: label for cell, label in label_of.items() if label not in (*empty, *strays)},
        [cell for cell in spellings if label_of[cell] in empty],
        [cell for cell in spellings if label_of[cell] in strays],
    )


def neutral_of(labels: list[str], column: str, meanings: dict[str, str]) -> str | None:
    """The label of harmless posts, if the words say which it is."""
    said = {label: meanings.get(label, label) for label in labels}
    is_flag = list(map(key, labels)) in (["0", "1"], ["false", "true"], ["no", "yes"])
    if is_flag and not meanings:  # a column may be named for the harmless posts, as `not_toxic` is
        return labels[bool(names.NEGATED_ABUSE.fullmatch(key(column)))]
    for pattern in names.NEUTRAL:
        if len(found := [label for label in labels if pattern.fullmatch(key(said[label]))]) == 1:
            return found[0]
    negated = [label for label in labels if names.NEGATION.fullmatch(said[label])]
    # DravidianLangTech's `not-Tamil` says that a post is in another language.
    if len(negated := [label for label in negated if not is_language(re.split(r"[\s_-]", label)[-1].lower())]) == 1:
        return negated[0]
    if labels[0] == "0" and not meanings and all(map(str.isdecimal, labels)) and names.GRADED.search(key(column)):
        return "0"
    others = [label for label in labels if key(said[label]) == "other"]
    harmful = all(names.ABUSE.search(key(said[label])) for label in labels if label not in others)
    return others[0] if others and harmful else None


def _plain(cell: str) -> str:
    """What is left of a label without letter case and, between letters, spaces and hyphens."""
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", "", LabelReader.fold(cell))


def _natural(label: str) -> tuple[float, list[str | int]]:
    """`2` sorts before `10`, and `class 2` before `class 10`."""
    return cells.number(label) or 0, [
        int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", label))
    ]


def _is_stray(label: str, counts: Counter[str], elsewhere: Collection[str]) -> bool:
    rare = max(1, counts.total() / 200)
    common = [each for each, count in counts.items() if count > rare]
    if counts[label] > rare or len(common) < 2 or sum(counts[each] for each in common) < 0.9 * counts.total():
        return False
    value, numbers = cells.number(label), [cells.number(each) for each in common]
    if None not in numbers:  # a rare number belongs to the scale if it lies within it, or next to it
        scale = [number for number in numbers if number is not None]
        return value is None or not min(scale) - 1 <= value <= max(scale) + (1 if len(scale) < 3 else len(scale))
    if value is not None or not re.search(r"\w", label):
        return not any(number is not None for number in numbers)
    if {key(each) for each in common} in ({"true", "false"}, {"yes", "no"}) or label in elsewhere:
        return True
    if len(label.split()) > 3 and len(label) > 2 * max(map(len, common)):
        return True
    similar = (each for each in common if abs(len(each) - len(label)) <= 1 and counts[each] >= 10 * counts[label])
    numbered = re.search(r"\d|[\s_-]\w$", label)  # `level 3` is no slip for `level 2`
    return not numbered and any(SequenceMatcher(None, key(label), key(each)).ratio() > 0.82 for each in similar)
