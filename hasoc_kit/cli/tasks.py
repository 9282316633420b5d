"""hasoc-kit tasks"""

import shlex
from pathlib import Path
from typing import Any

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json, print_table
from hasoc_kit.core.task import all_tasks, load_task, task_path
from hasoc_kit.scoring.metrics import FORMULAS
from hasoc_kit.util.errors import listing
from hasoc_kit.util.workspace import Workspace


@click.group()
def command() -> None:
    """List, show and draft task files. A task file is all that a new shared task needs.

    \b
    Example:
      hasoc-kit tasks new forum --from posts.csv --lang es
    """


@command.command(name="list")
@options.as_json
@options.workspace
def list_(as_json: bool, workspace: Workspace) -> None:
    """Show the built-in editions and the workspace's own.

    \b
    Example:
      hasoc-kit tasks list
    """
    tasks = all_tasks(workspace)
    if as_json:
        return print_json([task.to_dict() for task in tasks])
    rows = [(t.name, " ".join(t.languages), " ".join(t.subtasks), t.title, FORMULAS[t.metric]) for t in tasks]
    print_table(["edition", "languages", "subtasks", "title", "official metric"], rows)


@command.command()
@click.argument("name")
@options.as_json
@options.workspace
def show(name: str, as_json: bool, workspace: Workspace) -> None:
    """Print a task file, once it is found valid.

    \b
    Example:
      hasoc-kit tasks show hasoc2020
    """
    task, path = load_task(name, workspace), task_path(name, workspace)
    if as_json:
        return print_json(task.to_dict())
    click.echo(f"# {path}\n# Official metric: {FORMULAS[task.metric]}\n{path.read_text('utf-8-sig').rstrip()}")


@command.command()
@click.argument("name")
@click.option(
    "--from",
    "paths",
    metavar="FILE",
    multiple=True,
    required=True,
    type=options.PATH,
    help="Labelled posts; repeatable.",
)
@click.option("--lang", "languages", metavar="CODE", type=str.lower, multiple=True, help="Repeatable [en].")
@click.option("--text", metavar="COLUMN", help="The column of the posts [guessed].")
@click.option("--label", "labels", metavar="COLUMN", multiple=True, help="A subtask's column; repeatable [guessed].")
@click.option("--neutral", metavar="LABEL", help="The label of harmless posts [guessed].")
@click.option("--replace", "overwrite", is_flag=True, help="Replace a task of this name.")
@options.workspace
def new(name: str, paths: tuple[Path, ...], languages: tuple[str, ...], workspace: Workspace, **given: Any) -> None:
    """Draft tasks/NAME.toml for your own data, in any language and with any labels.

    \b
    Example:
      hasoc-kit tasks new forum --from posts.csv --lang es --label category
    """
    from hasoc_kit.data.drafting import new_task

    path = new_task(workspace, name, paths, languages=languages or ("en",), **given)
    task = load_task(path)
    click.echo(f"Wrote {path}: posts in {task.columns.text[0]!r}, language {listing(task.languages)}")
    rows = [(s.name, s.columns[0], s.neutral or "-", listing(s.labels)) for s in task.subtasks.values()]
    print_table(["subtask", "column", "neutral", "labels"], rows)
    click.echo(f"\nCheck it, then: hasoc-kit data add {shlex.join(map(str, paths))} --edition {name}")
