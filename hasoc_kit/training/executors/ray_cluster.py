"""Workers on a Ray cluster. They see no file of this machine: pieces travel through Ray's object store."""

import logging
import os
import re
import socket
import tempfile
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hasoc_kit import __version__
from hasoc_kit.runs.folder import RunFolder
from hasoc_kit.training.cross_validation import TrainingReport
from hasoc_kit.training.executors.base import ATTEMPTS, SHARED, Executor, Piece, piece_folder, train_piece
from hasoc_kit.training.executors.local import LocalExecutor
from hasoc_kit.training.job import Job
from hasoc_kit.util.cancellation import CancelToken
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import pack_folder, unpack_folder
from hasoc_kit.util.workspace import Workspace

Files = dict[str, bytes]
INSTALL = f"Every node needs hasoc-kit {__version__}, and this machine's versions of Python and Ray."


class RayExecutor(Executor):
    def __init__(self, address: str, workspace: Workspace, device: str = "auto", jobs: int | None = None) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise HasocError(f"Found --device {device}, but Ray chooses the GPU for each job. Use auto, cpu or cuda.")
        self.ray, self.stopped = _connect(address), CancelToken()
        try:
            cpus, gpus = (int(self.ray.cluster_resources().get(kind, 0)) for kind in ("CPU", "GPU"))
            if device == "cuda" and not gpus:
                raise HasocError(f"--device cuda was asked for, but the cluster at {address} has no GPU. Use cpu.")
            self.accelerator = "cuda" if gpus and device != "cpu" else None
            self.here = LocalExecutor(workspace, "auto" if self.accelerator else "cpu", jobs)
        except HasocError:
            self.ray.shutdown()
            raise
        self.slots, self.description = max(1, cpus), f"the Ray cluster at {address} (CPUs: {cpus}, GPUs: {gpus})"
        # A GPU worker serves one call: a reused one would keep its memory, and the device that it was first given.
        kinds = {"cpu": {"max_calls": 0}, "cuda": {"max_calls": 1, "num_gpus": 1}}
        common = {"num_cpus": 1, "max_retries": ATTEMPTS - 1}
        self.remote = {device: self.ray.remote(**common, **own)(_on_node) for device, own in kinds.items()}

    def perform(self, job: Job, pieces: Sequence[Piece], folder: RunFolder) -> Iterator[TrainingReport]:
        if SHARED in pieces and _names_files(job):  # they stay here; what the folds need of them is in the shared part
            yield from self.here.perform(job, pieces, folder)
            return
        ray, device = self.ray, self.device_for(job)
        remote, running = self.remote[device], {}
        try:
            self.stopped.check()
            sent, shared = ray.put(job), ray.put(pack_folder(piece_folder(folder, SHARED)))
            running = {remote.remote(__version__, sent, piece, shared, device): piece for piece in pieces}
            while running:
                self.stopped.check()
                for done in ray.wait(list(running), timeout=0.5)[0]:
                    piece, result = running.pop(done), ray.get(done)
                    if isinstance(result, str):
                        raise HasocError(result)
                    unpack_folder(result[1], piece_folder(folder, piece))
                    yield result[0]
        except ray.exceptions.RayError as error:
            raise HasocError(
                f"Ray could not finish it ({_cause(error)}). Check the nodes' memory and logs. {INSTALL}"
            ) from None
        finally:
            for reference in running:
                ray.cancel(reference, force=True)

    def stop(self) -> None:
        self.stopped.cancel()
        self.here.stop()

    def close(self) -> None:
        self.stop()
        self.ray.shutdown()


def _connect(address: str) -> Any:
    """Ray, joined to a running cluster. None is ever started."""
    if not find_spec("ray"):
        raise HasocError("--ray needs Ray, which is not installed. Run `pip install 'hasoc-kit[ray]'`.")
    found = re.fullmatch(r"(?:ray://)?\[?([\w.:-]+?)\]?:(\d{1,5})", address)
    if not found or int(found[2]) > 65535:
        raise HasocError(f"Found --ray {address!r}. Give the head node as HOST:PORT, or as ray://HOST:PORT.")
    try:
        socket.create_connection((found[1], int(found[2])), timeout=10).close()  # Ray would try for minutes
    except (OSError, UnicodeError) as error:
        raise HasocError(
            f"No Ray cluster answers at {address} ({error}). Check the address that `ray start --head` printed."
        ) from None
    if found[1] in ("127.0.0.1", "localhost", "::1"):  # else Ray swaps it for this machine's outward address
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    if ray.is_initialized():
        raise HasocError("This process is connected to Ray already. Call ray.shutdown() before the sweep.")
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:  # versions, tokens and missing extras each have a class of their own
        raise HasocError(
            f"The Ray cluster at {address} could not be joined ({_cause(error)}). Run the sweep on one of its nodes, "
            f"with its RAY_AUTH_MODE and token, or use ray://HOST:10001. {INSTALL}"
        ) from None
    return ray


def _on_node(version: str, job: Job, piece: Piece, shared: Files, device: str) -> tuple[TrainingReport, Files] | str:
    """The piece, or why it cannot be trained."""
    if version != __version__:
        return f"The node {socket.gethostname()} has hasoc-kit {__version__}. Install {version} there."
    cache = Workspace(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hasoc-kit"))
    try:
        with tempfile.TemporaryDirectory(prefix="hasoc-kit-") as name:
            if piece is not SHARED:
                unpack_folder(shared, piece_folder(RunFolder(Path(name)), SHARED))
            return train_piece(job, piece, RunFolder(Path(name)), cache, device), pack_folder(
                piece_folder(RunFolder(Path(name)), piece)
            )
    except (HasocError, OSError) as error:
        return f"On the node {socket.gethostname()}: {error}"


def _names_files(job: Job) -> bool:
    recipe = job.recipe.to_dict()
    return bool(recipe.get("vectors") or recipe.get("corpus") or Path(recipe.get("encoder", "")).is_absolute())


def _cause(error: Exception) -> str:
    """In one line, without the worker's traceback."""
    cause = getattr(error, "cause", None) or error
    lines = str(cause).strip().splitlines() or [""]
    return f"{type(cause).__name__}: {lines[-1] if 'Traceback' in str(cause) else ' '.join(' '.join(lines).split())}"
