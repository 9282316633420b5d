"""Sweeps on this machine's workers."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from statistics import mean

import pytest
import torch

from hasoc_kit import api
from hasoc_kit.models.networks import devices
from hasoc_kit.runs.folder import RunFolder
from hasoc_kit.sweeps import sweep
from hasoc_kit.training.cross_validation import TrainingReport, cross_validate
from hasoc_kit.training.executors import base as executors
from hasoc_kit.training.executors import local as executors_local
from hasoc_kit.training.executors.local import LocalExecutor, find_gpus
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

SAMPLE = {"edition": "sample", "lang": "de", "folds": 3, "device": "cpu"}
FLAGS = [word for key, value in SAMPLE.items() for word in (f"--{key}", str(value))]
QUICK = {"epochs": 1, "vector_epochs": 1, "schedule": "constant"}


def job_of(model):
    return sweep(model=model, dry_run=True, **SAMPLE)[0].job


def test_a_grid_reuses_runs_and_fills_the_results_table(cli, home):
    api.train(model="linear", name="mine", **SAMPLE)
    grid = ["sweep", *FLAGS, "--model", "linear", "--task", "A,B", "--seed", "0,1", "--set", "c=2,8", "--jobs", 1]
    first = json.loads(cli(*grid, "--json").stdout)
    assert [run["run"] for run in first["runs"] if run["status"] != "trained"] == ["mine"]
    scores = {row["run"]: row["cv_macro_f1"] for row in json.loads(cli("results", "--format", "json").stdout)}
    assert scores == {run["run"]: run["cv_macro_f1"] for run in first["runs"]}
    assert len(scores) == 8
    (row,) = (row for row in first["summary"] if (row["task"], row["settings"]) == ("B", {"c": 8}))
    assert row["mean"] == mean([scores["sample-de-B-linear-c=8"], scores["sample-de-B-linear-c=8-seed1"]])

    again = cli(*grid)
    assert "of which 8 exist." in again.stderr
    assert "over the seeds" in again.stdout and all(name in again.stdout for name in scores)


def test_results_equal_those_of_train_and_one_failure_spares_the_rest(cli, home, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = api.train(workspace=tmp_path / "alone", settings=QUICK, **SAMPLE)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    settings = [f"--set={key}={value}" for key, value in (QUICK | {"width": "50,48"}).items()]
    result = cli("sweep", *FLAGS, *settings, "--jobs", 2, "--json", code=1)
    failed, trained = json.loads(result.stdout)["runs"]
    assert failed["status"] == "failed" and "residual path" in failed["error"]
    assert "1 of 2 runs failed" in result.stderr
    record = api.load(trained["run"]).run.record
    assert record.files == alone.record.files
    assert record.versions["torch"] == torch.__version__


def test_a_piece_has_one_thread_whatever_the_machine(home, monkeypatch):
    for name in executors.ONE_THREAD:
        monkeypatch.setenv(name, "8")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    job, threads = job_of("linear"), []
    model = type(executors.model_for(job, "cpu"))
    for name, original in {"build": model.build, "fit": model.fit}.items():

        def counting(*args, method=original):
            threads.append(torch.get_num_threads())
            return method(*args)

        monkeypatch.setattr(model, name, counting)
    for piece in (executors.SHARED, 0):
        executors.train_piece(job, piece, RunFolder(home), Workspace(home), "cpu")
    assert threads == [1, 1]


def test_each_piece_is_trained_once_across_a_dead_worker_and_an_interruption(home, tmp_path):
    job, executor, done = job_of("linear"), LocalExecutor(Workspace(home), "cpu", 1), []
    perform = executor.perform

    def troubled(job, pieces, folder):
        for piece in pieces:
            yield from perform(job, [piece], folder)
            done.append(piece)
            if piece == 0:
                os.kill(executor.workers[0].pool.submit(os.getpid).result(), signal.SIGKILL)
            if piece == 1:
                raise KeyboardInterrupt

    executor.perform = troubled
    try:
        with pytest.raises(KeyboardInterrupt):
            cross_validate(job, Workspace(home), trainer=executor.train)
        run = cross_validate(job, Workspace(home), trainer=executor.train)
    finally:
        executor.close()
    assert done == [executors.SHARED, 0, 1, 2]
    assert run.record.files == cross_validate(job, Workspace(tmp_path / "calm")).record.files


def test_a_piece_that_always_kills_its_worker_fails_with_advice(cli, home, monkeypatch):
    monkeypatch.setattr(executors_local, "train_piece", lambda *args: os._exit(9))
    assert "Lower --jobs" in cli("sweep", *FLAGS, "--model", "linear", code=1).stderr
    assert not list((home / "runs").iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="sends signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_worker(home, how):
    psutil = pytest.importorskip("psutil")
    command = [sys.executable, "-m", "hasoc_kit", "sweep", *FLAGS, "--model=linear", "--seed=0..200", "--jobs=1"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        next(line for line in process.stderr if line.startswith("[1/"))
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(how)
        rest = process.stderr.read()  # ends when every process that holds the stream has
    assert children and process.returncode != 0 and "Traceback" not in rest
    assert how == signal.SIGKILL or rest.strip().endswith("Aborted!")
    assert 1 <= len(list(home.glob("runs/[!.]*"))) < 200


@pytest.fixture
def three_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(devices, "_fault", lambda device: None)
    monkeypatch.setattr(devices, "_cuda_works", devices._cuda_works.__wrapped__)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,GPU-ab,7")


@pytest.mark.parametrize(
    ("device", "seen"),
    [("auto", "4 GPU-ab 7"), ("cuda", "4 GPU-ab 7"), ("cuda:2,cuda:0", "7 4"), ("cuda:1,cuda:1", "GPU-ab GPU-ab")],
)
def test_each_gpu_worker_sees_only_its_gpu(three_gpus, device, seen):
    assert find_gpus(device) == ("cuda", [{"CUDA_VISIBLE_DEVICES": name} for name in seen.split()])


@pytest.mark.parametrize(("device", "message"), [("cuda:3", "finds 3"), ("cpu,cuda", "mixes")])
def test_impossible_devices_are_refused(three_gpus, device, message):
    with pytest.raises(HasocError, match=message):
        find_gpus(device)


def test_networks_spread_over_the_gpus_and_the_rest_stay_on_the_cpu(three_gpus, home, monkeypatch):
    """Real workers, whose pieces only note where they ran. Each waits for the others, so all three must be busy."""

    def note_device(job, piece, folder, workspace, device):
        executors.piece_folder(folder, piece).mkdir()
        (workspace.root / f"on {device} {os.environ['CUDA_VISIBLE_DEVICES']}").touch()
        deadline = time.monotonic() + 60
        while device == "cuda" and len(list(workspace.root.glob("on cuda *"))) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        return TrainingReport(0, {})

    monkeypatch.setattr(executors_local, "train_piece", note_device)
    executor = LocalExecutor(Workspace(home), "cuda", 1)
    try:
        for model in ("topk", "linear"):
            (home / model / "shared").mkdir(parents=True)
            executor.train(job_of(model), RunFolder(home / model))
    finally:
        executor.close()
    assert {path.name for path in home.glob("on *")} == {"on cuda 4", "on cuda GPU-ab", "on cuda 7", "on cpu "}
