"""The one rule for what a command may replace.

A file that the user named is replaced, unless the same command also reads or writes it in another role. A file that the
user did not name is replaced only if it is the toolkit's own earlier version of the same thing.
"""

from collections.abc import Callable, Iterable
from itertools import combinations
from pathlib import Path

from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError


def check_named(outputs: dict[str, Path | None], inputs: dict[str, Path | None] | None = None) -> None:
    """Refuse outputs that are folders, each other, or an input. Each key is a file's role, such as `--output`."""
    for role, path in outputs.items():
        if path and (path.is_dir() or str(path) == "-"):
            raise HasocError(f"{role} needs the name of a file to write; found {path}. Give one such as labels.csv.")
    given = [(role, path) for role, path in ((inputs or {}) | outputs).items() if path]
    for (one, first), (other, second) in combinations(given, 2):
        same = first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()
        if same and other in outputs and not second.is_char_device():
            raise HasocError(f"{one} and {other} are the same file, {second}. Give each its own.")


def unnamed_output(candidates: Iterable[Path], is_ours: Callable[[Path], bool]) -> Path:
    """The first of endless `candidates` that is free, or that `is_ours` knows as an earlier version of this output."""
    taken: list[Path] = []
    for path in candidates:
        if not (path.exists() or path.is_symlink()) or (path.is_file() and is_ours(path)):
            break
        taken.append(path)
    if taken:
        progress.note(f"{taken[0]} holds something else and is left as it is. Writing {path} instead.")
    return path
