"""Sorting the files that the user gave into posts, gold labels, sample submissions and the rest."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePath

from hasoc_kit.data.drafting import cells, columns, files, gold
from hasoc_kit.data.drafting.label_columns import refuse_spans, without_span_files
from hasoc_kit.data.drafting.notes import Given, Notes, quoted
from hasoc_kit.data.drafting.samples import Sample, sample_of
from hasoc_kit.data.file_names import split_in
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import key
from hasoc_kit.util.errors import HasocError

_SUBMISSION = re.compile("submission|submit", re.IGNORECASE)
_NO_IMAGES = "hasoc-kit reads text, and does not support image tasks"


@dataclass
class Gathered:
    posts: list[Sample]
    submissions: list[Sample]


def gather(sources: list[tuple[Source, bool]], chosen: list[Source], given: Given, notes: Notes) -> Gathered:
    """`sources` come with whether the user named each. `chosen` are the files of `--sample-submission`."""
    submissions, samples = [sample_of(source, may_be_empty=True) for source in chosen], []
    for source, named in sources:
        if any(source.path.samefile(other.path) for other in chosen):
            continue
        name = PurePath(source.name).name
        try:
            sample = sample_of(source, named)
        except HasocError as error:
            if named or len(sources) == 1 or split_in(name):
                raise
            notes.check("", f"Left out: {error}")
            continue
        if not _SUBMISSION.search(name) or (len(sources) == 1 and not chosen):
            samples.append(sample)
        elif not chosen:
            notes.guessed("run_file", f"{name!r} is a sample submission. --sample-submission names another.")
            submissions.append(sample)
    if not samples:
        raise HasocError("There is no file of posts to draft from. Pass --from with the training file.")
    columns.require_given(samples, given)
    real = files.without_trials(samples)
    real.sort(key=lambda sample: (not sample.named, files.named_split(sample) != "train"))
    gold.refuse_labels_by_line(real)
    columns.find_text(real, given, notes)
    if not (posts := [sample for sample in real if "text" in sample.roles]):
        posts = _ask_for_text(real, notes)
    texts = {key(sample.roles["text"]) for sample in posts if sample.named or files.named_split(sample)}
    posts = [s for s in posts if not texts or key(s.roles["text"]) in texts]  # not a list of sources, say
    columns.find_roles(posts, submissions, given, notes)
    gold.join_gold(posts, [sample for sample in real if sample not in posts], notes)
    if unused := [s.name for s in samples if s not in posts and all(s not in other.gold_files for other in posts)]:
        notes.check("", f"Left out, as trial data or as holding no posts: {quoted(unused)}.")
    return Gathered(without_span_files(posts, notes), submissions)


def refuse_folders_of_images(paths: list[Path]) -> None:
    """For folders in which no table was found."""
    for path in paths:
        if cells.is_media([file.name for file in (path.rglob("*.*") if path.is_dir() else [path])]):
            raise HasocError(f"{path} is an image task: {_NO_IMAGES}. Give a table with the images' text, if any.")


def _ask_for_text(samples: list[Sample], notes: Notes) -> list[Sample]:
    main = samples[0]
    if images := [name for name, column in main.columns.items() if cells.is_media(column) or name.endswith(".bytes")]:
        raise HasocError(
            f"{main.source.name} is an image task: {images[0]!r} names media, and no column holds text. {_NO_IMAGES}. "
            "Add a column with the text in each image (OCR), if that is enough."
        )
    refuse_spans(main, [name for name, column in main.columns.items() if cells.is_spans(column)])
    problem = f"{main.source.name} has no column that reads like posts."
    text = notes.choose(problem, "--text COLUMN", list(main.columns))[0]
    for sample in (sample for sample in samples if text in sample.columns):
        sample.roles["text"] = text
    return [sample for sample in samples if "text" in sample.roles]
