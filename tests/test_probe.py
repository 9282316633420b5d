"""The probe, and the list of pretrained models that defaults come from."""

import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from tiny_encoders import FAMILIES, save_encoder

import hasoc_kit
from hasoc_kit import HasocError
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import make_recipe, pretrained
from hasoc_kit.core.targets import Target
from hasoc_kit.models.base import BuildInputs
from hasoc_kit.models.probe.head import fit_softmax
from hasoc_kit.models.probe.model import Probe
from hasoc_kit.training import encoder_choice
from hasoc_kit.training.encoder_choice import default_encoders
from hasoc_kit.training.settling import settle_recipe
from hasoc_kit.util.workspace import Workspace

TEXTS = ["a short one", "Größe und ein deutlich längerer Text, mit Komma 😂", "you fool", "x"]
TOXIC, ROBERTA = "unitary/toxic-bert", "FacebookAI/roberta-base"


@pytest.mark.parametrize("family", FAMILIES)
def test_features_are_the_whole_classifiers_states_and_logits(family, tmp_path):
    folder = save_encoder(tmp_path / "model", family, TEXTS, 32, classifier=True)
    recipe = make_recipe("probe", None, {"encoder": folder, "frozen": 0.5})
    model = Probe(recipe, [Target("A", ("no", "yes"))], "cpu")
    inputs = BuildInputs(Posts.of(TEXTS), None, "en", 0, Workspace(tmp_path))
    before = model.estimate(inputs, 1)
    found = model.encode(inputs.posts, inputs.workspace.cache).values
    assert before > model.estimate(inputs, 1) == 0
    for text, row in zip(TEXTS, found, strict=True):
        ids = torch.tensor(model.backbone.split(Posts.of([text]), model.tokenizer, 128).ids[None])
        whole = model.backbone.on_device()(input_ids=ids, output_hidden_states=True)
        expected = torch.cat([torch.cat(whole.hidden_states[3:]).mean((0, 1)), whole.logits[0]])
        np.testing.assert_allclose(row, expected, atol=1e-4)


def test_it_learns_and_outlives_its_models_folder(home, sample):
    folder = save_encoder(home / "model", "bert", sample().texts, 128, classifier=True)
    run = hasoc_kit.train("A", "en", edition="sample", model="probe", encoder=folder, folds=3, device="cpu", c=10)
    shutil.rmtree(folder)
    test = sample("en", "test")
    assert run.cv_macro_f1 > 0.6
    assert np.mean(np.array(hasoc_kit.load(run).predict(test.texts)) == test.labels["A"]) > 0.6


def test_the_head_is_logistic_regression_on_soft_labels():
    random = np.random.default_rng(0)
    inputs, shares = random.normal(size=(40, 5)), random.dirichlet([0.3] * 3, 40)
    copies = LogisticRegression(C=0.5, tol=1e-8).fit(inputs.repeat(3, 0), [0, 1, 2] * 40, shares.ravel())
    np.testing.assert_allclose(fit_softmax(inputs, shares, 0.5)[:-1], copies.coef_.T, atol=2e-3)


@pytest.fixture
def reachable(monkeypatch):
    """The names of the models that can be had: at first, all."""
    names = {each.name for each in pretrained.PRETRAINED}
    monkeypatch.setattr(encoder_choice, "still_to_download", lambda entry: 0 if entry.name in names else None)
    return names


@pytest.mark.parametrize(
    ("model", "lang", "options", "encoder", "preset"),
    [
        ("edal", "en", {}, TOXIC, "fast"),
        ("probe", "en", {"cuda": True}, TOXIC, "default"),
        ("probe", "en", {"labelled": False}, ROBERTA, "default"),
        ("edal", "en", {"cuda": True}, "FacebookAI/roberta-large", "fast"),
        ("edal", "de", {"cuda": True}, "deepset/gbert-base", "full"),
        ("edal", "en,de", {}, "FacebookAI/xlm-roberta-base", "fast"),
        ("edal", "brx", {"cuda": True}, "FacebookAI/xlm-roberta-large", "fast"),
    ],
)
def test_defaults(model, lang, options, encoder, preset, reachable):
    recipe, settled = settle_recipe(model, None, {}, lang, **options)
    assert (recipe.encoder, settled) == (encoder, preset)


def test_a_models_own_settings_yield_to_the_users(reachable):
    recipe, _ = settle_recipe("edal", None, {"depth": 1}, "en")
    assert (recipe.frozen, recipe.depth) == (0.67, 1)
    for entry in pretrained.PRETRAINED:  # or the two would not share a pass
        edal, probe = (settle_recipe(model, None, {"encoder": entry.name}, "en")[0] for model in ("edal", "probe"))
        assert (edal.frozen, edal.max_tokens, edal.lowercase) == (probe.frozen, probe.max_tokens, probe.lowercase)


def test_an_unreachable_default_is_passed_over(reachable):
    reachable.remove(TOXIC)
    recipe, _ = settle_recipe("edal", None, {}, "en")
    assert (recipe.encoder, recipe.frozen) == (ROBERTA, 0.33)


def test_a_model_that_may_have_seen_an_edition_is_never_used_on_it(monkeypatch):
    tainted = [replace(pretrained.listed(TOXIC), may_have_seen=("olid",)), pretrained.listed(ROBERTA)]
    for module in (pretrained, encoder_choice):
        monkeypatch.setattr(module, "PRETRAINED", tainted)
    assert default_encoders("probe", "en", "olid", labelled=True, gpu=False) == tainted[1:]
    assert default_encoders("probe", "en", "edos", labelled=True, gpu=False) == tainted
    with pytest.raises(HasocError, match="posts of olid"):
        settle_recipe("probe", None, {"encoder": "Unitary/Toxic-BERT"}, "en", edition="olid")
    with pytest.raises(HasocError, match="--no-extra-data"):
        settle_recipe("edal", None, {"encoder": TOXIC}, "en", labelled=False)


def test_what_is_still_to_download(tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if ROBERTA in self.path else 404)
            for header in [("ETag", '"1"'), ("X-Repo-Commit", "1" * 40), ("Content-Length", "1")]:
                self.send_header(*header)
            self.end_headers()

    held = tmp_path / "models--deepset--gbert-base"
    for name, content in [("refs/main", "abc"), ("snapshots/abc/model.safetensors", "")]:
        (held / name).parent.mkdir(parents=True)
        (held / name).write_text(content)
    script = (
        "import sys; from hasoc_kit.training.encoder_choice import *; "
        "print(*(still_to_download(listed(name)) for name in sys.argv[1:]), 'torch' in sys.modules)"
    )
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": tmp_path, "HF_HUB_OFFLINE": "0"}
        command = [sys.executable, "-c", script, TOXIC, ROBERTA, "deepset/gbert-base"]
        done = subprocess.run(command, env=os.environ | own, capture_output=True, text=True)
        hub.shutdown()
    assert done.stdout.split() == ["None", "498818054", "0", "False"], done.stderr


def test_the_manual_shows_the_list():
    page = (Path(__file__).parent.parent / "docs" / "encoders.md").read_text(encoding="utf-8")
    for entry in pretrained.PRETRAINED:
        (row,) = (line for line in page.splitlines() if line.startswith(f"| `{entry.name}`"))
        assert all(fact in row for fact in (entry.licence, entry.trained_on, f"{entry.download_bytes / 1e9:.1f} GB"))
