"""What `topk` and `edal-lstm` share: the lexicon, the fastText vectors, and posts as words."""

import shutil
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.recipes import WordRecipe
from hasoc_kit.embeddings import Vectors
from hasoc_kit.embeddings.for_recipe import vectors_for
from hasoc_kit.models.base import BuildInputs
from hasoc_kit.models.lexicon import Lexicon, Words
from hasoc_kit.models.networks.devices import upload
from hasoc_kit.models.networks.neural import Neural
from hasoc_kit.models.networks.word_inputs import WordInputs, WordPosts

R = TypeVar("R", bound=WordRecipe)
VECTORS = "vectors.safetensors"


class WordModel(Neural[R, WordPosts]):
    def build(self, folder: Path, inputs: BuildInputs) -> dict[str, Any]:
        texts = inputs.posts.texts + (inputs.extra.posts.texts if inputs.extra else [])
        sentences = [self.tokenizer.words(text) for text in texts]
        Lexicon.of(Words.of(sentences)).save(folder)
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
        self.lexicon = Lexicon.load(folder)
        self.vectors = Vectors.load(folder / VECTORS) if self.recipe.has_vectors else None
        if self.vectors:
            known = self.vectors.word_table if len(self.vectors.word_table) else np.zeros((1, 1), np.float32)
            self.centre, self.spread = known.mean(0), known.std(0).clip(min=1e-3)

    def encode(self, posts: Posts, cache: Path | None = None) -> WordPosts:
        words, vectors, units = Words.of(map(self.tokenizer.words, posts.texts)), None, None
        if self.vectors:
            found = self.vectors.lookup(words.distinct)
            vectors = upload((found - self.centre) / self.spread * found.any(1, keepdims=True), self.device)
        if self.recipe.table != "none":
            units = self.lexicon.spell(words) if self.recipe.table == "ngrams" else self.lexicon.identify(words)
        lengths = words.lengths.clip(max=self.recipe.max_tokens)
        return WordPosts(words.ids, words.starts, lengths, words.bag(), vectors, units)

    def inputs(self) -> WordInputs:
        recipe = self.recipe
        rows = 0 if recipe.table == "none" else len(getattr(self.lexicon, recipe.table))
        vector_width = self.vectors.dim if self.vectors else 0
        return WordInputs(vector_width=vector_width, rows=rows, width=recipe.width, table_lr=recipe.table_lr)
