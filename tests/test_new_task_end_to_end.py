"""From a task's files through `tasks new`, `train` and `predict`. All text and labels are invented."""

import csv
import json
from pathlib import Path

import pandas as pd
import pytest
from test_new_task import draft  # noqa: F401
from test_new_task_layouts import save, table  # noqa: F401

import hasoc_kit

# ruff: noqa: F811

LINEAR = ("--model=linear", "--folds=2")


def labelled(cli, posts, *options):
    cli("predict", "--input", posts, "--output=out.jsonl", *options)
    return [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]


def test_posts_as_people_bring_them_are_all_labelled(draft, cli, cases):
    reading = cases / "reading"
    draft(reading / "toy_train.csv")
    cli("train", *LINEAR)
    for name in ("five_posts.txt", "three_posts.txt", "blank_lines.txt"):
        lines = [
            (str(at), line) for at, line in enumerate((reading / name).read_text().splitlines(), 1) if line.strip()
        ]
        assert [(post["id"], post["text"]) for post in labelled(cli, reading / name)] == lines
    Path("gap.csv").write_text('text\ntea\n""\nrain\n')
    assert [post["text"] for post in labelled(cli, "gap.csv") if post["label"]] == ["tea", "", "rain"]
    assert "'text' is empty" in cli("predict", "--input", reading / "empty_texts.csv", code=1).output
    pd.read_json(reading / "array.json").to_parquet("array.parquet")
    for path in (reading / "array.json", reading / "array_indented.json", "array.parquet"):
        assert [post["id"] for post in labelled(cli, path)] == ["a", "b", "c"]
    assert [post["text"] for post in labelled(cli, reading / "posts.csv.gz")] == ["tea is ready", "rain again tonight"]


def test_without_an_official_format_ids_stay_text(draft, cli, cases):
    draft(cases / "reading/toy_train.csv")
    cli("train", *LINEAR)
    cli("predict", "--input", cases / "reading/formula.csv")
    (path,) = Path("submissions").glob("*.csv")
    assert [row["id"] for row in csv.DictReader(path.read_text().splitlines())] == ["'=1+1", "'@a", "-3"]
    cli("validate", path, "--edition=own", "--test", cases / "reading/formula.csv")


@pytest.mark.parametrize(("name", "least"), [("chinese.csv", 0.99), ("soft_labels.csv", 0.85)])
def test_other_scripts_and_shares_of_votes_are_learnt(draft, cli, cases, name, least):
    path = cases / "reading" / name
    draft(path)
    cli("train", "--model=linear")
    assert hasoc_kit.results().cv_macro_f1.item() >= least
    cli("predict", "--input", path, "--output=out.csv")
    assert json.loads(cli("score", "out.csv", "--gold", path, "--json").stdout)["macro_f1"] >= least


def test_hasoc2025_leaves_the_target_out_of_its_joint_file(draft, cli, cases):
    header = ["Ids", "Sentiment", "Sarcasm", "Vulgar", "Abuse"]
    Path("sample.csv").write_text(",".join(header) + "\nimage_100.jpg,Positive,Sarcastic,Vulgar,Abusive\n")
    folder = cases / "tasks/hasoc2025"
    draft(folder / "train_repeated_id.csv", folder / "test.csv", options=["--sample-submission=sample.csv"])
    cli("auto", "--budget=0.01s", "--folds=2")
    cli("predict")
    (path,) = Path("submissions").glob("*.csv")
    first, *rows = csv.reader(path.read_text().splitlines())
    assert (first, len(rows), all(map(all, rows))) == (header, 6, True)
    cli("validate", path)


def test_hateval_is_scored_on_its_three_columns(draft, cli, cases):
    Path("sample.tsv").write_text("100\t0\t0\t0\n101\t1\t0\t1\n")
    dev = cases / "tasks/hateval/dev_en.tsv"
    draft(dev.parent, options=["--sample-submission=sample.tsv"])
    for subtask in "ABC":
        cli("train", "--task", subtask, *LINEAR)
    cli("predict", "--input", dev, "--output=run.tsv")
    cli("validate", "run.tsv", "--test", dev)
    scores = json.loads(cli("score", "run.tsv", "--gold", dev, "--json").stdout)["subtasks"]
    assert (list(scores), scores["A"]["macro_f1"], scores["A"]["rows"]) == (list("ABC"), 1, 20)


@pytest.mark.parametrize(
    ("labels", "sample", "kinds"),
    [
        ([0, 1], {"index": 101, "prediction": 1}, {"index": int, "prediction": int}),
        ([0, 1], {"index": "101", "prediction": "1"}, {"index": str, "prediction": str}),
        ([False, True], {"index": "101", "label": True}, {"index": str, "label": bool}),
        (["NO", "YES"], {"index": "101", "value": {"YES": 0.5, "NO": 0.5}}, {"index": str, "value": dict}),
    ],
)
def test_a_json_run_file_has_the_samples_types(draft, cli, save, labels, sample, kinds):
    save(table(index="ids", text="texts", label=labels), "train.csv")
    save(table(6, 1, index="ids", text="texts"), "test.csv")
    Path("task1_team_1.json").write_text(json.dumps([sample]))
    draft("in", options=["--sample-submission=task1_team_1.json"])
    cli("train", *LINEAR)
    cli("predict", "--team=us", "--number=2")
    cli("validate", path := Path("submissions/task1_us_2.json"))
    assert [{name: type(cell) for name, cell in post.items()} for post in json.loads(path.read_text())] == [kinds] * 6


def test_a_constant_before_the_ids_is_no_subtask(draft, save):
    save(table(id="ids", text="texts", task1=["no", "yes"], task2=["no", "direct", "no", "reported"]), "train.tsv")
    save(table(6, 1, id="ids", text="texts"), "test.tsv")
    Path("task1.tsv").write_text("EXIST\t101\tno\nEXIST\t102\tyes\n")
    assert draft("in", options=["--sample-submission=task1.tsv"]).task.run_file.cells == ("fixed:EXIST", "id", "label")


def test_a_test_file_with_a_split_column_is_no_training_file(draft, save):
    save(table(id="ids", text="texts", label=["no", "yes"], split=["TRAIN_ES"]), "one.csv")
    save(table(6, 1, id="ids", text="texts", split=["TEST_ES"]), "other.csv")
    assert draft("in").sizes == [("test", 6), ("train", 24)]


def test_a_dev_file_is_the_training_data_if_there_is_no_other(draft, save):
    save(table(id="ids", text="texts", hs=[0, 1]), "task_dev.tsv")
    save(table(6, 1, id="ids", text="texts"), "task_test.tsv")
    assert draft("in").sizes == [("test", 6), ("train", 24)]


def test_labels_in_files_of_their_own_are_joined_by_id(draft, save):
    save(table(id="ids", text="texts"), "train_posts.csv")
    save(table(id="ids", hate=[0, 1], irony=[0, 0, 1])[::-1], "train_labels.csv")
    save(table(6, 1, id="ids", text="texts"), "test.csv")
    save(table(6, 1, id="ids", label=[1, 1, 0]), "gold_task2.csv")
    made = draft("in")
    assert made.posts().labels == {"A": list("01" * 12), "B": list("001" * 8)}
    assert made.posts("test").labels == {"B": list("110" * 2)}


def test_labels_by_line_are_refused_with_advice_that_works(draft, cli, save):
    posts = table(48, text="texts", label=[0, 1])
    save(posts.text, "train_text.txt", header=False)
    save(posts.label, "train_labels.txt", header=False)
    assert "paste TEXTS LABELS" in cli("tasks", "new", "own", "--from=in", code=1).output
    assert "has no labels" in cli("tasks", "new", "own", "--from=in/train_text.txt", code=1).output
    assert draft(save(posts, "train.tsv", header=False)).posts().labels == {"A": list("01" * 24)}


def test_shares_that_never_make_a_majority_are_no_subtask(draft, save):
    save(table(id="ids", text="texts", target=[0, 0.8, 0.25], severe_toxicity=[0, 0.1]), "train.csv")
    save(table(6, 1, id="ids", prediction=[0.0]), "sample_submission.csv")
    made = draft("in")
    assert (made.columns, made.task.run_file.cells) == (["target"], ("id", "share:A:1"))


def test_the_file_of_a_span_subtask_is_left_out(draft, save):
    save(table(id="ids", text="texts", homotransphobic=[0, 1]), "train_subtaskA.tsv")
    save(table(id="ids", text="texts", rationales=[str(list(range(40))), "[]"]), "train_subtaskB.tsv")
    made = draft("in")
    assert (made.columns, "span task" in made.output) == (["homotransphobic"], True)


def test_a_folder_of_conversations_is_labelled_and_scored(draft, cli, cases):
    draft(folder := cases / "tasks/ichcl/train")
    cli("train", *LINEAR)
    cli("predict", "--input", folder, "--output=out.csv")
    cli("validate", "out.csv", "--test", folder)
    assert json.loads(cli("score", "out.csv", "--gold", folder, "--json").stdout)["rows"] == 9
