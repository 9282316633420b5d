import shutil
import subprocess

import numpy as np
import openpyxl
import pytest
from report_posts import CALM, PLANTED, RUDE, embedded, markup_task, write_task

from hasoc_kit import api
from hasoc_kit.core.agreement import reconcile
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.targets import columns
from hasoc_kit.models import model_class
from hasoc_kit.prediction.predictors import predictor_of
from hasoc_kit.report.charts import learning_curves, reliability
from hasoc_kit.report.heat import HeatSettings, heat_maps
from hasoc_kit.report.mistakes import mistakes_of
from hasoc_kit.report.paper import is_ours
from hasoc_kit.report.writing import write_report
from hasoc_kit.runs.finding import find_run, list_runs
from hasoc_kit.util.workspace import Workspace


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Two unlike runs and their ensemble."""
    given = markup_task(folder := tmp_path_factory.mktemp("trained"))
    runs = [api.train(model="linear", name="lin_ß", **given), api.train(model="edal-lstm", name="lin+ß", **given)]
    api.ensemble(runs, name="集成", workspace=folder)
    return Workspace(folder)


@pytest.fixture
def copied(trained, home):
    shutil.copytree(trained.root, home, dirs_exist_ok=True)
    return Workspace(home)


def test_mistakes_match_the_confusion_matrix(trained):
    for run in list_runs(trained):
        found = mistakes_of(run)
        assert sum((each.gold, each.predicted) == (CALM, RUDE) for each in found) == run.matrix[0, 1]
        assert len(found) == run.matrix.sum() - run.matrix.trace()
        assert [each.confidence for each in found] == sorted((each.confidence for each in found), reverse=True)


def test_calibration_error():
    line, error = reliability(np.array([0.62, 0.68, 0.9, 1.0, 0.95]), np.array([1, 0, 1, 1, 1]))
    assert (line.points, line.counts) == ([pytest.approx((0.65, 0.5)), pytest.approx((0.95, 1))], [2, 3])
    assert error == pytest.approx((2 * 0.15 + 3 * 0.05) / 5)


def test_curves_end_at_each_folds_score(trained):
    run = find_run("lin+ß", trained)
    scores, losses = learning_curves(run)
    assert [line.points[-1][1] for line in scores.lines] == pytest.approx(run.scores["fold_macro_f1"])
    assert all(losses.y.ticks[0] <= y <= losses.y.ticks[-1] for line in losses.lines for _, y in line.points)
    assert learning_curves(find_run("lin_ß", trained)) == []


@pytest.mark.parametrize(("name", "way"), [("lin_ß", "falls without"), ("lin+ß", "attention")])
def test_heat_comes_from_the_fold_that_held_the_post_out(trained, name, way):
    run = find_run(name, trained)
    posts, mistakes = run.oof_posts(), mistakes_of(run)
    heat = heat_maps(run, mistakes, posts, HeatSettings(most=12))
    assert set(heat.maps) == {each.post for each in mistakes[:12]}
    assert way in heat.note and "12 most confident" in heat.note
    classifier = api.load(run)
    for each in mistakes[:12]:
        folds = [classifier.weigh_in_fold(posts.take([each.post]), [each.predicted], fold)[0] for fold in range(3)]
        weights = [word.weight for word in heat.maps[each.post]]
        assert weights == pytest.approx([word.weight for word in folds[each.fold]], abs=1e-4)


def test_the_pages_heat_is_the_fall_of_the_probability_that_it_shows(cli, home):
    run = api.train("B", "en", edition="sample", model="linear", folds=2)
    cli("report", "--heat-maps", 3)
    (group,) = embedded(home / "report.html")
    (shown,), targets = group["runs"], run.targets
    for post, label, probability, fold in shown["errors"][:3]:
        text, marks = group["posts"][str(post)][2], shown["heat"][str(post)]
        variants = Posts.of([text, *(f"{text[:start]} {text[end:]}" for start, end, _, _ in marks)])
        raw = predictor_of(run, "cpu", None).raw(variants, None, slice(fold - 1, fold))
        found = reconcile(targets, raw)[:, columns(targets)["B"]][:, run.labels.index(label)]
        assert shown["falls"] and marks and found[0] == pytest.approx(probability, abs=1e-3)
        assert [mark[2] for mark in marks] == pytest.approx(found[0] - found[1:], abs=1e-3)


def test_long_posts_cost_less_than_reading_the_data_once(cli, home, monkeypatch):
    random, read = np.random.RandomState(0), []
    rows = [
        [n, " ".join(f"w{word}" for word in random.randint(50, size=10_000) + 30 * n), "ab"[n % 2]] for n in range(40)
    ]
    api.train(model="linear", **write_task(home, "long", ["a", "b"], rows))
    encode = (linear := model_class("linear")).encode
    monkeypatch.setattr(
        linear, "encode", lambda self, posts, *more: read.extend(posts.texts) or encode(self, posts, *more)
    )
    cli("report")
    (shown,) = embedded(home / "report.html")[0]["runs"]
    assert 0 < sum(len(text.split()) for text in read) < 40 * 10_000
    assert any(shown["heat"].values()) and "as these posts are long" in shown["note"]


def test_a_run_that_cannot_be_loaded_is_reported_without_heat(cli, copied, home):
    find_run("lin_ß", copied).paths.fold(0).weights.write_bytes(b"")
    assert "No heat maps for lin_ß" in cli("report", "lin_ß", "lin+ß", "lin_ß").stderr
    runs = {run["name"]: run for run in embedded(home / "report.html")[0]["runs"]}
    assert runs["lin_ß"]["errors"] and not runs["lin_ß"]["heat"] and "no heat maps" in runs["lin_ß"]["note"]
    assert len(runs["lin+ß"]["heat"]) == len(runs["lin+ß"]["errors"])
    assert "2 runs" in (home / "report.html").read_text(encoding="utf-8")


def test_a_run_away_from_its_posts_shows_ids(cli, trained, home):
    shutil.copytree(trained.runs / "lin_ß", home / "runs" / "lin_ß")
    cli("report", "lin_ß", "--output", "out/r.html", "--errors", "e.xlsx")
    assert ["007", CALM, None] in embedded(home / "out" / "r.html")[0]["posts"].values()
    assert "rotten" not in (home / "out" / "r.html").read_text(encoding="utf-8")


def test_only_the_reports_own_files_are_replaced(cli, copied, home, paper):
    (home / "report.html").write_text("mine")
    for _ in range(2):
        assert "Wrote report-2.html" in cli("report", "lin_ß", "--heat-maps", 0).stdout
    shutil.copytree(paper, home / "paper")
    assert {path.name for path in (home / "paper").iterdir() if not is_ours(path)} == {"main.tex"}
    (home / "paper" / "overview.tex").write_text("mine")
    assert "overview.tex was not written" in cli("report", "lin_ß", "--paper", "paper", code=1).output
    (home / "paper" / "errors.xlsx").write_text("mine")
    assert {path.name for path in (home / "paper").iterdir() if not is_ours(path)} == {
        "main.tex",
        "overview.tex",
        "errors.xlsx",
    }
    assert (home / "report.html").read_text() == (home / "paper" / "overview.tex").read_text() == "mine"


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["--lang", "de"], 1, "no run that fits"),
        (["nothing"], 1, "no run 'nothing'"),
        (["--output", "runs"], 1, "needs the name of a file"),
        (["--output", "r.pdf"], 1, "--paper"),
        (["--errors", "e.csv"], 1, ".xlsx"),
        (["--paper", "runs/lin_ß/run.json"], 1, "is a file"),
        (["--output", "r.html", "--errors", "runs/lin_ß/run.json/e.xlsx", "--heat-maps", 0], 1, "run.json"),
        (["lin_ß", "--task", "A"], 2, "either"),
    ],
)
def test_bad_input_writes_nothing(cli, copied, home, args, code, message):
    before = set(home.iterdir())
    assert message in cli("report", *args, code=code).output
    assert set(home.iterdir()) == before


def test_a_damaged_run_is_left_out_unless_named(cli, copied, home):
    (copied.runs / "lin_ß" / "oof.safetensors").write_bytes(b"")
    assert "damaged" in cli("report", "lin_ß", "lin+ß", code=1).output
    assert "Leaving out the run lin_ß" in cli("report", "--heat-maps", 0).stderr
    assert len(embedded(home / "report.html")[0]["runs"]) == 2


def test_the_spreadsheet_holds_text(cli, copied, home):
    cli("report", "--errors", "errors.xlsx", "--confident", 0.6)
    assert not (home / "report.html").exists()
    errors, suspects = openpyxl.load_workbook(home / "errors.xlsx")
    assert errors.max_row - 1 == sum(len(mistakes_of(run)) for run in list_runs(copied))
    for sheet in (errors, suspects):
        rows = list(sheet.iter_rows(min_row=2))
        assert {tuple(cell.data_type for cell in row) for row in rows} == {tuple("ssssnns")}
        assert PLANTED.items() <= {row[1].value: row[6].value for row in rows}.items()
        assert not any(cell.hyperlink for row in rows for cell in row)


@pytest.fixture(scope="module")
def paper(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "main.tex").write_text("mine")
    write_report([find_run("集成", trained)], paper=folder)
    return folder


def test_the_paper_has_files_for_the_run_and_its_members(paper):
    names = {path.name for path in paper.iterdir()}
    parts = ("data.tex", "settings.tex", "classes.tex", "confusion.tex", "confusion.pdf", "calibration.pdf")
    assert names >= {f"{stem}-{part}" for stem in ("run", "lin", "lin-2") for part in parts}
    assert names >= {
        "overview.tex",
        "odd-en-A-results.tex",
        "odd-en-A-signatures.tex",
        "lin-2-curve-f1.pdf",
        "errors.xlsx",
    }
    assert (paper / "main.tex").read_text() == "mine"
    figure = (paper / "run-calibration.pdf").read_bytes()
    assert figure.startswith(b"%PDF") and b"/Type3" not in figure


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_the_paper_compiles(paper, trained):
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "overview.tex"]
    done = subprocess.run(latex, cwd=paper, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.check_output(["pdftotext", "overview.pdf", "-"], cwd=paper, encoding="utf-8")
    for expected in (f"{find_run('集成', trained).cv_macro_f1:.4f}", "<i>R&D</i> 100% (U+1F600)", "<b>$calm"):
        assert expected in text
