"""The default `topk` on HASOC 2020 beside the baselines, and its time beside a plain PyTorch loop."""

from harness import parser, peer, show, train, workspace

MODELS = {
    "topk": ["--model=topk"],
    "topk, wide=0": ["--model=topk", "--set=wide=0"],
    "linear": ["--model=linear"],
    "fasttext": ["--model=fasttext"],
    "edal-lstm": ["--model=edal-lstm"],
}

arguments = parser(__doc__)
arguments.add_argument("--device", default="cpu")
options = arguments.parse_args()

with workspace(options.keep, "hasoc2020"):
    run, ours = train("timed", "--lang=de", "--task=A", "--device", options.device)
    theirs, loop = peer("plain-loop", run, "--device", options.device)
    rows = [("hasoc-kit train", run.cv_macro_f1, ours), ("plain loop", theirs["macro_f1"], loop)]
    show(
        ["German A", "Macro-F1", "Seconds", "CPU seconds", "Peak GB"],
        [[name, score, took.seconds, took.cpu_seconds, took.peak_gb] for name, score, took in rows],
    )
    contests = [(lang, task) for lang in ("en", "de") for task in "AB"]
    scores = {
        name: [
            train(f"{n}{lang}{task}", "--lang", lang, "--task", task, "--device", options.device, *flags)[0].cv_macro_f1
            for lang, task in contests
        ]
        for n, (name, flags) in enumerate(MODELS.items())
    }
    show(["Model", *map(" ".join, contests)], [[name, *(f"{s:.4f}" for s in row)] for name, row in scores.items()])
