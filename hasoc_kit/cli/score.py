"""hasoc-kit score"""

from pathlib import Path
from typing import Any

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json, print_table
from hasoc_kit.submission import score_file
from hasoc_kit.util.workspace import Workspace

_OTHER_FIGURES = {"macro_f1": "macro-F1", "weighted_f1": "weighted F1", "accuracy": "accuracy"}


@click.command()
@click.argument("runfile", type=options.PATH)
@click.option("--gold", metavar="FILE", type=options.PATH, help="The labelled posts [the workspace's test split].")
@options.task
@options.edition
@options.lang
@click.option("--format", metavar="NAME", help="The run file's format, if it is another edition's.")
@click.option(
    "--split", type=click.Choice(["test", "dev"]), default="test", help="The split that the file labels [test]."
)
@options.as_json
@options.workspace
def command(runfile: Path, gold: Path | None, as_json: bool, workspace: Workspace, **given: Any) -> None:
    """Score a run file against gold labels. Rows are joined by id; a partial file is refused.

    Without --task, a file that holds several subtasks gets their mean.

    \b
    Example:
      hasoc-kit score submissions/submission_DE_A.csv --gold hasoc_2020_de_test_new.xlsx --task A
    """
    scores = score_file(runfile, gold, workspace=workspace, **given)
    if as_json:
        return print_json(scores)
    click.echo(f"{scores['edition']}, subtask {scores['task']}: {scores['rows']:,} posts of {scores['gold']}")
    click.echo(f"official     {scores['official']:.4f}  ({scores['formula']})")
    if "subtasks" in scores:
        click.echo()
        rows = [(name, *_figures(each, "official", *_OTHER_FIGURES)) for name, each in scores["subtasks"].items()]
        return print_table(["subtask", "official", *_OTHER_FIGURES.values()], rows)
    if "outputs" in scores:
        click.echo()
        return print_table(["output", "official"], [(name, f"{each:.4f}") for name, each in scores["outputs"].items()])
    for name, title in _OTHER_FIGURES.items():
        click.echo(f"{title:<12} {scores[name]:.4f}")
    click.echo()
    classes = scores["per_class"].items()
    rows = [(label, *_figures(each, "precision", "recall", "f1"), each["support"]) for label, each in classes]
    print_table(["label", "precision", "recall", "F1", "posts"], rows)


def _figures(scores: dict[str, Any], *names: str) -> list[str]:
    return [f"{scores[name]:.4f}" for name in names]
