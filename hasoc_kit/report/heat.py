"""Word weights for errors. Each comes from the fold that made the error, for the label that it gave."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.text import Preprocessing, Tokenizer
from hasoc_kit.prediction.classifier import Classifier
from hasoc_kit.prediction.explaining import ATTENTION, LEAVE_OUT, Word, tries
from hasoc_kit.report.mistakes import Mistake
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError

EFFORT = 10_000  # words that a model reads for one heat map: enough to try each word of 100
ALLOWANCE = 1_500  # the same, on average: long posts use up the allowance of several heat maps
WAYS = {ATTENTION: "attention", LEAVE_OUT: "leaving each word out"}


@dataclass(frozen=True)
class HeatSettings:
    most: int = 200
    """How many of a run's errors are explained."""
    device: str = "auto"
    encoder: str | None = None


@dataclass(frozen=True)
class Heat:
    note: str
    """What the maps show, or why there are none."""
    maps: dict[int, list[Word]] = field(default_factory=dict)
    """By the post's place in `run.oof`."""


def heat_maps(run: Run, mistakes: Sequence[Mistake], posts: Posts | None, settings: HeatSettings) -> Heat:
    """For the first `settings.most` mistakes, or for fewer if their posts are long."""
    if posts is None:
        return Heat("The workspace does not hold this run's posts, so there are ids but no texts or heat maps.")
    if all(each.record.model == IMPORTED for each in run.trained):
        return Heat("Imported predictions come without a model, so there are no heat maps.")
    if not (mistakes and settings.most):
        return Heat("Heat maps were turned off." if mistakes else "")
    maps: dict[int, list[Word]] = {}
    try:
        classifier = Classifier(run, settings.device, settings.encoder)
        chosen = _affordable(mistakes, posts, settings.most, LEAVE_OUT in classifier.weighs_by)
        with progress.bar(f"Heat maps for {run.name}", len(chosen)) as advance:
            for fold in sorted({each.fold for each in chosen}):
                held = {each.post: each.predicted for each in chosen if each.fold == fold}
                weighed = classifier.weigh_in_fold(posts.take(held), list(held.values()), fold, EFFORT)
                maps.update(zip(held, weighed, strict=True))
                advance(len(held))
    except HasocError as error:
        progress.note(f"No heat maps for {run.name}: {error}")
        return Heat("There are no heat maps: this run's encoder or weights could not be loaded.")
    note = f"Heat comes from the fold that held the post out. {_meaning(run, classifier.weighs_by)}"
    if len(chosen) < len(mistakes):
        why = ", as these posts are long" if len(chosen) < settings.most else ""
        note += (
            f" Only the {len(chosen):,} most confident errors have a heat map{why}; a higher --heat-maps gives more."
        )
    return Heat(note, maps)


def _affordable(mistakes: Sequence[Mistake], posts: Posts, most: int, leaves_out: bool) -> Sequence[Mistake]:
    """The first mistakes whose posts a model can weigh within the allowance of `most` heat maps. At least one."""
    tokenizer, contexts = Tokenizer(Preprocessing()), posts.contexts or [""] * len(posts)

    def words_read(post: int) -> int:
        own, context = len(tokenizer.words(posts.texts[post])), len(tokenizer.words(contexts[post]))
        copies = min(own, tries(own, context, EFFORT)) if leaves_out else 0
        return (1 + copies) * (own + context)

    spent = accumulate(words_read(each.post) for each in mistakes[:most])
    within = list(takewhile(lambda total: total <= most * ALLOWANCE, spent))
    return mistakes[: max(1, len(within))]


def _meaning(run: Run, ways: frozenset[str]) -> str:
    if run.record.members:
        imported = any(each.record.model == IMPORTED for each in run.trained)
        return (
            "A figure is the word's share of the post's weight, and a post's shares add up to 100%. The members "
            f"weigh words by {' or by '.join(WAYS[way] for way in sorted(ways))}, and count as in the ensemble."
        ) + " Imported members weigh none." * imported
    if ways == {ATTENTION}:
        return "A figure is the word's share of the attention, and a post's shares add up to 100%."
    return "A figure is how far the predicted label's probability falls without the word."
