"""Our models and the peers on the same folds of subtask A: macro-F1 against seconds, for training and for prediction.

Training is a whole process, start-up included. A slow peer trains the first fold alone, and its time counts five
times. Prediction is of the first fold's posts, by five loaded models of ours or by one of a peer's.
"""

import time
from pathlib import Path

from harness import parser, peer, show, train, workspace
from matplotlib.figure import Figure
from peers import PEERS

import hasoc_kit
from hasoc_kit.training.encoder_choice import default_encoders

OURS = ["linear", "topk", "edal"]
SLOW = {"plain-loop", "trainer", "setfit"}
SETS = {"hasoc2020": "de", "olid": "en", "davidson": "en"}
HEADER = ["System", "Macro-F1", "First fold", "Training, s", "Predicting 1,000 posts, s"]


def ours(model, edition):
    flags = ("--edition", edition, "--lang", SETS[edition], "--model", model, "--device", options.device)
    run, took = train(f"{edition}-{model}", *flags, "--force")
    posts = [text for text, fold in zip(run.oof_posts().texts, run.arrays["folds"], strict=True) if fold == 0]
    classifier = hasoc_kit.load(run, device=options.device)
    began = time.perf_counter()
    classifier.predict(posts)
    predicting = 1000 * (time.perf_counter() - began) / len(posts)
    return run, [model, run.cv_macro_f1, run.scores["fold_macro_f1"][0], took.seconds, predicting]


def theirs(name, like):
    folds = 1 if name in SLOW and not (name == "plain-loop" and like.record.task.name == "hasoc2020") else 5
    encoder = default_encoders("edal", like.record.lang, like.contest[0], labelled=True, gpu=False)[0].name
    found, took = peer(name, like, "--folds", folds, "--encoder", encoder, "--device", options.device)
    whole = found["macro_f1"] if folds == 5 else ""
    return [name, whole, found["first_fold"], took.seconds * 5 / folds, found["seconds_1000"]]


def plot(tables, path):
    figure, drawn = Figure(figsize=(9, 2.6 * len(tables) + 0.6), layout="constrained"), {}
    shapes = dict(zip([*OURS, *PEERS], "osD^vPX*", strict=True))
    grid = figure.subplots(len(tables), 2, squeeze=False, sharex="col")
    for pair, (edition, rows) in zip(grid, tables.items(), strict=True):
        for axes, column in zip(pair, (3, 4), strict=True):
            for row in rows:
                (drawn[row[0]],) = axes.plot(row[column], row[2], shapes[row[0]], c="C0" if row[0] in OURS else "C3")
            axes.set(xscale="log", xlabel=HEADER[column], ylabel="Macro-F1, first fold")
            axes.set_title(f"{edition} {SETS[edition]}", loc="left", fontsize=10)
            axes.margins(0.1)
    figure.legend(
        drawn.values(), drawn, loc="outside upper center", ncols=8, frameon=False, columnspacing=0.6, handletextpad=0
    )
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    arguments.add_argument("--skip", nargs="+", default=[], metavar="[SET:]SYSTEM")
    arguments.add_argument("--device", default="cpu")
    arguments.add_argument("--plot", type=Path, default=Path("speed.png"))
    options = arguments.parse_args()
    with workspace(options.keep, *options.sets):
        tables = {}
        for edition in options.sets:
            wanted = [name for name in [*OURS[1:], *PEERS] if not {name, f"{edition}:{name}"} & set(options.skip)]
            like, first = ours(OURS[0], edition)
            tables[edition] = [first, *(ours(n, edition)[1] if n in OURS else theirs(n, like) for n in wanted)]
            show([edition, *HEADER[1:]], tables[edition])
            plot(tables, options.plot)
