"""`train` under kill -9, a full disk, and a second command in the same workspace.

    python benchmarks/robustness.py [--kills 20] [--seed 0] [--model topk]

Each trial starts from a workspace that holds a finished run. It passes if no finished run has changed, no partial run
can be seen, and repeating the command gives, byte for byte, the run of an undisturbed command. Commands run on the
German sample, each in its own process. These are forked with the libraries loaded, so that no kill is spent on imports.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random
from typing import Any

from hasoc_kit.cli import main as hasoc_kit
from hasoc_kit.runs.run import Run
from hasoc_kit.util.files import file_digest

PROCESSES = multiprocessing.get_context("forkserver")
LOADED = ["hasoc_kit.models.topk.model", "hasoc_kit.embeddings.skipgram", "sklearn.linear_model", "torch._dynamo"]
BYSTANDER = ["--model", "linear", "--name", "bystander"]


class Command:
    """`hasoc-kit train`, running. With `limit`, no file can grow beyond that many bytes."""

    def __init__(self, home: Path, flags: Sequence[str], limit: int | None = None) -> None:
        self.output, end = PROCESSES.Pipe(duplex=False)
        args = ["--workspace", str(home), "train", "--edition", "sample", "--lang", "de", "--device", "cpu", *flags]
        self.process = PROCESSES.Process(target=_command, args=(args, end, limit))
        self.process.start()
        end.close()

    def finish(self) -> tuple[int | None, str]:
        with self.output, os.fdopen(self.output.fileno(), encoding="utf-8", closefd=False) as stream:
            text = stream.read()
        self.process.join()
        return self.process.exitcode, text

    def succeed(self) -> str:
        code, text = self.finish()
        require(code == 0, f"exit code {code}: {text}")
        return text


def _command(args: list[str], output: Connection, limit: int | None) -> None:
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    if limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    hasoc_kit(args)


def require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def content(folder: Path) -> dict[str, Any]:
    """Every file of a run, and its record less the date, the time taken and the list of loaded libraries."""
    run = Run.open(folder)
    run.verify()
    files = {str(path.relative_to(folder)): file_digest(path) for path in folder.rglob("*") if path.is_file()}
    kept = set(run.record.__struct_fields__) - {"created", "seconds", "versions"}
    return files | {"run.json": {name: getattr(run.record, name) for name in kept}}


def visible(home: Path) -> dict[str, dict[str, Any]]:
    return {folder.name: content(folder) for folder in (home / "runs").glob("[!.]*")}


@dataclass
class Trials:
    folder: Path
    flags: list[str]

    def __post_init__(self) -> None:
        PROCESSES.set_forkserver_preload(LOADED)
        Command(self.folder / "before", BYSTANDER).succeed()
        self.flags, self.before = [*self.flags, "--name", "run"], visible(self.folder / "before")
        shutil.copytree(self.folder / "before", self.folder / "after")
        began = time.monotonic()
        Command(self.folder / "after", self.flags).succeed()
        self.seconds, self.after = time.monotonic() - began, visible(self.folder / "after")

    def kills(self, count: int, seed: int) -> Iterator[str]:
        """One moment in each of `count` equal spans. Every fourth kill hits a --force over the finished run."""
        random = Random(seed)
        for index in range(count):
            moment, force = (index + random.random()) / count * self.seconds, index % 4 == 1
            while True:
                home = self._copy("after" if force else "before")
                command = Command(home, self.flags + ["--force"] * force)
                command.process.join(moment)
                command.process.kill()
                code, text = command.finish()
                if code == -signal.SIGKILL:
                    break
                require(code == 0, text)
                moment *= 0.9  # it finished first, which is no trial
            left = sorted(path.name for path in home.glob("runs/.unfinished-*/*") if path.is_dir())
            self._recover(home, force)
            yield f"kill -9 at {moment:.2f} s{' of --force' * force}, which left {', '.join(left) or 'no piece'}"

    def full_disks(self, count: int) -> Iterator[str]:
        """Limits just under the sizes of the run's files, from the smallest to the largest; and one under --force."""
        sizes = sorted({path.stat().st_size for path in self.folder.glob("after/runs/run/**/*") if path.is_file()})
        limits = [0, *(sizes[len(sizes) * step // count - 1] - 1 for step in range(1, count + 1))]
        for limit, force in [*((limit, False) for limit in limits), (limits[-1], True)]:
            home = self._copy("after" if force else "before")
            code, text = Command(home, self.flags + ["--force"] * force, limit).finish()
            require(code == 1 and "disk space" in text and "Traceback" not in text, f"exit code {code}: {text}")
            require(not list(home.rglob(".tmp-*")), "a half-written file was left")
            self._recover(home, force)
            yield f"no file over {limit:,} bytes{' during --force' * force}"

    def pairs(self) -> Iterator[str]:
        home = self._copy("before")
        texts = [command.succeed() for command in [Command(home, self.flags), Command(home, self.flags)]]
        require(sum("already has these settings" in text for text in texts) == 1, f"not trained once: {texts}")
        require(visible(home) == self.after, "the run differs from the undisturbed one")
        yield "the same command twice at once"

        home = self._copy("before")
        for command in [Command(home, self.flags), Command(home, [*self.flags[:-1], "other"])]:
            command.succeed()
        require(visible(home) == self.after | {"other": self.after["run"]}, "a run differs from the undisturbed one")
        yield "two runs at once that need the same vectors"

    def _copy(self, name: str) -> Path:
        shutil.rmtree(self.folder / "trial", ignore_errors=True)
        return Path(shutil.copytree(self.folder / name, self.folder / "trial"))

    def _recover(self, home: Path, force: bool) -> None:
        allowed = [self.after] if force else [self.before, self.after]
        require(visible(home) in allowed, "a finished run was damaged or lost, or a partial one is visible")
        Command(home, self.flags + ["--force"] * force).succeed()
        require(visible(home) == self.after, "the resumed run differs from the undisturbed one")
        require(not list(home.glob("runs/.unfinished-*")), "the unfinished run was not cleared away")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="topk")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trials = Trials(Path(folder), ["--model", args.model])
        print(f"undisturbed: {trials.seconds:.2f} s, {len(trials.after['run'])} files")
        try:
            for kind in (trials.kills(args.kills, args.seed), trials.full_disks(3), trials.pairs()):
                for trial in kind:
                    print(f"ok  {trial}", flush=True)
        except AssertionError as error:
            sys.exit(f"FAILED: {error}")


if __name__ == "__main__":
    main()
