"""`auto` within a budget: its scores, its members, its time and its memory. Out-of-fold scores are cross-fitted."""

import json

from harness import data, kit, parser, show, workspace

from hasoc_kit.runs.run import Run

SETS = ["hasoc2020", "hasoc2019", "olid", "davidson", "edos", *(f"germeval{n}" for n in (2018, 2021, 2024, 2025, 2026))]

arguments = parser(__doc__)
arguments.add_argument("--edition", default="hasoc2020")
arguments.add_argument("--langs", nargs="+", default=["de", "en"])
arguments.add_argument("--budget", default="10m")
options = arguments.parse_args()

with workspace(options.keep) as root:
    for name in dict.fromkeys([options.edition, *SETS]):
        kit("data", "add", data(name))
    for lang in options.langs:
        contest = ("--edition", options.edition, "--lang", lang)
        took, table = kit("auto", *contest, "--budget", options.budget, "--device=cpu"), []
        for row in json.loads(kit("results", *contest, "--model=ensemble", "--format=json").output):
            members = ", ".join(name.split("-", 3)[3] for name in Run.open(root / "runs" / row["run"]).record.members)
            scores = (row["cv_official"], *row["cv_official_interval"], row["test_official"])
            table.append([row["run"], *(f"{score:.4f}" if score else "" for score in scores), members])
        show(["Run", "Out of fold", "Low", "High", "Test", "Members"], table)
        print(f"{took.seconds / 60:.1f} minutes, {took.peak_gb:.1f} GB of private memory at the peak\n", flush=True)
