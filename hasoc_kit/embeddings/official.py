"""Fetches the official Common Crawl vectors that the manifest lists."""

import shutil
import tomllib
from pathlib import Path

from hasoc_kit.embeddings.cache import locked
from hasoc_kit.embeddings.lines import GZIP_ERRORS, read_blocks
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.files import atomic
from hasoc_kit.util.workspace import shipped


def common_crawl(folder: Path, lang: str) -> Path:
    """The unpacked `.bin` for a language in `folder`, downloaded first if it is not there."""
    manifest = tomllib.loads((shipped("embeddings") / "manifest.toml").read_text(encoding="utf-8"))["cc"]
    if lang not in manifest["languages"]:
        raise HasocError(
            f"No Common Crawl vectors are listed for the language {lang!r}, only for "
            f"{listing(manifest['languages'], most=20)}. Download a fastText file and pass it with --vectors FILE."
        )
    url = manifest["url"].format(lang=lang)
    archive = folder / url.rpartition("/")[2]
    target = archive.with_suffix("")
    with locked(folder, target.name):
        if target.exists():
            return target
        if not archive.exists():
            from hasoc_kit.util.downloads import download

            progress.note(
                f"Downloading {url} to {folder}: about {manifest['download_gb']} GB, and {manifest['unpacked_gb']} GB "
                f"more to unpack it ({shutil.disk_usage(folder).free / 1e9:.1f} GB are free). "
                "If it is interrupted, the same command resumes it."
            )
            download(url, archive, description=f"Downloading {archive.name}")
        _unpack(archive, target)
        archive.unlink()
    return target


def _unpack(archive: Path, target: Path) -> None:
    try:
        with atomic(target) as draft, draft.open("wb") as unpacked:
            unpacked.writelines(read_blocks(archive, f"Unpacking {archive.name}"))
    except GZIP_ERRORS as error:
        archive.unlink()
        raise HasocError(
            f"{archive} was damaged ({error}) and has been deleted. Run the command again to download it afresh."
        ) from None
    except OSError as error:
        raise HasocError(
            f"{archive} could not be unpacked ({error.strerror}). Make room and run the command again; "
            "the download is kept."
        ) from None
