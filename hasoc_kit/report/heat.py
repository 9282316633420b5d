"""Word weights for errors. Each comes from the fold that made the error, for the label that it gave."""

from collections.abc import Sequence
from dataclasses import dataclass

from hasoc_kit.core.posts import Posts
from hasoc_kit.prediction.classifier import Classifier
from hasoc_kit.prediction.explaining import Word
from hasoc_kit.report.mistakes import Mistake
from hasoc_kit.runs.run import Run
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError

WAYS = {
    "attention": "the attention on a word",
    "leave-out": "how much the predicted label's probability falls without a word",
}


@dataclass(frozen=True)
class HeatSettings:
    most: int = 200
    """How many of a run's errors are explained."""
    device: str = "auto"
    encoder: str | None = None


def heat_maps(
    run: Run, mistakes: Sequence[Mistake], texts: list[str] | None, settings: HeatSettings
) -> tuple[dict[int, list[Word]], str]:
    """The words of the first `settings.most` mistakes by post, and a sentence on what they show or why none do."""
    chosen, maps = mistakes[: settings.most], dict[int, list[Word]]()
    if texts is None:
        return maps, "This run holds no posts.json, so there are ids but no texts or heat maps."
    if not chosen:
        return maps, "Heat maps were turned off." if mistakes else ""
    try:
        classifier = Classifier(run, settings.device, settings.encoder)
        with progress.bar(f"Heat maps for {run.name}", len(chosen)) as advance:
            for fold in sorted({each.fold for each in chosen}):
                held = [each for each in chosen if each.fold == fold]
                posts, labels = [each.post for each in held], [each.predicted for each in held]
                maps.update(
                    zip(
                        posts,
                        classifier.weigh_in_fold(Posts.of([texts[at] for at in posts]), labels, fold),
                        strict=True,
                    )
                )
                advance(len(held))
    except HasocError as error:
        progress.note(f"No heat maps for {run.name}: {error}")
        return {}, "There are no heat maps: this run's encoder or weights could not be loaded."
    ways = ", and ".join(WAYS[way] for way in sorted(classifier.weighs_by))
    mixed = " Members count by their share in the ensemble." if run.record.members else ""
    note = f"Heat shows {ways}, in the fold that held the post out.{mixed}"
    if len(chosen) < len(mistakes):
        note += f" The {len(chosen):,} most confident errors have a heat map; --heat-maps N gives more."
    return maps, note
