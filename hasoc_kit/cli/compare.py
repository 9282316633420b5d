from dataclasses import asdict

import click

from hasoc_kit import api
from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json
from hasoc_kit.runs.run import find_run
from hasoc_kit.scoring.significance import LEVEL
from hasoc_kit.util.workspace import Workspace


@click.command()
@click.argument("names", metavar="RUN RUN", nargs=2, shell_complete=options.complete_run)
@options.as_json
@options.workspace
def command(names: tuple[str, str], as_json: bool, workspace: Workspace) -> None:
    """Test whether two runs differ in out-of-fold macro-F1. The difference is the first minus the second.

    \b
    Example:
      hasoc-kit compare hasoc2020-de-A-edal hasoc2020-de-A-linear
    """
    runs = [find_run(name, workspace) for name in names]
    found = api.compare(*runs)
    if as_json:
        print_json(
            asdict(found) | {"runs": [run.name for run in runs], "cv_macro_f1": [run.cv_macro_f1 for run in runs]}
        )
        return
    for run in runs:
        click.echo(f"{run.cv_macro_f1:.4f}  {run.name}")
    better = runs[found.difference < 0].name
    click.echo(
        f"Difference {found.difference:+.4f}, 95% interval {found.interval[0]:+.4f} to {found.interval[1]:+.4f}, "
        f"p = {found.p_value:.4f} (paired, {runs[0].record.scores['rows']:,} posts). "
        + (f"{better} is better." if found.p_value <= LEVEL else "These posts cannot tell them apart.")
    )
