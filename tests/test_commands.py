"""predict, results, compare, ensemble, explain and embed, as a user calls them."""

import csv
import io
import json
import shutil
import zipfile

import pytest

import hasoc_kit
from hasoc_kit.cli import COMMANDS
from hasoc_kit.prediction import labeller as labelling
from hasoc_kit.util import tables


@pytest.fixture
def have(trained, home):
    """Copies a trained run into the workspace, and gives its name."""
    return lambda *kind: shutil.copytree((run := trained(*kind)).folder, home / "runs" / run.name).name


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8"))))


def test_predict_writes_the_best_runs_labels_with_provenance(have, trained, cli, home, sample):
    have("linear"), have("topk")
    best = max(trained("linear"), trained("topk"), key=lambda run: run.cv_macro_f1)
    assert f"Using {best.name} for sample en A: the best of 2" in cli("predict", "--zip", "--team=us").stderr
    path, test = home / "submissions" / "sample_submission_EN_A.csv", sample("en", "test")
    expected = zip(test.columns["tweet_id"], hasoc_kit.load(best).predict(test.texts), test.ids, strict=True)
    assert [tuple(row.values()) for row in rows_of(path)] == list(expected)
    assert json.loads(path.with_suffix(".csv.json").read_text())["run"] == best.name
    assert zipfile.ZipFile(home / "submissions" / "us.zip").namelist() == [path.name]


def test_files_from_different_runs_agree(have, cli, home):
    a, b = have("edal", "A"), have("linear", "B")
    files = [home / "submissions" / f"sample_submission_EN_{task}.csv" for task in "AB"]
    cli("predict", a)
    assert "writes files that agree" in cli("predict", b).stderr
    cli("validate", *files, "--edition=sample", "--strict", code=1)
    cli("predict", "--task=B")
    cli("validate", *files, "--edition=sample", "--strict")


def test_predict_streams_in_order(have, cli, home, sample, monkeypatch):
    monkeypatch.setattr(labelling, "CHUNK", 7)
    run, texts = have("topk", "B"), sample().texts[:30]
    (home / "posts.jsonl").write_text(
        "".join(json.dumps({"id": f"00{n}", "text": t}) + "\n" for n, t in enumerate(texts))
    )
    cli("predict", "--input=posts.jsonl", "--output=out.csv", "--probabilities=p.csv")
    labels, probabilities = rows_of(home / "out.csv"), rows_of(home / "p.csv")
    assert [row["id"] for row in labels] == [row.pop("id") for row in probabilities] == [f"00{n}" for n in range(30)]
    assert [row["label"] for row in labels] == hasoc_kit.load(run).predict(texts)
    assert [row["label"] for row in labels] == [max(row, key=lambda label: float(row[label])) for row in probabilities]
    piped = cli("predict", run, "--input=-", input=(home / "posts.jsonl").read_text()).stdout
    assert piped == (home / "out.csv").read_text(encoding="utf-8")


def test_predict_refuses_to_lose_anything(have, cli, home):
    assert "hasoc-kit train" in cli("predict", code=1).stderr
    run, _ = have("linear", "A"), have("linear", "B")
    (home / "posts.txt").write_text("one post\nanother post\n")
    assert "same file" in cli("predict", run, "--input=posts.txt", "--output=posts.txt", code=1).stderr
    assert "--task" in cli("predict", "--output=both.csv", code=1).stderr
    assert run in cli("predict", "nobody", code=1).stderr


def test_results_are_sorted_and_keep_test_scores_apart(have, cli, home):
    for kind in [("linear", "A"), ("topk", "A"), ("edal", "A"), ("linear", "B")]:
        have(*kind)
    (home / "runs" / "junk").mkdir()
    cli("predict", "sample-en-A-topk", "--output=mine.csv")
    found = json.loads(cli("results", "--format=json").stdout)
    assert [(row["task"], -row["cv_macro_f1"]) for row in found] == sorted(
        (r["task"], -r["cv_macro_f1"]) for r in found
    )
    scored = json.loads(cli("score", "mine.csv", "--edition=sample", "--lang=en", "--json").stdout)["macro_f1"]
    assert {row["run"]: row["test_macro_f1"] for row in found if row["test_macro_f1"]} == {"sample-en-A-topk": scored}
    assert all(row["cv_interval"][0] < row["cv_macro_f1"] < row["cv_interval"][1] for row in found)
    assert [row["run"] for row in csv.DictReader(io.StringIO(cli("results", "--format=csv", "--task=b").stdout))] == [
        "sample-en-B-linear"
    ]
    for form in ("table", "markdown", "latex"):
        shown = cli("results", "--format", form, "--task=A")
        assert all(part in shown.stdout for part in (f"{scored:.4f}", "(chance)", "0.5000", "(majority class)"))
        assert "junk" in shown.stderr


def test_cells_stay_text():
    assert tables.as_csv(["=a"], [["@b"]]) == "'=a\n'@b\n"
    assert tables.markdown_text("<b>|x_y _z") == r"\<b\>\|x_y \_z"
    assert tables.latex_text(r"\input{x}_5%") == r"\textbackslash{}input\{x\}\_5\%"


def test_compare(have, trained, cli):
    linear, topk, other = have("linear"), have("topk"), have("linear", "B")
    assert json.loads(cli("compare", topk, topk, "--json").stdout)["p_value"] == 1
    found = json.loads(cli("compare", topk, linear, "--json").stdout)
    assert found["difference"] == pytest.approx(trained("topk").cv_macro_f1 - trained("linear").cv_macro_f1)
    assert "same posts" in cli("compare", linear, other, code=1).stderr


def test_an_ensemble_outlives_its_members_and_can_be_a_member(have, cli, home):
    names = have("linear"), have("topk")
    cli("ensemble", *names, "--name=mix")
    for name in names:
        shutil.rmtree(home / "runs" / name)
    cli("ensemble", "mix", have("edal-lstm"), "--name=nested")
    assert "60 rows" in cli("predict", "nested").stdout


def test_ensemble_refuses_unlike_members(have, cli, home, sample, write_posts):
    run, train = have("linear"), ("train", "--edition=sample", "--lang=en", "--model=linear", "--folds=3")
    cli(*train, "--split-seed=1", "--name=folds")
    cli(*train, "--train", write_posts(home / "part.csv", sample().take(range(200))), "--name=data")
    cli(*train, "--task=B", "--name=labels")
    for name in ("folds", "data", "labels"):
        assert f"differ in their {name}" in cli("ensemble", run, name, code=1).stderr
    assert "on sample_en_train.csv" in cli("predict", "--task=A").stderr


def test_explain(have, cli, home):
    run, text = have("edal-lstm"), "[bold]useless[/] \x1b[2J fool"
    (found,) = json.loads(cli("explain", run, text, "--json").stdout)
    assert (set(found), set(found["words"][0])) == (
        {"id", "label", "probabilities", "words"},
        {"text", "start", "end", "weight", "fall", "passage"},
    )
    assert "[bold]useless[/]  [2J fool" in cli("explain", run, text).stdout
    (home / "posts.csv").write_text("id,text\np1,one post\np2,another\n")
    assert [each["id"] for each in json.loads(cli("explain", run, "--input=posts.csv", "--json").stdout)] == [
        "p1",
        "p2",
    ]
    cli("explain", run, code=2)


def test_embed_fills_the_cache_that_train_reads(cli, home):
    (home / "more.txt").write_text("noch mehr Text für die Vektoren\n" * 5, encoding="utf-8")
    common = ("--edition=sample", "--lang=de", "--corpus=more.txt")
    assert [json.loads(cli("embed", *common, "--json").stdout)["cached"] for _ in range(2)] == [False, True]
    cli("train", *common, "--folds=2", "--set=epochs=1")
    assert len(list(home.glob("embeddings/*.safetensors"))) == 1


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name, cli):
    assert f"hasoc-kit {name}" in cli(name, "--help").stdout


def test_the_shell_completes_run_names(have, home):
    from click.shell_completion import ShellComplete

    from hasoc_kit.cli import main

    run = have("linear")
    assert [item.value for item in ShellComplete(main, {}, "hasoc-kit", "").get_completions(["predict"], "sam")] == [
        run
    ]


@pytest.fixture
def real_edition(cli, home, sample, write_posts):
    for split in ("train", "test"):
        file = write_posts(home / f"{split}.csv", sample("en", split))
        cli("data", "add", file, "--edition=hasoc2020", "--lang=en", "--split", split)
    cli("train", "--model=linear")


@pytest.mark.usefixtures("real_edition")
def test_the_demos_runs_stay_out_of_a_submission(cli, home):
    cli("train", "--edition=sample", "--lang=en", "--model=linear")
    cli("predict", "--zip")
    assert zipfile.ZipFile(home / "submissions" / "team.zip").namelist() == ["submission_EN_A.csv"]


@pytest.mark.usefixtures("real_edition")
def test_other_posts_never_replace_the_submission(cli, home):
    cli("predict", "--input=test.csv")
    before = (home / "submissions" / "submission_EN_A.csv").read_bytes()
    assert "train_submission_EN_A.csv" in cli("predict", "--input=train.csv").stdout
    assert (home / "submissions" / "submission_EN_A.csv").read_bytes() == before
    assert "name of a file" in cli("predict", "--output=runs", code=1).stderr
