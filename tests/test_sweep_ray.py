"""A real Ray cluster of two nodes on loopback. Its workers are refused every file of the workspace."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

from hasoc_kit.runs.run import Run
from hasoc_kit.sweeps import sweep
from hasoc_kit.training.executors.ray_cluster import _on_node

pytestmark = pytest.mark.skipif(not find_spec("ray") or sys.platform != "linux", reason="needs Ray, on Linux")

# Ray starts its API server even without the dashboard, and that asks cloud metadata addresses where it runs, even
# without usage statistics. So the nodes are started here, without it, and not by `ray start`.
NODE = """
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

Node.start_api_server = lambda *args, **keywords: None
head = sys.argv[1] or None
own = {"gcs_address": head} if head else {"_system_config": {"health_check_period_ms": 500}}
settings = RayParams(
    node_ip_address="127.0.0.1", num_cpus=1, num_gpus=0, object_store_memory=100 << 20, include_dashboard=False,
    include_log_monitor=False, no_monitor=True, min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0,
    **own,
)
node = Node(settings, head=not head)
print(node.gcs_address, flush=True)
signal.pause()
"""
# Loaded by every Python process of a node.
GUARD = """
import os, signal, sys

def guard(event, args):
    if event in ("open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.link"):
        path = str(args[0])
        if path.startswith(os.environ["HIDDEN"]):
            raise PermissionError(f"{path} is on another machine")
        if path.endswith("weights.safetensors") and (flag := os.environ.get("FREEZE")):
            os.mkdir(flag)
            os.kill(os.getpid(), signal.SIGSTOP)

sys.addaudithook(guard)
"""
SWEEP = """
edition = "sample"
lang = "en"
task = ["A", "B"]
model = ["linear", "topk", "edal"]
folds = 3

[settings]
epochs = 1
schedule = "constant"
vector_epochs = 1
vectors = ["", "own.vec"]
encoder = "encoder"
"""


class Cluster:
    def __init__(self, folder, hidden):
        self.folder, self.hidden, self.nodes = folder, hidden, []
        self.variables = os.environ | {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: loopback, with no search for an outward address
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_TMPDIR": str(folder),
        }
        (folder / "sitecustomize.py").write_text(GUARD)

    def add_node(self, head="", **more):
        own = self.folder / f"node{len(self.nodes)}"
        own.mkdir()
        paths = os.pathsep.join(filter(None, [str(self.folder), os.environ.get("PYTHONPATH")]))
        variables = self.variables | more | {"HIDDEN": str(self.hidden), "PYTHONPATH": paths}
        variables |= {"TMPDIR": str(own), "XDG_CACHE_HOME": str(own), "OMP_NUM_THREADS": "4"}
        node = subprocess.Popen(
            [sys.executable, "-c", NODE, head], env=variables, cwd=own, stdout=subprocess.PIPE, text=True
        )
        self.nodes.append(node)
        return node.stdout.readline().strip()

    def kill(self, node):
        import psutil

        if node.poll() is None:
            for process in [*psutil.Process(node.pid).children(recursive=True), node]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        node.wait()
        node.stdout.close()


@pytest.fixture
def cluster(tmp_path):
    pytest.importorskip("psutil")
    made = Cluster(Path(tempfile.mkdtemp(prefix="ray")), tmp_path)  # a socket's path must be short
    yield made
    for node in reversed(made.nodes):
        made.kill(node)
    shutil.rmtree(made.folder, ignore_errors=True)


def test_two_nodes_give_the_local_results_though_one_is_killed(cluster, home, tmp_path, encoders):
    words = ["the", "you", "and", "is", "a", "to"]
    (home / "own.vec").write_text("".join(f"{word} {n % 3} {n % 2} {n / 4}\n" for n, word in enumerate(words)))
    (home / "sweep.toml").write_text(SWEEP)
    shutil.copytree(encoders(), home / "encoder")
    address, frozen = cluster.add_node(), cluster.folder / "frozen"
    assert address.startswith("127.0.0.1:")
    cluster.add_node(address, FREEZE=str(frozen))  # its worker halts while it writes a fold

    command = [sys.executable, "-m", "hasoc_kit", "sweep", "sweep.toml", "--ray", address, "--json"]
    with subprocess.Popen(command, env=cluster.variables, stdout=subprocess.PIPE, text=True) as driver:
        try:
            deadline = time.monotonic() + 300
            while not frozen.exists() and driver.poll() is None and time.monotonic() < deadline:
                time.sleep(0.05)
            assert frozen.exists(), "the second node never trained a fold"
            cluster.kill(cluster.nodes[1])
            output = driver.communicate(timeout=300)[0]
        finally:
            driver.kill()
    assert driver.returncode == 0
    remote = {each["run"]: Run.open(home / "runs" / each["run"]) for each in json.loads(output)["runs"]}

    local = sweep(home / "sweep.toml", workspace=tmp_path / "local", device="cpu", jobs=1)
    assert len(local) == len(remote) == 8
    for trial in local:
        remote[trial.run.name].verify()
        assert remote[trial.run.name].record.files == trial.run.record.files


def test_a_node_with_another_version_trains_nothing():
    assert "Install 0.0.0 there" in _on_node("0.0.0", None, 0, {}, "cpu")


@pytest.mark.parametrize("address", ["", "local", "auto", "127.0.0.1:99999"])
def test_only_an_address_is_accepted(cli, address):
    assert "HOST:PORT" in cli("sweep", "--edition", "sample", "--lang", "de", "--ray", address, code=1).output


def test_a_cluster_that_is_not_there(cli, home):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        result = cli("sweep", "--edition", "sample", "--lang", "de", "--ray", address, code=1)
    assert f"No Ray cluster answers at {address}" in result.output
    assert not (home / "runs").exists()
