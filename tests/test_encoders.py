"""One contract for every family of pretrained encoder."""

import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from functools import partialmethod
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from tiny_encoders import FAMILIES

import hasoc_kit
from hasoc_kit import HasocError
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import make_recipe
from hasoc_kit.core.targets import Examples, Gold, Target
from hasoc_kit.core.text import Preprocessing, Tokenizer
from hasoc_kit.models import model_class
from hasoc_kit.models.base import BuildInputs, FitCallbacks
from hasoc_kit.models.edal import transformer as edal
from hasoc_kit.models.encoders import backbone, state_cache
from hasoc_kit.models.encoders.frozen_pass import FrozenPass
from hasoc_kit.models.networks.devices import CPU
from hasoc_kit.util.workspace import Workspace

SPLITTABLE = [family for family in FAMILIES if family != "albert"]
TEXTS = ["a short one", "Größe und ein deutlich längerer Text, mit Komma 😂", "", "x"]


@pytest.fixture
def passes(monkeypatch):
    """The titles of the frozen passes that are really computed."""
    titles, run = [], FrozenPass._run
    monkeypatch.setattr(state_cache, "_recent", {})
    monkeypatch.setattr(FrozenPass, "_run", lambda self, title, *rest: titles.append(title) or run(self, title, *rest))
    return titles


def train(encoder, **options):
    options = {"epochs": 1, "folds": 2, "batch_size": 64, "schedule": "constant", "device": "cpu"} | options
    return hasoc_kit.train("B", "en", edition="sample", model="edal", encoder=encoder, **options)


@pytest.mark.parametrize("family", SPLITTABLE)
def test_cached_layers_and_padding_give_the_whole_models_states(family, encoders, tmp_path):
    recipe = make_recipe("edal", "fast", {"encoder": encoders(family), "frozen": 0.5, "depth": 1})
    model = edal.Edal(recipe, [Target("A", ("no", "yes"))], "cpu")
    model.build(tmp_path, BuildInputs(Posts.of(TEXTS), None, "en", 0, Workspace(tmp_path)))
    posts = model.encode(Posts.of(TEXTS), tmp_path)
    states, _ = model.network(2).eval().encoder(posts, np.arange(len(TEXTS)))
    for row, start, length in zip(states, posts.starts, posts.lengths, strict=True):
        whole = model.backbone.on_device()(input_ids=torch.tensor(posts.ids[None, start : start + length]))
        torch.testing.assert_close(row[:length], whole.last_hidden_state[0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("family", "recipe"), [*((f, "fast") for f in SPLITTABLE), ("xlnet", "full"), ("albert", "paper")]
)
def test_train_predict_explain(family, recipe, encoders, home):
    classifier = hasoc_kit.load(train(encoders(family), recipe=recipe))
    np.testing.assert_allclose(classifier.predict_proba(TEXTS).sum(1), 1)
    words = classifier.explain("Such a rotten Größenwahn").words
    assert [word.text for word in words] == ["Such", "a", "rotten", "Größenwahn"]
    assert all(word.weight > 1e-3 for word in words)


def test_shared_layers_cannot_be_split(encoders, home):
    with pytest.raises(HasocError, match="--recipe full"):
        train(encoders("albert"))


def test_a_run_holds_only_tuned_weights_and_outlives_its_encoder_folder(encoders, home):
    folder = shutil.copytree(encoders(), home / "encoder")
    run = train(folder)
    before = hasoc_kit.load(run).predict_proba(TEXTS)
    weights = load_file(run.folder / "fold-1" / "weights.safetensors")
    assert all(name.startswith("head.") or name.endswith((".up", ".down")) for name in weights)
    assert all(value.any() for name, value in weights.items() if name.endswith(".up"))
    shutil.rmtree(folder)
    np.testing.assert_array_equal(hasoc_kit.load(run).predict_proba(TEXTS), before)


def test_frozen_layers_run_once_for_all_folds_seeds_and_lambdas(encoders, home, passes):
    first, second = train(encoders()), train(encoders(), seed=1, lam=1, joint=False)
    assert passes == ["Frozen layers"]
    assert not np.array_equal(first.oof.probabilities, second.oof.probabilities)
    hasoc_kit.load(first).predict(TEXTS)
    assert passes == ["Frozen layers"] * 2


@pytest.mark.parametrize("order", [("probe", "edal"), ("edal", "probe")])
def test_probe_and_edal_share_one_pass(order, encoders, home, passes):
    options = {"edition": "sample", "encoder": encoders(), "folds": 2, "device": "cpu"}
    runs = [
        train(encoders()) if name == "edal" else hasoc_kit.train("B", "en", model=name, **options) for name in order
    ]
    assert passes == ["Frozen layers", "Upper layers"]
    hasoc_kit.load(hasoc_kit.ensemble(runs), device="cpu").predict(TEXTS)
    assert passes == ["Frozen layers", "Upper layers"] * 2


def test_extra_data_is_learnt_once_for_all_seeds_and_epochs(encoders, tmp_path, monkeypatch):
    targets, learnt, real = (Target("A", ("no", "yes")),), [], edal.Edal._train
    monkeypatch.setattr(edal.Edal, "_train", lambda *args: learnt.append(1) or real(*args))

    def is_learnt(labels=(0, 1, 0, 1), seed=0, **settings):
        extra = Examples(Posts.of(TEXTS), targets, Gold.of(targets, np.array(labels)[:, None]))
        model = edal.Edal(make_recipe("edal", None, {"encoder": encoders()} | settings), targets, "cpu")
        inputs, before = BuildInputs(Posts.of(["own"]), extra, "en", seed, Workspace(tmp_path)), len(learnt)
        is_free = model.estimate(inputs, 2) == model.estimate(replace(inputs, extra=None), 2)
        model.build(tmp_path / "run", inputs)
        assert is_free == (len(learnt) == before)
        return not is_free

    assert is_learnt()
    assert not is_learnt(seed=1, epochs=5)
    assert is_learnt(labels=(1, 1, 0, 0))
    assert is_learnt(depth=1)


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setattr(state_cache, "MOST_BYTES", 100)
    for age, key in enumerate("abc"):
        rows = np.full((5, 2), age, np.float32)
        found = state_cache.cached_states(tmp_path, key, (5, 2), rows.dtype, lambda put, rows=rows: put(0, rows))
        np.testing.assert_array_equal(found, rows)
        os.utime(tmp_path / f"states-{key}.bin", (age, age))
    assert sorted(path.name for path in tmp_path.glob("*.bin")) == ["states-b.bin", "states-c.bin"]


def test_lambda_sharpens_attention_on_offensive_posts(encoders, home, sample):
    def entropy(lam):
        run, posts = train(encoders(), lam=lam, epochs=6, head_lr=0.03, lr=0.003), sample()
        offensive = [text for text, label in zip(posts.texts, posts.labels["A"], strict=True) if label == "HOF"]
        found = hasoc_kit.load(run).explain_many(offensive)
        return np.mean([-sum(word.weight * np.log(word.weight) for word in each.words) for each in found])

    assert entropy(10) < entropy(0)


def test_a_wide_encoder_works_in_bfloat16(encoders, home, monkeypatch):
    monkeypatch.setattr(backbone, "NARROW", 48)
    monkeypatch.setattr(backbone, "fastest_precision", lambda device: torch.bfloat16)
    run = train(encoders("bert", 48))
    mixed = hasoc_kit.load(run).predict_proba(TEXTS)
    monkeypatch.undo()
    backbone._remembered.cache_clear()
    assert run.record.facts["encoder"]["precision"] == "bfloat16"
    np.testing.assert_allclose(hasoc_kit.load(run).predict_proba(TEXTS), mixed, atol=0.02)


def test_a_config_without_a_model_type_loads(encoders, home):
    folder = shutil.copytree(encoders(), home / "old")
    config = json.loads((folder / "config.json").read_text()) | {"architectures": ["BertForMaskedLM"]}
    del config["model_type"]
    (folder / "config.json").write_text(json.dumps(config))
    assert train(folder).record.facts["encoder"]["name"] == str(folder)


@pytest.mark.parametrize("change", [{"num_hidden_layers": 5}, {"intermediate_size": 80}, {"model_type": "distilbert"}])
def test_weights_that_do_not_match_are_refused(change, encoders, home):
    folder = shutil.copytree(encoders(), home / "mixed")
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | change))
    with pytest.raises(HasocError, match="would be random"):
        train(folder)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("settings", [{"recipe": "fast"}, {"recipe": "full"}])
def test_no_folder_is_renamed_while_a_file_in_it_is_mapped(settings, encoders, home, monkeypatch):
    renamed = []

    def checked(source, rename, target):
        renamed.append(source)
        assert f"{source}/" not in Path("/proc/self/maps").read_text()
        return rename(source, target)

    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, partialmethod(checked, getattr(Path, name)))
    hasoc_kit.load(train(encoders(), **settings)).predict(TEXTS)
    assert train(encoders(), force=True, **settings).folder in renamed


@pytest.mark.parametrize("family", ["bert", "roberta", "xlnet"])
def test_a_context_makes_the_tokenizers_own_pair_and_never_shortens_the_post(family, encoders):
    loaded, words = backbone.Backbone.load(str(encoders(family)), CPU, rounded=True), Tokenizer(Preprocessing())
    posts = Posts.of(["you fool", "so true " * 400, "fine"], ["the bus\nis late", "old " * 900 + "new", ""])
    alone, paired = (loaded.split(posts, words, 600, room) for room in (0, 64))
    short, _, plain = np.split(paired.ids, paired.starts[1:])
    expected = loaded.pretrained.tokenizer("you fool", "the bus is late")
    assert short.tolist() == expected["input_ids"]
    assert family != "bert" or paired.segments[: len(short)].tolist() == expected["token_type_ids"]
    np.testing.assert_array_equal(plain, alone.ids[alone.starts[2] :])
    np.testing.assert_array_equal(paired.ids[paired.words >= 0], alone.ids[alone.words >= 0])
    assert family == "xlnet" or paired.lengths.max() <= loaded.config.max_position_embeddings - 2
    end = loaded.split(posts.take([1]), words, 8, 4).ids
    assert "new" in loaded.pretrained.tokenizer.decode(end)


@pytest.mark.parametrize(("name", "family"), [("edal", "bert"), ("edal", "gpt2"), ("probe", "bert")])
@pytest.mark.parametrize("context", [True, False])
def test_a_label_that_only_the_context_tells_is_learnt(name, family, context, encoders, tmp_path):
    posts, targets = Posts.of(["so true"] * 32, ["what a fool", "the bus is late"] * 16), [Target("A", ("no", "yes"))]
    settings = {"encoder": encoders(family), "context": context, "frozen": 0}
    settings |= {"epochs": 30, "schedule": "constant", "lr": 0.005, "dropout": 0} if name == "edal" else {}
    model = model_class(name)(make_recipe(name, None, settings), targets, "cpu")
    model.build(tmp_path, BuildInputs(posts, None, "en", 0, Workspace(tmp_path)))
    model.open(tmp_path)
    gold = Gold.of(targets, np.arange(32)[:, None] % 2)
    fold = model.load(model.fit(model.encode(posts), gold, 0, FitCallbacks(lambda share: None)))
    first, second = fold(model.encode(posts.take([0, 1])))[:, 1]
    assert (first, second) == pytest.approx((0, 1) if context else (second, first), abs=0.3 if context else 1e-6)
    assert np.isfinite(fold(model.encode(Posts.of(["no context here", ""])))).all()
    if name == "edal":
        (weights,) = model.attention([fold], posts.take([0]))
        assert (len(weights), weights.sum()) == (2, pytest.approx(1))


def test_remote_code_is_not_run(encoders, home):
    folder = shutil.copytree(encoders(), home / "custom")
    (folder / "own.py").write_text(f"open({str(home / 'ran')!r}, 'w')")
    auto = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": auto}))
    with pytest.raises(HasocError, match="could not be loaded"):
        train(folder)
    assert not (home / "ran").exists()


def test_an_unreachable_hub_names_the_fix(home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HOME": str(home / "hub")}
        command = [sys.executable, "-m", "hasoc_kit", "train", "--edition=sample", "--lang=de", "--model=edal"]
        done = subprocess.run(command, env=os.environ | hub | {"HF_HUB_OFFLINE": "1"}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "--encoder DIR" in done.stderr
    assert "Traceback" not in done.stderr
    assert not list((home / "runs").iterdir())
