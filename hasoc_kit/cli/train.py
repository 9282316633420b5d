from pathlib import Path
from typing import Any

import click

from hasoc_kit import api
from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_run
from hasoc_kit.core.recipes import RECIPES


@click.command()
@click.option("--task", metavar="A|B|C", type=str.upper, default="A", show_default=True, help="Subtask.")
@options.lang
@options.edition
@click.option("--model", type=click.Choice(list(RECIPES), case_sensitive=False), default="topk", show_default=True)
@options.train_file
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
@click.option("--extra-data/--no-extra-data", help="First learn from the workspace's other training sets.")
@options.force
@options.workspace
def command(
    settings: dict[str, str], encoder: str | None, vectors: str | None, corpus: tuple[Path, ...], **rest: Any
) -> None:
    """Cross-validate one model and store it as a run.

    An interrupted run carries on when the command is repeated. Subtasks are learnt together, so after A, B takes
    no time.

    \b
    Examples:
      hasoc-kit train --task A --lang de
      hasoc-kit train --task B --lang de --model edal --set epochs=4
    """
    given = {key: value for key, value in {"encoder": encoder, "vectors": vectors, "corpus": corpus}.items() if value}
    print_run(api.train(settings=settings | given, **rest))
