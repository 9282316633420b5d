from pathlib import Path
from typing import Any

import click

from hasoc_kit import api
from hasoc_kit.cli import options


@click.command()
@options.one_task
@options.lang
@options.edition
@click.option("--output", "-o", type=options.PATH, metavar="FILE", required=True, help="Such as folds.csv.")
@options.with_dev
@options.folds
@options.split_seed
@options.workspace
def command(output: Path, **given: Any) -> None:
    """Write the training posts with their folds, so that a model of your own can be cross-validated on the same ones.

    The columns are id, text, label and fold, from 1. `import` takes the predictions back.

    \b
    Example:
      hasoc-kit folds --task A --output folds.csv
    """
    click.echo(f"{output}: {api.folds(output, **given):,} posts in {given['folds']} folds")
