"""The faults of a split, and of a pair of splits. Each finding lists its rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.data.copies import is_wordless
from hasoc_kit.data.findings import Finding, count, repeated_ids, repeats, scientific_ids
from hasoc_kit.util.errors import listing

_FOLDS = 5
_MOJIBAKE = re.compile("Ã[¤¶¼Ÿ„–œ©¨¡³±]|â€[™œ¦“”]|ðŸ|à¤|\ufffd")


def within(posts: Posts, task: Task, groups: np.ndarray, split: str | None) -> Iterator[Finding]:
    """`groups` holds each post's copy group."""
    yield from _ids(posts, split)
    yield from _copies(posts, groups)
    yield from _texts(posts)
    for name, labels in posts.labels.items():
        subtask = task.subtasks[name]
        if subtask.parent in posts.labels:
            pairs = list(zip(labels, posts.labels[str(subtask.parent)], strict=True))
            wrong = {pair for pair in set(pairs) if subtask.contradicts(*pair)}
            places = [place for place, pair in enumerate(pairs) if pair in wrong]
            cases = listing(sorted(f"{own or 'no label'} under {above or 'no label'}" for own, above in wrong), 4)
            message = f"subtask {name} contradicts {subtask.parent} in {{}}: {cases}."
            yield from _warning(posts, "contradictions", message, places)
        counts = Counter(labels)
        if split in ("train", None) and (rare := [label for label in subtask.labels if counts[label] < _FOLDS]):
            message = (
                f"subtask {name} has fewer than {_FOLDS} posts of {listing(rare)}. Training works, but some of its "
                f"{_FOLDS} folds have none to score, so the scores of these labels are unsure."
            )
            rows = [row for row, label in zip(posts.rows, labels, strict=True) if label in rare]
            yield Finding(posts.source, "rare_labels", message, rows, "warning")


def between(train: Posts, train_groups: np.ndarray, test: Posts, test_groups: np.ndarray) -> Iterator[Finding]:
    """What the later of two splits, `test`, shares with the earlier. Either of them may be the dev split."""
    leaked = np.flatnonzero(np.isin(test_groups, train_groups)).tolist()
    known = set(train.texts)
    exact = sum(test.texts[place] in known for place in leaked)
    message = f"{{}} with a copy or near-copy in {train.source}, {exact:,} of them exact."
    yield from _warning(test, "overlap", message, leaked)
    if train.ids != [str(number) for number in range(1, len(train) + 1)]:  # row numbers always recur
        texts = dict(zip(train.ids, train.texts, strict=True))
        reused = [at for at, name in enumerate(test.ids) if texts.get(name, test.texts[at]) != test.texts[at]]
        message = f"{{}} with an id that {train.source} gives to another text. Never join the two files by id."
        yield from _warning(test, "shared_ids", message, reused)


def _ids(posts: Posts, split: str | None) -> Iterator[Finding]:
    for finding in repeated_ids(posts.source, posts.ids, posts.rows):
        harmless = split == "train" or (split == "dev" and posts.labels)
        message = f"an id is repeated in {count(len(finding.rows), 'row')}. Each of these posts is kept."
        yield replace(finding, message=message, severity="warning") if harmless else finding
    if empty := [row for row, name in zip(posts.rows, posts.ids, strict=True) if not name]:
        yield Finding(posts.source, "empty_ids", f"{count(len(empty), 'row')} without an id. Give each one.", empty)
    for column, ids in {"the id": posts.ids, **posts.columns}.items():
        yield from scientific_ids(posts.source, column, ids, posts.rows)
        # A long id may end in zeros or fit a float by chance, but not every one of twenty.
        long = [place for place, name in enumerate(ids) if 16 < len(name) < 40 and name.isdecimal()]
        rounded = len(long) >= 20 and all(_is_rounded(ids[place]) for place in long)
        places = long if rounded else [at for at, name in enumerate(ids) if name[-2:] == ".0" and name[:-2].isdecimal()]
        message = f"{column} has passed through a floating-point number in {{}}. Go back to the original file."
        yield from _warning(posts, "rounded_ids", message, places)


def _is_rounded(number: str) -> bool:
    return number.endswith("00") or float(number) == int(number)


def _copies(posts: Posts, groups: np.ndarray) -> Iterator[Finding]:
    exact = repeats(posts.texts)
    later = sorted(place for group in exact for place in group[1:])
    yield from _warning(posts, "duplicates", "{} with exactly the text of an earlier row.", later)
    firsts = np.unique(groups, return_index=True)[1]
    near = np.setdiff1d(np.arange(len(posts)), np.append(firsts, later), assume_unique=True).tolist()
    yield from _warning(posts, "near_copies", "{} nearly the same as an earlier row. Folds keep them together.", near)
    if mixed := [g for g in exact if any(len({labels[at] for at in g}) > 1 for labels in posts.labels.values())]:
        message = f"{count(len(mixed), 'group')} of identical texts with conflicting labels, in {{}}."
        yield from _warning(posts, "conflicting_labels", message, chain.from_iterable(mixed))


def _texts(posts: Posts) -> Iterator[Finding]:
    empty = (place for place, text in enumerate(posts.texts) if is_wordless(text))
    yield from _warning(posts, "empty_posts", "{} with no word besides links and handles.", empty)
    garbled = (place for place, text in enumerate(posts.texts) if _MOJIBAKE.search(text))
    message = "{} with characters garbled by a wrong encoding, such as Ã¤ for ä. Compare with the original file."
    yield from _warning(posts, "garbled_text", message, garbled)


def _warning(posts: Posts, kind: str, message: str, places: Iterable[int]) -> Iterator[Finding]:
    """A finding if there are any places. Their number takes the place of `{}`."""
    if rows := [posts.rows[place] for place in places]:
        yield Finding(posts.source, kind, message.replace("{}", count(len(rows), "row"), 1), rows, "warning")
