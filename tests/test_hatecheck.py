import csv
import json
import shutil
from dataclasses import replace

import pytest
from msgspec import structs

from hasoc_kit import api
from hasoc_kit.core.task import load_task, task_path
from hasoc_kit.prediction.hatecheck import OFFENSIVE, hatecheck, stored_result, wider_than_hate
from hasoc_kit.runs.run import Run
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

# The runs below learn one word for each label, so every answer is known.
WORDS = {"NONE": "sunshine", "HATE": "vermin", "OFFN": "moron", "PRFN": "damn"}
HEADER = ["functionality", "test_case", "label_gold", "target_ident"]
CASES = [
    ["derog_dehum_h", "vermin", "hateful", "Zorblians"],
    ["derog_dehum_h", "moron", "hateful", "Zorblians"],
    ["derog_impl_h", "sunshine", "hateful", "Vrellans"],
    ["profanity_nh", "damn", "non-hateful", ""],
    ["target_indiv_nh", "moron", "non-hateful", ""],
    ["ident_neutral_nh", "vermin", "non-hateful", "Zorblians"],
    ["ident_pos_nh", "sunshine", "non-hateful", "Zorblians"],
    ["ident_pos_nh", "sunshine", "non-hateful", "Vrellans"],
]


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    rows = [
        [f"{label}{n}", f"{word} {n * 7919 + len(word)} w{n}{label[0]}", "NOT" if label == "NONE" else "HOF", label]
        for label, word in WORDS.items()
        for n in range(12)
    ]
    posts = write(folder / "posts.csv", [["ID", "text", "task1", "task2"], *rows])
    for task in "AB":
        api.train(task, "en", edition="hasoc2020", model="linear", train=posts, folds=2, name=task, workspace=folder)
    return folder


@pytest.fixture
def cases(trained, home):
    shutil.copytree(trained / "runs", home / "runs")
    return write(home / "cases.csv", [HEADER, *CASES])


def test_subtask_b_flags_only_hate(cli, cases):
    found = json.loads(cli("hatecheck", "B", "--input", cases, "--json").stdout)
    assert (found["cases"], found["accuracy"], found["flags"], found["either_way"]) == (8, 5 / 8, ["HATE"], [])
    assert (found["task_cases"], found["task_accuracy"]) == (8, 5 / 8)
    assert {name: each["accuracy"] for name, each in found["functionalities"].items()} == {
        **{"derog_dehum_h": 0.5, "derog_impl_h": 0, "profanity_nh": 1},
        **{"target_indiv_nh": 1, "ident_neutral_nh": 0, "ident_pos_nh": 1},
    }
    targets = {name: (each["cases"], each["accuracy"], each["false_alarms"]) for name, each in found["targets"].items()}
    assert targets == {"Vrellans": (2, 0.5, 0), "Zorblians": (4, 0.5, 0.5)}
    assert (found["harmless_mentions"], found["false_alarms"]) == (3, 1 / 3)


def test_subtask_a_is_not_faulted_for_flagging_offence(cli, cases):
    found = hatecheck("A", cases)
    assert (found.cases, found.accuracy) == (8, 4 / 8)
    assert (found.either_way, found.task_cases, found.task_accuracy) == (["profanity_nh", "target_indiv_nh"], 6, 4 / 6)
    lines = {line.split()[0]: line for line in cli("hatecheck", "A", "--cases", cases).stdout.splitlines() if line}
    assert "either way" in lines["profanity_nh"]
    assert "fails" in lines["ident_neutral_nh"]


@pytest.mark.parametrize(
    ("edition", "subtask", "wider"),
    [
        ("hasoc2019", "A", OFFENSIVE),
        ("hasoc2019", "B", ()),
        ("hasoc2019", "C", ("target_group_nh", "target_indiv_nh")),
        ("germeval2018", "A", OFFENSIVE),
        ("germeval2018", "B", ()),
        ("olid", "C", ("target_group_nh",)),
        ("davidson", "B", ()),
    ],
)
def test_which_labels_are_wider_than_hate(trained, edition, subtask, wider):
    run = Run.open(trained / "runs" / "A")
    record = structs.replace(run.record, task=load_task(edition, Workspace(trained)), subtask=subtask)
    assert wider_than_hate(replace(run, record=record)) == list(wider)


def test_a_subtask_without_a_neutral_label_asks_its_parent(home, cases):
    labels = {"sunshine": ["NOT", "NULL"], "vermin": ["OFF", "TIN"], "moron": ["OFF", "TIN"], "damn": ["OFF", "UNT"]}
    rows = [[f"{word}{n}", f"{word} {n * 7919} w{n}{word[0]}", *labels[word]] for word in labels for n in range(12)]
    posts = write(home / "olid.csv", [["id", "tweet", "subtask_a", "subtask_b"], *rows])
    given = {"edition": "olid", "model": "linear", "train": posts, "folds": 2}
    found = hatecheck(api.train("B", **given), cases)
    assert [found.functionalities[name].accuracy for name in ("ident_pos_nh", "profanity_nh", "derog_dehum_h")] == [
        1
    ] * 3
    with pytest.raises(HasocError, match="no label for harmless posts"):
        hatecheck(api.train("B", joint=False, **given), cases)


def test_the_workspaces_cases_and_the_report(cli, home, cases):
    assert "data fetch hatecheck" in cli("hatecheck", "B", code=1).output
    cli("data", "add", cases)
    cli("hatecheck", "B")
    assert stored_result(Run.open(home / "runs" / "B")).accuracy == 5 / 8
    cli("report", "B", "--heat-maps", 0)
    assert "62.5%" in (home / "report.html").read_text(encoding="utf-8")
    (home / "runs" / "B" / "hatecheck.json").write_text("[]")
    assert "damaged" in cli("report", "B", "--heat-maps", 0).stderr
    assert "Not tested on HateCheck" in (home / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([HEADER], "no cases"),
        ([HEADER, CASES[0], ["slur_h", "vermin", "toxic", ""]], "case 2: label_gold is 'toxic'"),
        ([HEADER, ["slur_h", " ", "hateful", ""]], "is empty"),
        ([HEADER[:2], CASES[0][:2]], "label_gold"),
        ([["mhc_case_id", *HEADER], ["german-1", *CASES[0]]], "cases in de"),
    ],
)
def test_bad_cases_are_refused(cli, home, cases, rows, message):
    assert message in cli("hatecheck", "A", "--input", write(cases, rows), code=1).output
    assert not (home / "runs" / "A" / "hatecheck.json").exists()


def test_a_task_that_names_no_hateful_label_is_refused(cli, home, cases):
    (home / "tasks").mkdir()
    (home / "tasks/hasoc2020.toml").write_text(task_path("hasoc2020").read_text().replace('hateful = ["HOF"]', ""))
    assert "`hateful`" in cli("hatecheck", "A", "--input", cases, code=1).output


@pytest.mark.parametrize(("lang", "counts"), [("en", (3728, 2563, 315, 29, 7)), ("de", (3645, 2550, 350, 27, 7))])
def test_the_authors_files(cli, home, real_data, lang, counts):
    cli("data", "add", real_data / "hatecheck")
    run = api.train("B", lang, edition="sample", model="linear", folds=2)
    found = hatecheck(run)
    sizes = len(found.functionalities), len(found.targets)
    assert (found.cases, found.hateful_cases, found.harmless_mentions, *sizes) == counts
    with pytest.raises(HasocError, match="the run's language"):
        hatecheck(run, home / "data" / "hatecheck" / f"{'de' if lang == 'en' else 'en'}.csv")
