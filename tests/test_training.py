import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

import hasoc_kit
from hasoc_kit.core.recipes import make_recipe
from hasoc_kit.core.task import load_task
from hasoc_kit.runs.folder import RunFolder
from hasoc_kit.training import fold_loop
from hasoc_kit.training.extra_data import gather_extra
from hasoc_kit.training.fold_loop import model_for
from hasoc_kit.training.folds import assign_folds
from hasoc_kit.training.job import Job
from hasoc_kit.training.split import Split
from hasoc_kit.util.workspace import Workspace

LINEAR = ("train", "--edition=sample", "--lang=en", "--model=linear")


def split_of(posts, folds=5):
    return Split(load_task("sample"), {("en", "train"): posts}, folds)


@given(st.lists(st.integers(0, 3), min_size=10, max_size=200), st.integers(2, 7), st.integers(0, 9))
def test_folds_are_stratified(labels, folds, seed):
    labels = np.array(labels)
    found = assign_folds(labels[:, None], np.arange(len(labels)), folds, seed)
    assert all(np.ptp(np.bincount(found[labels == label], minlength=folds)) <= 1 for label in set(labels))


def test_copies_share_a_fold_and_the_split_ignores_model_seed_and_subtask(sample):
    posts = sample().take([*range(200), *range(40)])
    posts = replace(
        posts, texts=posts.texts[:200] + [f"RT @x: {text} https://example.com" for text in posts.texts[200:]]
    )
    job = Job(split_of(posts), "en", "A", make_recipe("topk"))
    assert (job.split.assignment[:40] == job.split.assignment[200:]).all()
    other = replace(job, subtask="B", seed=7, recipe=make_recipe("linear", settings={"joint": False}))
    assert other.record.fold_hash == job.record.fold_hash
    assert (replace(job.split, seed=1).assignment != job.split.assignment).any()


def fold_three(posts, folder, like):
    job = Job(split_of(posts, 3), "en", "A", make_recipe("topk"))
    job.split.__dict__["assignment"] = like.arrays["folds"]
    fold_loop.train_folds(job, model_for(job, "cpu"), RunFolder(folder), Workspace(folder), [2])
    return (folder / "fold-3" / "weights.safetensors").read_bytes()


def test_one_fold_alone_equals_that_fold_of_a_run_and_never_sees_its_labels(trained, sample, tmp_path):
    run, posts = trained("topk"), sample()
    held = run.arrays["folds"] == 2
    wrong = {
        name: [values[i - 1] if held[i] else value for i, value in enumerate(values)]
        for name, values in posts.labels.items()
    }
    assert wrong != posts.labels
    assert (
        fold_three(replace(posts, labels=wrong), tmp_path, run)
        == (run.folder / "fold-3/weights.safetensors").read_bytes()
    )


def test_the_score_is_the_last_epochs(trained):
    run = trained("topk")
    assert [curve[-1]["macro_f1"]["A"] for curve in run.curves()] == run.scores["fold_macro_f1"]
    assert all(
        len(curve) == run.record.recipe["epochs"] and curve[0]["loss"] > curve[-1]["loss"] for curve in run.curves()
    )


def test_an_interrupted_run_resumes_at_the_unfinished_fold(trained, home, monkeypatch):
    train_fold, calls = fold_loop._train_fold, []

    def failing_once(job, model, features, fold, *rest):
        calls.append(fold)
        if calls.count(2) == 1 and fold == 2:
            raise KeyboardInterrupt
        train_fold(job, model, features, fold, *rest)

    monkeypatch.setattr(fold_loop, "cores", lambda: 1)
    monkeypatch.setattr(fold_loop, "_train_fold", failing_once)
    with pytest.raises(KeyboardInterrupt):
        hasoc_kit.train("A", "en", edition="sample", folds=3, device="cpu")
    assert not (home / "runs" / "sample-en-A-topk").exists()
    resumed = hasoc_kit.train("A", "en", edition="sample", folds=3, device="cpu")
    assert calls == [0, 1, 2, 2]
    np.testing.assert_array_equal(resumed.oof.probabilities, trained("topk").oof.probabilities)


def test_a_finished_run_is_never_silently_overwritten(cli, home):
    cli(*LINEAR, "--name=mine")
    record = home / "runs" / "mine" / "run.json"
    before = record.read_bytes()
    assert "already" in cli(*LINEAR, "--name=mine").stderr
    assert "--force" in cli(*LINEAR, "--name=mine", "--set=c=9", code=1).stderr
    assert record.read_bytes() == before
    cli(*LINEAR, "--name=mine", "--set=c=9", "--force")
    assert json.loads(record.read_text())["recipe"]["c"] == 9
    cli(*LINEAR)
    cli(*LINEAR, "--seed=1")
    assert len(list((home / "runs").iterdir())) == 3


def test_settings_override_the_config_file(cli, home):
    (home / "mine.toml").write_text("c = 3\nlowercase = false\n")
    cli(*LINEAR, "--name=r", "--config=mine.toml", "--set", "c=0.5")
    recipe = json.loads((home / "runs/r/run.json").read_text())["recipe"]
    assert (recipe["c"], recipe["lowercase"]) == (0.5, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "--lang=de"), "data add"),
        (("train", "--lang=de", "--train=nowhere.csv"), "nowhere.csv"),
        ((*LINEAR, "--folds=600", "--task=B"), "too few different posts for 600 folds"),
        ((*LINEAR, "--folds=1"), "2 or more"),
        ((*LINEAR, "--task=C"), "no subtask 'C'"),
        ((*LINEAR, "--set=balanse=1"), "Did you mean balance?"),
        ((*LINEAR, "--set=c=nan"), "cannot be 'nan'"),
        ((*LINEAR, "--recipe=best"), "no recipe 'best'"),
        ((*LINEAR, "--name=../out"), "cannot be called"),
        ((*LINEAR, "--device=tpu"), "no device 'tpu'"),
        ((*LINEAR, "--config=none.toml"), "none.toml"),
        ((*LINEAR[:3], "--vectors=none.bin"), "none.bin"),
        ((*LINEAR[:3], "--set=width=50"), "residual"),
        pytest.param(
            (*LINEAR, "--device=cuda"),
            "no CUDA",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="has a GPU"),
        ),
    ],
)
def test_bad_input_gets_a_message_and_leaves_nothing(arguments, message, cli, home):
    assert message in cli(*arguments, code=1).stderr
    assert not list(home.glob("runs/*"))


@pytest.mark.parametrize("name", ["run.json", "fold-2/weights.safetensors", "shared/lexicon.safetensors"])
@pytest.mark.parametrize("damage", ["delete", "cut", "flip"])
def test_a_damaged_run_is_named(name, damage, trained, cli, home):
    path = shutil.copytree(trained("linear").folder, home / "runs" / "broken") / name
    content = path.read_bytes()
    path.unlink()
    if damage != "delete":
        path.write_bytes(content[:50] if damage == "cut" else content[:-2] + bytes([content[-2] ^ 1]) + content[-1:])
    assert f"{name} is missing or damaged" in cli("predict", "broken", code=1).stderr
    assert not list(home.glob("submissions/*"))


@pytest.mark.parametrize(("most", "rows"), [(1000, [200, 30]), (100, [70, 30]), (40, [20, 20])])
def test_large_sources_of_extra_data_are_sampled_down(most, rows, cli, home, sample, write_posts, monkeypatch):
    monkeypatch.setattr("hasoc_kit.training.extra_data.MOST_POSTS", most)
    for edition, part in (("hasoc2020", range(200)), ("hasoc2021", range(200, 230))):
        file = write_posts(home / f"{edition}.csv", sample("de").take(part))
        cli("data", "add", file, "--edition", edition, "--lang=en", "--split=train")
    extra = gather_extra(Workspace(home), split_of(sample()), False)
    assert [source["rows"] for source in extra.sources] == rows


def test_extra_data_holds_no_copy_of_a_training_or_test_post(cli, home, sample, write_posts):
    own, test, german = sample(), sample("en", "test"), sample("de")
    retweets = [f"RT @someone: {text}" for text in own.texts[:30] + test.texts[:20]]
    write_posts(home / "other.csv", replace(german, texts=retweets + german.texts[50:]))
    write_posts(home / "held.csv", sample("de", "test"))
    cli("data", "add", "other.csv", "--edition=hasoc2020", "--lang=en", "--split=train")
    cli("data", "add", "held.csv", "--edition=hasoc2020", "--lang=en", "--split=test")
    extra = gather_extra(Workspace(home), split_of(own), False)
    assert extra.examples.posts.texts == german.texts[50:]

    run = hasoc_kit.train("A", "en", edition="sample", folds=2, epochs=1, extra_data=True)
    (source,) = run.record.extra_data
    assert (source["edition"], source["rows"], source["copies_removed"]) == ("hasoc2020", len(german) - 50, 50)
    assert load_file(run.folder / "shared" / "start.safetensors")["encoder.table.rows"].any()
    assert not hasoc_kit.train("A", "en", edition="sample", folds=2, epochs=1).record.extra_data


def test_light_commands_never_import_torch(cli, home):
    cli(*LINEAR)
    cli("predict")
    script = """import sys; from hasoc_kit.cli import main
for line in "--help", "results", "score submissions/sample_submission_EN_A.csv --edition sample --lang en", "predict":
    main(line.split(), standalone_mode=False)
sys.exit("torch" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("folder", "lang", "task", "rows"),
    [
        ("hasoc2020", "de", "B", 526),
        ("hasoc2019", "hi", "C", 1318),
        ("germeval2018", "de", "B", 3532),
        ("olid", "en", "C", 213),
    ],
)
def test_each_edition_trains_and_predicts(folder, lang, task, rows, real_data, cli, home):
    cli("data", "add", real_data / folder)
    cli("train", "--lang", lang, "--task", task, "--model=linear", "--folds=2")
    assert f"{rows:,} rows" in cli("predict").stdout
    cli("validate", *(path for path in (home / "submissions").iterdir() if path.suffix != ".json"), "--strict")
