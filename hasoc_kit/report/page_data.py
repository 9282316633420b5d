"""What the page's script reads: the posts that some run got wrong, each run's errors and heat, and the suspects."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from hasoc_kit.prediction.explaining import Word
from hasoc_kit.report.heat import HeatSettings, heat_maps
from hasoc_kit.report.mistakes import Mistake, Review
from hasoc_kit.runs.run import Run


def run_keys(reviews: Sequence[Review]) -> dict[Path, str]:
    """What an address calls the run in each folder: its name, numbered if runs from several places share it."""
    keys, seen = {}, Counter[str]()
    for folder in sorted(run.folder for review in reviews for run in review.runs):
        seen[folder.name] += 1
        keys[folder] = folder.name if seen[folder.name] == 1 else f"{folder.name} ({seen[folder.name]})"
    return keys


def group_data(review: Review, keys: dict[Path, str], settings: HeatSettings) -> dict[str, Any]:
    """Errors and suspects name a post by its number, so that each text is there once."""
    labels, pairs = review.group.best.labels, list(zip(review.runs, review.mistakes, strict=True))
    quoted = {each.post for each in review.suspects} | {each.post for own in review.mistakes for each in own}
    suspects = [
        {
            "post": each.post,
            "given": [labels[each.given], round(each.given_probability, 4)],
            "preferred": [labels[each.preferred], round(each.preferred_probability, 4)],
            "runs": [_verdict(run, each.post) for run in review.runs],
        }
        for each in review.suspects
    ]
    return {
        "title": review.group.title,
        "labels": labels,
        "posts": {post: _post(review, post) for post in sorted(quoted)},
        "runs": [_run(run, keys[run.folder], mistakes, review, settings) for run, mistakes in pairs],
        "suspects": suspects,
    }


def _post(review: Review, post: int) -> list[Any]:
    """Id, gold label and text; then, if it has either, its context and its annotators' votes."""
    run = review.group.best
    answers, votes = run.card.own, []
    if run.record.task.subtasks[run.record.subtask].votes:
        shares = zip(run.labels, answers.shares[post].tolist(), strict=True)
        votes = [[label, round(share, 3)] for label, share in shares if share]
    more = [review.context(post), votes]
    return [run.oof.ids[post], run.labels[answers.first_right[post]], review.text(post), *(more if any(more) else ())]


def _run(run: Run, key: str, mistakes: Sequence[Mistake], review: Review, settings: HeatSettings) -> dict[str, Any]:
    heat = heat_maps(run, mistakes, review.posts, settings)
    return {
        "name": key,
        "errors": [[each.post, each.predicted, round(each.confidence, 4), each.fold + 1] for each in mistakes],
        "heat": {post: _marks(words) for post, words in heat.maps.items()},
        "falls": any(word.fall is not None for words in heat.maps.values() for word in words),
        "note": heat.note,
    }


def _marks(words: Sequence[Word]) -> list[list[float]]:
    """Start, end, figure and number of words, for each word or passage that weighs anything.

    The figure is the fall in probability where that was measured, and else the share of the weight.
    """
    marks: list[list[float]] = []
    for span, together in groupby(words, lambda word: word.passage or (word.start, word.end)):
        first, *rest = together
        if (figure := round(first.weight if first.fall is None else first.fall, 4)) > 0:
            marks.append([*span, figure, 1 + len(rest)])
    return marks


def _verdict(run: Run, post: int) -> tuple[str, float]:
    probabilities = run.card.own.probabilities[post]
    return run.labels[probabilities.argmax()], round(float(probabilities.max()), 2)
