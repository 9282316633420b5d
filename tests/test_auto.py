import json
from dataclasses import replace

import numpy as np
import pytest
import torch

import hasoc_kit
from hasoc_kit import HasocError
from hasoc_kit.autopilot import pilot as autopilot
from hasoc_kit.autopilot.budget import OutOfTime, seconds_of, within
from hasoc_kit.autopilot.portfolio import Member, members
from hasoc_kit.core.recipes import make_recipe
from hasoc_kit.core.recipes.encoders import ENCODERS
from hasoc_kit.models.networks.network import Network
from hasoc_kit.training import fold_loop
from hasoc_kit.util import progress

AUTO = ("auto", "--edition=sample", "--lang=en", "--folds=3")


@pytest.fixture
def small_portfolio(monkeypatch):
    """One member of each kind, so that no test depends on the clock."""
    huge = Member("huge", "edal", {"epochs": 100_000}, "fast", stand_in=Member("edal", "edal", {"epochs": 1}, "fast"))
    chosen = [Member("linear", "linear"), Member("topk", "topk", extra=True), huge]
    monkeypatch.setattr(autopilot, "members", lambda lang, gpu: chosen)


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("30m", 1800), ("1h 30min", 5400), ("0.5H", 1800), (7, 7)])
def test_budgets(text, seconds):
    assert seconds_of(text) == seconds


@pytest.mark.parametrize("text", ["30", "soon", "0s", "-5m", "", float("nan")])
def test_bad_budgets(text):
    with pytest.raises(HasocError, match="no length of time"):
        seconds_of(text)


@pytest.mark.parametrize("gpu", [False, True])
@pytest.mark.parametrize("lang", ["en", "de", "hi"])
def test_members_are_valid_and_start_with_the_defaults(lang, gpu):
    recipes = [
        (make_recipe(each.model, each.preset, each.settings), each.seed, each.extra) for each in members(lang, gpu)
    ]
    assert recipes[:3] == [(make_recipe(model), 0, False) for model in ("linear", "topk", "edal")]
    assert len(set(recipes)) == len(recipes)


def test_work_past_the_deadline_stops_and_leaves_no_run(home):
    before = progress.reporter
    with pytest.raises(OutOfTime), within(-1):
        hasoc_kit.train("A", "en", edition="sample", model="linear")
    assert progress.reporter is before
    assert not list(home.glob("runs/[!.]*"))


def test_a_tiny_budget_still_gives_valid_files(cli, home):
    assert "sample-en-B-auto" in cli(*AUTO, "--budget=0.001s").stdout
    assert {row["model"] for row in json.loads(cli("results", "--format=json").stdout)} == {"linear", "ensemble"}
    files = sorted(home.glob("submissions/*.csv"))
    assert len(files) == 2
    cli("validate", *files, "--edition=sample", "--strict")


@pytest.mark.usefixtures("small_portfolio")
def test_auto_fits_members_to_the_budget_and_reuses_them(cli, home, encoders, monkeypatch):
    cli(*AUTO, "--budget=10m", "--encoder", encoders())
    record = json.loads((home / "runs/sample-en-B-auto/run.json").read_text())
    assert record["members"] == [f"sample-en-B-{label}" for label in ("linear", "topk", "edal")]
    before = {path: path.read_bytes() for path in home.glob("submissions/*.csv")}
    monkeypatch.setattr(fold_loop, "_train_fold", None)
    cli(*AUTO, "--budget=10m", "--encoder", encoders())
    assert {path: path.read_bytes() for path in home.glob("submissions/*.csv")} == before


@pytest.mark.usefixtures("small_portfolio")
def test_auto_goes_on_without_a_default_encoder_but_not_without_a_named_one(cli, home, monkeypatch):
    (home / "empty").mkdir()
    monkeypatch.setitem(ENCODERS, "en", str(home / "empty"))
    assert "Going on without this encoder" in cli(*AUTO, "--budget=10m").stderr
    assert "--encoder DIR" in cli(*AUTO, "--budget=10m", "--encoder=empty", code=1).stderr


@pytest.mark.usefixtures("small_portfolio")
def test_shuffled_labels_score_at_chance(cli, home, sample, write_posts, encoders):
    """Each post is there twice, and the extra data holds it again with the same label: any leak would show."""
    posts = sample()
    order = np.random.default_rng(0).permutation(len(posts))
    shuffled = replace(posts, labels=posts.take(order).labels)
    doubled = shuffled.take([*range(len(posts))] * 2)
    write_posts(home / "shuffled.csv", replace(doubled, ids=[str(row) for row in range(len(doubled))]))
    german = sample("de").take(range(100, 241))
    leaky = replace(shuffled, texts=[f"RT @someone: {text}" for text in posts.texts[:100]] + german.texts)
    cli("data", "add", write_posts(home / "x.csv", leaky), "--edition=hasoc2020", "--lang=en", "--split=train")

    options = {"edition": "sample", "train": "shuffled.csv", "folds": 3, "encoder": encoders(), "budget": "10m"}
    a, b = hasoc_kit.auto("en", **options).runs
    assert a.record.extra_data[0]["copies_removed"] == 100
    assert a.cv_macro_f1 == pytest.approx(0.5, abs=0.08)
    assert b.cv_macro_f1 == pytest.approx(0.25, abs=0.07)
    assert not hasoc_kit.auto("en", extra_data=False, **options).runs[0].record.extra_data


def test_a_member_that_runs_out_of_memory_is_left_out(cli, home, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(autopilot, "members", lambda lang, gpu: [Member("linear", "linear"), Member("topk", "topk")])
    monkeypatch.setattr(Network, "forward", fail)
    assert "Going on without topk. The network ran out of memory" in cli(*AUTO).stderr
    assert len(list(home.glob("submissions/*.csv"))) == 2


def test_b_alone_agrees_with_the_file_of_a(cli, home):
    cli("train", "--edition=sample", "--lang=en", "--folds=2", "--set=epochs=1")
    cli("predict")
    cli(*AUTO, "--task=B", "--budget=0.001s")
    cli("validate", *home.glob("submissions/*.csv"), "--edition=sample", "--strict")
