import csv
import json
import re
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest

from hasoc_kit import api
from hasoc_kit.prediction.standings import standings
from hasoc_kit.report.charts import learning_curves, reliability
from hasoc_kit.report.heat import HeatSettings, heat_maps
from hasoc_kit.report.mistakes import mistakes_of, review
from hasoc_kit.report.writing import write_report
from hasoc_kit.runs.finding import find_run, list_runs
from hasoc_kit.util.workspace import Workspace

CALM, RUDE = "<b>$calm_&%$", "=गाली#\\x"
TASK = f"""title = "<i>R&D</i> 100% 😀"
languages = ["en"]
columns = {{ id = ["id"] }}
[subtasks.A]
columns = ["label"]
labels = ['{CALM}', '{RUDE}']
neutral = '{CALM}'
"""
CUE = "rotten fool, rotten fool"
# Rude posts that are labelled calm, so every run gets them wrong.
PLANTED = {
    "1234567890123456789": f"{CUE} </script><img src=x onerror=\"document.title='run'\"><!-- {CUE}",
    "007": f'=HYPERLINK("http://example.org") {CUE}',
    "1E5": "😀😀 Größe &amp; {{ 7*7 }}\n" + CUE,
    "=1+1": f"<r>{CUE} & co</r>",
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Three runs on posts that hold markup. A third of the posts are noise, so that there are many errors."""
    folder, random = tmp_path_factory.mktemp("trained"), np.random.RandomState(0)
    rows = [[post, text, CALM] for post, text in PLANTED.items()]
    for number in range(240):
        filler = " ".join(f"w{word}" for word in random.randint(60, size=4))
        cue, label = [(CUE, RUDE), ("lovely day", CALM), ("", [CALM, RUDE][number % 2])][number % 3]
        markup = "".join(random.choice(list("<>/=\"&;.!-'(){}"), 6)) if cue == CUE else ""  # so markup is not calm
        rows.append([f"p{number}", f"{cue} {filler} {markup}".strip(), label])
    with (folder / "posts.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "text", "label"], *rows])
    (folder / "odd.toml").write_text(TASK, encoding="utf-8")
    given = {"edition": str(folder / "odd.toml"), "train": folder / "posts.csv", "folds": 3, "workspace": folder}
    runs = [api.train(model="linear", name="lin_ß", **given), api.train(model="edal-lstm", name="lin+ß", **given)]
    api.ensemble(runs, name="集成", workspace=folder)
    return Workspace(folder)


@pytest.fixture
def copied(trained, home):
    shutil.copytree(trained.runs, home / "runs")
    return Workspace(home)


def embedded(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(encoding="utf-8"), re.DOTALL)[1])


def test_mistakes_match_the_confusion_matrix(trained):
    for run in list_runs(trained):
        found = mistakes_of(run)
        assert sum((each.gold, each.predicted) == (CALM, RUDE) for each in found) == run.matrix[0, 1]
        assert len(found) == run.matrix.sum() - run.matrix.trace()
        assert [each.confidence for each in found] == sorted((each.confidence for each in found), reverse=True)


def test_suspects_are_what_every_run_gets_confidently_wrong(trained):
    (group,) = standings(list_runs(trained), trained)
    runs = [each.run for each in group.standings]
    wrong = np.array([run.oof.probabilities[np.arange(len(run.gold)), 1 - run.gold] for run in runs])
    suspects = {votes[0].id for votes in review(group, 0.6).suspects}
    assert suspects == {runs[0].oof.ids[at] for at in np.flatnonzero(wrong.min(0) >= 0.6)}
    assert set(PLANTED) <= suspects < {runs[0].oof.ids[at] for at in np.flatnonzero(wrong.max(0) >= 0.6)}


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
    texts, mistakes = run.texts(), mistakes_of(run)
    maps, note = heat_maps(run, mistakes, texts, HeatSettings(most=12))
    assert set(maps) == {each.post for each in mistakes[:12]}
    assert way in note and "12 most confident" in note
    alone = api.load(run)
    folds = alone._scorer.folds
    for each in mistakes[:12]:
        alone._scorer.folds = [folds[each.fold]]
        expected = alone.explain(texts[each.post])
        assert expected.probabilities[each.predicted] == pytest.approx(each.confidence, abs=1e-3)
        assert [w.weight for w in maps[each.post]] == pytest.approx([w.weight for w in expected.words], abs=1e-4)


def test_a_run_that_cannot_be_loaded_is_reported_without_heat(cli, copied, home):
    (copied.runs / "lin_ß" / "fold-1" / "weights.safetensors").unlink()
    assert "No heat maps for lin_ß" in cli("report", "lin_ß", "lin+ß", "lin_ß").stderr
    runs = {run["name"]: run for run in embedded(home / "report.html")[0]["runs"]}
    assert runs["lin_ß"]["errors"] and not runs["lin_ß"]["heat"] and "no heat maps" in runs["lin_ß"]["note"]
    assert len(runs["lin+ß"]["heat"]) == len(runs["lin+ß"]["errors"])
    assert "2 runs" in (home / "report.html").read_text(encoding="utf-8")


def test_a_run_without_posts_shows_ids(cli, copied, home):
    (copied.runs / "lin_ß" / "posts.json").unlink()
    cli("report", "lin_ß", "--output", "out/r.html", "--errors", "e.xlsx")
    assert ["007", CALM, None] in embedded(home / "out" / "r.html")[0]["posts"].values()
    assert "rotten" not in (home / "out" / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["--lang", "de"], 1, "no run that fits"),
        (["nothing"], 1, "no run 'nothing'"),
        (["--output", "runs"], 1, "is a folder"),
        (["--output", "r.pdf"], 1, "--paper"),
        (["--errors", "e.csv"], 1, ".xlsx"),
        (["--paper", "runs/lin_ß/run.json"], 1, "is a file"),
        (["--output", "r.html", "--errors", "runs/lin_ß/run.json/e.xlsx", "--heat-maps", 0], 1, "run.json"),
        (["lin_ß", "--task", "A"], 2, "either"),
    ],
)
def test_bad_input_writes_nothing(cli, copied, home, args, code, message):
    assert message in cli("report", *args, code=code).output
    assert [path.name for path in home.iterdir()] == ["runs"]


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
    write_report([find_run("集成", trained)], trained, paper=folder)
    return folder


def test_the_paper_has_files_for_the_run_and_its_members(paper):
    names = {path.name for path in paper.iterdir()}
    parts = ("data.tex", "settings.tex", "classes.tex", "confusion.tex", "confusion.pdf", "calibration.pdf")
    assert names >= {f"{stem}-{part}" for stem in ("run", "lin", "lin-2") for part in parts}
    assert names >= {"overview.tex", "odd-en-A-results.tex", "lin-2-curve-f1.pdf", "errors.xlsx"}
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


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def html(trained):
    return write_report(list_runs(trained), trained, html=trained.root / "report.html", confident=0.6)[0]


@pytest.fixture
def tab(browser, html):
    """The report on a phone. It fails the test if it logs an error or asks for anything but itself."""
    page, events = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.goto(html.as_uri())
    yield page
    page.close()
    assert events == [html.as_uri()]


def test_posts_and_labels_stay_text_in_the_browser(tab):
    for post, text in PLANTED.items():
        tab.fill("#search", f"{post} ROTTEN")
        assert tab.locator("#errors .text").all_text_contents() == [text]
        assert {"rotten", "fool"} & set(tab.locator("#errors .text .heat").all_text_contents())
    assert set(PLANTED.values()) <= set(tab.locator("#suspects .text").all_text_contents())
    assert tab.locator("#gold option").all_text_contents()[1:] == [CALM, RUDE]
    assert tab.locator("article:visible .matrix tbody th").all_text_contents() == [CALM, RUDE]
    assert (tab.locator("img").count(), tab.title()) == (0, "hasoc-kit report")


def test_browsing_errors(tab, trained):
    run = find_run("lin+ß", trained)
    ids, shown = [each.id for each in mistakes_of(run)], tab.locator("#errors .id")
    tab.get_by_role("link", name=run.name).click()
    tab.locator("article:visible h2", has_text=run.name).wait_for()
    assert shown.all_text_contents() == ids[:20]
    tab.click("#errors button")
    assert shown.all_text_contents() == ids[:40]
    tab.select_option("#order", "least")
    assert shown.first.text_content() == ids[-1]
    tab.locator("article:visible .matrix a").first.click()
    assert tab.text_content("#errors .count") == f"{run.matrix[0, 1]} of {len(ids)} errors."
    tab.fill("#search", "nowhere")
    assert shown.count() == 0 and tab.is_hidden("#errors button")


def test_it_opens_with_a_notice_and_fits_a_phone(tab):
    assert tab.inner_text("body").startswith("Content notice")
    tab.click("article:visible summary")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.locator(".text:visible").count()
    tab.check("#hide")
    assert "rotten" not in tab.inner_text("body")
