"""The report on imported runs, other metrics, votes, contexts and pretrained models."""

import csv
from dataclasses import replace

import openpyxl
from msgspec import structs
from report_posts import embedded, write_task

from hasoc_kit import api
from hasoc_kit.report.statement import statement


def test_an_imported_run(cli, home, sample):
    posts = sample()
    with (home / "oof.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "label"], *zip(posts.ids, ["HOF"] * 9 + posts.labels["A"][9:], strict=True)])
    imported = api.import_run("llm", "A", "en", edition="sample", oof=home / "oof.csv", folds=2)
    api.ensemble([imported, api.train("A", "en", edition="sample", model="linear", folds=2)], name="both")
    assert "No heat maps" not in cli("report", "-o", "r.html", "--heat-maps", 2).stderr
    cli("report", "llm", "--paper", "paper")
    runs = {run["name"]: run for run in embedded(home / "r.html")[0]["runs"]}
    assert runs["llm"]["errors"] and not runs["llm"]["heat"] and "Imported" in runs["llm"]["note"]
    page = (home / "r.html").read_text(encoding="utf-8")
    assert imported.signature in page and "imported: it holds predictions made elsewhere" in page
    assert "Settings of llm" not in page and "hatecheck llm" not in page
    assert "not known for the imported llm" in (home / "paper" / "llm-data.tex").read_text()
    assert "imported" in (home / "paper" / "sample-en-A-results.tex").read_text()
    assert not (home / "paper" / "llm-settings.tex").exists()


def test_votes_contexts_and_another_metric(cli, home):
    votes = ["calm\ncalm\ncalm", "rude\nrude\ncalm", "calm\nrude"]
    rows = [[n, f"word{n % 4} filler{n}", votes[n % 3], f"above {n}\nparent {n}"] for n in range(48)]
    subtask = 'neutral = "calm"\nvotes = true\nmetric = "jensen_shannon"\nderived = { dist = "shares" }\n'
    subtask += '[run_file]\nheader = ["id", "a", "b"]\ncells = ["id", "share:dist:0", "share:dist:1"]'
    header, context = ("id", "text", "label", "context"), 'context = ["context"]'
    run = api.train(model="linear", **write_task(home, "voted", ["calm", "rude"], rows, header, context, subtask))
    cli("report", "-o", "r.html", "--errors", "e.xlsx")
    (group,), page = embedded(home / "r.html"), (home / "r.html").read_text(encoding="utf-8")
    shares = [[["calm", 1]], [["calm", 0.333], ["rude", 0.667]]]  # a tied post is never an error
    assert group["posts"] and len(group["runs"][0]["errors"]) == run.matrix.sum() - run.matrix.trace()
    for number, post in group["posts"].items():
        assert post[3:] == [rows[int(number)][3], shares[int(number) % 3]]
    assert page.count(f">{run.cv_official:.4f}<") == 2 and "lower is better" in page  # in the results, and by output
    header, *errors = openpyxl.load_workbook(home / "e.xlsx").worksheets[0].values
    assert header[-1] == "context" and all(row[-1] == rows[int(row[1])][3] for row in errors)


def test_the_statement_names_the_pretrained_model(trained):
    def pretrained(**recipe):
        run = trained("linear")
        return dict(statement(replace(run, record=structs.replace(run.record, recipe=recipe))).rows)["Pretrained model"]

    assert pretrained() == "none"
    assert "Apache-2.0" in pretrained(encoder="unitary/toxic-bert") and "Jigsaw" in pretrained(encoder="toxic-bert")
    assert pretrained(encoder="/home/me/my-bert").startswith("my-bert (")
