from typing import Any

import click

from hasoc_kit import api
from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_run


@click.command(name="import")
@click.argument("name")
@options.one_task
@options.lang
@options.edition
@click.option("--oof", type=options.PATH, metavar="FILE", help="Out-of-fold predictions for the training posts.")
@click.option("--dev", type=options.PATH, metavar="FILE", help="Predictions for the dev posts.")
@click.option("--test", type=options.PATH, metavar="FILE", help="Predictions for the test posts; they may come later.")
@options.with_dev
@options.folds
@options.split_seed
@options.force
@options.workspace
def command(**given: Any) -> None:
    """Make a run of predictions from elsewhere, such as a notebook or an LLM.

    Each file has `id`, and a column of probabilities for each label or else one `label` column. To add dev or test
    predictions later, repeat the command with that file alone.

    \b
    Example:
      hasoc-kit import my-llm --task A --oof oof.csv --test test_probabilities.csv
    """
    print_run(api.import_run(**given))
