"""How the time to read and check a file grows: 100,000 rows against 1,000,000, near-copy detection included.

    python benchmarks/reading.py

Posts are 5 to 30 made-up words with Zipf frequencies. One in ten is a retweet of an earlier post with a word changed.
Each size runs in a fresh process; the time is that process's CPU time in `data check`, without start-up.
"""

import csv
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from hasoc_kit.data.check import check
from hasoc_kit.util.workspace import Workspace

SIZES, LIMIT = (100_000, 1_000_000), 12


def write_posts(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    vocabulary = np.array(
        ["".join(rng.choice(list("abcdefghiklmnoprstuäö"), 3 + n % 6)) for n in range(50_000)], object
    )
    shares = np.cumsum(1 / np.arange(1, len(vocabulary) + 1))
    posts: list[list[str]] = []
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["tweet_id", "text", "task1", "task2", "ID"])
        for row in range(rows):
            words = vocabulary[shares.searchsorted(rng.random(rng.integers(5, 31)) * shares[-1])].tolist()
            if row % 10 == 9:
                words = [f"RT @user{row}:", *posts[rng.integers(len(posts))][:-1], words[0]]
            else:
                posts.append(words)
            labels = ("HOF", "OFFN") if rng.random() < 0.3 else ("NOT", "NONE")
            writer.writerow([10**18 + 7 * row, " ".join(words), *labels, f"post_{row}"])


def measure(path: Path) -> tuple[float, float, int, int]:
    started = time.process_time()
    report = check(Workspace(path.parent), [path])
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    near = sum(len(finding.rows) for finding in report.findings if finding.kind == "near_copies")
    return seconds, peak, report.files[0].rows, near


def main() -> None:
    times = []
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for size in SIZES:
            path = Path(folder, f"train_de_{size}.csv")
            pool.submit(write_posts, path, size).result()
            seconds, peak, rows, near = pool.submit(measure, path).result()
            print(
                f"{rows:>9,} rows  {seconds:6.2f} s  {peak:6,.0f} MiB  {near:,} near-copies of {size // 10:,} planted"
            )
            times.append(seconds)
    print(f"ratio {times[1] / times[0]:.1f} (at most {LIMIT})")
    sys.exit(times[1] / times[0] > LIMIT)


if __name__ == "__main__":
    main()
