"""A run file's scores against gold labels."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from hasoc_kit.core.examples import targets_of
from hasoc_kit.core.targets import Gold
from hasoc_kit.data.findings import scientific_ids
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.layout import LabelReader
from hasoc_kit.scoring.scorecard import Scorecard
from hasoc_kit.submission import checks
from hasoc_kit.submission.reference import Reference
from hasoc_kit.submission.runfile import read_run_file
from hasoc_kit.submission.validator import run_files_in
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace


def score_file(
    path: Path,
    gold: Path | None = None,
    *,
    subtask: str | None = None,
    edition: str | None = None,
    lang: str | None = None,
    format: str | None = None,
    workspace: Workspace | None = None,
) -> dict[str, Any]:
    """Rows are joined by id, and must be the gold posts, each once. Without `gold`, the workspace's test split."""
    reference = Reference(Workspace.find(workspace), gold, edition, lang)
    with tempfile.TemporaryDirectory() as scratch:
        sources = run_files_in(Source.of(path), Path(scratch))
        if len(sources) != 1:
            raise HasocError(f"{path} holds {len(sources)} files. Score one run file at a time.")
        task = reference.task(sources[0])
        run = read_run_file(sources[0], task, subtask, format)
    posts, declared = reference.posts(task, run, labelled=True), run.form.subtask
    rounded = scientific_ids(run.source.name, "the id", run.posts.ids, run.posts.rows)
    faults = [*rounded, *checks.row_faults(run, posts), *checks.label_faults(run, exact=False)]
    faults += checks.other_posts(run, posts)
    if faults:
        raise HasocError(" ".join(map(str, faults[:2])))
    reader, truth = LabelReader(declared), posts.labels[declared.name]
    index: dict[str | None, int] = {label: place for place, label in enumerate(declared.labels)}
    rows = zip(checks.places(run, posts), run.cells, strict=True)
    pairs = [(index[truth[at]], index[reader[cell]]) for at, cell in rows if at is not None and truth[at]]
    if not pairs:
        raise HasocError(f"Subtask {declared.name} applies to no post of {posts.source}. Give its gold file.")
    true, predicted = zip(*pairs, strict=True)
    targets = targets_of(task, declared)
    given = np.eye(len(index))[list(predicted)]
    scores = Scorecard.of(declared.name, targets, Gold.of(targets, np.c_[list(true)]), given).to_dict()
    return {"edition": task.name, "task": declared.name, "gold": posts.source, **scores}
