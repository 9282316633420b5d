"""Worker processes on this machine: one for each core, and one for each GPU."""

import os
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from pathlib import Path
from queue import LifoQueue

from joblib.externals.loky import ProcessPoolExecutor

from hasoc_kit.runs.folder import RunFolder
from hasoc_kit.training.cross_validation import TrainingReport
from hasoc_kit.training.executors.base import ATTEMPTS, ONE_THREAD, SHARED, Executor, Piece, piece_folder, train_piece
from hasoc_kit.training.job import Job
from hasoc_kit.util import progress
from hasoc_kit.util.cancellation import Cancelled
from hasoc_kit.util.cores import cores
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import draft_prefix, link_or_copy
from hasoc_kit.util.workspace import Workspace

WORKER_BYTES = 2 << 30  # of memory, when the number of workers is left to us


def find_gpus(device: str) -> tuple[str | None, list[dict[str, str]]]:
    """The kind of GPU that `device` means, and for each GPU worker the variables that show it only its own."""
    if device == "cpu":
        return None, []
    import torch

    from hasoc_kit.models.networks.devices import find_device

    found = [find_device(name.strip()) for name in device.split(",")]
    if len({each.type for each in found}) > 1:
        raise HasocError(f"--device {device} mixes kinds of device, whose results differ. Name one kind.")
    if found[0].type != "cuda":
        return (None, []) if found[0].type == "cpu" else ("mps", [{} for _ in found])
    every = range(torch.cuda.device_count())
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    ids = [name.strip() for name in visible.split(",")] if visible else [str(index) for index in every]
    chosen = [index for each in found for index in (every if each.index is None else [each.index])]
    return "cuda", [{"CUDA_VISIBLE_DEVICES": ids[index]} for index in chosen]


class Worker:
    """One process, started on first use and again if it dies."""

    def __init__(self, variables: dict[str, str]) -> None:
        self.variables, self.lock, self.stopped = variables, threading.Lock(), False
        self.pool: ProcessPoolExecutor | None = None

    def train(self, job: Job, piece: Piece, folder: RunFolder, workspace: Workspace, device: str) -> TrainingReport:
        with self.lock:
            if self.stopped:
                raise Cancelled
            if self.pool is None:
                # loky replaces a process that has grown, as by loading torch, between two pieces. No work is lost.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                self.pool = ProcessPoolExecutor(1, env=self.variables, initializer=_follow, initargs=(os.getpid(),))
            pool = self.pool
            try:
                future = pool.submit(train_piece, job, piece, folder, workspace, device)
            except BrokenExecutor:
                self.pool = None
                raise
        try:
            return future.result()
        except Exception as error:
            if self.stopped:
                raise Cancelled from None
            if isinstance(error, BrokenExecutor):
                self.pool = None
            raise

    def stop(self) -> None:
        with self.lock:
            self.stopped = True
            if self.pool:
                self.pool.shutdown(kill_workers=True)
                self.pool = None


class LocalExecutor(Executor):
    def __init__(self, workspace: Workspace, device: str = "auto", jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise HasocError(f"Found --jobs {jobs}. Use 1 or more.")
        self.workspace, jobs = workspace, jobs or _affordable_workers()
        self.accelerator, gpus = find_gpus(device)
        self.insists = device != "auto"
        kinds = {"cpu": [{"CUDA_VISIBLE_DEVICES": ""}] * jobs} | ({self.accelerator: gpus} if self.accelerator else {})
        self.slots = jobs + len(gpus)
        self.description = " and ".join(f"{len(each)} {kind.upper()}" for kind, each in kinds.items())
        self.description += " workers" if self.slots > 1 else " worker"
        self.threads = {kind: ThreadPoolExecutor(len(each)) for kind, each in kinds.items()}
        self.idle: dict[str, LifoQueue[Worker]] = {kind: LifoQueue() for kind in kinds}
        self.workers = []
        for kind, each in kinds.items():
            for variables in each:
                self.workers.append(Worker(ONE_THREAD | variables))
                self.idle[kind].put(self.workers[-1])

    def perform(self, job: Job, pieces: Sequence[Piece], folder: RunFolder) -> Iterator[TrainingReport]:
        futures = [self.threads[self.device_for(job)].submit(self._one, job, piece, folder) for piece in pieces]
        try:
            for future in as_completed(futures):
                yield future.result()
        finally:
            wait([future for future in futures if not future.cancel()])

    def stop(self) -> None:
        for worker in self.workers:
            worker.stop()

    def _one(self, job: Job, piece: Piece, folder: RunFolder) -> TrainingReport:
        """The worker writes to a folder of its own, so one that outlives its command can harm nothing."""
        device = self.device_for(job)
        worker = self.idle[device].get()
        try:
            for _ in range(ATTEMPTS):
                with (
                    suppress(BrokenExecutor),
                    tempfile.TemporaryDirectory(prefix=draft_prefix(), dir=folder.path) as name,
                ):
                    if piece is not SHARED:
                        link_or_copy(piece_folder(folder, SHARED), piece_folder(RunFolder(Path(name)), SHARED))
                    report = worker.train(job, piece, RunFolder(Path(name)), self.workspace, device)
                    piece_folder(RunFolder(Path(name)), piece).rename(piece_folder(folder, piece))
                    return report
                progress.note("A worker died.")
        finally:
            self.idle[device].put(worker)
        raise HasocError(f"Its worker died {ATTEMPTS} times, most likely for lack of memory. Lower --jobs.")


def _affordable_workers() -> int:
    if not hasattr(os, "sysconf"):
        return cores()
    return max(1, min(cores(), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // WORKER_BYTES))


def _follow(parent: int) -> None:
    """In a worker: leave Ctrl-C to the command, and end when that is gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
