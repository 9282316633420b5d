from typing import Any

import click

from hasoc_kit.autopilot.pilot import auto
from hasoc_kit.cli import options
from hasoc_kit.cli.results import print_standings
from hasoc_kit.prediction.standings import standings
from hasoc_kit.runs.run import list_runs
from hasoc_kit.util import progress
from hasoc_kit.util.workspace import Workspace


@click.command()
@options.lang
@click.option("--budget", default="30m", show_default=True, metavar="TIME", help="Such as 90s, 30m or 2h.")
@options.edition
@click.option("--task", metavar="A|B|C", type=str.upper, help="Only this subtask [all].")
@options.train_file
@click.option(
    "--extra-data/--no-extra-data", default=True, help="Learn from the workspace's other training sets too [yes]."
)
@options.encoder
@options.folds
@options.seed
@options.split_seed
@options.team
@options.device
@options.workspace
def command(workspace: Workspace, **given: Any) -> None:
    """Train a portfolio within a time budget, combine it, and write a run file for each subtask.

    Repeat the command to carry on after an interruption, or with a larger budget to add members.

    \b
    Example:
      hasoc-kit auto --lang de --budget 30m
    """
    outcome = auto(workspace=workspace, **given)
    contests = {run.contest for run in outcome.runs}
    print_standings(standings([run for run in list_runs(workspace) if run.contest in contests], workspace))
    click.echo()
    for written in outcome.files:
        click.echo(f"{written.path}: {written.rows:,} rows from {written.run.name}")
    progress.note(f"Done in {progress.duration(outcome.seconds)}.")
