"""Downloading the sets that their authors publish."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from hasoc_kit.core.task import load_task
from hasoc_kit.core.task_schema import Origin
from hasoc_kit.data import hatecheck_files
from hasoc_kit.data.formats import limits
from hasoc_kit.data.splits import Entry, how_to_get
from hasoc_kit.data.store import add
from hasoc_kit.util.downloads import download
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace


def fetch(
    workspace: Workspace,
    name: str,
    *,
    accept: Callable[[Origin], bool],
    lang: str | None = None,
    overwrite: bool = False,
) -> list[Entry]:
    """Download and add an edition's files, or HateCheck's. Nothing is downloaded unless `accept` takes the terms."""
    if name.lower() == hatecheck_files.NAME:
        name, origin = hatecheck_files.NAME, hatecheck_files.ORIGIN
    else:
        task = load_task(name, workspace)
        origin = task.source
        if task.bundled:
            raise HasocError(f"{task.name} comes with its data. Pass --edition {task.name} to `hasoc-kit train`.")
        if not origin.downloads:
            raise HasocError(f"{task.name} has no open download. {how_to_get(task, 'data')}")
    chosen = [each for each in origin.downloads if lang is None or each.lang in (None, lang)]
    if not chosen:
        offered = listing(dict.fromkeys(each.lang for each in origin.downloads))
        raise HasocError(f"{name} has no download in {lang!r}. Pass --lang with one of: {offered}.")
    if not accept(origin):
        where = f" at {origin.homepage}" if origin.homepage else ""
        raise HasocError(f"Nothing was downloaded. Register{where}, then run the command again with --yes.")
    files: dict[str | None, list[Path]] = {}
    for each in chosen:
        file = PurePosixPath(urlsplit(each.url).path).name
        target = workspace.cache / "downloads" / each.sha256[:12] / file
        download(each.url, target, sha256=each.sha256, description=f"Downloading {file}", limit=limits.FILE_BYTES)
        files.setdefault(each.lang or lang, []).append(target)
    added = (add(workspace, paths, edition=name, lang=code, overwrite=overwrite) for code, paths in files.items())
    return [entry for entries in added for entry in entries]
