"""Times vectors for a HASOC vocabulary from a file shaped like cc.*.300.bin, against gensim's loader.

    HASOC_KIT_TEST_DATA=DIR python benchmarks/vectors.py

Runs on Linux. At full size it needs 7.3 GB in the temporary folder, and gensim needs over 10 GB of memory.
Exits with 1 if a target is missed.
"""

import os
import struct
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import psutil

DIM, NGRAM = 300, 5
KNOWN = 0.85  # the share of the posts' words that the file lists; the rest are built from n-grams
SPEED_UP, PRIVATE_GB, TOLERANCE = 10, 1, 1e-6


@dataclass(frozen=True)
class Measured:
    rows: np.ndarray
    wall: float
    cpu: float
    private_gb: float


def read_vocabulary(path: Path) -> list[str]:
    import pandas as pd

    from hasoc_kit.core.text import Preprocessing, Tokenizer

    split = Tokenizer(Preprocessing()).words
    posts = pd.read_excel(path, engine="calamine", dtype=str, keep_default_na=False)["text"]
    return sorted({word for post in posts for word in split(post)})


def write_model(path: Path, vocabulary: list[str], size: int) -> None:
    """A CBOW model of `size` words and `size` buckets, with random values and the known words at random ranks."""
    rng = np.random.default_rng(0)
    words = {word.encode() for word in vocabulary if rng.random() < KNOWN}
    taken = {word.encode() for word in vocabulary}
    while (missing := size - len(words)) > 0:
        letters = rng.integers(ord("a"), ord("z") + 1, (missing, 14), np.uint8)
        letters[np.arange(14) >= rng.integers(5, 15, (missing, 1))] = 0
        words |= set(letters.view("S14").ravel().tolist()) - taken
    ordered = sorted(words)
    with path.open("wb") as file:
        # magic, version, dim, window, epochs, least count, negatives, word n-grams, loss, model
        file.write(struct.pack("<10i", 793712314, 12, DIM, 5, 1, 5, 10, 1, 2, 1))
        # buckets, n-gram lengths, update rate, sampling; entries, words, labels, tokens, pruned n-grams
        file.write(struct.pack("<4id3i2q", size, NGRAM, NGRAM, 100, 1e-4, size, size, 0, size**2, -1))
        for rank, index in enumerate(rng.permutation(size).tolist()):
            file.write(ordered[index] + struct.pack("<xqb", size + 5 - rank, 0))
        for rows in (2 * size, size):
            file.write(struct.pack("<?qq", False, rows, DIM))
            for start in range(0, rows, 10_000):
                file.write((rng.random((min(10_000, rows - start), DIM), np.float32) - 0.5).data)
        file.flush()
        os.fsync(file.fileno())


def with_hasoc_kit(path: Path, words: list[str]) -> np.ndarray:
    from hasoc_kit.embeddings import build_vectors
    from hasoc_kit.util.workspace import Workspace

    built = build_vectors(Workspace(path.parent), [words], tokenize=str.split, source=str(path), dim=DIM, epochs=1)
    return built.vectors.lookup(words)


def with_gensim(path: Path, words: list[str]) -> np.ndarray:
    from gensim.models.fasttext import load_facebook_vectors

    return load_facebook_vectors(str(path))[words]


def measure(load: Callable[[Path, list[str]], np.ndarray], path: Path, words: list[str]) -> Measured:
    """Runs `load` in a fresh process, with the file out of the page cache, and samples that process's memory."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        worker, private = psutil.Process(pool.submit(os.getpid).result()), 0
        cpu, wall = pool.submit(time.process_time).result(), time.perf_counter()
        job = pool.submit(load, path, words)
        while not wait([job], timeout=0.01).done:
            memory = worker.memory_info()
            private = max(private, memory.rss - memory.shared)
        wall, cpu = time.perf_counter() - wall, pool.submit(time.process_time).result() - cpu
        return Measured(job.result(), wall, cpu, private / 1e9)


@click.command(help=__doc__)
@click.option("--data", envvar="HASOC_KIT_TEST_DATA", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--lang", default="de", type=click.Choice(["de", "en"]))
@click.option("--size", default=2_000_000, type=click.IntRange(10_000), help="Words, and also buckets, in the file.")
def main(data: Path, lang: str, size: int) -> None:
    words = read_vocabulary(data / "hasoc2020" / f"hasoc_2020_{lang}_train.xlsx")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.bin"
        write_model(path, words, size)
        click.echo(f"{len(words):,} words from a file of {path.stat().st_size / 1e9:.1f} GB\n")
        click.echo("| Reader | Wall seconds | CPU seconds | Private memory, GB |\n|---|---|---|---|")
        results = []
        for name, load in {"hasoc-kit": with_hasoc_kit, "gensim": with_gensim}.items():
            results.append(result := measure(load, path, words))
            click.echo(f"| {name} | {result.wall:.1f} | {result.cpu:.1f} | {result.private_gb:.2f} |")
    ours, gensim = results
    speed_up, difference = gensim.wall / ours.wall, np.abs(ours.rows - gensim.rows).max()
    targets = {
        f"{speed_up:.1f}x as fast, {gensim.cpu / ours.cpu:.1f}x by CPU time (target {SPEED_UP}x)": speed_up >= SPEED_UP,
        f"{ours.private_gb:.2f} GB of private memory (target under {PRIVATE_GB})": ours.private_gb < PRIVATE_GB,
        f"largest difference {difference:.1e} (target {TOLERANCE})": difference <= TOLERANCE,
    }
    click.echo("".join(f"\n{'met' if met else 'MISSED'}: {target}" for target, met in targets.items()))
    sys.exit(0 if all(targets.values()) else 1)


if __name__ == "__main__":
    main()
