"""hasoc-kit tasks"""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json, print_table
from hasoc_kit.core.task import all_tasks, load_task, task_path
from hasoc_kit.core.task_schema import Metric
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


def _column(role: str, text: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(f"--{role}", metavar="COLUMN", help=f"The column of {text} [inferred].")


@command.command()
@click.argument("name")
@click.option(
    "--from",
    "paths",
    metavar="PATH",
    multiple=True,
    required=True,
    type=options.PATH,
    help="A file, folder or zip of posts, test files included; repeatable.",
)
@click.option(
    "--sample-submission",
    "sample_submissions",
    metavar="FILE",
    multiple=True,
    type=options.PATH,
    help="The organisers' example of a run file; repeatable, one for each subtask.",
)
@click.option("--lang", "languages", metavar="CODE", type=str.lower, multiple=True, help="Repeatable [inferred].")
@_column("text", "the posts")
@_column("id", "the posts' ids")
@_column("context", "what each post answers")
@_column("group", "the thread or source whose posts stay in one fold")
@click.option("--label", "labels", metavar="COLUMN", multiple=True, help="A subtask's column; repeatable [inferred].")
@click.option("--neutral", metavar="LABEL", multiple=True, help="The label of harmless posts; repeatable [inferred].")
@click.option(
    "--filler", "fillers", metavar="LABEL", multiple=True, help="Means that a subtask does not apply; repeatable."
)
@click.option("--metric", type=click.Choice(get_args(Metric)), help="The official metric [macro_f1].")
@click.option("--password", help="The key to encrypted zips. It is never stored.")
@click.option("--replace", "overwrite", is_flag=True, help="Replace a task of this name.")
@options.workspace
def new(
    name: str, paths: tuple[Path, ...], password: str | None, overwrite: bool, workspace: Workspace, **given: Any
) -> None:
    """Draft tasks/NAME.toml from a shared task's files, or your own. It says what it found and what it guessed.

    \b
    Example:
      hasoc-kit tasks new forum --from train.csv --from test.csv --sample-submission sample.csv
    """
    from hasoc_kit.data.drafting import Given, new_task

    given["languages"] = [code.strip() for codes in given["languages"] for code in codes.split(",")]
    ask = _ask if sys.stdin.isatty() else None
    draft = new_task(workspace, name, paths, Given(**given), ask=ask, password=password, overwrite=overwrite)
    click.echo(f"Wrote {draft.path}\n")
    subtasks = draft.task.subtasks.values()
    rows = [(s.name, s.columns[0], s.parent or "-", s.neutral or "-", listing(s.labels, 12)) for s in subtasks]
    print_table(["subtask", "column", "parent", "neutral", "labels"], rows)
    click.echo()
    files = [(e.source, e.lang, e.split, f"{e.rows:,}", " ".join(e.labelled) or "-") for e in draft.entries]
    print_table(["file", "language", "split", "posts", "labels"], files)
    for kind in ("found", "guessed", "check"):
        if texts := [note.text for note in draft.notes if note.kind == kind]:
            click.echo(f"\n{kind.capitalize()}:\n  " + "\n  ".join(texts))
    click.echo(f"\nThen: hasoc-kit data add {shlex.join(map(str, draft.to_add))} --edition {name}")


def _ask(problem: str, choices: list[str]) -> str:
    return str(click.prompt(f"{problem} Choose from {listing(choices, 60)}", err=True))
