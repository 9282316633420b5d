"""hasoc-kit score"""

from pathlib import Path

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json, print_table
from hasoc_kit.submission import score_file
from hasoc_kit.util.workspace import Workspace


@click.command()
@click.argument("runfile", type=options.PATH)
@click.option("--gold", metavar="FILE", type=options.PATH, help="The labelled posts [the workspace's test split].")
@options.task
@options.edition
@options.lang
@click.option("--format", metavar="NAME", help="The run file's format, if it is another edition's.")
@options.as_json
@options.workspace
def command(runfile: Path, gold: Path | None, as_json: bool, workspace: Workspace, **given: str | None) -> None:
    """Score a run file against gold labels. Rows are joined by id; a partial file is refused.

    \b
    Example:
      hasoc-kit score submissions/submission_DE_A.csv --gold hasoc_2020_de_test_new.xlsx --task A
    """
    scores = score_file(runfile, gold, workspace=workspace, **given)
    if as_json:
        return print_json(scores)
    click.echo(f"{scores['edition']}, subtask {scores['task']}: {scores['rows']:,} posts of {scores['gold']}")
    click.echo(f"official     {scores['official']:.4f}  ({scores['formula']})")
    for title, name in (("macro-F1", "macro_f1"), ("weighted F1", "weighted_f1"), ("accuracy", "accuracy")):
        click.echo(f"{title:<12} {scores[name]:.4f}")
    click.echo()
    rows = [
        (label, *(f"{each[name]:.4f}" for name in ("precision", "recall", "f1")), each["support"])
        for label, each in scores["per_class"].items()
    ]
    print_table(["label", "precision", "recall", "F1", "posts"], rows)
