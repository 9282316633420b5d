"""Reading pretrained .bin and .vec files."""

import gzip
import os
import struct
from itertools import chain

import numpy as np
import pytest
from gensim.models.fasttext import FastText, ft_ngram_hashes, save_facebook_model
from hypothesis import given
from hypothesis import strategies as st

from hasoc_kit.embeddings import Vectors, build_vectors, pretrained, selection
from hasoc_kit.embeddings.subwords import ngram_hashes
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

POSTS = [
    post.split()
    for post in ["die straße ist schön", "größe zählt nicht 😀", "नमस्ते दुनिया", "the garden is a quiet place", "i ß"]
]
SEEN = sorted(set(chain.from_iterable(POSTS)))
UNSEEN = ["straßenbahn", "gardens", "नमस्कार", "😀😀", "x", "zzzzzzzzzzzz"]
VEC = "3 2\nhaus 1 2\ngarten 0.5 -4e-1\nnew\u00a0york 5 6\n"


@pytest.fixture
def read(home):
    def build(path, words=(*SEEN, *UNSEEN), **options):
        return build_vectors(
            Workspace(home), [list(words)], tokenize=str.split, source=str(path), dim=4, epochs=1, **options
        )

    return build


@pytest.fixture
def refused(read, home):
    """Checks that a file is refused by name, and that no vectors are left behind."""

    def check(path, *parts):
        with pytest.raises(HasocError) as caught:
            read(path)
        for part in (path.name, *parts):
            assert part in str(caught.value)
        assert not list(home.rglob("*.safetensors"))

    return check


@pytest.fixture
def write(tmp_path):
    def file(name, content):
        content = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return file


@pytest.fixture(scope="module")
def model():
    return FastText(POSTS, vector_size=6, min_count=1, bucket=200, epochs=1, workers=1)


@pytest.fixture(scope="module")
def binary(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "model.bin"
    save_facebook_model(model, str(path))
    return path.read_bytes()


@pytest.fixture
def train_fasttext(write):
    """A model from the real library, with a seeded input matrix in place of a trained one."""
    fasttext = pytest.importorskip("fasttext")
    text = write("posts.txt", "".join(f"__label__{i % 2} {' '.join(post)}\n" for i, post in enumerate(POSTS)))

    def train(kind, **options):
        trainer = getattr(fasttext, f"train_{kind}")
        model = trainer(str(text), **{"dim": 6, "bucket": 300, **options}, minCount=1, epoch=0, thread=1, verbose=0)
        shape = model.get_input_matrix().shape
        model.set_matrices(np.random.default_rng(0).uniform(-1, 1, shape), model.get_output_matrix())
        return model

    return train


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("unsupervised", {"minn": 3, "maxn": 6}),
        ("unsupervised", {"minn": 5, "maxn": 5}),
        ("unsupervised", {"minn": 1, "maxn": 2}),
        ("unsupervised", {"maxn": 0}),
        ("supervised", {}),
        ("supervised", {"minn": 2, "maxn": 4, "wordNgrams": 2}),
    ],
)
def test_bin_matches_the_fasttext_library(read, train_fasttext, tmp_path, kind, options):
    model = train_fasttext(kind, **options)
    model.save_model(str(tmp_path / "model.bin"))
    words = [*SEEN, *UNSEEN, "</s>"]
    built = read(tmp_path / "model.bin", words)
    expected = np.stack([model.get_word_vector(word) for word in words])
    assert np.abs(expected[: len(SEEN)]).max(axis=1).min() > 0.01
    np.testing.assert_allclose(Vectors.load(built.path).lookup(words), expected, rtol=0, atol=1e-6)
    assert "__label__0" not in built.vectors


def test_a_quantised_model_is_refused(refused, train_fasttext, tmp_path):
    model = train_fasttext("supervised", minn=2, maxn=4)
    model.quantize()
    model.save_model(str(tmp_path / "model.ftz"))
    refused(tmp_path / "model.ftz", "quantised", "full .bin")


@given(st.lists(st.text(max_size=9), max_size=5), st.integers(1, 4), st.integers(0, 3))
def test_ngram_hashes_match_gensim(words, shortest, more):
    owners, hashes = ngram_hashes(words, range(shortest, shortest + more + 1))
    found = [sorted(hashes[owners == index].tolist()) for index in range(len(words))]
    assert found == [sorted(ft_ngram_hashes(word, shortest, shortest + more, 1 << 32)) for word in words]


def test_bin_written_by_gensim(read, write, model, binary):
    built = read(write("model.bin", binary), [*SEEN, *SEEN, *UNSEEN])
    np.testing.assert_allclose(built.vectors.lookup(SEEN + UNSEEN), model.wv[SEEN + UNSEEN], rtol=0, atol=1e-6)
    assert built.vectors.dim == 6
    assert built.coverage.types == len(SEEN) / len(SEEN + UNSEEN)
    assert built.coverage.tokens == 2 * len(SEEN) / len(2 * SEEN + UNSEEN)


def test_a_bin_cut_anywhere_is_refused(refused, write, binary):
    for size in [*range(4, 500, 7), *range(500, len(binary), 199), len(binary) - 1]:
        refused(write("cut.bin", binary[:size]), "truncated", f"{size:,} bytes")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_in_a_bin_names_the_word(refused, write, model, binary, value):
    row = model.wv.vectors_vocab[model.wv.key_to_index["garden"]].tobytes()
    refused(write("nan.bin", binary.replace(row, struct.pack("<f", value) + row[4:])), "'garden'", "NaN")


@pytest.mark.parametrize(("offset", "value", "message"), [(0, 1, "not a fastText"), (4, 99, "99"), (8, 7, "damaged")])
def test_a_wrong_bin_header_is_refused(refused, write, binary, offset, value, message):
    refused(write("odd.bin", binary[:offset] + struct.pack("<i", value) + binary[offset + 4 :]), message)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.vec", VEC),
        ("packed.vec.gz", gzip.compress(VEC.encode(), mtime=0)),
        ("headless.vec", VEC.partition("\n")[2]),
        ("spaces.vec", VEC.replace("\n", " \n")),
        ("WINDOWS.VEC", "\ufeff" + VEC.replace("\n", "\r\n") + "\r\n"),
    ],
    ids=lambda value: value if len(value) < 16 else "",
)
def test_vec_forms(read, write, name, content):
    words = ["haus", "garten", "new\u00a0york", "gartenweg", "qqqq"]
    found = read(write(name, content), words).vectors.lookup(words)
    np.testing.assert_allclose(found, [[1, 2], [0.5, -0.4], [5, 6], [0.5, -0.4], [0, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        (VEC.replace("haus 1 2", "haus 1"), ["line 2", "'haus'", "1 values, not 2"]),
        (VEC.replace("5 6", "5 6 7"), ["line 4", "3 values, not 2"]),
        (VEC.replace("0.5", "NaN"), ["line 3", "'garten'", "NaN"]),
        (VEC.replace("0.5", "-inf"), ["line 3", "infinity"]),
        (VEC.replace("haus 1", "garden 1e99"), ["line 2", "infinity"]),
        (VEC.replace("haus 1", "garden 1,5"), ["line 2", "not a number"]),
        (VEC.replace("3 2", "4 2"), ["truncated", "3 words", "announces 4"]),
        (VEC.replace("3 2", "2 2"), ["damaged", "announces 2"]),
        (VEC.encode("latin-1"), ["line 4", "UTF-8"]),
        ("", ["no vectors"]),
    ],
)
def test_a_bad_vec_is_refused_even_for_words_that_are_not_needed(refused, write, monkeypatch, content, parts):
    monkeypatch.setattr(selection, "FREQUENT", 0)
    refused(write("bad.vec", content), *parts)


def test_other_files_are_refused(refused, write, tmp_path):
    refused(write("cut.vec.gz", gzip.compress(VEC.encode())[:-12]), "truncated")
    refused(write("plain.vec.gz", VEC), "not gzip")
    refused(write("model.bin.gz", b""), "Unpack")
    refused(write("model.txt", VEC), ".vec.gz")
    refused(write("empty.bin", b""), "not a fastText")
    refused(tmp_path / "absent.bin", "no vector file")


def test_a_bin_is_known_by_its_content(read, cases, write):
    misnamed = cases / "reading" / "vectors_as_binary.vec"
    assert read(misnamed).vectors.checksum == read(write("right.bin", misnamed.read_bytes())).vectors.checksum


def test_other_binary_files_are_refused_as_such(refused, write):
    refused(write("word2vec.vec", b"1 2\nhaus " + struct.pack("<2f", 1, -2)), "binary data", "word2vec")
    refused(write("wide.vec", VEC.encode("utf-16")), "Save it as UTF-8")


def test_only_frequent_and_wanted_words_are_kept(read, write, monkeypatch):
    monkeypatch.setattr(selection, "FREQUENT", 1)
    assert read(write("v.vec", "a 1 1\nb 2 2\nc 3 3\n"), ["c"]).vectors.words == ["a", "c"]


def test_a_cased_entry_stands_in_only_when_the_posts_are_lower_cased(read, write):
    path = write("v.vec", "Haus 1 1\nDie 2 2\ndie 3 3\nBaum 4 4\nhaus 5 5\n")
    assert read(path, ["haus", "die"]).vectors.lookup(["haus", "die", "baum"])[:, 0].tolist() == [1, 3, 4]
    assert read(path, ["haus", "Die"]).vectors.lookup(["haus", "Die", "Baum"])[:, 0].tolist() == [5, 2, 4]


def test_the_cache_goes_by_content(read, write):
    first = read(write("a.vec", VEC))
    copy = read(write("b.vec", VEC))
    assert (first.cached, copy.cached, copy.path) == (False, True, first.path)

    times = (path := first.path.parents[2] / "a.vec").stat()
    path.write_text(VEC.replace("haus 1", "haus 9"), encoding="utf-8")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    changed = read(path)
    assert not changed.cached
    assert changed.vectors.lookup(["haus"]).tolist() == [[9, 2]]


def test_an_untouched_file_is_read_once(read, write, monkeypatch):
    reads, read_vec = [], pretrained.READERS[".vec"]
    monkeypatch.setattr(pretrained, "SETTLED_SECONDS", -1)
    monkeypatch.setitem(pretrained.READERS, ".vec", lambda *args: reads.append(args) or read_vec(*args))
    path = write("v.vec", VEC)
    first = read(path)
    assert (read(path).cached, len(reads)) == (True, 1)
    first.path.unlink()
    assert (read(path).cached, len(reads)) == (False, 2)


def test_pretrained_vectors_take_no_corpus(read, write):
    with pytest.raises(HasocError, match="not both"):
        read(write("v.vec", VEC), corpus=[write("posts.txt", "a b")])
