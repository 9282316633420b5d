"""Downloads that resume where they stopped, and get their name only when whole."""

from pathlib import Path

from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import file_digest
from hasoc_kit.util.locks import locked


def download(url: str, target: Path, *, sha256: str | None = None, description: str, limit: int | None = None) -> Path:
    """Fetch `url` unless `target` is there already, with the checksum if one is given. `limit` is in bytes."""
    import requests

    part, version, lock = (target.with_name(f".{target.name}.{ending}") for ending in ("part", "version", "lock"))
    with locked(lock, f"Waiting for another command that is downloading {target.name}."):
        if target.is_file() and (sha256 is None or file_digest(target) == sha256):
            return target
        try:
            _transfer(url, part, version, description, limit)
        except requests.RequestException as error:
            cause = f"HTTP {error.response.status_code}" if error.response is not None else type(error).__name__
            raise HasocError(
                f"{url} could not be downloaded ({cause}). Check the connection and run the command again, which "
                f"resumes the download, or save the file yourself as {target}."
            ) from None
        version.unlink()
        if sha256 and (found := file_digest(part)) != sha256:
            part.unlink()
            raise HasocError(
                f"{url} has the SHA-256 {found}, not {sha256}, and was deleted. Run the command again; if this "
                "recurs, the file has changed at its source."
            )
        return part.replace(target)


def _transfer(url: str, part: Path, version: Path, description: str, limit: int | None) -> None:
    """Complete `part`. `version` holds the server's tag for it, so that halves of two files are never joined."""
    import requests

    have = part.stat().st_size if part.is_file() and version.is_file() else 0
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers |= {"Range": f"bytes={have}-", "If-Range": version.read_text()}
    with requests.get(url, headers={k: v for k, v in headers.items() if v}, stream=True, timeout=30) as response:
        if have and response.status_code == requests.codes.range_not_satisfiable:
            part.unlink()
            return _transfer(url, part, version, description, limit)
        response.raise_for_status()
        have *= response.status_code == requests.codes.partial_content
        length = response.headers.get("Content-Length", "")
        total = have + int(length) if length.isdecimal() else None
        with part.open("ab" if have else "wb") as file, progress.bar(description, total) as advance:
            version.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))
            advance(have)
            for block in response.iter_content(1 << 16):
                advance(file.write(block))
                if limit and max(total or 0, file.tell()) > limit:
                    version.unlink()
                    raise HasocError(f"{url} is larger than the limit of {limit:,} bytes. Check the address.")
