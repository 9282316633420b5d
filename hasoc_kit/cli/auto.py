from typing import Any

import click

from hasoc_kit.autopilot.pilot import auto
from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_written
from hasoc_kit.cli.results import print_standings
from hasoc_kit.prediction.standings import standings
from hasoc_kit.runs.finding import list_runs
from hasoc_kit.util import progress
from hasoc_kit.util.workspace import Workspace


@click.command()
@options.languages
@click.option("--budget", default="10m", show_default=True, metavar="TIME", help="Such as 90s, 30m or 2h.")
@options.edition
@click.option("--task", metavar="A|B|C", type=str.upper, help="Only this subtask [all].")
@options.train_files
@click.option(
    "--extra-data/--no-extra-data",
    default=True,
    help="Use the workspace's other training sets, and encoders tuned on labels [yes].",
)
@options.encoder
@click.option("--folds", type=int, help="[5, or as many as there are threads].")
@options.seed
@options.split_seed
@options.team
@options.device
@options.workspace
def command(workspace: Workspace, **given: Any) -> None:
    """Train the models that a time budget allows, combine them, and write a run file for each subtask.

    Repeat the command to carry on after an interruption, or with a larger budget to add members.

    \b
    Example:
      hasoc-kit auto --lang de --budget 10m
    """
    outcome = auto(workspace=workspace, **given)
    contests = {run.contest for run in outcome.runs}
    print_standings(standings([run for run in list_runs(workspace, quiet=True) if run.contest in contests]))
    click.echo()
    print_written(outcome.files, outcome.zips)
    progress.note(f"Done in {progress.duration(outcome.seconds)}.")
