"""The names of the files in a run's folder. docs/run-format.md says what each holds."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RunFolder:
    """A finished or an unfinished run's folder. Folds are counted from 0."""

    path: Path

    @property
    def record(self) -> Path:
        return self.path / "run.json"

    @property
    def ids(self) -> Path:
        return self.path / "ids.json"

    @property
    def out_of_fold(self) -> Path:
        return self.path / "oof.safetensors"

    @property
    def post_hashes(self) -> Path:
        return self.path / "lineage.safetensors"

    @property
    def format_1_texts(self) -> Path:
        return self.path / "posts.json"

    @property
    def test_labels(self) -> Path:
        return self.path / "test.json"

    @property
    def hatecheck(self) -> Path:
        return self.path / "hatecheck.json"

    @property
    def clock(self) -> Path:
        """In an unfinished run: the seconds spent on it so far."""
        return self.path / "seconds.json"

    @property
    def shared(self) -> Path:
        """The part of the model that all folds share."""
        return self.path / "shared"

    @property
    def members(self) -> Path:
        return self.path / "members"

    def probabilities(self, split: str) -> Path:
        return self.path / f"{split}.safetensors"

    def fold(self, fold: int) -> "FoldFolder":
        return FoldFolder(self.path / f"fold-{fold + 1}")

    def checked_files(self) -> list[Path]:
        """The files that scores and predictions depend on, whose checksums the record holds."""
        folds = map(FoldFolder, self.path.glob("fold-*"))
        of_folds = (path for fold in folds for path in (fold.weights, fold.out_of_fold))
        paths = [self.out_of_fold, self.ids, self.post_hashes, *self.shared.rglob("*"), *of_folds]
        return sorted(path for path in paths if path.is_file())


@dataclass(frozen=True)
class FoldFolder:
    path: Path

    @property
    def weights(self) -> Path:
        return self.path / "weights.safetensors"

    @property
    def out_of_fold(self) -> Path:
        return self.path / "oof.safetensors"

    @property
    def curve(self) -> Path:
        return self.path / "curve.json"


def facts_file(shared: Path) -> Path:
    """Where a shared part keeps what its model wants in the run's record."""
    return shared / "facts.json"
