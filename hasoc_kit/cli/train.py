from pathlib import Path
from typing import Any

import click

from hasoc_kit import api
from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_run
from hasoc_kit.core.recipes import RECIPES
from hasoc_kit.runs.signature import languages


@click.command()
@options.one_task
@options.languages
@options.edition
@click.option(
    "--model", metavar="NAME", default="topk", show_default=True, help=f"{', '.join(RECIPES)}; or several, as a+b."
)
@options.train_files
@options.with_dev
@options.name
@options.folds
@options.seed
@options.split_seed
@options.device
@click.option("--recipe", metavar="NAME", help="default or paper; for edal, fast (CPU), full (CUDA) or paper.")
@options.encoder
@options.vectors
@options.corpus
@click.option("--config", type=options.PATH, metavar="FILE", help="Recipe settings, in TOML.")
@options.settings
@click.option(
    "--extra-data/--no-extra-data",
    default=None,
    help="First learn from the workspace's other training sets; or use no outside labels, even an encoder's.",
)
@options.force
@options.workspace
def command(
    settings: dict[str, str], encoder: str | None, vectors: str | None, corpus: tuple[Path, ...], **rest: Any
) -> None:
    """Cross-validate a model and store it as a run. --model a+b trains both and combines them.

    An interrupted run carries on when the command is repeated. Subtasks are learnt together, so after A, B takes
    no time.

    \b
    Examples:
      hasoc-kit train --task A --lang de
      hasoc-kit train --task A --lang de --model topk+linear
      hasoc-kit train --task B --lang de --model edal --set epochs=4
    """
    given = {key: value for key, value in {"encoder": encoder, "vectors": vectors, "corpus": corpus}.items() if value}
    run = api.train(settings=settings | given, **rest)
    print_run(run)
    if len(others := languages(run.trained[0].record)) > 1:
        click.echo(f"Each of {', '.join(others)} has its own run of these weights: see `hasoc-kit results`.")
