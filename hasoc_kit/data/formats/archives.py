"""The data files in folders and zips. A member is unpacked under a name of ours, so its own path is never used."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from hasoc_kit.data.formats import conversations, limits
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.util.errors import HasocError, listing

Password = str | Callable[[str], str | None] | None
"""A zip's key, or a function that is given the zip's name and asks for it."""

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".jsonl", ".ndjson", ".json", ".parquet")
_DATA = (*_TABLES, ".train", ".dev", ".test", ".zip")


def is_archive(source: Source) -> bool:
    return source.suffix == ".zip"


def is_clutter(name: str) -> bool:
    """Whether an operating system or an office program left this file."""
    return any(part == "__MACOSX" or part.startswith((".", "~$")) for part in PurePosixPath(name).parts if part != "..")


@contextmanager
def unpacked(paths: Iterable[Path], password: Password = None) -> Iterator[list[tuple[Source, bool]]]:
    """Each file, and whether the user named it: a file that was only found may turn out not to be data.

    Conversation folders arrive as one table for each split.
    """
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        found: list[tuple[Source, bool]] = []
        for path in paths:
            for source in _in_folder(path, scratch) if path.is_dir() else [Source.of(path)]:
                if is_archive(source):
                    packed = members(source, scratch, password, _is_data)
                    files = {member.name.removeprefix(f"{source.name}/"): member for member in packed}
                    if len(files) < len(packed):
                        raise HasocError(f"{source.name} holds two files of one name. Zip the data again.")
                    found += [(member, False) for member in conversations.joined(files, source.name, scratch)]
                else:
                    found.append((source, not path.is_dir()))
        yield found


def conversations_in(folder: Path) -> Source | None:
    """A folder of one split's conversations as a table, which lasts as long as the process. None for other folders."""
    if not any(folder.rglob("data.json")):
        return None
    scratch = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    tables = [source for source in _in_folder(folder, scratch) if scratch in source.path.parents]
    if len(tables) > 1:
        raise HasocError(f"{folder} holds several splits. Give one of {listing(table.name for table in tables)}.")
    return tables[0] if tables else None


def _in_folder(folder: Path, scratch: Path) -> list[Source]:
    inside = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*"))}
    files = {name: Source.of(file) for name, file in inside.items() if _is_data(name) and file.is_file()}
    return conversations.joined(files, str(folder if folder.name else folder.resolve()), scratch)


def members(source: Source, scratch: Path, password: Password, wanted: Callable[[str], bool]) -> list[Source]:
    """Unpack the wanted members of a zip into `scratch`."""
    import pyzipper

    try:
        with pyzipper.AESZipFile(source.path) as archive:
            listed = archive.infolist()
            if len(listed) > limits.ZIP_MEMBERS:
                raise HasocError(f"{source.name} holds more than {limits.ZIP_MEMBERS:,} files. Zip only the data.")
            size = sum(member.file_size for member in listed)  # no member is read past the size that it states
            limits.refuse_above(size, limits.UNPACKED_BYTES, f"Unpacked, {source.name}")
            chosen = {member: name for member in listed if wanted(name := member.filename.replace("\\", "/"))}
            if any(member.flag_bits & 1 for member in chosen):
                secret = password(source.name) if callable(password) else password
                if not secret:
                    raise HasocError(
                        f"{source.name} is encrypted. Give it to `hasoc-kit data add` with --password and the key "
                        "that the organisers sent you."
                    )
                archive.setpassword(secret.encode())
            folder, sources = Path(tempfile.mkdtemp(dir=scratch)), []
            for number, (member, name) in enumerate(chosen.items()):
                sources.append(Source(folder / str(number), f"{source.name}/{name}"))
                with archive.open(member) as packed, sources[-1].path.open("wb") as target:
                    shutil.copyfileobj(packed, target)
            return sources
    except HasocError:
        raise
    except Exception as error:  # each compression method has errors of its own
        if "password" in str(error):
            raise HasocError(f"The password does not open {source.name}. Check the key that you were sent.") from None
        raise HasocError(
            f"{source.name} cannot be unpacked ({error}). Download it again and, if it has a password, check that."
        ) from None


def _is_data(name: str) -> bool:
    path = PurePosixPath(name.lower().removesuffix(".gz"))
    return path.suffix in _DATA and not is_clutter(name) and not path.name.startswith(("readme", "licen"))
