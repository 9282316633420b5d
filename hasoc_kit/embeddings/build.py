"""Gets the vectors for a set of posts: from the cache, from a pretrained file, or by training."""

import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from hasoc_kit.embeddings.cache import VERSION, load_cached, locked
from hasoc_kit.embeddings.corpus import Corpus
from hasoc_kit.embeddings.official import common_crawl
from hasoc_kit.embeddings.pretrained import read_pretrained
from hasoc_kit.embeddings.vectors import Vectors
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import digest
from hasoc_kit.util.workspace import Workspace


@dataclass(frozen=True)
class Coverage:
    """The shares, from 0 to 1, of distinct words and of running words that have a vector of their own."""

    types: float
    tokens: float


@dataclass(frozen=True)
class Built:
    vectors: Vectors
    path: Path
    cached: bool
    coverage: Coverage


def build_vectors(
    workspace: Workspace,
    sentences: list[list[str]],
    *,
    tokenize: Callable[[str], list[str]],
    source: str = "",
    corpus: Sequence[Path] = (),
    lang: str = "",
    dim: int,
    epochs: int,
) -> Built:
    """Vectors for the words of `sentences`.

    `source` is a `.bin`, `.vec` or `.vec.gz` file, or "cc" for the official file of `lang`; the file sets the
    dimension. With no source, vectors of `dim` are trained for `epochs` on the sentences and the `corpus` files,
    whose lines go through `tokenize`.
    """
    counts = Counter(chain.from_iterable(sentences))
    if not counts:
        raise HasocError("The posts hold no words to find vectors for. Check the text column of the training file.")
    if source and corpus:
        raise HasocError(
            f"Pretrained vectors ({source}) are not trained further. Give --vectors or --corpus, not both."
        )
    if not source and min(dim, epochs) < 1:
        raise HasocError(f"Vectors need a dimension and epochs of 1 or more; found {dim} and {epochs}. Raise them.")
    folder = workspace.embeddings
    folder.mkdir(parents=True, exist_ok=True)
    if source:
        file = common_crawl(folder, lang) if source == "cc" else Path(source).expanduser()
        vectors, path, cached = read_pretrained(folder, file, counts)
    else:
        with tempfile.TemporaryFile(dir=folder) as spool:
            posts = Corpus(sentences, [Path(name).expanduser() for name in corpus], tokenize, spool)
            vectors, path, cached = _trained(folder, posts, counts, dim, epochs)
    covered = [count for word, count in counts.items() if word in vectors]
    return Built(vectors, path, cached, Coverage(len(covered) / len(counts), sum(covered) / counts.total()))


def _trained(
    folder: Path, corpus: Corpus, wanted: Collection[str], dim: int, epochs: int
) -> tuple[Vectors, Path, bool]:
    key = digest([VERSION, corpus.sha.hexdigest(), sorted(wanted), dim, epochs])
    path = folder / f"trained-{key}.safetensors"
    with locked(folder, key):
        if vectors := load_cached(path):
            return vectors, path, True
        from hasoc_kit.embeddings.skipgram import train_skipgram  # gensim is slow to import

        vectors = train_skipgram(corpus, wanted, dim=dim, epochs=epochs)
        vectors.save(path)
    return vectors, path, False
