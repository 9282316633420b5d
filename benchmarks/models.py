"""Out-of-fold scores of each model alone, with the cost of the whole `train` command.

hasoc2020  every model's default recipe, subtasks A and B
vectors    `topk` and its paper recipe on pretrained vectors; needs --vectors (see real_vectors.py)
seeds      `topk` with other seeds
ablations  `topk` without each of its parts, on HASOC 2020 and GermEval 2018
context    ICHCL and GermEval 2024, with and without the context
chinese    COLD, beside scikit-learn's character 1- and 2-grams on the same folds
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from harness import data, kit, parser, show, train, workspace

from hasoc_kit.runs.run import Run

MODELS = ["linear", "fasttext", "topk", "edal-lstm", "probe", "edal"]
HASOC = [("hasoc2020", "en"), ("hasoc2020", "de")]
ABLATIONS = {
    "default": "",
    "no-adversarial": "adversarial=0",
    "no-averaging": "average=0 schedule=linear",
    "no-pairs": "pairs=0",
    "no-vectors": "vector_dim=0",
    "none-of-the-additions": "adversarial=0 average=0 schedule=linear pairs=0 pool=3 lr=0.002 table_lr=0.2 "
    "epochs=3 unit_vectors=false vector_dropout=0 vector_scale=0.1 max_tokens=64",
}
Rows = Iterator[list[object]]


def trained(name: str, edition: str, lang: str, *flags: str, tasks: str = "AB") -> tuple[list[object], Run]:
    """A row of the table, and the run of the first subtask. The cost is that run's."""
    flags = (f"--edition={edition}", f"--lang={lang}", f"--device={options.device}", "--no-extra-data", *flags)
    results = [train(f"{name}-{edition}-{lang}-{task}", f"--task={task}", *flags) for task in tasks]
    scores = [f"{run.cv_official:.4f}" for run, _ in results] + [""] * (2 - len(tasks))
    first, took = results[0]
    size = sum(path.stat().st_size for path in first.folder.rglob("*")) / 1e6
    return [name, f"{edition} {lang}", *scores, took.seconds, took.peak_gb, round(size)], first


def hasoc2020() -> Rows:
    for model, where in product(options.models, HASOC):
        yield trained(model, *where, f"--model={model}")[0]


def vectors() -> Rows:
    for edition, lang in HASOC if options.vectors else ():
        flag = f"--vectors={options.vectors / lang}.vec"
        kit("embed", f"--edition={edition}", f"--lang={lang}", flag)  # so that no row's time includes reading the file
        yield trained("topk-pretrained", edition, lang, flag)[0]
        yield trained("topk-paper-pretrained", edition, lang, flag, "--recipe=paper")[0]


def seeds() -> Rows:
    for seed, where in product((1, 2), HASOC):
        yield trained(f"topk-seed{seed}", *where, f"--seed={seed}")[0]


def ablations() -> Rows:
    kit("data", "add", data("germeval2018/germeval2018.training.txt"))
    for where, (name, settings) in product([*HASOC, ("germeval2018", "de")], ABLATIONS.items()):
        yield trained(f"topk-{name}", *where, *(f"--set={setting}" for setting in settings.split()))[0]


def context() -> Rows:
    kit("data", "add", data("ichcl2021/train.zip"), data("germeval2024/germeval-competition-traindev.jsonl.gz"))
    sets = [("ichcl2021", "hi", "A"), ("germeval2024", "de", "AB")]
    for (edition, lang, tasks), model, read in product(sets, word_models, ("true", "false")):
        flags = f"--model={model}", f"--set=context={read}"
        yield trained(f"{model}-context-{read}", edition, lang, *flags, tasks=tasks)[0]


def chinese() -> Rows:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline

    file = data("cold/dev.csv")
    kit("tasks", "new", "cold", "--from", file, "--lang=zh", "--text=TEXT", "--label=label", "--replace")
    kit("data", "add", file, "--edition=cold", "--split=train")
    for model in word_models:
        row, run = trained(model, "cold", "zh", f"--model={model}", tasks="A")
        yield row
    grams = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    peer, gold = make_pipeline(grams, LogisticRegression(C=10)), run.card.own.gold
    found = cross_val_predict(peer, run.oof_posts().texts, gold, cv=PredefinedSplit(run.arrays["folds"]))
    yield ["scikit-learn", "cold zh", f"{f1_score(gold, found, average='macro'):.4f}", "", "", "", ""]


PARTS = {part.__name__: part for part in (hasoc2020, vectors, seeds, ablations, context, chinese)}

arguments = parser(__doc__)
arguments.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
arguments.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
arguments.add_argument("--vectors", type=Path, metavar="DIR", help="The folder of en.vec and de.vec.")
arguments.add_argument("--device", default="cpu")
options = arguments.parse_args()
word_models = [model for model in options.models if model != "edal"] or ["linear"]

with workspace(options.keep, "hasoc2020"):
    for part in options.parts:
        print(f"\n{part}\n")
        show(["Run", "Data", "A", "B", "Seconds", "Peak GB", "Folder MB"], list(PARTS[part]()))
