"""The page in Chromium: its address, its layout, and how it prints."""

import re
import shutil
import subprocess

import pytest
from report_posts import ARABIC, CALM, LONG, MANY, PLANTED, RUDE, many_classes, markup_task

from hasoc_kit import api
from hasoc_kit.cli import main
from hasoc_kit.report.mistakes import mistakes_of
from hasoc_kit.report.writing import write_report

ODD = "lin+ß"
PHONE, TABLET, DESKTOP = 360, 768, 1280


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_context()


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """By name: `strong` and `weak` on 14 classes, ODD on posts with markup, and `sample`, with a HateCheck result."""
    folder = tmp_path_factory.mktemp("browser")
    found = [*many_classes(folder), api.train(model="linear", name=ODD, **markup_task(folder))]
    found.append(api.train("B", "en", edition="sample", model="linear", name="sample", folds=2, workspace=folder))
    cases = ["functionality,case_id,test_case,label_gold,target_ident", "slur_h,1,rotten,hateful,Zorbs"]
    (folder / "cases.csv").write_text("\n".join([*cases, "counter_ref_nh,2,nice day,non-hateful,Zorbs"]))
    main(["hatecheck", str(found[-1].folder), "--input", str(folder / "cases.csv")], standalone_mode=False)
    return {run.name: run for run in found}


@pytest.fixture(scope="module")
def html(runs):
    return write_report(runs.values(), html=runs[ODD].folder.parents[1] / "report.html")[0]


@pytest.fixture
def visit(browser, html):
    """Opens an address in a new tab. The test fails if a tab logs an error or asks for anything but a report."""
    tabs, events = [], []

    def open_tab(address="", width=DESKTOP):
        tabs.append(tab := browser.new_page())
        tab.set_viewport_size({"width": width, "height": 800})
        tab.set_default_timeout(20_000)
        tab.on("request", lambda request: request.is_navigation_request() or events.append(request.url))
        tab.on("console", lambda message: events.append(message.text))
        tab.on("pageerror", events.append)
        tab.goto(address if address.startswith("file:") else html.as_uri() + address)
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert events == []


def seen(tab):
    """What a reader sees: the run, the controls, the listed errors, and whether posts are shown."""
    return tab.evaluate("""() => ({
        run: document.querySelector("article:not([hidden]) h2 span").textContent,
        controls: ["run", "gold", "predicted", "search", "order"].map((id) => document.getElementById(id).value),
        ids: [...document.querySelectorAll("#errors .id")].map((node) => node.textContent),
        hidden: [document.getElementById("hide").checked, !document.querySelector("#suspects .text").offsetParent],
    })""")


def outside(tab, selector):
    """The texts of these visible elements that stick out of their card, or out of their own box."""
    script = """(nodes) => nodes.filter((node) => node.offsetParent && (node.scrollWidth > node.clientWidth + 1
        || node.getBoundingClientRect().right > node.closest(".card").getBoundingClientRect().right))
        .map((node) => node.textContent)"""
    assert tab.locator(selector).count()
    return tab.eval_on_selector_all(selector, script)


def test_reload_back_and_links_keep_the_view(visit, runs):
    tab = visit()
    first = seen(tab)
    tab.select_option("#run", ODD)
    chosen, cell = seen(tab), tab.locator("article:visible .matrix a").first
    link = cell.evaluate("(node) => node.href")
    cell.click()
    filtered = seen(tab)
    assert (first["run"], filtered["controls"]) == ("strong", [ODD, CALM, RUDE, "", ""])
    assert tab.text_content("#errors .count").count(f"{runs[ODD].matrix[0, 1]} errors with gold {CALM}")
    assert seen(visit(link)) == filtered
    tab.reload()
    assert seen(tab) == filtered
    for expected in (chosen, first):
        tab.go_back()
        assert seen(tab) == expected
    tab.go_forward()
    tab.locator("#search").press_sequentially("a & =")
    tab.fill("#search", "rotten &")
    tab.select_option("#order", "least")
    tab.check("#hide")
    tab.get_by_role("link", name="Label errors").click()
    last = seen(tab)
    assert last["controls"] == [ODD, "", "", "rotten &", "least"] and last["hidden"] == [True, True] and last["ids"]
    assert seen(copied := visit(tab.url)) == last
    assert copied.evaluate("document.activeElement.closest('section').id") == "suspects"
    for _ in range(3):  # the link, the order and the whole search; hidden posts stay hidden
        tab.go_back()
    assert seen(tab) == chosen | {"hidden": [True, True]}


def test_a_link_keeps_its_meaning_when_the_report_is_written_again(visit, runs, tmp_path):
    tab = visit()
    tab.locator(".ranking").get_by_role("link", name="weak").press("Enter")
    assert tab.evaluate("document.activeElement.textContent") == "Run in detail weak"
    view = tab.url.partition("#")[2]
    again = write_report([runs["weak"], runs[ODD]], html=tmp_path / "r.html")[0]
    tab.goto(f"{again.as_uri()}#{view}")
    assert seen(tab)["run"] == "weak" and tab.is_hidden("#missing")
    tab.goto(f"{again.as_uri()}#run=strong&gold=none&at=%22")
    assert "no run named strong" in tab.inner_text("#missing") and seen(tab)["ids"]


def test_posts_and_labels_stay_text(visit):
    tab = visit("#run=lin%2Bß")
    for post, text in PLANTED.items():
        tab.fill("#search", f"{post} ROTTEN")
        assert tab.locator("#errors .text").all_text_contents() == [text]
    assert set(PLANTED.values()) <= set(tab.locator("#suspects .text").all_text_contents())
    assert tab.locator("#gold option").all_text_contents()[1:] == [CALM, RUDE]
    assert tab.locator("article:visible .matrix tbody th").all_text_contents() == [CALM, RUDE]
    assert (tab.locator("img").count(), tab.title()) == (0, "hasoc-kit report")


def test_browsing_errors(visit, runs):
    tab, ids = visit(), [each.id for each in mistakes_of(runs["strong"])]
    for shown in (20, 40):
        assert seen(tab)["ids"] == ids[:shown]
        assert tab.text_content("#errors .count").startswith(f"The first {shown} of {len(ids)} errors")
        tab.click("#errors button")
    tab.select_option("#order", "least")
    assert seen(tab)["ids"][0] == ids[-1]
    tab.fill("#search", "de")  # a part of every id, and of no text
    assert seen(tab)["ids"] == [] and tab.is_hidden("#errors button")
    tab.fill("#search", "POST_de_arabic")
    post = tab.locator("#errors .text")
    assert (post.text_content(), post.get_attribute("dir")) == (ARABIC, "rtl")
    handle, whole = post.locator("bdi").bounding_box(), post.bounding_box()
    assert handle["x"] + handle["width"] == pytest.approx(whole["x"] + whole["width"], abs=1)
    assert set(
        tab.eval_on_selector_all("#suspects li:not(:has(.text bdi)) .text", "(all) => all.map((p) => p.dir)")
    ) == {"ltr"}


def test_fourteen_classes(visit):
    tab = visit()
    assert tab.locator("article:visible .matrix td").count() == len(MANY) ** 2
    for width in (DESKTOP, TABLET):
        tab.set_viewport_size({"width": width, "height": 800})
        assert outside(tab, "article :is(.matrix, .classes) td") == []
    tab.set_viewport_size({"width": PHONE, "height": 800})
    assert outside(tab, "article .matrix td:nth-child(-n+5)") == []
    label = tab.locator("article:visible .matrix tbody th").first
    before = label.bounding_box()["x"]
    tab.locator("article:visible .scroll:has(.matrix)").evaluate("(node) => node.scrollLeft = 999")
    assert outside(tab, "article .matrix td") == []
    assert (label.bounding_box()["x"], label.get_attribute("title")) == (pytest.approx(before, abs=1), LONG)


def test_every_width(visit, runs):
    tab = visit("#run=sample")
    assert tab.inner_text("body").startswith("Content notice")
    assert tab.inner_text("article:visible .signature code") == runs["sample"].signature
    assert "no benchmark" in tab.inner_text(".results:has([data-row=sample])")
    assert "no benchmark" not in tab.inner_text(".results:has([data-row=weak])")
    tab.click("article:visible summary")
    covered = """(shares) => shares.map((share) => {
        const [a, b] = [...share.children].map((node) => node.getBoundingClientRect());
        return a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    })"""
    for width in (PHONE, TABLET, 920, DESKTOP):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        assert set(tab.eval_on_selector_all("article:visible .share", covered)) == {False}
        assert outside(tab, ".hatecheck .share") == []


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_print(visit, runs):
    tab = visit()
    text = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=tab.pdf(format="A4")).decode()
    rows = [" ".join(line.split()) for line in text.splitlines()]
    for row in tab.locator(".results tbody tr, article:visible .matrix tbody tr").all():
        cells = row.locator("td.number, td.interval, td b").all_text_contents()
        figures = [re.escape(cell) for cell in cells if re.fullmatch(r"[\d.-]+", cell)]
        assert any(re.search(r"\b.*\b".join(figures), line) for line in rows), figures
    assert runs["strong"].record.data.fingerprint in text  # from the data statement, which was closed
    assert "The first 20 of" in text and not tab.locator("details[open]").count()
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 703, "height": 800})  # A4, less its margins
    assert outside(tab, "td") == []
