"""Trains fastText skip-gram vectors with gensim."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice

import numpy as np
from gensim.models.fasttext import FastText, FastTextKeyedVectors

from hasoc_kit.embeddings.compact import compact
from hasoc_kit.embeddings.corpus import Corpus
from hasoc_kit.embeddings.selection import Selection
from hasoc_kit.embeddings.subwords import ngram_hashes
from hasoc_kit.embeddings.vectors import Vectors
from hasoc_kit.util import progress

LENGTHS = range(3, 6)
MIN_COUNT = 3  # for words that are only in the corpus files; every wanted word is trained
MOST_WORDS = 300_000
BUCKETS_PER_WORD, MOST_BUCKETS = 8, 1_000_000
POSTS_PER_STEP = 500  # of the progress bar


class _Tables(FastTextKeyedVectors):
    """gensim's tables without its two Python loops over every n-gram of every word."""

    def recalc_char_ngram_buckets(self) -> None:
        owners, hashes = ngram_hashes(self.index_to_key, LENGTHS)
        ends = np.bincount(owners, minlength=len(self)).cumsum()
        self.buckets_word = np.split(hashes[owners.argsort(kind="stable")] % self.bucket, ends[:-1])

    def adjust_vectors(self) -> None:
        """Training never reads whole-word vectors, and `compact` computes those that are kept."""
        self.vectors = self.vectors_vocab


def train_skipgram(corpus: Corpus, wanted: Collection[str], *, dim: int, epochs: int) -> Vectors:
    counts = Counter(chain.from_iterable(corpus))
    vocabulary = {
        word: count
        for rank, (word, count) in enumerate(counts.most_common())
        if word in wanted or (count >= MIN_COUNT and rank < MOST_WORDS)
    }
    buckets = min(BUCKETS_PER_WORD * len(vocabulary), MOST_BUCKETS)
    model = FastText(
        sg=1,
        vector_size=dim,
        alpha=0.05,
        min_count=1,
        min_n=LENGTHS[0],
        max_n=LENGTHS[-1],
        bucket=buckets,
        seed=1,
        workers=1,  # gensim is repeatable with no more
    )
    model.wv = _Tables(dim, LENGTHS[0], LENGTHS[-1], buckets)
    model.wv.vectors_vocab_lockf = model.wv.vectors_ngrams_lockf = np.ones(1, np.float32)  # no row is frozen
    model.raw_vocab = vocabulary
    model.prepare_vocab()
    model.prepare_weights()
    with progress.bar("Training vectors", epochs * corpus.posts) as advance:

        class Watched:
            def __iter__(self) -> Iterator[list[str]]:
                posts = iter(corpus)
                while step := list(islice(posts, POSTS_PER_STEP)):
                    yield from step
                    advance(len(step))

        model.train(Watched(), total_examples=corpus.posts, epochs=epochs)

    trained, selection = model.wv, Selection(wanted)
    for rank, word in enumerate(trained.index_to_key):
        selection.offer(rank, word)

    def fetch(rows: np.ndarray) -> np.ndarray:
        word_rows, ngram_rows = rows[rows < len(trained)], rows[rows >= len(trained)] - len(trained)
        return np.concatenate([trained.vectors_vocab[word_rows], trained.vectors_ngrams[ngram_rows]])

    return compact(selection, fetch, name="Training", words=len(trained), buckets=buckets, lengths=LENGTHS)
