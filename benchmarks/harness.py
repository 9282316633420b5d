"""What the model benchmarks share. They find the data sets through HASOC_KIT_TEST_DATA."""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from hasoc_kit.runs.run import Run
from hasoc_kit.util.tables import as_markdown


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_gb: float
    output: str


def data(name: str) -> Path:
    if not (folder := os.environ.get("HASOC_KIT_TEST_DATA")):
        sys.exit("Set HASOC_KIT_TEST_DATA to the folder of data sets.")
    return Path(folder).resolve() / name


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--keep", type=Path, metavar="DIR", help="Work here, and keep the runs.")
    return arguments


@contextmanager
def workspace(keep: Path | None, *sets: str) -> Iterator[Path]:
    """A workspace with these data sets, which every command and call inside the block uses."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HASOC_KIT_HOME"] = str(root := (keep or Path(scratch)).resolve())
        if sets:
            kit("data", "add", *map(data, sets))
        yield root


def measure(*command: object) -> Measured:
    """A whole process, start-up included. Its memory is what is resident less mapped files, sampled every 20 ms."""
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        process = psutil.Popen([sys.executable, *map(str, command)], stdout=output)
        with ThreadPoolExecutor(1) as waiter:
            ended = waiter.submit(lambda: (process.communicate(), time.perf_counter())[1])
            while not wait([ended], 0.02).done:
                with suppress(psutil.Error):
                    memory = process.memory_info()
                    peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        if process.returncode:
            sys.exit(f"Failed: {command}")
        output.seek(0)
        return Measured(ended.result() - began, peak / 1e9, output.read())


def kit(*arguments: object) -> Measured:
    return measure("-m", "hasoc_kit", *arguments)


def train(name: str, *arguments: object) -> tuple[Run, Measured]:
    measured = kit("train", "--name", name, *arguments)
    return Run.open(Path(os.environ["HASOC_KIT_HOME"], "runs", name)), measured


def peer(name: str, like: Run, *arguments: object) -> tuple[dict[str, float], Measured]:
    """A peer, trained on the posts and folds of one of our runs."""
    measured = measure(Path(__file__).with_name("peers.py"), name, like.folder, *arguments)
    return json.loads(measured.output.splitlines()[-1]), measured


def show(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    print(as_markdown(header, cells), flush=True)
