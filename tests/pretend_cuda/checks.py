"""What must hold on a GPU. tests/test_gpu.py runs these tests in a process that has the pretend one."""

import gc
import logging
from collections import Counter

import numpy as np
import pytest
import torch
import transformers

import hasoc_kit
from hasoc_kit.autopilot import portfolio
from hasoc_kit.core.recipes import RECIPES
from hasoc_kit.core.recipes.pretrained import MULTILINGUAL, ListedModel
from hasoc_kit.models.encoders import backbone, state_cache
from hasoc_kit.models.networks import devices, learner, neural
from hasoc_kit.training import encoder_choice
from pretend_cuda.gpu import card

HALF = {"A100": torch.bfloat16, "T4": torch.float16}
TEXTS = ["a rotten day", "x", ""]
SHORT = {"epochs": 1, "batch_size": 48, "schedule": "constant"}
MODELS = [*((model, None) for model, recipe in RECIPES.items() if recipe.uses_gpu), ("edal", "fast")]


@pytest.fixture(autouse=True)
def fresh(home, encoders, monkeypatch):
    """An empty card, a tiny default encoder, and no kernels from the hub."""
    tiny = ListedModel(str(encoders()), (MULTILINGUAL,), "MIT", 0, "nothing")
    monkeypatch.setattr(encoder_choice, "PRETRAINED", [tiny])
    monkeypatch.setattr(transformers.modeling_utils, "kernelize", lambda *_, **__: pytest.fail("kernels"), False)
    monkeypatch.setattr(state_cache, "_recent", {})
    for remembered in (devices._cuda_works, backbone._remembered):
        remembered.cache_clear()
    backbone._on_gpu.clear()


def train(model, **options):
    short = {key: value for key, value in SHORT.items() if key in RECIPES[model].__struct_fields__}
    return hasoc_kit.train("B", "en", edition="sample", model=model, **{"folds": 2} | short | options)


@pytest.fixture
def waits(monkeypatch):
    """Where the host waited in a step of training, other than a fold's first."""
    found, learn = Counter(), learner.Learner.learn

    def counted(self, *args):
        later, before = bool(self.optimiser.state), card.waits.copy()
        loss = learn(self, *args)
        found.update(card.waits - before if later else ())
        return loss

    monkeypatch.setattr(learner.Learner, "learn", counted)
    return found


@pytest.mark.parametrize("kind", HALF)
@pytest.mark.parametrize(("model", "recipe"), MODELS)
def test_each_model_trains_in_half_precision_and_agrees_with_the_cpu(kind, model, recipe, waits):
    card.reset(kind)
    run = train(model, recipe=recipe)
    assert card.products[HALF[kind]]
    scales_loss = model != "probe" and (kind == "T4" or model == "edal-lstm")
    assert bool(card.operators["_amp_update_scale_"]) == scales_loss
    assert not waits
    gpu, cpu = (hasoc_kit.load(run, device=device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(gpu.predict_proba(TEXTS), cpu.predict_proba(TEXTS), atol=0.03)
    assert len(gpu.explain(TEXTS[0]).words) == 3


def test_an_overflow_in_float16_skips_the_step_and_spoils_no_table(monkeypatch):
    card.reset("T4")
    monkeypatch.setattr(learner, "FIRST_LOSS_SCALE", 2.0**40)
    assert np.isfinite(train("topk").oof.probabilities).all()


def test_a_gpu_without_kernels_is_passed_over(caplog):
    card.reset("P100")
    with caplog.at_level(logging.INFO, "hasoc_kit"):
        assert train("edal").record.preset == "fast"
    assert caplog.text.count("no kernel image") == 1
    with pytest.raises(hasoc_kit.HasocError, match=r"no kernel image.*--device cpu"):
        train("topk", device="cuda")


def test_prediction_holds_one_encoder_at_a_time(encoders):
    card.reset("A100")
    wide = encoders("bert", 128)
    runs = [train("edal", encoder=wide, seed=seed, batch_size=256) for seed in (0, 1)]
    ensemble = hasoc_kit.ensemble(runs)
    gc.collect()
    card.reset("A100")
    before = card.held
    hasoc_kit.load(ensemble).explain(TEXTS[0])
    assert 0.8 < (card.peak - before) / (wide / "model.safetensors").stat().st_size < 1.7


def test_short_memory_splits_the_batches_and_gives_the_same_model(caplog):
    options = {"recipe": "fast", "batch_size": 64, "dropout": 0, "lam": 1, "force": True}
    card.reset("A100")
    before, roomy = card.held, train("edal", **options).oof.probabilities
    card.reset("A100", memory=before + (card.peak - before) // 2)
    with caplog.at_level(logging.INFO, "hasoc_kit"):
        np.testing.assert_allclose(train("edal", **options).oof.probabilities, roomy, atol=0.003)
    assert "Memory is short" in caplog.text
    card.reset("A100", memory=before + 100_000)
    with pytest.raises(hasoc_kit.HasocError, match="ran out of memory"):
        train("edal", **options | {"recipe": "full"})


@pytest.mark.parametrize("kind", HALF)
def test_auto_writes_its_run_files(kind, home, monkeypatch):
    card.reset(kind)
    monkeypatch.setattr(neural, "FEWEST_STEPS", 1)
    monkeypatch.setattr(portfolio, "SEEDS", 1)
    hasoc_kit.auto("en", edition="sample", folds=2, budget="10m")
    assert list((home / "runs").glob("*-edal*"))
    assert card.products[HALF[kind]]
    assert len(list((home / "submissions").glob("*.csv"))) == 2
