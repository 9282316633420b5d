from pathlib import Path

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json
from hasoc_kit.core.recipes import WordRecipe
from hasoc_kit.core.text import Tokenizer
from hasoc_kit.embeddings.for_recipe import vectors_for
from hasoc_kit.training.planning import TrainingData
from hasoc_kit.training.settling import settle_recipe
from hasoc_kit.util.workspace import Workspace


@click.command()
@options.lang
@options.edition
@options.train_file
@options.vectors
@options.corpus
@click.option("--recipe", "preset", metavar="NAME", help="The topk recipe that the vectors are for.")
@options.settings
@options.as_json
@options.workspace
def command(
    lang: str | None,
    edition: str | None,
    train: Path | None,
    preset: str | None,
    settings: dict[str, str],
    as_json: bool,
    workspace: Workspace,
    **sources: object,
) -> None:
    """Build or read fastText vectors for the training posts, and report their coverage.

    They are cached: `train` with the same --vectors or --corpus finds them.

    \b
    Example:
      hasoc-kit embed --lang de --vectors cc.de.300.bin
    """
    data = TrainingData.find(workspace, edition, lang, train)
    lang = data.languages[0]
    dataset = data.posts(lang, next(iter(data.subtasks(lang)), None))
    recipe, _ = settle_recipe("topk", preset, settings | {k: v for k, v in sources.items() if v}, lang)
    assert isinstance(recipe, WordRecipe)
    built = vectors_for(recipe, list(map(Tokenizer(recipe).words, dataset.texts)), lang, workspace)
    coverage, dim = built.coverage, built.vectors.dim
    if as_json:
        print_json({"path": str(built.path), "cached": built.cached, "dim": dim, "coverage": vars(coverage)})
        return
    click.echo(f"{built.path}: {len(built.vectors.words):,} vectors of {dim} values{' (cached)' * built.cached}")
    click.echo(
        f"Coverage: {coverage.types:.1%} of the distinct words and {coverage.tokens:.1%} of the running words of "
        f"{len(dataset):,} posts have a vector of their own."
    )
    if any(sources.values()):
        flags = [f"--vectors {recipe.vectors}"] if recipe.vectors else [f"--corpus {name}" for name in recipe.corpus]
        click.echo(f"To use them: hasoc-kit train --lang {lang} {' '.join(flags)}")
