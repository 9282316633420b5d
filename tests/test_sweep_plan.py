"""What a sweep's file and flags come to, before anything is trained."""

import json

import pytest

from hasoc_kit.sweeps import sweep
from hasoc_kit.sweeps.plan import plan
from hasoc_kit.sweeps.space import candidates
from hasoc_kit.sweeps.spec import make_spec
from hasoc_kit.util.workspace import Workspace

SAMPLE = ["--edition", "sample", "--lang", "de", "--device", "cpu"]


def tried(**keys):
    return [(each.model, each.preset, each.settings) for each in candidates(make_spec(None, keys))]


def test_settings_and_recipes_go_to_the_models_that_have_them():
    settings = {"c": "1,4", "balance": 0.5, "topk": {"k": "2..3", "balance": 0}}
    assert tried(model="linear,topk", recipe="paper", settings=settings) == [
        ("linear", None, {"balance": 0.5, "c": 1}),
        ("linear", None, {"balance": 0.5, "c": 4}),
        ("topk", "paper", {"balance": 0, "k": 2}),
        ("topk", "paper", {"balance": 0, "k": 3}),
    ]


def test_a_search_is_seeded_distinct_and_can_be_extended():
    settings = {"lr": "1e-4..1e-2:log", "k": "2..4", "residual": [True, False], "dropout": "0..0.5"}
    draws = tried(settings=settings, trials=200)
    assert len(set(map(repr, draws))) == 200
    assert tried(settings=dict(reversed(settings.items())), trials=5) == draws[:5]
    assert tried(settings=settings, trials=5, search_seed=1) != draws[:5]
    rates = sorted(each["lr"] for _, _, each in draws)
    assert 1e-4 <= rates[0] < 5e-4 < rates[100] < 2e-3 < rates[-1] <= 1e-2
    assert {each["k"] for _, _, each in draws} == {2, 3, 4}


def test_a_search_ends_when_the_space_is_used_up():
    assert sorted(each["k"] for _, _, each in tried(settings={"k": "1..3"}, trials=50)) == [1, 2, 3]


def test_flags_override_the_file_and_its_paths_are_its_own(cli, home, tmp_path):
    (tmp_path / "own.vec").write_text("a 1 2\n")
    (tmp_path / "sweep.toml").write_text(
        'edition = "sample"\nlang = "all"\ntask = "all"\nseed = [7]\n[settings.topk]\nk = [9]\nvectors = "own.vec"\n'
    )
    flags = ["--seed", "0..1", "--set", "k=2", "--set", "k=3,3.0", "--device", "cpu", "--dry-run", "--json"]
    runs = json.loads(cli("sweep", tmp_path / "sweep.toml", *flags).stdout)["runs"]
    assert sorted((run["lang"], run["task"], run["seed"], run["settings"].get("k", 3)) for run in runs) == [
        (lang, task, seed, k) for lang in ("de", "en") for task in "AB" for seed in (0, 1) for k in (2, 3)
    ]
    assert {run["settings"]["vectors"] for run in runs} == {str(tmp_path / "own.vec")}
    assert not (home / "runs").exists()


def test_names_are_short_and_tell_the_runs_apart(home):
    many = {"lr": [2e-3, 3e-3], "batch_size": 8, "weight_decay": 0.5, "vector_epochs": 1, "max_tokens": 32}
    keys = {"edition": "sample", "lang": "de", "device": "cpu", "dry_run": True}
    labels = [trial.label for trial in sweep(recipe="default,paper", seed=[0, 2], settings={"k": 2}, **keys)]
    assert labels == ["topk-k=2", "topk-k=2-seed2", "topk-paper-k=2", "topk-paper-k=2-seed2"]
    long = {trial.label for trial in sweep(settings=many, **keys)}
    assert [len(label) for label in long] == [13, 13]


def test_edal_gets_the_recipe_for_the_workers_device(home):
    spec = make_spec(None, {"edition": "sample", "lang": "de", "model": "edal"})
    assert [plan(spec, Workspace(home), cuda)[0].job.preset for cuda in (False, True)] == ["fast", "full"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model linear,bert", "no model 'bert'"),
        ("--model linear --recipe paper", "no recipe 'paper'"),
        ("--set epoch=1,2", "Did you mean epochs?"),
        ("--set edal.lam=1", "Add the model"),
        ("--model linear,topk --set linear.k=1", "linear has no setting 'k'"),
        ("--set epochs=1,many", "cannot be 'many'"),
        ("--set lr=0.001..0.01", "--trials"),
        ("--set lr=0.1..0.01 --trials 2", "LOW..HIGH"),
        ("--set dropout=0..0.5:log --trials 2", "above 0"),
        ("--set k=1..200 --set pool=1..200", "40,000 runs"),
        ("--set vectors=gone.vec", "gone.vec, which does not exist"),
        ("--set corpus=gone.txt", "gone.txt, which does not exist"),
        ("--model edal --set encoder=./gone", "no folder"),
        ("--model linear --extra-data", "Only networks"),
        ("--task A,C", "C"),
        ("--lang fr", "fr"),
        ("--seed 1,x", "seed is ['1', 'x']"),
        ("--seed 3..1", "LOW..HIGH"),
        ("--seed -1", "seed from 0"),
        ("--trials 0", "trials is 0"),
        ("--folds 1", "2 or more folds"),
        ("--jobs 0", "--jobs 0"),
        ("--device cuda:99", "cuda:99"),
        ("--device cuda:0 --ray 127.0.0.1:1", "Ray chooses"),
        ("gone.toml", "gone.toml"),
    ],
)
def test_bad_flags_are_refused_before_training(cli, home, flags, message):
    assert message in cli("sweep", *SAMPLE[:4], *flags.split(), code=1).output
    assert not (home / "runs").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds = [1]", "Did you mean seed?"),
        ("lr = [1]", "under [settings]"),
        ("model = []", "no value for model"),
        ("settings = 3", "Write a table"),
        ("folds = [3, 5]", "folds is [3, 5]"),
        ("[settings.topk]\nlr = {low = 1}", "Expected `float`"),
        ("model = topk", "not TOML"),
    ],
)
def test_bad_files_are_refused(cli, home, text, message):
    (home / "sweep.toml").write_text(text)
    assert message in cli("sweep", "sweep.toml", *SAMPLE, code=1).output
