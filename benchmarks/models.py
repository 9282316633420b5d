"""Every model's default recipe on HASOC 2020: out-of-fold macro-F1, and the cost of the whole `train` command."""

from harness import parser, show, train, workspace

MODELS = {
    "linear": ["--model=linear"],
    "fasttext": ["--model=fasttext"],
    "topk": ["--model=topk"],
    "topk-wide0": ["--model=topk", "--set=wide=0"],
    "edal-lstm": ["--model=edal-lstm"],
    "edal": ["--model=edal"],
}

arguments = parser(__doc__)
arguments.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
arguments.add_argument("--device", default="cpu")
options = arguments.parse_args()

with workspace(options.keep, "hasoc2020"):
    rows = []
    for name in options.models:
        for lang in ("en", "de"):
            flags = ("--lang", lang, "--device", options.device, *MODELS[name])
            (a, took), (b, _) = (train(f"{name}-{lang}-{task}", "--task", task, *flags) for task in "AB")
            size = sum(path.stat().st_size for path in a.folder.rglob("*")) / 1e6
            scores = (f"{run.cv_macro_f1:.4f}" for run in (a, b))
            rows.append([name, lang, *scores, took.seconds, took.peak_gb, round(size)])
    show(["Model", "Language", "A", "B", "Seconds", "Peak GB", "Folder MB"], rows)
