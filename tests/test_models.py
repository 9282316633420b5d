"""One contract for every model."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score

import hasoc_kit
from hasoc_kit import HasocError
from hasoc_kit.models.networks.attention import AttentionHead
from hasoc_kit.models.topk.layers import TopkHead

MODELS = ["linear", "fasttext", "topk", "edal-lstm", "edal"]
ODD = ["", "   ", "@someone", "😂", "zzzqqq", "किताबें", "word " * 3000, "[SEP] <s> __label__0", "a\nb\x00c\ud800"]


@pytest.fixture(params=[*MODELS, "ensemble"])
def run(request, trained):
    return trained(request.param, "B")


def learning_checks(run, test):
    """Whether the macro-F1 beats chance (0.25): out of fold, and with the stored weights on the test posts."""
    on_test = f1_score(test.labels["B"], hasoc_kit.load(run).predict(test.texts), average="macro")
    return [run.cv_macro_f1 > 0.35, on_test > 0.35]


def test_it_learns(run, sample):
    assert learning_checks(run, sample("en", "test")) == [True, True]


@pytest.mark.parametrize("model", ["topk", "edal-lstm", "edal"])
def test_a_dead_network_fails_those_checks(model, trained, sample, home, monkeypatch):
    """Its head gets zeros for every token. No other path may carry the words to the label."""
    settings = trained(model, "B").record.recipe
    for head in (TopkHead, AttentionHead):
        monkeypatch.setattr(
            head, "forward", lambda self, states, mask, alive=head.forward: alive(self, 0 * states, mask)
        )
    dead = hasoc_kit.train("B", "en", edition="sample", model=model, folds=2, device="cpu", **settings)
    assert learning_checks(dead, sample("en", "test")) == [False, False]


def test_every_post_gets_the_label_of_its_probabilities(run):
    classifier = hasoc_kit.load(run)
    probabilities = classifier.predict_proba(ODD)
    assert probabilities.shape == (len(ODD), 4)
    np.testing.assert_allclose(probabilities.sum(1), 1)
    assert classifier.predict(ODD) == [classifier.labels[best] for best in probabilities.argmax(1)]
    assert classifier.predict([]) == []


def test_other_posts_never_change_a_prediction(run, sample):
    classifier, texts = hasoc_kit.load(run), sample().texts[:70] + ODD
    together = classifier.predict_proba(texts)
    np.testing.assert_allclose(classifier.predict_proba(texts[::-1])[::-1], together, atol=1e-5)
    np.testing.assert_allclose([classifier.predict_proba([text])[0] for text in texts[::7]], together[::7], atol=1e-5)


def test_explanations(run):
    classifier, text = hasoc_kit.load(run), "@pal You &amp; your Größe: useless\nfool #SoDumb"
    found = classifier.explain(text)
    assert [word.text for word in found.words][1:] == [
        "You",
        "&amp;",
        "your",
        "Größe",
        ":",
        "useless",
        "fool",
        "So",
        "Dumb",
    ]
    assert all(text[word.start : word.end] == word.text and word.weight >= 0 for word in found.words)
    assert sum(word.weight for word in found.words) == pytest.approx(1)
    assert [found.label] == classifier.predict([text])
    assert [len(each.words) for each in classifier.explain_many(["", "word " * 300])] == [0, 300]


@pytest.mark.parametrize("model", ["linear", "topk", "edal-lstm"])
def test_a_planted_word_weighs_most(model, home, sample, write_posts):
    posts = sample("de")
    texts = [f"{text} quokka" if n % 2 else text for n, text in enumerate(posts.texts)]
    planted = replace(posts, texts=texts, labels={"A": [("NOT", "HOF")[n % 2] for n in range(len(posts))]})
    run = hasoc_kit.train("A", "de", edition="sample", model=model, folds=2, train=write_posts(home / "p.csv", planted))
    found = hasoc_kit.load(run).explain("Der Bus kommt heute wieder quokka")
    assert (found.label, max(found.words, key=lambda word: word.weight).text) == ("HOF", "quokka")


def test_a_moved_run_predicts_without_pickles(run, tmp_path, sample):
    moved = shutil.copytree(run.folder, tmp_path / "elsewhere")
    assert {path.suffix for path in moved.rglob("*") if path.is_file()} <= {".json", ".safetensors"}
    texts = sample("en", "test").texts
    np.testing.assert_array_equal(hasoc_kit.load(moved).predict_proba(texts), hasoc_kit.load(run).predict_proba(texts))


@pytest.mark.parametrize("model", MODELS)
def test_the_same_seed_gives_the_same_run(model, trained, home):
    first = trained(model)
    again = hasoc_kit.train("A", "en", edition="sample", model=model, folds=3, device="cpu", **first.record.recipe)
    np.testing.assert_array_equal(again.oof.probabilities, first.oof.probabilities)


@pytest.mark.parametrize("model", [*MODELS, "ensemble"])
def test_subtasks_agree(model, trained, sample):
    texts = sample("de").texts  # another language, so that many posts are close calls
    a, b = (np.array(hasoc_kit.load(trained(model, task)).predict(texts)) for task in "AB")
    assert ((a == "NOT") == (b == "NONE")).all()


@pytest.mark.parametrize("model", ["topk", "edal-lstm"])
def test_paper_recipes(model, cli, home):
    cli("train", "--edition=sample", "--lang=de", "--model", model, "--recipe=paper", "--folds=2", "--set=epochs=1")
    record = json.loads((home / "runs" / f"sample-de-A-{model}" / "run.json").read_text())
    assert (record["preset"], record["recipe"]["joint"], len(record["heads"])) == ("paper", False, 1)


def test_a_vector_file_is_not_needed_after_training(home, sample):
    words = sorted({word for text in sample().texts for word in text.lower().split()})
    rows = np.random.default_rng(0).normal(size=(len(words), 12)).round(3)
    lines = [f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, rows, strict=True)]
    (home / "own.vec").write_text(f"{len(words)} 12\n" + "".join(lines), encoding="utf-8")
    run = hasoc_kit.train("A", "en", edition="sample", folds=2, vectors="own.vec", epochs=1)
    before = hasoc_kit.load(run).predict_proba(["you uselessest fool"])
    (home / "own.vec").unlink()
    shutil.rmtree(home / "embeddings")
    np.testing.assert_array_equal(hasoc_kit.load(run).predict_proba(["you uselessest fool"]), before)
    assert 0.5 < run.record.facts["vector_coverage"]["tokens"] < 1


@pytest.mark.parametrize("texts", ["one string", ["fine", None], [float("nan")], np.array([["a"], ["b"]])])
def test_what_is_not_a_list_of_strings_is_refused(texts, trained):
    with pytest.raises(HasocError, match="text"):
        hasoc_kit.load(trained("linear")).predict(texts)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("model", ["topk", "edal-lstm", "edal"])
def test_cuda_agrees_with_the_cpu(model, trained, sample, home):
    on_cpu, texts = trained(model), sample("en", "test").texts
    on_gpu = hasoc_kit.train("A", "en", edition="sample", model=model, folds=3, device="cuda", **on_cpu.record.recipe)
    assert on_gpu.cv_macro_f1 == pytest.approx(on_cpu.cv_macro_f1, abs=0.08)
    for run in (on_cpu, on_gpu):
        cpu, cuda = (hasoc_kit.load(run, device=device).predict_proba(texts) for device in ("cpu", "cuda"))
        np.testing.assert_allclose(cuda, cpu, atol=0.03)
