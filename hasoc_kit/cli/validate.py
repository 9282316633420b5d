"""hasoc-kit validate"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json
from hasoc_kit.submission import validate
from hasoc_kit.util.workspace import Workspace


@click.command()
@click.argument("runfiles", metavar="RUNFILE...", nargs=-1, required=True, type=options.PATH)
@click.option("--test", metavar="FILE", type=options.PATH, help="The test posts [the workspace's test split].")
@options.task
@options.edition
@options.lang
@click.option("--format", metavar="NAME", help="The run files' format, if it is not the edition's.")
@click.option("--split", type=click.Choice(["test", "dev"]), default="test", help="The split that they label [test].")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@options.as_json
@options.workspace
def command(
    runfiles: tuple[Path, ...],
    test: Path | None,
    strict: bool,
    as_json: bool,
    workspace: Workspace,
    **given: Any,
) -> None:
    """Check run files, or zips of them, as a leaderboard would. Exits with 1 if one would be rejected or misread.

    \b
    Example:
      hasoc-kit validate submissions/submission_DE_A.csv submissions/submission_DE_B.csv --test german_test.csv
    """
    result = validate(runfiles, test, workspace=workspace, **given)
    if as_json:
        print_json({"valid": result.valid, **asdict(result)})
    else:
        faulty = {finding.path for finding in result.findings if finding.severity == "error"}
        for file in (file for file in result.files if file["path"] not in faulty):
            click.echo(f"ok: {file['path']}: {file['edition']}, subtask {file['task']}, {file['rows']:,} rows")
        for finding in result.findings:
            click.echo(f"{finding.severity}: {finding}")
    if not result.valid or (strict and result.findings):
        kinds = dict.fromkeys(
            each.kind.replace("_", " ") for each in result.findings if strict or each.severity == "error"
        )
        raise click.ClickException(f"Not ready to submit: {', '.join(kinds)}.")
