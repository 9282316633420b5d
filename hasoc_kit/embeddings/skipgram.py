"""Trains fastText skip-gram vectors with gensim."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np

from hasoc_kit import progress
from hasoc_kit.embeddings.compact import compact
from hasoc_kit.embeddings.corpus import Corpus
from hasoc_kit.embeddings.selection import Selection
from hasoc_kit.embeddings.vectors import Vectors

LENGTHS = range(3, 6)
MIN_COUNT = 3  # for words that are only in the corpus files; every wanted word is trained
MOST_WORDS = 300_000
BUCKETS_PER_WORD, MOST_BUCKETS = 8, 1_000_000


def train_skipgram(corpus: Corpus, wanted: Collection[str], *, dim: int, epochs: int) -> Vectors:
    from gensim.models import FastText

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
    model.build_vocab_from_freq(vocabulary)
    with progress.bar("Training vectors", epochs * corpus.posts) as advance:

        class Watched:
            def __iter__(self) -> Iterator[list[str]]:
                for tokens in corpus:
                    yield tokens
                    advance(1)

        model.train(Watched(), total_examples=corpus.posts, epochs=epochs)

    trained, selection = model.wv, Selection(wanted)
    for rank, word in enumerate(trained.index_to_key):
        selection.offer(rank, word)

    def fetch(rows: np.ndarray) -> np.ndarray:
        word_rows, ngram_rows = rows[rows < len(trained)], rows[rows >= len(trained)] - len(trained)
        return np.concatenate([trained.vectors_vocab[word_rows], trained.vectors_ngrams[ngram_rows]])

    return compact(selection, fetch, name="Training", words=len(trained), buckets=buckets, lengths=LENGTHS)
