"""The EDAL paper's experiment: cross-entropy (λ = 0) against EDAL, on binary labels, with the paper's preprocessing.

Every figure is out of fold. The LSTM has the paper's sizes; the pretrained encoder uses the fast recipe.
"""

import numpy as np
from harness import data, kit, parser, show, workspace
from sklearn.metrics import roc_auc_score

import hasoc_kit
from hasoc_kit.core.recipes import make_recipe
from hasoc_kit.core.recipes.pretrained import PAPER_ENCODER
from hasoc_kit.scoring.significance import interval

STORMFRONT = """languages = ["en"]
columns = { id = ["file_id"], text = ["text"] }
[subtasks.A]
columns = ["label"]
labels = ["noHate", "hate"]
neutral = "noHate"
not_applicable = ["idk/skip", "relation"]
"""
EXPLAINED = 1000  # held-out posts for the attention measure


def unevenness(run):
    """The paper's attention measure, mean |α − 1/n| a post, for neutral posts and for the rest."""
    held = np.flatnonzero(run.arrays["folds"][run.posts] == 0)[:EXPLAINED]
    posts, sides = run.oof_posts().take(held), ([], [])
    weighed = hasoc_kit.load(run).weigh_in_fold(posts, [run.labels[gold] for gold in run.gold[held]], 0)
    for post, words in zip(held, weighed, strict=True):
        if weights := [word.weight for word in words]:
            sides[int(run.gold[post] != run.targets[0].neutral)].append(
                np.abs(np.subtract(weights, 1 / len(weights))).mean()
            )
    return "{:.3f} / {:.3f}".format(*map(np.mean, sides))


def experiment(edition, lambdas, **options):
    runs = [hasoc_kit.train("A", "en", edition=edition, lam=lam, **options) for lam in [0, *lambdas]]
    for run in runs:
        scores, gain = run.scores, hasoc_kit.compare(run, runs[0])
        bounds = interval(run.card, run.groups[run.posts], "macro_f1")
        auc = roc_auc_score(run.gold, run.oof.probabilities[:, 1])
        yield [
            edition,
            run.record.model,
            f"{run.record.recipe['lam']:g}",
            *(f"{100 * value:.1f}" for value in (scores["accuracy"], scores["weighted_f1"], auc)),
            "{:.1f} ({:.1f} to {:.1f})".format(*100 * np.array([run.cv_macro_f1, *bounds])),
            "{:+.1f} ({:+.1f} to {:+.1f})".format(*100 * np.array([gain.difference, *gain.interval]))
            * (run is not runs[0]),
            unevenness(run),
        ]


arguments = parser(__doc__)
arguments.add_argument("--folds", type=int, default=2)
arguments.add_argument("--only", choices=["lstm", "encoder"])
options = arguments.parse_args()
header = ["Data", "Model", "λ", "Accuracy", "Weighted F1", "ROC-AUC", "Macro-F1", "Gain over λ = 0", "Attention"]

with workspace(options.keep, "olid", "davidson") as root:
    (root / "tasks").mkdir(exist_ok=True)
    (root / "tasks" / "stormfront.toml").write_text(STORMFRONT)
    kit("data", "add", data("stormfront/stormfront_joined.csv"), "--edition=stormfront", "--split=train")
    if options.only != "encoder":
        lstm = {"model": "edal-lstm", "recipe": "paper", "folds": options.folds}
        show(header, [row for name in ("olid", "davidson", "stormfront") for row in experiment(name, [10], **lstm)])
    if options.only != "lstm":
        paper = make_recipe("edal", "paper").to_dict()
        fast = {key: paper[key] for key in ("joint", "balance", "links", "emoji", "punctuation", "batch_size")}
        fast |= {"encoder": PAPER_ENCODER, "frozen": 0.5, "depth": 0.67, "epochs": 1, "folds": options.folds}
        show(header, list(experiment("olid", [0.1, 0.5, 1, 10, 100], model="edal", recipe="fast", **fast)))
