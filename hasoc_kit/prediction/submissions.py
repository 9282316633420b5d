"""The workspace's `submissions/`: where a run file or a zip goes, and the provenance that stands beside a run file."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from typing import Any

import msgspec

from hasoc_kit import __version__
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.status import status_of
from hasoc_kit.submission import zip_run_files
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic, file_digest, read_json, write_json
from hasoc_kit.util.outputs import unnamed_output

_FROM_RECORD = ("preset", "recipe", "seed", "folds", "split_seed", "data", "extra_data", "members", "key")


@dataclass(frozen=True)
class Written:
    path: Path
    rows: int
    run: Run
    runs: dict[str, Run]
    """The run behind each subtask of the file."""
    contest: tuple[str, str, str]
    """Edition, the posts' language, and the file's first subtask."""
    identity: str
    """Tells which posts were labelled. Empty for a long stream."""
    number: int
    """The entrant's number for this submission."""
    wants_zip: bool
    """Its leaderboard takes it in a zip of its own."""


def place_for(run: Run, name: str, contest: tuple[str, str, str], identity: str, other_posts: Path | None) -> Path:
    """`submissions/NAME`, unless that holds anything but our own unchanged file for the same posts and subtask.

    Labels for `other_posts`, an input that is not the test split, then take its name in front; they always do if the
    workspace has a test split. A file for the test split keeps its official name, in a numbered folder.
    """
    folder = run.held.workspace.submissions

    def is_ours(path: Path) -> bool:
        known = provenance_of(path)
        same_posts = known.get("posts_hash", identity if not other_posts else None) == identity != ""
        return same_posts and known.get("contest") == list(contest) and known.get("sha256") == file_digest(path)

    if other_posts:
        reserved = run.held.posts(run.task, contest[1], "test", run.record.subtask)
        own = Path(other_posts.name.removesuffix(".gz")).stem
        stems = chain([own], (f"{own}-{number}" for number in count(2)))
        candidates = chain([folder / name] * (not reserved), (folder / f"{stem}_{name}" for stem in stems))
    else:
        candidates = chain([folder / name], (folder / str(number) / name for number in count(2)))
    return unnamed_output((path for path in candidates if _may_hold_provenance(path)), is_ours)


def write_provenance(written: Written, source: str, agrees_with: Run | None) -> None:
    def described(run: Run) -> dict[str, Any]:
        record, status = msgspec.to_builtins(run.record), status_of(run)
        scores = {"cv_macro_f1": run.cv_macro_f1, "cv_official": run.cv_official}
        made = {"signature": run.signature, "flags": status.flags, "test_posts_learnt": status.test.posts}
        return {"run": run.name, "model": run.model, **scores, **made, **{key: record[key] for key in _FROM_RECORD}}

    provenance = {
        "file": written.path.name,
        "sha256": file_digest(written.path),
        "rows": written.rows,
        "posts": Path(source).name,
        "posts_hash": written.identity,
        "contest": written.contest,
        "agrees_with": agrees_with and agrees_with.name,
        **described(written.run),
        **({"subtasks": {name: described(run) for name, run in written.runs.items()}} if len(written.runs) > 1 else {}),
        "hasoc-kit": __version__,
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    write_json(provenance_path(written.path), provenance)


def provenance_of(path: Path) -> dict[str, Any]:
    """What was recorded beside a run file. Empty if nothing was."""
    with suppress(HasocError):
        if isinstance(found := read_json(provenance_path(path)), dict) and "hasoc-kit" in found:
            return found
    return {}


def write_zips(files: Sequence[Written], team: str, output: Path | None = None) -> list[Path]:
    """One flat zip of the run files, or one of each where the leaderboard takes them singly."""
    if len(editions := {each.contest[0] for each in files}) > 1:
        raise HasocError(f"One zip cannot serve {listing(sorted(editions))}. Choose one with --edition.")
    if not files:
        return []
    folder = files[0].run.held.workspace.submissions
    if len(files) > 1 and any(each.wants_zip for each in files):
        return [_write_zip([each], folder, f"{team}_{'_'.join(each.contest[1:])}") for each in files]
    return [_write_zip(files, output.parent if output else folder, output.stem if output else team)]


def _write_zip(files: Sequence[Written], folder: Path, stem: str) -> Path:
    """A zip's comment says what each member labels and gives its checksum, so that we can tell our unchanged zip."""
    members = {each.path.name: [*each.contest, each.number, each.identity] for each in files}
    checksums = {each.path.name: zlib.crc32(each.path.read_bytes()) for each in files}

    def is_ours(path: Path) -> bool:
        with suppress(zipfile.BadZipFile, ValueError, TypeError, KeyError), zipfile.ZipFile(path) as archive:
            found = {each.filename: each.CRC for each in archive.infolist()}
            if not archive.comment:  # as release 0.1 wrote it: replacing it must lose nothing
                return found == checksums
            noted = json.loads(archive.comment)
            same_posts = all(members[name] == noted["hasoc-kit"][name] and members[name][-1] for name in found)
            return same_posts and found == noted["crc32"]
        return False

    names = chain([stem], (f"{stem}-{number}" for number in count(max(2, files[0].number))))
    target = unnamed_output((folder / f"{name}.zip" for name in names), is_ours)
    with atomic(target) as draft:
        zip_run_files([each.path for each in files], draft)
        with zipfile.ZipFile(draft, "a") as archive:
            archive.comment = json.dumps({"hasoc-kit": members, "crc32": checksums}).encode()
    return target


def provenance_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def _may_hold_provenance(path: Path) -> bool:
    return not provenance_path(path).exists() or bool(provenance_of(path))
