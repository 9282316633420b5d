"""`auto` within a budget: its scores, its time, and what each ingredient adds. All scores are cross-fitted."""

import json

from harness import kit, parser, show, workspace

from hasoc_kit.core.targets import head_matrix, reconcile
from hasoc_kit.ensembles.combining import line_up
from hasoc_kit.ensembles.stacking import Stacking, cross_fit
from hasoc_kit.runs.run import Run
from hasoc_kit.scoring import metrics


def scores(members, **steps):
    heads, raw, targets, folds = line_up(members)
    decided = reconcile(heads, cross_fit(heads, raw, targets, folds, Stacking(**steps)))
    return [float(metrics.macro_f1(head_matrix(heads, name, targets, decided))) for name in "AB"]


def ingredients(run):
    members = run.members
    for count, (name, member) in enumerate(zip(run.record.members, members, strict=True), 1):
        yield [f"+ {name.split('-A-')[1]}", *scores(members[:count]), round(member.record.seconds)]
    yield ["all, equal weights", *scores(members, inform=False, weights=False, offsets=False), ""]
    yield ["+ A and B inform each other", *scores(members, weights=False, offsets=False), ""]
    yield ["+ fitted weights", *scores(members, offsets=False), ""]
    yield ["+ offsets", *scores(members), ""]
    yield ["without members that had extra data", *scores([m for m in members if not m.record.extra_data]), ""]


arguments = parser(__doc__)
arguments.add_argument("--edition", default="hasoc2020")
arguments.add_argument("--langs", nargs="+", default=["de", "en"])
arguments.add_argument("--budget", default="30m")
options = arguments.parse_args()

with workspace(options.keep, "hasoc2020", "hasoc2019", "germeval2018", "olid", "davidson") as root:
    for lang in options.langs:
        contest = ("--edition", options.edition, "--lang", lang)
        took = kit("auto", *contest, "--budget", options.budget, "--device=cpu")
        rows = json.loads(kit("results", *contest, "--model=ensemble", "--format=json").output)
        show(
            ["Run", "Out of fold", "Low", "High", "Test, official formula", "Seconds", "Peak GB"],
            [
                [r["run"], r["cv_macro_f1"], *r["cv_interval"], r["test_official"], round(took.seconds), took.peak_gb]
                for r in rows
            ],
        )
        show(["Ingredient", "A", "B", "Seconds"], list(ingredients(Run.open(root / "runs" / rows[0]["run"]))))
