"""Whether attention points at the words that annotators marked as toxic: mean average precision over posts."""

import json

import numpy as np
from harness import data, parser, show, workspace
from sklearn.metrics import average_precision_score

import hasoc_kit
from hasoc_kit.core.recipes import EdalRecipe
from hasoc_kit.data.formats.table import read_table

USUAL = EdalRecipe().lam
ENCODER = "FacebookAI/roberta-base"  # it has learnt nothing of toxicity beforehand


def precisions(run, posts):
    """For each post with both marked and unmarked words: the average precision of its weights, and of random ones."""
    random, found = np.random.default_rng(0), []
    for spans, explained in zip(posts["spans"], hasoc_kit.load(run).explain_many(posts["text"]), strict=True):
        toxic = set(json.loads(spans))
        marked = [bool(toxic.intersection(range(word.start, word.end))) for word in explained.words]
        if 0 < sum(marked) < len(marked):
            weights = [word.weight for word in explained.words], random.random(len(marked))
            found.append([average_precision_score(marked, each) for each in weights])
    return np.array(found).T


def with_interval(values):
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(1)
    return "{:.3f} ({:.3f} to {:.3f})".format(values.mean(), *np.quantile(means, [0.025, 0.975]))


arguments = parser(__doc__)
arguments.add_argument("--folds", type=int, default=2)
options = arguments.parse_args()
with workspace(options.keep, "hasoc2020"):
    posts = read_table(data("toxic_spans/tsd_trial.csv"), ["spans", "text"])
    runs = [
        hasoc_kit.train("A", "en", edition="hasoc2020", model="edal", encoder=ENCODER, lam=lam, folds=options.folds)
        for lam in (0, USUAL)
    ]
    (plain, chance), (default, _) = (precisions(run, posts) for run in runs)
    rows = {"random": chance, "λ = 0": plain, f"λ = {USUAL:g}": default, "their difference": default - plain}
    show(["Weights", f"Mean average precision, {len(plain)} posts"], [[k, with_interval(v)] for k, v in rows.items()])
    show(["λ", "Out-of-fold macro-F1"], [[run.record.recipe["lam"], run.cv_macro_f1] for run in runs])
