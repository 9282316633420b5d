"""Training in other processes. A run is cut into pieces, its shared part and its folds, and one function makes each."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from hasoc_kit.runs.folder import RunFolder
from hasoc_kit.runs.writer import versions
from hasoc_kit.training.cross_validation import TrainingReport
from hasoc_kit.training.fold_loop import build_shared, model_for, seconds_so_far, train_folds
from hasoc_kit.training.job import Job
from hasoc_kit.util.cores import torch_threads
from hasoc_kit.util.files import write_json
from hasoc_kit.util.workspace import Workspace

Piece = int | None
"""A fold, or SHARED."""
SHARED = None
ATTEMPTS = 3  # for a piece whose worker dies
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def piece_folder(run: RunFolder, piece: Piece) -> Path:
    return run.shared if piece is None else run.fold(piece).path


def train_piece(job: Job, piece: Piece, folder: RunFolder, workspace: Workspace, device: str) -> TrainingReport:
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
    insists = False
    """The user named the accelerator, so every network trains there, also one that is slower on it."""

    @abstractmethod
    def perform(self, job: Job, pieces: Sequence[Piece], folder: RunFolder) -> Iterator[TrainingReport]:
        """Have these pieces trained. Yields whenever one has been renamed into `folder`."""

    @abstractmethod
    def stop(self) -> None:
        """End all work. Waiting calls raise Cancelled."""

    def close(self) -> None:
        """Let go of the workers, once no thread uses them."""
        self.stop()

    def device_for(self, job: Job) -> str:
        suits = job.recipe.uses_gpu and (self.accelerator != "mps" or job.recipe.suits_mps or self.insists)
        return self.accelerator if self.accelerator and suits else "cpu"

    def train(self, job: Job, folder: RunFolder) -> TrainingReport:
        """Make whatever `folder` lacks. The time is the sum over the pieces."""
        seconds = seconds_so_far(folder)
        libraries: dict[str, str] = {}
        stages: list[Sequence[Piece]] = [[SHARED], range(job.folds)]
        for stage in stages:
            if missing := [piece for piece in stage if not piece_folder(folder, piece).exists()]:
                for report in self.perform(job, missing, folder):
                    seconds += report.seconds
                    libraries |= report.versions
                    write_json(folder.clock, seconds)
        return TrainingReport(seconds, libraries)
