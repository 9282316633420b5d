"""What `topk` and `edal-lstm` share: the lexicon, the fastText vectors, and posts as words."""

import shutil
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import WordRecipe
from hasoc_kit.core.targets import Gold
from hasoc_kit.embeddings import Vectors
from hasoc_kit.embeddings.for_recipe import vectors_for
from hasoc_kit.models.base import BuildInputs, FitCallbacks, Weights
from hasoc_kit.models.calibration import calibration
from hasoc_kit.models.contexts import ContextReader
from hasoc_kit.models.lexicon import Lexicon, Words, known
from hasoc_kit.models.networks.devices import upload
from hasoc_kit.models.networks.neural import Neural
from hasoc_kit.models.networks.word_inputs import WordInputs, WordPosts
from hasoc_kit.util.files import read_arrays, write_arrays

R = TypeVar("R", bound=WordRecipe)
VECTORS, PAIRS = "vectors.safetensors", "pairs.safetensors"
NOTHING = np.empty(0, np.uint64)


class WordModel(Neural[R, WordPosts]):
    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        texts = inputs.posts.texts + (inputs.extra.posts.texts if inputs.extra else [])
        sentences = [self.tokenizer.words(text) for text in texts]
        Lexicon.of(words := Words.of(sentences)).save(folder)
        ContextReader.of(self.tokenizer, inputs.posts).save(folder)
        if self.recipe.pairs:
            write_arrays(folder / PAIRS, {"hashes": words.repeated_pairs()})
        facts = {}
        if self.recipe.has_vectors:
            built = vectors_for(self.recipe, sentences, inputs.lang, inputs.workspace)
            shutil.copyfile(built.path, folder / VECTORS)
            facts["vector_coverage"] = vars(built.coverage)
        self.open(folder)
        self.learn_extra(folder, inputs)
        return facts

    def open(self, folder: Path) -> None:
        super().open(folder)
        self.lexicon, self.contexts = Lexicon.load(folder), ContextReader.load(self.tokenizer, folder)
        self.pairs = read_arrays(folder / PAIRS)["hashes"] if self.recipe.pairs else NOTHING
        self.vectors = Vectors.load(folder / VECTORS) if self.recipe.has_vectors else None
        if self.vectors:
            table = self._sized(self.vectors.word_table) if self.vectors.words else np.zeros((1, 1), np.float32)
            self.centre, self.spread = table.mean(0), table.std(0).clip(min=1e-3)

    def encode(self, posts: Posts, cache: Path | None = None) -> WordPosts:
        words, vectors = Words.of(map(self.tokenizer.words, posts.texts)), None
        if self.vectors:
            found = self._sized(self.vectors.lookup(words.distinct))
            vectors = upload((found - self.centre) / self.spread * found.any(1, keepdims=True), self.device)
        units = self.lexicon.spell(words) if self.recipe.table == "ngrams" else self.lexicon.identify(words)
        return WordPosts(
            ids=words.ids,
            starts=words.starts,
            lengths=words.lengths.clip(max=self.recipe.max_tokens),
            bag=words.bag(),
            vectors=vectors,
            units=units[:, :0] if self.recipe.table == "none" else units,
            pairs=self.recipe.pairs * known(*words.pairs(), len(words.ids), self.pairs),
            contexts=self.contexts.rows(posts),
        )

    def fit(self, features: WordPosts, gold: Gold, seed: int, callbacks: FitCallbacks) -> Weights:
        """A calibration becomes part of the last layer."""
        powers, shifts = calibration(self, super().fit, features, gold, seed, callbacks)
        weights = super().fit(features, gold, seed, callbacks)
        weights["head.classify.weight"] *= powers[:, None]
        weights["head.classify.bias"] = weights["head.classify.bias"] * powers + shifts
        return weights

    def inputs(self) -> WordInputs:
        return WordInputs(
            self.recipe,
            vector_width=self.vectors.dim if self.vectors else 0,
            units=0 if self.recipe.table == "none" else len(getattr(self.lexicon, self.recipe.table)),
            pairs=len(self.pairs),
            contexts=self.contexts.columns,
        )

    def _sized(self, vectors: np.ndarray) -> np.ndarray:
        """With `unit_vectors`, each at length 1, since a vector's length mostly tells how rare its word is."""
        if not self.recipe.unit_vectors:
            return vectors
        return np.divide(vectors, np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6))  # type: ignore[no-any-return]
