"""What a file's name says about it: its split, its language, its edition, and whether it holds only labels."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hasoc_kit.core.task import Task
from hasoc_kit.core.task_schema import LANGUAGE_NAMES

SPLITS = ("train", "dev", "test")
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainset", "traindata", "traindev", "trainval"), "train"),
    **dict.fromkeys(("dev", "devset", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "testset", "testdata"), "test"),
}
"""How file names and the cells of a `split` column spell each split."""
_GOLD_WORDS = {"gold", "labels", "truth", "groundtruth", "targets", "solution", "solutions"}


def words(name: str) -> list[str]:
    """`hasoc2021_TrainData` gives hasoc, 2021, train and data."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def split_in(name: str) -> str | None:
    """The one split that a name mentions. `train_gold` and `train_dev` are training data."""
    found = {SPLIT_WORDS[word] for word in words(name) if word in SPLIT_WORDS}
    if found == {"train", "dev"}:
        return "train"
    return found.pop() if len(found) == 1 else "test" if not found and "gold" in words(name) else None


def split_of_folder(folder: Path) -> str | None:
    """People keep their code in a folder `dev` too, so on disk that is a split only beside a folder `train`."""
    split = SPLIT_WORDS.get(folder.name.lower())
    if split == "dev" and folder.is_dir():
        return split if "train" in (SPLIT_WORDS.get(each.name.lower()) for each in folder.parent.iterdir()) else None
    return split


def language_in(name: str, task: Task) -> str | None:
    """The one language of the task that a name mentions."""
    found = [code for code in task.languages if {code, LANGUAGE_NAMES.get(code)} & set(words(name))]
    return found[0] if len(found) == 1 else None


def is_trial(path: Path) -> bool:
    """Whether this is a sample that organisers publish ahead of the real data."""
    return "trial" in words(path.name) or path.parent.name.lower() == "trial"


def suggests_gold(name: str) -> bool:
    """Whether a file of ids and labels is named as the right answers are, and not as a submission is."""
    return bool(_GOLD_WORDS & set(words(name))) and not re.search("(?i)sample|example|submission|predict", name)


def family_name(path: Path) -> list[str]:
    """What the files of one data set have in common: the name without its split, or else the folder's name."""
    return _own_words(path) or ["/", path.absolute().parent.name]


def is_telling(path: Path) -> bool:
    """Whether a name says more than `test.csv` or `train_data.csv` do."""
    return bool(_own_words(path))


def with_training_names(path: Path) -> list[str]:
    """The path, and what the training file that goes with it may be called."""
    others = (re.sub("(?i)test|dev|val(id(ation)?)?", word, path.name) for word in ("train", "training"))
    return [str(path), *(str(path.with_name(name)) for name in others)]


def mentions(name: str, edition: str) -> bool:
    """Whether a name holds the edition's as whole words: `GermEval21_Train` holds germeval2021, `solid` not olid."""
    whole = "".join(words(edition))
    spellings = {whole, re.sub(r"(?<=\D)20(\d\d)$", r"\1", whole)} - set(SPLIT_WORDS)
    return not spellings.isdisjoint(_runs_of_words(name))


def mentions_another_year(name: str, edition: str) -> bool:
    """Whether a name is that of another edition of the same series: `hasoc_2022_train` for hasoc2021."""
    dated = re.fullmatch(r"([a-z]+)20\d\d", edition)
    if not dated or mentions(name, edition):
        return False
    return any(re.fullmatch(rf"{dated[1]}20\d\d", run) for run in _runs_of_words(name))


class Told(NamedTuple):
    """What a file's name tells, with the help of a task's `[[files]]` rules."""

    split: str | None
    lang: str | None
    subtask: str | None
    labels_only: bool
    skip: bool
    rules: int
    """How many of them match."""


def told_by_name(name: str, task: Task) -> Told:
    """Every rule that matches counts. A rule's split yields to one that the rest of the name mentions."""
    path, rules, subtasks, splits = Path(name), [], set(), []
    for rule in task.files:
        subject = path.absolute().as_posix() if "/" in rule.match else path.name
        if match := re.search(rule.match, subject, re.IGNORECASE):
            rules.append(rule)
            if subtask := match.groupdict().get("subtask") or rule.subtask:
                subtasks.add(task.subtask(subtask).name)
            if rule.split:
                rest = f"{subject[: match.start()]} {subject[match.end() :]}" if "/" not in rule.match else ""
                splits.append(split_in(rest) or rule.split)
    return Told(
        split=next(iter(splits), None) or split_in(path.name) or split_of_folder(path.parent),
        lang=next((rule.lang for rule in rules if rule.lang), None),
        subtask=subtasks.pop() if len(subtasks) == 1 else None,
        labels_only=any(rule.labels_only for rule in rules),
        skip=any(rule.skip for rule in rules),
        rules=len(rules),
    )


def _own_words(path: Path) -> list[str]:
    common = {*SPLIT_WORDS, *_GOLD_WORDS, "data", "set", "labelled", "labeled", "unlabelled", "unlabeled"}
    return [word for word in words(Path(path.name.removesuffix(".gz")).stem) if word not in common]


def _runs_of_words(name: str) -> Iterator[str]:
    """Every stretch of consecutive words, joined."""
    found = words(name)[:40]
    return ("".join(found[start:end]) for start in range(len(found)) for end in range(start + 1, len(found) + 1))
