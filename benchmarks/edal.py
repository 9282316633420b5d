"""The default `edal` on HASOC 2020, and its time beside one whole fold of the transformers Trainer."""

import time

from harness import parser, peer, show, train, workspace

import hasoc_kit
from hasoc_kit.recipe import ENCODERS

arguments = parser(__doc__)
arguments.add_argument("--langs", nargs="+", default=["de", "en"])
arguments.add_argument("--no-trainer", action="store_true", help="The Trainer runs on subtask A of the first language.")
arguments.add_argument("--device", default="cpu")
options = arguments.parse_args()
device = ("--device", options.device)

with workspace(options.keep, "hasoc2020"):
    if not options.no_trainer:
        folds, _ = train("folds", "--lang", options.langs[0], "--model=linear")
        theirs, their_fold = peer("trainer", folds, "--folds=1", "--encoder", ENCODERS[options.langs[0]], *device)
    rows, results = [], []
    for lang in options.langs:
        (a, ours), (b, _) = (train(f"{lang}-{t}", "--lang", lang, "--task", t, "--model=edal", *device) for t in "AB")
        size = sum(path.stat().st_size for path in a.folder.rglob("*")) / 1e6
        rows.append(
            [
                lang,
                a.cv_macro_f1,
                b.cv_macro_f1,
                round(ours.seconds),
                round(ours.cpu_seconds),
                ours.peak_gb,
                round(size),
            ]
        )
        results.append((a, ours))
    show(["Language", "A", "B", "Seconds", "CPU seconds", "Peak GB", "Folder MB"], rows)

    if not options.no_trainer:
        run, ours = results[0]
        classifier = hasoc_kit.load(run, device=options.device)
        posts = [text for text, fold in zip(run.texts(), run.arrays["folds"], strict=True) if fold == 0]
        began = time.perf_counter(), time.process_time()
        classifier.predict(posts)
        ours_1000 = [
            1000 * (now - then) / len(posts)
            for now, then in zip((time.perf_counter(), time.process_time()), began, strict=True)
        ]
        show(
            [
                "Five folds",
                "Macro-F1, fold 1",
                "Seconds",
                "CPU seconds",
                "Seconds, 1,000 posts",
                "CPU seconds, 1,000 posts",
            ],
            [
                [
                    "edal",
                    run.record.scores["fold_macro_f1"][0],
                    round(ours.seconds),
                    round(ours.cpu_seconds),
                    *ours_1000,
                ],
                [
                    "Trainer, one fold × 5",
                    theirs["macro_f1"],
                    round(5 * their_fold.seconds),
                    round(5 * their_fold.cpu_seconds),
                    5 * theirs["seconds_1000"],
                    5 * theirs["cpu_1000"],
                ],
            ],
        )
