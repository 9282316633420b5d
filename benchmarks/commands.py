"""Every command and API call on 2,400 of Davidson's posts and on ten times as many; then `predict` on a million."""

import csv
import time
from itertools import chain, cycle, islice

import numpy as np
from harness import data, kit, measure, parser, show, workspace

import hasoc_kit
from hasoc_kit.data.reader import read_table

USUAL = 2_400


def write(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(chain([header], rows))
    return path


def timed(call, *arguments, **options):
    began = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - began


def everything(root, posts):
    file = write(root / "posts.csv", ["tweet_id", "text", "task1", "ID"], posts)
    contest, labels = ("--edition=hasoc2020", "--lang=en"), root / "submission_EN_A.csv"
    commands = {
        "data add": ("data", "add", file, *contest, "--split=train"),
        "data check": ("data", "check", *contest),
        "embed": ("embed", *contest),
        "train, linear": ("train", "--model=linear", "--name=linear"),
        "train, topk": ("train", "--name=topk"),
        "ensemble": ("ensemble", "linear", "topk"),
        "compare": ("compare", "linear", "topk"),
        "predict": ("predict", "topk", "--input", file, "--output", labels),
        "validate": ("validate", labels, "--test", file, *contest),
        "score": ("score", labels, "--gold", file, "--task=A", "--edition=hasoc2020"),
        "explain, every post": ("explain", "linear", "--input", file, "--json"),
        "results": ("results",),
        "report": ("report", "--output", root / "report.html"),
    }
    seconds = {name: kit(*command).seconds for name, command in commands.items()}
    texts, model = [row[1] for row in posts], hasoc_kit.load("topk")
    return seconds | {
        "API: load": timed(hasoc_kit.load, "topk"),
        "API: predict": timed(model.predict, texts),
        "API: explain one post": timed(model.explain, texts[0]),
        "API: train, linear": timed(hasoc_kit.train, model="linear", c=1),
    }


arguments = parser(__doc__)
arguments.add_argument("--stream", type=int, nargs="*", default=[100_000, 1_000_000], metavar="POSTS")
options = arguments.parse_args()
table = read_table(data("davidson/labeled_data.csv"), ["tweet", "class"])
order = np.random.default_rng(0).permutation(len(table["tweet"]))
posts = [(row, table["tweet"][row], "NOT" if table["class"][row] == "2" else "HOF", f"p{row}") for row in order]

starts = [[measure("-c", "import click").seconds, kit("--help").seconds] for _ in range(11)]
show(["Python with click, s", "--help, s"], [np.median(starts, 0).tolist()])
columns = []
for size in (USUAL, 10 * USUAL):
    with workspace(options.keep and options.keep / str(size)) as root:
        root.mkdir(parents=True, exist_ok=True)
        columns.append(everything(root, posts[:size]))
        if size == USUAL:
            streamed = []
            for count in options.stream:
                rows = ((n, f"{text} w{n}") for n, text in enumerate(islice(cycle(table["tweet"]), count)))
                took = kit("predict", "topk", "--input", write(root / "many.csv", ["id", "text"], rows))
                streamed.append([count, took.seconds, took.peak_gb])
            show(["Posts through topk", "Seconds", "Peak GB"], streamed)
show(
    ["Seconds", f"{USUAL:,} posts", f"{10 * USUAL:,} posts"],
    [[name, *(column[name] for column in columns)] for name in columns[0]],
)
