from collections.abc import Sequence
from typing import Any

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json, print_table
from hasoc_kit.prediction.standings import LEGEND, Group, standings
from hasoc_kit.runs.finding import list_runs
from hasoc_kit.util import tables
from hasoc_kit.util.workspace import Workspace

FORMATS = ("table", "json", "csv", "markdown", "latex")
CSV = ("run", "edition", "lang", "task", "model", "cv_macro_f1", "test_macro_f1", "seconds", "p_value")
CSV_LATER = ("cv_official", "dev_official", "variant", "signature")


@click.command()
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="table", show_default=True)
@options.edition
@options.lang
@options.task
@click.option("--model", type=str.lower, metavar="NAME", help="Only runs of this model.")
@options.workspace
def command(form: str, workspace: Workspace, **filters: Any) -> None:
    """Show every run's scores, best first within each subtask.

    A test score appears once the run has predicted the test split and the workspace holds its gold labels.

    \b
    Example:
      hasoc-kit results --lang de --format markdown
    """
    groups = standings(list_runs(workspace, **filters))
    if form == "json":
        print_json([each.to_dict() for group in groups for each in group.standings])
    elif form == "csv":
        click.echo(_csv(groups), nl=False)
    elif groups:
        print_standings(groups, form)
    else:
        click.echo(f"{workspace.runs} holds no run that fits. Make one with `hasoc-kit train`.")


def print_standings(groups: Sequence[Group], form: str = "table") -> None:
    for group in groups:
        title, signatures = f"{group.title}. {group.footnote}", group.signatures()
        if form == "table":
            click.secho(title, bold=True)
            print_table(*group.table())
            click.echo("".join(f"  {name}: {signature}\n" for name, signature in signatures[1]))
        elif form == "markdown":
            click.echo(
                "\n".join(
                    [f"{tables.markdown_text(title)}\n", *(tables.as_markdown(*t) for t in (group.table(), signatures))]
                )
            )
        else:
            click.echo(
                "\n".join(
                    [f"% {tables.latex_text(title)}", *(tables.as_latex(*t) for t in (group.table(), signatures))]
                )
            )
    click.echo(f"% {LEGEND}" if form == "latex" else LEGEND)


def _csv(groups: Sequence[Group]) -> str:
    found = [each.to_dict() for group in groups for each in group.standings]
    labels = list(dict.fromkeys(label for row in found for label in row["per_class_f1"]))
    header = [
        *CSV,
        "cv_low",
        "cv_high",
        "test_official",
        "formula",
        *(f"f1_{label}" for label in labels),
        *CSV_LATER,
        "flags",
    ]
    rows = [
        [
            *map(row.get, CSV),
            *row["cv_interval"],
            row["test_official"],
            row["formula"],
            *map(row["per_class_f1"].get, labels),
            *map(row.get, CSV_LATER),
            " ".join(row["flags"]),
        ]
        for row in found
    ]
    return tables.as_csv(header, [["" if cell is None else str(cell) for cell in row] for row in rows])
