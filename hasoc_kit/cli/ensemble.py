from typing import Any

import click

from hasoc_kit import api
from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_run, print_table
from hasoc_kit.ensembles.stacking import Stack
from hasoc_kit.runs.status import status_of


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, shell_complete=options.complete_run)
@options.name
@click.option("--weights/--no-weights", default=True, help="Fit each member's weight, or weigh all alike.")
@click.option("--offsets/--no-offsets", default=True, help="Tune decisions for the official metric, where that helps.")
@options.force
@options.workspace
def command(**given: Any) -> None:
    """Combine runs of the same subtask, data and folds into a new run. Its score is cross-fitted.

    \b
    Example:
      hasoc-kit ensemble hasoc2020-de-A-topk hasoc2020-de-A-edal --name mix
    """
    run = api.ensemble(**given)
    shares = Stack.from_dict(run.record.targets, run.record.facts["stack"]).shares(run.record.subtask)
    rows = [
        (each.name, f"{each.cv_official:.4f}", f"{share:.0%}", " ".join(status_of(each).flags))
        for each, share in zip(run.members, shares, strict=True)
    ]
    print_table(["Member", "CV", "Share", "Flags"], rows)
    print_run(run)
