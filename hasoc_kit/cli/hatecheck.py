from typing import Any

import click
import msgspec

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json, print_table
from hasoc_kit.prediction.hatecheck import hatecheck
from hasoc_kit.report.hatecheck_tables import hatecheck_tables


@click.command()
@click.argument("run", shell_complete=options.complete_run)
@click.option("--input", "--cases", "cases", type=options.PATH, metavar="FILE", help="Test cases [the workspace's].")
@options.as_json
@options.device
@options.local_encoder
@options.workspace
def command(as_json: bool, **given: Any) -> None:
    """Run the HateCheck functional tests: accuracy by functionality and target group, and false alarms on harmless
    mentions of groups. The result is kept with the run, and `report` shows it.

    \b
    Example:
      hasoc-kit data fetch hatecheck
      hasoc-kit hatecheck hasoc2020-de-B-topk
    """
    result = hatecheck(**given)
    if as_json:
        print_json(msgspec.to_builtins(result))
        return
    for table in hatecheck_tables(result):
        click.secho(f"{result.run}: {table.title}", bold=True)
        print_table(table.header, table.rows)
        click.echo(click.wrap_text(table.note, 110) + "\n")
