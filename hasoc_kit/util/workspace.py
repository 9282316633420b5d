"""The folder that holds a user's data, runs and run files."""

import os
from dataclasses import dataclass
from pathlib import Path


def shipped(name: str) -> Path:
    """The built-in `tasks` or `embeddings` folder: inside an installed package, else at the top of the checkout."""
    package = Path(__file__).parent.parent
    installed = package / "shipped" / name
    return installed if installed.is_dir() else package.parent / name


@dataclass(frozen=True)
class Workspace:
    """Names the folders. Each is made by whatever first writes to it."""

    root: Path

    @classmethod
    def find(cls, path: "str | os.PathLike[str] | Workspace | None" = None) -> "Workspace":
        """The given folder, else `HASOC_KIT_HOME`, else the current folder."""
        if isinstance(path, Workspace):
            return path
        return cls(Path(path or os.environ.get("HASOC_KIT_HOME") or ".").expanduser().absolute())

    @property
    def tasks(self) -> Path:
        return self.root / "tasks"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def embeddings(self) -> Path:
        return self.root / "embeddings"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def submissions(self) -> Path:
        return self.root / "submissions"


PathLike = str | os.PathLike[str]
WorkspaceLike = PathLike | Workspace | None
