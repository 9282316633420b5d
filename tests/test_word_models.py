"""What the models that read words make of contexts, votes, missing classes and scripts without spaces."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import hasoc_kit
from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import make_recipe
from hasoc_kit.core.targets import Gold, Target
from hasoc_kit.models import model_class
from hasoc_kit.models.base import BuildInputs, FitCallbacks
from hasoc_kit.util.workspace import Workspace

BINARY = Target("A", ("NOT", "HOF"), 0)
QUIET = FitCallbacks(lambda share: None)
FILLERS = "the a bus train comes goes late early today again here there we they so very".split()  # noqa: SIM905


def chatter(count, words=FILLERS, space=" "):
    random = np.random.default_rng(count)
    return [space.join(random.choice(words, 4)) for _ in range(count)]


def built(name, posts, target, folder):
    model = model_class(name)(make_recipe(name), [target], "cpu")
    model.build(folder, BuildInputs(posts, None, "en", 0, Workspace(folder)))
    model.open(folder)
    return model


@pytest.fixture(params=["linear", "fasttext", "topk", "edal-lstm"])
def learn(request, home):
    """Trains one fold of each model on posts and their label shares. Gives a function from posts to probabilities."""
    if request.param == "fasttext":
        pytest.importorskip("fasttext")

    def train(posts, shares, target=BINARY):
        model, shares = built(request.param, posts, target, home), np.array(shares, np.float32)
        fold = model.load(model.fit(model.encode(posts), Gold(shares.argmax(1)[:, None], shares), 0, QUIET))
        return lambda others: fold(model.encode(others))

    return train


def test_the_context_is_read_apart_from_the_post(learn):
    """The same two words stand in every example. Only which of them is in the context tells the label."""
    pets, labels = ["quokka", "wombat"], np.arange(600) % 2
    texts = [f"{pets[label]} {text}" for label, text in zip(labels, chatter(600), strict=True)]
    predict = learn(Posts.of(texts, [pets[1 - label] for label in labels]), np.eye(2)[labels])
    assert predict(Posts.of(pets, pets[::-1])).argmax(1).tolist() == [0, 1]
    same_post = predict(Posts.of(["quokka wombat"] * 2, pets))[:, 1]
    assert same_post[0] > same_post[1]
    assert predict(Posts.of(pets)).argmax(1).tolist() == [0, 1]
    np.testing.assert_allclose(predict(Posts.of(pets, ["", " \n"])), predict(Posts.of(pets)), atol=1e-6)


def test_a_model_that_saw_no_context_ignores_one(learn):
    predict = learn(Posts.of(chatter(20)), np.eye(2)[np.arange(20) % 2])
    np.testing.assert_array_equal(predict(Posts.of(["late"], ["the bus"])), predict(Posts.of(["late"])))


def test_votes_give_calibrated_shares_even_with_a_label_that_nobody_chose(learn):
    """Every post has the same majority label, so hard labels would teach nothing."""
    shares = {"quokka": [0.9, 0.1, 0], "wombat": [0.6, 0.4, 0]}
    pets = list(shares) * 250
    target = Target("A", ("none", "some", "much"), 0, metric="jensen_shannon")
    texts = [f"{pet} {text}" for pet, text in zip(pets, chatter(500), strict=True)]
    predict = learn(Posts.of(texts), [shares[pet] for pet in pets], target)
    for pet, expected in shares.items():
        found = predict(Posts.of([f"{pet} {text}" for text in chatter(30)]))
        np.testing.assert_allclose(found.mean(0), expected, atol=0.07)


@pytest.mark.parametrize(
    ("fillers", "keys"),
    [
        ("今天 我们 这里 已经 朋友 可能 早上 那边", ["饺子", "刮风"]),
        ("きょう です それは とても ここで みんな", ["ラーメン", "台風"]),
        ("วันนี้ เรา ที่นี่ มาก เพื่อน แล้ว", ["ข้าวผัด", "ฝนตก"]),
    ],
    ids=["Chinese", "Japanese", "Thai"],
)
def test_scripts_without_spaces_are_learnt(learn, fillers, keys):
    around, labels = chatter(241, fillers.split(), ""), np.arange(240) % 2
    posts = Posts.of([around[at] + keys[label] + around[at + 1] for at, label in enumerate(labels)])
    predict = learn(posts.take(range(200)), np.eye(2)[labels[:200]])
    assert np.mean(predict(posts.take(range(200, 240))).argmax(1) == labels[200:]) >= 0.95


def test_a_chinese_task_is_learnt_and_explained(cli, cases):
    file = cases / "reading" / "chinese.csv"
    cli("tasks", "new", "topics", "--from", file, "--lang", "zh")
    run = hasoc_kit.train(edition="topics", train=file, model="linear")
    assert run.cv_macro_f1 >= 0.985
    found = hasoc_kit.load(run).explain("今天我们这里饺子可能已经")
    assert found.label == "food"
    assert max(found.words, key=lambda word: word.weight).text in ("饺", "子")


def test_linear_matches_character_ngrams_on_real_chinese(real_data, home):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    with (real_data / "cold" / "dev.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))[:3000]
    posts, labels = Posts.of([row["TEXT"] for row in rows]), np.array([int(row["label"]) for row in rows])
    model, learnt, held = built("linear", posts, BINARY, home), np.arange(1500), np.arange(1500, 3000)
    features = model.encode(posts)
    ours = model.load(model.fit(features.take(learnt), Gold.of([BINARY], labels[learnt, None]), 0, QUIET))
    peer = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 2)), LogisticRegression(C=10))
    theirs = peer.fit(posts.texts[:1500], labels[learnt]).score(posts.texts[1500:], labels[held])
    assert np.mean(ours(features.take(held)).argmax(1) == labels[held]) > theirs - 0.01


def test_the_merged_folds_of_linear_give_the_mean_of_each(sample, home):
    posts = replace(sample(), contexts=sample().texts[::-1])
    model = built("linear", posts, BINARY, home)
    features, gold = model.encode(posts), Gold.of([BINARY], (np.array(posts.labels["A"]) == "HOF")[:, None] * 1)
    parts = np.array_split(np.arange(len(posts)), 3)
    folds = [model.load(model.fit(features.take(part), gold.take(part), 0, QUIET)) for part in parts]
    each = np.mean([fold(features) for fold in folds], 0)
    np.testing.assert_allclose(model.mean(folds, features, len(posts)), each, atol=1e-6)


def test_fasttext_does_not_depend_on_what_new_memory_holds(home, monkeypatch):
    pytest.importorskip("fasttext")
    posts, gold = Posts.of(chatter(20)), Gold.of([BINARY], np.arange(20)[:, None] % 2)
    model = built("fasttext", posts, BINARY, home)
    usual = model.fit(model.encode(posts), gold, 0, QUIET)
    monkeypatch.setenv("MALLOC_PERTURB_", "165")
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.perturb=165")
    np.testing.assert_array_equal(model.fit(model.encode(posts), gold, 0, QUIET)["A.model"], usual["A.model"])
