"""The vectors that a recipe asks for. `embed` and `train` both come here, so they share the cache."""

from pathlib import Path

from hasoc_kit.core.recipes import WordRecipe
from hasoc_kit.core.text import Tokenizer
from hasoc_kit.embeddings.build import Built, build_vectors
from hasoc_kit.util.workspace import Workspace


def vectors_for(recipe: WordRecipe, sentences: list[list[str]], lang: str, workspace: Workspace) -> Built:
    return build_vectors(
        workspace,
        sentences,
        tokenize=Tokenizer(recipe).words,
        source=recipe.vectors,
        corpus=[Path(name) for name in recipe.corpus],
        lang=lang,
        dim=recipe.vector_dim,
        epochs=recipe.vector_epochs,
    )
