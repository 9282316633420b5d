"""What a run learnt from: stale, leaking and damaged runs, and the scores that are shown for them."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hasoc_kit
from hasoc_kit.training import job
from hasoc_kit.training.code_hash import code_hash
from hasoc_kit.util.workspace import shipped

A, B = (f"hasoc2020-en-{subtask}-linear" for subtask in "AB")
TRAIN = ("train", "--model=linear", "--folds=2")


@pytest.fixture(autouse=True)
def files(cases, home):
    shutil.copytree(cases / "runs", home, dirs_exist_ok=True)


@pytest.fixture
def results(cli):
    return lambda *options: {row["run"]: row for row in json.loads(cli("results", "--format=json", *options).stdout)}


@pytest.fixture
def both(cli):
    """Subtasks A and B, trained and predicted."""
    cli("data", "add", "en_train.csv", "en_test.csv")
    cli(*TRAIN, "--task=A"), cli(*TRAIN, "--task=B"), cli("predict")


def provenance(name="submission_EN_A.csv"):
    return json.loads(Path("submissions", f"{name}.json").read_text())


def joined(target, *names, rows=None):
    first, *rest = (Path(name).read_text().splitlines(keepends=True) for name in names)
    Path(target).write_text("".join(first + [line for lines in rest for line in lines[1:][:rows]]))


def test_a_run_on_replaced_data_is_stale_and_gives_up_its_name(cli, results):
    cli("data", "add", "en_train_swapped.csv", "en_test.csv")
    cli(*TRAIN)
    cli("ensemble", A, "--name=mix")
    cli("data", "add", "en_train.csv", "--replace")
    assert "Train again" in cli("predict", code=1).stderr
    assert [row["flags"] for row in results().values()] == [["stale"], ["stale"]]
    assert all("stale" in cli("results", "--format", form).stdout for form in ("table", "csv", "markdown", "latex"))
    assert "is stale" in cli("predict", A).stderr
    assert provenance()["flags"] == ["stale"]
    assert cli(*TRAIN).stdout.startswith(f"{A}:")
    cli("predict")
    assert (provenance()["run"], provenance()["flags"]) == (A, [])
    assert results()[A]["test_macro_f1"] > 0.8
    assert results()[f"{A}-stale"]["flags"] == ["stale"]


def test_a_run_on_a_file_is_stale_only_once_that_file_changes(cli, results):
    cli("data", "add", "en_train_swapped.csv")
    cli(*TRAIN, "--train=en_train.csv", "--name=own")
    Path("en_train.csv").write_text(Path("en_train.csv").read_text() + "\n\n")
    assert results()["own"]["flags"] == []
    shutil.copyfile("en_train_swapped.csv", "en_train.csv")
    assert results()["own"]["flags"] == ["stale"]


def test_test_posts_that_came_through_extra_data_are_flagged_once_the_test_split_arrives(cli, results):
    cli("data", "add", "en_train.csv")
    cli("tasks", "new", "other", "--from=overlap_train.csv", "--lang=en")
    cli("data", "add", "overlap_train.csv", "--edition=other")
    extra = ("train", "--edition=hasoc2020", "--folds=2", "--set=epochs=1", "--extra-data")
    cli(*extra, "--name=early")
    cli("ensemble", "early", "--name=mix")
    cli("data", "add", "en_test.csv")
    assert "learnt 23 of the 24 test posts" in cli("predict", code=1).stderr
    assert [row["flags"] for row in results().values()] == [["saw-test", "extra-data"]] * 2
    cli(*extra, "--name=late")
    assert "It learnt from extra data: other en" in cli("predict").stderr
    assert (provenance()["run"], provenance()["flags"]) == ("late", ["extra-data"])
    assert "extra:other-en" in provenance()["signature"]


@pytest.mark.parametrize(("copies", "flags"), [(24, ["saw-test"]), (2, [])])
def test_a_file_that_holds_the_test_posts_is_flagged_but_a_few_copies_are_counted(copies, flags, cli, results):
    cli("data", "add", "en_test.csv")
    joined("all.csv", "en_train.csv", "en_test.csv", rows=copies)
    cli(*TRAIN, "--train=all.csv")
    cli("predict", code=len(flags))
    cli("predict", A)
    assert (results()[A]["flags"], results()[A]["test_posts_learnt"], provenance()["flags"]) == (flags, copies, flags)
    assert ("holds 24 of the 24" in cli("auto", "--budget=0.01s", "--train=all.csv", code=len(flags)).stderr) == bool(
        flags
    )


def test_training_again_leaves_out_the_test_posts_that_the_training_data_repeats(cli, results):
    joined("en_train.csv", "en_train.csv", "en_test.csv")
    cli("data", "add", "en_train.csv")
    cli(*TRAIN, "--name=early")
    cli("data", "add", "en_test.csv")
    assert "Train again" in cli("predict", code=1).stderr
    assert "are not learnt" in cli(*TRAIN).stderr
    assert f"Using {A}" in cli("predict").stderr
    assert {name: row["test_posts_learnt"] for name, row in results().items()} == {A: 0, "early": 24}


def test_run_files_follow_the_task_file_of_today(cli):
    cli("tasks", "new", "forum", "--from=forum_train.csv", "--lang=en")
    cli("data", "add", "forum_train.csv", "forum_test.csv", "--edition=forum")
    cli(*TRAIN)
    task = Path("tasks/forum.toml")
    task.write_text(
        task.read_text() + '\n[run_file]\nname = "answer.tsv"\nheader = ["key", "verdict"]\nseparator = "\\t"\n'
    )
    cli("predict")
    assert Path("submissions/answer.tsv").read_text().startswith("key\tverdict\np101\t")
    cli("validate", "submissions/answer.tsv", "--strict")
    task.write_text(task.read_text() + "no toml")
    assert "not valid TOML" in cli("predict", code=1).stderr


def test_contradictions_are_noted_and_the_test_score_is_that_of_the_written_file(cli, results):
    cli("data", "add", "en_train.csv", "en_test.csv")
    for subtask in "AB":
        cli(*TRAIN, "--task", subtask, "--set=c=0.001", "--set=balance=0")
    cli("predict")
    own = results()[B]["test_macro_f1"]
    cli(*TRAIN, "--task=A")
    assert "contradicts" in cli("predict", "--task=A").stderr
    assert "contradicts" not in cli("predict").stderr
    assert (
        results()[B]["test_macro_f1"]
        == json.loads(cli("score", "submissions/submission_EN_B.csv", "--json").stdout)["macro_f1"]
        != own
    )


def test_copies_of_posts_narrow_no_interval(cli, results):
    header, *rows = csv.reader(Path("en_train.csv").read_text().splitlines())
    for row in rows[::4]:  # some noise, so that the models err and differ
        row[2:4] = ("NOT", "NONE") if row[2] == "HOF" else ("HOF", "OFFN")
    widths = []
    for times in (1, 20):
        with Path(f"{times}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *([*row[:4], f"{row[4]}{n:02}"] for n in range(times) for row in rows)])
        for c in (1, 2):
            cli(*TRAIN, f"--train={times}.csv", "--lang=en", f"--name=r{times}-{c}", f"--set=c={c / times}")
        low, high = results()[f"r{times}-1"]["cv_interval"]
        widths.append(high - low)
    assert widths[1] == pytest.approx(widths[0], rel=0.25)
    assert hasoc_kit.compare("r20-1", "r20-2").p_value > 0.05


@pytest.mark.usefixtures("both")
@pytest.mark.parametrize("name", ["weights", "oof"])
def test_a_run_without_a_folds_file_is_passed_over(name, cli):
    Path("runs", A, f"fold-2/{name}.safetensors").unlink()
    cli(*TRAIN, "--task=A")
    assert f"Leaving out the run {A}:" in cli("predict").stderr
    assert provenance()["run"] != A


def reverse_labels(text):
    record = json.loads(text)
    record["task"]["subtasks"]["A"]["labels"].reverse()
    return json.dumps(record)


@pytest.mark.usefixtures("both")
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("test.json", lambda text: ""),
        ("test.json", lambda text: "{}"),
        ("ids.json", lambda text: json.dumps(json.loads(text)[:5])),
        ("run.json", reverse_labels),
        ("run.json", lambda text: "[]"),
    ],
)
def test_a_damaged_run_is_named_and_the_others_work(name, damage, cli):
    path = Path("runs", A, name)
    path.write_text(damage(path.read_text()))
    shown = cli("results")
    assert A in shown.stderr and "damaged" in shown.stderr and B in shown.stdout
    cli("report", "--heat-maps=0")
    assert B in cli("predict").stdout
    cli("predict", A, code=int(name != "test.json"))


@pytest.mark.parametrize("source", ["workspace", "file"])
def test_a_run_holds_no_post_and_the_report_still_quotes_them(source, cli, home):
    posts = Path("en_train.csv").read_text().replace("bus kind,NOT,NONE", "bus kind,HOF,HATE")
    Path("en_train.csv").write_text(posts)
    cli(*TRAIN, "--train=en_train.csv") if source == "file" else (cli("data", "add", "en_train.csv"), cli(*TRAIN))
    Path("en_train.csv").unlink()
    cli("ensemble", A)
    text = "door paper city lamp rain bus kind"
    assert text in posts
    assert not [path for path in home.glob("runs/**/*.*") if text.encode() in path.read_bytes()]
    cli("report")
    assert text in Path("report.html").read_text(encoding="utf-8")


def test_every_training_file_is_learnt_and_no_repeated_option_is_dropped(cli, results):
    cli(*TRAIN, "--train=en_train.csv", "--train=en_test.csv")
    rows = sum(len(Path(name).read_text().splitlines()) - 1 for name in ("en_train.csv", "en_test.csv"))
    assert len(hasoc_kit.load(A).run.oof.ids) == rows
    for line in ("train --seed=1 --seed=2", "train --set=c=1 --set=c=2", "data add x --lang=en --lang=de"):
        assert "is given" in cli(*line.split(), code=2).stderr


def test_a_run_is_not_reused_once_its_models_code_has_changed(cli, monkeypatch):
    cli("data", "add", "en_train.csv")
    cli(*TRAIN)
    assert "Training" not in cli(*TRAIN).stderr
    monkeypatch.setattr(job, "code_hash", lambda model: "changed")
    assert "Training" in cli(*TRAIN).stderr


@pytest.mark.parametrize(
    ("file", "changed"), [("core/text.py", {"linear", "topk"}), ("models/topk/layers.py", {"topk"}), ("api.py", set())]
)
def test_the_code_hash_follows_what_a_model_imports(file, changed, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(hasoc_kit.__file__).parent, tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc"))
    before = {model: code_hash(model) for model in ("linear", "topk")}
    (copy / file).write_text((copy / file).read_text(encoding="utf-8") + "LIMIT = 1\n", encoding="utf-8")
    monkeypatch.setattr("hasoc_kit.training.code_hash.PACKAGE", copy)
    assert {model for model in before if code_hash.__wrapped__(model) != before[model]} == changed


def test_an_ablation_says_what_changed(cli, results):
    cli("data", "add", "en_train.csv")
    cli(*TRAIN), cli(*TRAIN, "--set=c=9", "--seed=3")
    row = results()[f"{A}-c=9-seed3"]
    assert row["signature"] == (
        f"model:linear|recipe:default|c=9|folds:2|seed:3|extra:none|data:{row['data'][:8]}|version:{hasoc_kit.__version__}"
    )
    assert all(part in cli("results").stdout for part in ("linear c=9 seed3", row["signature"]))
    assert r"recipe:default\textbar{}c=9" in cli("results", "--format=latex").stdout


def test_the_official_metric_steers_weights_ranks_and_choice(cli, cases, results):
    file = Path("mal_train.csv")
    rows = [line.split("\t") for line in (cases / "tasks/weighted_f1" / file).read_text().splitlines()]
    file.write_text(
        "".join(f"{text}\t{rows[at - 7][1]}\n" for at, (text, *_) in enumerate(rows))
    )  # labels tell nothing
    cli("tasks", "new", "mal", "--from", file, "--lang=ml")
    cli("data", "add", file, "--edition=mal")
    cli(*TRAIN, "--name=for-macro", "--set=c=0.01")
    task = Path("tasks/mal.toml")
    task.write_text(task.read_text().replace('metric = "macro_f1"', 'metric = "weighted_f1"'))
    cli(*TRAIN, "--name=for-weighted", "--set=c=0.01")
    rows = list(results().values())
    assert [row["run"] for row in rows] == ["for-weighted", "for-macro"]
    assert rows[0]["cv_official"] == pytest.approx(0.8526, abs=1e-4) and rows[0]["cv_official"] > rows[1]["cv_official"]
    assert all(part in cli("results").stdout for part in ("Macro-F1", "0.8526"))
    assert "Using for-weighted" in cli("predict", "--input", file).stderr


def test_the_same_posts_under_another_task_leave_a_run_its_own_task(cli, cases):
    posts = cases / "reading/toy_train.csv"
    cli("tasks", "new", "toy", "--from", posts)
    cli("data", "add", posts, "--edition=toy")
    cli(*TRAIN, "--name=toy")
    cli(*TRAIN, "--name=other", "--edition", cases / "reading/spanish.toml", "--train", posts)
    assert [hasoc_kit.load(name).run.task.name for name in ("toy", "other")] == ["toy", "spanish"]


@pytest.mark.usefixtures("both")
def test_an_ensemble_that_lost_a_member_is_made_again(cli):
    name = cli("ensemble", A).stdout.splitlines()[-2].partition(":")[0]
    shutil.rmtree(Path("runs", name, "members"))
    cli("ensemble", A)
    assert hasoc_kit.load(name).predict(["a post"])


def test_a_damaged_learning_curve_stops_no_report(cli):
    cli(*TRAIN, "--train=en_train.csv")
    Path("runs", A, "fold-1/curve.json").write_text("[1]")
    assert "curves" in cli("report", "--heat-maps=0").stderr
    assert "nope.csv is none" in cli(*TRAIN, "--train=nope.csv", code=1).stderr


def test_votes_are_exported_and_another_rule_for_them_outdates_a_run(cli, cases, results):
    cli("data", "add", cases / "tasks/germeval2024", "--edition=germeval2024")
    cli(*TRAIN, "--name=old"), cli("folds", "--output=folds.csv")
    rows = list(csv.DictReader(Path("folds.csv").read_text().splitlines(keepends=True)))
    shares = [[float(row[name]) for name in row if name.startswith("votes_")] for row in rows]
    assert np.allclose(shares, hasoc_kit.load("old").run.card.own.shares)
    Path("tasks").mkdir()
    edited = (shipped("tasks") / "germeval2024.toml").read_text(encoding="utf-8").replace('= "any"', '= "all"')
    Path("tasks/germeval2024.toml").write_text(edited, encoding="utf-8")
    assert results()["old"]["flags"] == ["stale"]


def test_a_run_on_a_file_that_became_the_workspaces_data_is_stale_once_that_is_replaced(cli, results):
    cli(*TRAIN, "--train=en_train_swapped.csv")
    cli("data", "add", "en_train_swapped.csv")
    assert "Training" not in cli(*TRAIN).stderr
    cli("data", "add", "en_train.csv", "--replace")
    assert results()[A]["flags"] == ["stale"]
    cli(*TRAIN, "--train=en_train_swapped.csv")
    assert results()[A]["flags"] == []
