"""Labels that stand in a file of their own, apart from their posts."""

from hasoc_kit.data.drafting import cells
from hasoc_kit.data.drafting.files import named_split, nearest
from hasoc_kit.data.drafting.notes import Notes
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.file_names import suggests_gold
from hasoc_kit.data.formats.table import key
from hasoc_kit.util.errors import HasocError


def join_gold(samples: list[Sample], others: list[Sample], notes: Notes) -> None:
    """Where one of `others` has just the ids of a file's posts, and labels for them, those become its columns."""
    for gold in others:
        (_, ids), *labels = gold.columns.items()
        if len(labels) != 1 and not (labels and gold.has_header and suggests_gold(gold.name)):
            continue
        fitting = [sample for sample in samples if set(sample.cells("id")) == set(ids)]
        for sample in nearest(gold, fitting)[:1]:
            for name, column in labels:
                # A bare `label` could be any subtask's, and several files may bring one.
                bare = not gold.has_header or key(name) in ("label", "labels")
                own = f"label in {gold.name}" if bare and len(labels) == 1 else sample.find(name) or name
                label_of = dict(zip(ids, column, strict=True))
                sample.columns[own] = [label_of[post] for post in sample.cells("id")]
                sample.joined[own] = gold, name if gold.has_header else "label"
            notes.found("files", f"{gold.name!r} holds the labels of {sample.name!r}.")


def refuse_labels_by_line(samples: list[Sample]) -> None:
    """Some tasks, such as TweetEval, pair a file of texts with a file of labels, line by line."""
    for gold in (each for each in samples if suggests_gold(each.name) and len(each.columns) == 1):
        posts = [each for each in samples if each is not gold and len(each.rows) == len(gold.rows)]
        if named_split(gold) == "train" and posts and cells.has_few_values(next(iter(gold.columns.values()))):
            texts = nearest(gold, posts)[0].source.name
            raise HasocError(
                f"{gold.source.name} holds labels with no ids, so nothing ties them to their posts. Put them beside "
                f"the texts of {texts}, in one file for each split (as `paste TEXTS LABELS > train.tsv` does), and "
                "draft from those files."
            )
