"""hasoc-kit data"""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_table
from hasoc_kit.data.splits import Entry
from hasoc_kit.workspace import Workspace


@click.group()
def command() -> None:
    """Add, fetch, list and check the organisers' files.

    \b
    Example:
      hasoc-kit data add German_2020.zip
      hasoc-kit data check --lang de
    """


@command.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.PATH)
@options.edition
@options.lang
@click.option("--split", type=click.Choice(["train", "test"], case_sensitive=False), help="Where names do not tell.")
@click.option("--password", help="The key to encrypted zips; asked for if left out. It is never stored.")
@click.option("--replace", "overwrite", is_flag=True, help="Replace other data that is held for the same split.")
@options.workspace
def add(
    paths: tuple[Path, ...],
    edition: str | None,
    lang: str | None,
    split: str | None,
    password: str | None,
    overwrite: bool,
    workspace: Workspace,
) -> None:
    """Take files, folders or zips into the workspace. Edition, language and split are recognised.

    \b
    Example:
      hasoc-kit data add German_2020.zip
      hasoc-kit data add posts.csv --edition hasoc2020 --lang de --split train
    """
    from hasoc_kit.data import store

    key = password or _ask
    _show(store.add(workspace, paths, edition=edition, lang=lang, split=split, password=key, overwrite=overwrite))


def _ask(name: str) -> str | None:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt(f"Password for {name}", hide_input=True, err=True))


def _show(entries: Iterable[Entry]) -> None:
    rows = [
        (e.edition, e.lang, f"{e.split} {e.subtask or ''}", f"{e.rows:,}", " ".join(e.labelled) or "-", e.source)
        for e in entries
    ]
    print_table(["edition", "lang", "split", "rows", "labels", "file"], rows)
