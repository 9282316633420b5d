"""Training in other processes. A run is cut into pieces, its shared part and its folds, and one function makes each."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from hasoc_kit.core.recipes import NeuralRecipe
from hasoc_kit.runs.run import fold_folder
from hasoc_kit.runs.writer import versions
from hasoc_kit.training.cross_validation import TrainingReport, model_for
from hasoc_kit.training.fold_loop import CLOCK, build_shared, train_folds
from hasoc_kit.training.job import Job
from hasoc_kit.util.cores import torch_threads
from hasoc_kit.util.files import read_json, write_json
from hasoc_kit.util.workspace import Workspace

Piece = int | None
"""A fold, or SHARED."""
SHARED = None
ATTEMPTS = 3  # for a piece whose worker dies
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def piece_folder(run_folder: Path, piece: Piece) -> Path:
    return run_folder / "shared" if piece is None else fold_folder(run_folder, piece)


def train_piece(job: Job, piece: Piece, folder: Path, workspace: Workspace, device: str) -> TrainingReport:
    """What every worker runs. For a fold, `folder` holds the shared part.

    The number of threads decides the order of additions, and so the last digits. It is one, on any machine.
    """
    os.environ.update(ONE_THREAD)
    model = model_for(job, device)
    began = time.monotonic()
    with threadpool_limits(1), torch_threads(1):
        if piece is None:
            build_shared(job, model, folder, workspace)
        else:
            train_folds(job, model, folder, workspace, [piece])
    return TrainingReport(time.monotonic() - began, versions())


class Executor(ABC):
    """Workers that any number of threads may use at once."""

    slots: int
    """How many pieces it trains at a time."""
    accelerator: str | None
    """`cuda` or `mps`, if networks train there."""
    description: str

    @abstractmethod
    def perform(self, job: Job, pieces: Sequence[Piece], folder: Path) -> Iterator[TrainingReport]:
        """Have these pieces trained. Yields whenever one has been renamed into `folder`."""

    @abstractmethod
    def stop(self) -> None:
        """End all work. Waiting calls raise Stopped."""

    def close(self) -> None:
        """Let go of the workers, once no thread uses them."""
        self.stop()

    def device_for(self, job: Job) -> str:
        return self.accelerator if self.accelerator and isinstance(job.recipe, NeuralRecipe) else "cpu"

    def train(self, job: Job, folder: Path) -> TrainingReport:
        """Make whatever `folder` lacks. The time is the sum over the pieces."""
        seconds = read_json(folder / CLOCK) if (folder / CLOCK).exists() else 0.0
        libraries: dict[str, str] = {}
        stages: list[Sequence[Piece]] = [[SHARED], range(job.folds)]
        for stage in stages:
            if missing := [piece for piece in stage if not piece_folder(folder, piece).exists()]:
                for report in self.perform(job, missing, folder):
                    seconds += report.seconds
                    libraries |= report.versions
                    write_json(folder / CLOCK, seconds)
        return TrainingReport(seconds, libraries)
