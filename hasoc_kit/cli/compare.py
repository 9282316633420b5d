from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from hasoc_kit import api
from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json
from hasoc_kit.ensembles.line_up import compare_runs
from hasoc_kit.runs.status import status_of
from hasoc_kit.scoring import metrics
from hasoc_kit.scoring.significance import LEVEL
from hasoc_kit.submission import compare_files
from hasoc_kit.util.workspace import Workspace


@click.command()
@click.argument("names", metavar="RUN RUN", nargs=2, shell_complete=options.complete_run)
@click.option("--gold", type=options.PATH, metavar="FILE", help="For run files: the labelled posts [the test split].")
@options.task
@options.edition
@options.lang
@options.as_json
@options.workspace
def command(names: tuple[str, str], gold: Path | None, as_json: bool, workspace: Workspace, **given: Any) -> None:
    """Test whether two runs, or two run files, differ in the official score. The difference is first minus second.

    \b
    Examples:
      hasoc-kit compare hasoc2020-de-A-edal hasoc2020-de-A-linear
      hasoc-kit compare ours.csv theirs.csv --gold gold.csv
    """
    if gold or all(Path(name).is_file() for name in names):
        found, scores = compare_files(Path(names[0]), Path(names[1]), gold, workspace=workspace, **given)
        about: dict[str, Any] = {"files": list(names)}
    elif any(given.values()):
        raise click.UsageError("--task, --edition and --lang are for run files. Leave them out when you name runs.")
    else:
        runs = api.side_by_side(names, workspace)
        found, cards = compare_runs(*runs)
        scores, names = (cards[0].to_dict(), cards[1].to_dict()), (runs[0].name, runs[1].name)
        about = {"runs": list(names), "cv_macro_f1": [each["macro_f1"] for each in scores]}
        about["flags"] = [status_of(run).flags for run in runs]
    metric = scores[0]["metric"]
    if as_json:
        return print_json(asdict(found) | about | {"metric": metric, "official": [each["official"] for each in scores]})
    for name, each, flags in zip(names, scores, about.get("flags", ([], [])), strict=True):
        click.echo(f"{each['official']:.4f}  {name}  {' '.join(flags)}".rstrip())
    better = names[metrics.merit(found.difference, metric) < 0]
    click.echo(
        f"Difference in {metrics.NAMES[metric]} {found.difference:+.4f}, 95% interval {found.interval[0]:+.4f} to "
        f"{found.interval[1]:+.4f}, p = {found.p_value:.4f} (paired, {scores[0]['rows']:,} posts). "
        + (f"{better} is better." if found.p_value <= LEVEL else "These posts cannot tell them apart.")
    )
