"""Files of probabilities: an id, and a column for each label."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.predictions import Predictions
from hasoc_kit.data.formats.table import key
from hasoc_kit.submission.tables import GENERIC, WriteRow, format_of, row_writer
from hasoc_kit.util.files import atomic

Chunk = tuple[Posts, Mapping[str, Predictions]]
"""Some posts, and their predictions by `Target.column`."""

_OTHER_COLUMNS = {"id", "text", "label", "fold"}


def probability_names(outputs: Mapping[str, Sequence[str]]) -> list[str]:
    """A column's name for each label of each output: the label alone if that is unambiguous, else OUTPUT:LABEL."""
    pairs = [(output, label) for output, labels in outputs.items() for label in labels]
    alone = len(outputs) == 1 and not _OTHER_COLUMNS & {key(label) for _, label in pairs}
    return [label if alone else f"{output}:{label}" for output, label in pairs]


@contextmanager
def write_probabilities(path: Path) -> Iterator[Callable[[Chunk], None]]:
    """Yield a function that adds a chunk. The file has the format that its extension says, else CSV."""
    declared = GENERIC[format_of(path) or "csv"]
    write_row: WriteRow | None = None
    with atomic(path) as draft, ExitStack() as stack:

        def write(chunk: Chunk) -> None:
            nonlocal write_row
            posts, outputs = chunk
            if write_row is None:  # the first chunk tells the header
                names = probability_names({output: each.labels for output, each in outputs.items()})
                write_row = stack.enter_context(row_writer(draft, declared, ["id", *names]))
            rows = np.hstack([each.probabilities for each in outputs.values()]).tolist()
            for post, row in zip(posts.ids, rows, strict=True):
                write_row([post, *row])

        yield write
