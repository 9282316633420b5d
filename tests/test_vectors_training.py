"""Training vectors, the cache, and the table that a run keeps."""

import csv
import gzip
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import pytest
from gensim.models import FastText

from hasoc_kit.embeddings import Vectors, build_vectors, corpus, skipgram
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace, shipped

with (shipped("tasks") / "sample" / "sample_de_train.csv").open(encoding="utf-8", newline="") as file:
    POSTS = [row["text"].split() for row in csv.DictReader(file)]


@pytest.fixture
def train(home):
    def build(sentences=POSTS, dim=8, epochs=2, **options):
        return build_vectors(Workspace(home), sentences, tokenize=str.split, dim=dim, epochs=epochs, **options)

    return build


def test_training_equals_plain_gensim(train):
    counts = dict(Counter(chain.from_iterable(POSTS)).most_common())
    buckets = skipgram.BUCKETS_PER_WORD * len(counts)
    plain = FastText(sg=1, vector_size=8, alpha=0.05, min_count=1, min_n=3, max_n=5, bucket=buckets, workers=1)
    plain.build_vocab_from_freq(counts)
    before = plain.wv[list(counts)]
    plain.train(POSTS, total_examples=len(POSTS), epochs=2)
    expected = plain.wv[list(counts)]
    assert np.abs(expected - before).max() > 1e-3

    built = train()
    np.testing.assert_allclose(built.vectors.lookup(list(counts)), expected, rtol=0, atol=1e-5)
    assert (built.coverage.types, built.coverage.tokens) == (1, 1)


def test_another_process_trains_the_same_bytes(train, tmp_path):
    script = (
        "import ast, sys; from hasoc_kit.embeddings import build_vectors;"
        "from hasoc_kit.util.workspace import Workspace;"
        "build_vectors(Workspace.find(sys.argv[1]), ast.literal_eval(input()), tokenize=str.split, dim=8, epochs=2)"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, "-c", script, tmp_path], input=ascii(POSTS).encode(), env=environment, check=True)
    path = train().path
    assert (tmp_path / "embeddings" / path.name).read_bytes() == path.read_bytes()


def test_new_words_get_vectors_from_the_saved_table_alone(train, tmp_path):
    built = train([["garten"], ["haus"]])
    built.vectors.save(tmp_path / "kept.safetensors")
    vectors = Vectors.load(tmp_path / "kept.safetensors")
    words = ["garten", "gartenweg", "gartenwege", "xyz", ""]
    rows = vectors.lookup(words)
    assert (rows.dtype, rows.shape, vectors.lookup([]).shape) == (np.float32, (5, 8), (0, 8))
    assert [word in vectors for word in words] == [True, False, False, False, False]
    assert rows.any(axis=1).tolist() == [True, True, True, False, False]
    np.testing.assert_array_equal(rows[1], rows[2])  # the same known n-grams
    np.testing.assert_array_equal(rows, np.concatenate([built.vectors.lookup([word]) for word in words]))


def test_the_cache_goes_by_posts_and_settings(train):
    first, again = train(), train()
    assert (first.cached, again.cached, again.path) == (False, True, first.path)
    others = [train(POSTS[1:]), train(dim=4), train(epochs=1)]
    assert len({built.vectors.checksum for built in [first, *others]}) == 4


def test_a_corpus_adds_its_common_words_and_is_cached_by_content(train, tmp_path):
    text = b"otter weir\notter heron\r\n\notter\n"
    (tmp_path / "a.txt").write_bytes(text)
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(text))
    built = train([["haus"]], corpus=[tmp_path / "a.txt"])
    assert sorted(built.vectors.words) == ["haus", "otter"]
    assert train([["haus"]], corpus=[tmp_path / "b.txt.gz"]).cached
    (tmp_path / "a.txt").write_bytes(text.replace(b"otter", b"stoat"))
    assert "stoat" in train([["haus"]], corpus=[tmp_path / "a.txt"]).vectors


def test_a_very_long_line_loses_no_words(tmp_path):
    words = [str(number) for number in range(corpus.LONGEST + 5)]
    with (tmp_path / "spool").open("w+b") as spool:
        assert list(corpus.Corpus([words, []], [], str.split, spool)) == [words[:-5], words[-5:]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"\n \n", "holds no words"),
        ("gut\nschön\n".encode("latin-1"), "line 2: .* not UTF-8"),
        ("gut\n".encode("utf-16-le"), "line 1: found a NUL"),
    ],
)
def test_a_bad_corpus_is_refused(train, home, content, message):
    if content is not None:
        (home / "posts.txt").write_bytes(content)
    with pytest.raises(HasocError, match=f"posts.txt.*{message}"):
        train(corpus=[home / "posts.txt"])
    assert not list((home / "embeddings").iterdir())


@pytest.mark.parametrize(("options", "message"), [({"sentences": [[]]}, "no words"), ({"dim": 0}, "found 0 and 2")])
def test_bad_arguments_are_refused(train, options, message):
    with pytest.raises(HasocError, match=message):
        train(**options)


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-999] + bytes(999), lambda data: b""])
def test_a_damaged_table_is_refused_and_the_cache_rebuilds_it(train, damage):
    path = train().path
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    with pytest.raises(HasocError, match=f"{path.name} is missing or damaged"):
        Vectors.load(path)
    assert not train().cached
    assert path.read_bytes() == whole


def test_two_builds_at_once_train_once(train):
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda _: train().cached, range(2))) == [False, True]
