from pathlib import Path
from typing import Any

import click

from hasoc_kit.cli import options
from hasoc_kit.report.heat import HeatSettings
from hasoc_kit.report.writing import default_html, write_report
from hasoc_kit.runs.finding import find_run, list_runs
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace


@click.command()
@click.argument("names", metavar="[RUN]...", nargs=-1, shell_complete=options.complete_run)
@click.option("--output", "-o", type=options.PATH, metavar="FILE", help="The HTML file [report.html].")
@click.option("--paper", type=options.PATH, metavar="DIR", help="Write LaTeX tables, PDF figures and errors.xlsx here.")
@click.option("--errors", type=options.PATH, metavar="FILE", help="Write the errors to this .xlsx spreadsheet.")
@click.option(
    "--heat-maps",
    type=click.IntRange(min=0),
    default=HeatSettings.most,
    show_default=True,
    metavar="N",
    help="How many of each run's most confident errors get a heat map.",
)
@click.option(
    "--confident",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="List a likely label error only if the runs give another label at least this probability.",
)
@options.edition
@options.lang
@options.task
@options.device
@options.local_encoder
@options.workspace
def command(
    names: tuple[str, ...],
    output: Path | None,
    paper: Path | None,
    errors: Path | None,
    heat_maps: int,
    confident: float,
    device: str,
    encoder: str | None,
    workspace: Workspace,
    **filters: Any,
) -> None:
    """Write a self-contained HTML report on the named runs, or on all.

    With --paper or --errors, the HTML file is written only if --output names it.

    \b
    Example:
      hasoc-kit report --lang de --output report.html
      hasoc-kit report hasoc2020-de-A-ensemble --paper paper/generated
    """
    if names and any(filters.values()):
        raise click.UsageError("Give either RUNs or the filters --edition, --lang and --task.")
    runs = [find_run(name, workspace) for name in names] or list_runs(workspace, **filters)
    for run in runs if names else ():
        run.verify(run.paths.out_of_fold, run.paths.ids)  # a run that was asked for by name is not just left out
        run.verify(quickly=True)
    if not runs:
        raise HasocError(f"{workspace.runs} holds no run that fits. Make one with `hasoc-kit train`.")
    html = output or (None if paper or errors else default_html())
    heat = HeatSettings(heat_maps, device, encoder)
    for path in write_report(runs, html=html, paper=paper, errors=errors, heat=heat, confident=confident):
        click.echo(f"Wrote {path}")
