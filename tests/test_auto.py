import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import hasoc_kit
from hasoc_kit import HasocError
from hasoc_kit.autopilot import trainer
from hasoc_kit.autopilot.budget import seconds_of
from hasoc_kit.autopilot.plan import Option, best_plan
from hasoc_kit.autopilot.portfolio import Member, portfolio
from hasoc_kit.core.recipes.pretrained import ListedModel
from hasoc_kit.models.networks.network import Network
from hasoc_kit.training import encoder_choice, fold_loop
from hasoc_kit.training.settling import settle_recipe
from hasoc_kit.util.cancellation import Cancelled, CancelToken

AUTO = ("auto", "--edition=sample", "--lang=en", "--folds=3")


@pytest.fixture
def small_portfolio(monkeypatch, encoders):
    """One member of each kind, so that no test depends on the clock."""

    def portfolio(listed, gpu):
        sizes = [
            Member(label, "edal", gain, {"encoder": entry.name, "epochs": epochs}, "fast")
            for entry in listed
            for label, gain, epochs in (("huge", 0.5, 100_000), ("edal", 0.01, 1))
        ]
        return [
            [Member("topk", "topk", 0.5 + bool(extra), {"epochs": 1}, extra=extra) for extra in (1000, 0)],
            *[sizes] * bool(sizes),
        ]

    monkeypatch.setattr(
        encoder_choice, "PRETRAINED", [ListedModel(str(encoders()), ("multilingual",), "MIT", 0, "nothing")]
    )
    monkeypatch.setattr(trainer, "portfolio", portfolio)


def models(cli):
    return {row["run"].split("-", 3)[3] for row in json.loads(cli("results", "--format=json").stdout)}


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("30m", 1800), ("1h 30min", 5400), ("0.5H", 1800), (7, 7)])
def test_budgets(text, seconds):
    assert seconds_of(text) == seconds


@pytest.mark.parametrize("text", ["30", "soon", "0s", "-5m", "", float("nan")])
def test_bad_budgets(text):
    with pytest.raises(HasocError, match="no length of time"):
        seconds_of(text)


@pytest.mark.parametrize("gpu", [False, True])
@pytest.mark.parametrize("lang", ["en", "de", "hi"])
def test_members_are_valid_and_differ(lang, gpu):
    listed = encoder_choice.default_encoders("edal", lang, None, labelled=True, gpu=gpu)
    members = [member for sizes in portfolio(listed, gpu) for member in sizes]
    recipes = {(settle_recipe(m.model, m.preset, m.settings, lang, gpu)[0], m.seed, m.extra) for m in members}
    assert len(recipes) == len(members) > 3


@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), max_size=3), max_size=4), st.integers(0, 20))
def test_the_plan_gains_the_most_that_fits(choices, seconds):
    options = [[Option(None, None, gain / 100, time) for gain, time in sizes] for sizes in choices]
    plans = itertools.product(*([(0, 0), *sizes] for sizes in choices))
    most = max(sum(gain for gain, _ in plan) for plan in plans if sum(time for _, time in plan) <= seconds)
    found = best_plan(options, seconds)
    assert sum(each.seconds for each in found) <= seconds
    assert sum(each.gain for each in found) == pytest.approx(most / 100)


def test_work_under_a_cancelled_token_stops_and_leaves_no_run(home):
    with pytest.raises(Cancelled), CancelToken(-1).applied():
        hasoc_kit.train("A", "en", edition="sample", model="linear")
    assert not list(home.glob("runs/[!.]*"))
    assert hasoc_kit.train("A", "en", edition="sample", model="linear")


def test_a_tiny_budget_still_gives_valid_files(cli, home):
    assert "sample-en-B-auto" in cli(*AUTO, "--budget=0.001s").stdout
    assert {row["model"] for row in json.loads(cli("results", "--format=json").stdout)} == {"linear", "ensemble"}
    files = sorted(home.glob("submissions/*.csv"))
    assert len(files) == 2
    cli("validate", *files, "--edition=sample", "--strict")


@pytest.mark.usefixtures("small_portfolio")
def test_auto_fits_members_to_the_budget_and_reuses_them(cli, home, encoders, monkeypatch):
    said = cli(*AUTO, "--budget=10m", "--encoder", encoders()).stderr
    assert said.index("Plan for the") < said.index("Training topk") < said.index("no further member is expected")
    assert models(cli) == {"linear", "topk", "edal", "auto"}
    for subtask in "AB":
        scores = hasoc_kit.results(task=subtask).set_index("run").cv_official
        assert scores[f"sample-en-{subtask}-auto"] == scores.max()
    assert "sample-en-B-edal" not in hasoc_kit.load("sample-en-B-auto").run.record.members  # a random encoder
    before = {path: path.read_bytes() for path in home.glob("submissions/*.csv")}
    monkeypatch.setattr(fold_loop, "_train_fold", None)
    cli(*AUTO, "--budget=10m", "--encoder", encoders())
    assert {path: path.read_bytes() for path in home.glob("submissions/*.csv")} == before


@pytest.mark.usefixtures("small_portfolio")
def test_auto_goes_on_without_a_default_encoder_but_not_without_a_named_one(cli, home, monkeypatch):
    (home / "empty").mkdir()
    (home / "empty" / "config.json").write_text("{}")
    monkeypatch.setattr(
        encoder_choice, "PRETRAINED", [ListedModel(str(home / "empty"), ("multilingual",), "MIT", 0, "nothing")]
    )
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
    assert hasoc_kit.load("sample-en-A-topk-extra").run.record.extra_data[0]["copies_removed"] == 100
    assert a.cv_macro_f1 == pytest.approx(0.5, abs=0.08)
    assert b.cv_macro_f1 == pytest.approx(0.25, abs=0.07)
    assert not hasoc_kit.auto("en", extra_data=False, **options).runs[0].record.extra_data


def test_a_member_that_runs_out_of_memory_is_left_out(cli, home, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(trainer, "portfolio", lambda *_: [[Member("topk", "topk", 0.1)]])
    monkeypatch.setattr(Network, "forward", fail)
    assert "Going on without topk. The network ran out of memory" in cli(*AUTO, "--budget=40s").stderr
    assert len(list(home.glob("submissions/*.csv"))) == 2


def test_auto_trains_again_without_the_test_posts_that_its_extra_data_held(cli, cases, monkeypatch):
    monkeypatch.setattr(trainer, "portfolio", lambda *_: [[Member("topk", "topk", 1, {"epochs": 1}, extra=1000)]])
    cli("data", "add", cases / "runs/en_train.csv")
    cli("tasks", "new", "other", "--from", cases / "runs/overlap_train.csv", "--lang=en")
    cli("data", "add", cases / "runs/overlap_train.csv", "--edition=other")
    cli("auto", "--budget=40s", "--folds=2")
    cli("data", "add", cases / "runs/en_test.csv")
    assert "Passing over hasoc2020-en-A-topk-extra: it learnt 23 of the 24 test posts" in cli("predict").stderr
    cli("auto", "--budget=40s", "--folds=2")
    learnt = hasoc_kit.results(task="A", model="topk").set_index("run").test_posts_learnt.to_dict()
    assert learnt == {"hasoc2020-en-A-topk-extra": 23, "hasoc2020-en-A-topk-extra-2": 0}
    assert "saw-test" not in json.loads(Path("submissions/submission_EN_A.csv.json").read_text())["flags"]


def test_b_alone_agrees_with_the_file_of_a(cli, home):
    cli("train", "--edition=sample", "--lang=en", "--folds=2", "--set=epochs=1")
    cli("predict")
    cli(*AUTO, "--task=B", "--budget=0.001s")
    cli("validate", *home.glob("submissions/*.csv"), "--edition=sample", "--strict")
