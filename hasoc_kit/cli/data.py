"""hasoc-kit data"""

import sys
from collections.abc import Iterable
from pathlib import Path

import click
import msgspec

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json, print_table
from hasoc_kit.core.task_schema import Origin
from hasoc_kit.data.splits import Entry, stored
from hasoc_kit.util.workspace import Workspace

_replace = click.option(
    "--replace", "overwrite", is_flag=True, help="Replace other data that is held for the same split."
)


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
@click.option(
    "--split",
    type=click.Choice(["train", "dev", "test"], case_sensitive=False),
    help="Take every row as this split, whatever the name or a split column says.",
)
@click.option("--task", "subtask", metavar="LETTER", help="The subtask, where each has posts of its own.")
@click.option("--password", help="The key to encrypted zips; asked for if left out. It is never stored.")
@_replace
@options.workspace
def add(
    paths: tuple[Path, ...],
    edition: str | None,
    lang: str | None,
    split: str | None,
    subtask: str | None,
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

    entries = store.add(
        workspace,
        paths,
        edition=edition,
        lang=lang,
        split=split,
        subtask=subtask,
        password=password or _ask_password,
        overwrite=overwrite,
        ask=_ask_edition if _is_interactive() else None,
    )
    _show(entries)


@command.command()
@click.argument("name")
@options.lang
@click.option("--yes", is_flag=True, help="Confirm that you have registered, where the authors ask for that.")
@_replace
@options.workspace
def fetch(name: str, lang: str | None, yes: bool, overwrite: bool, workspace: Workspace) -> None:
    """Show a published set's terms, then download and add it.

    NAME is davidson, edos, germeval2018, germeval2024, germeval2025, germeval2026, hasoc2019, mold2 or hatecheck.

    \b
    Example:
      hasoc-kit data fetch germeval2018
    """
    from hasoc_kit.data.fetching import fetch

    _show(fetch(workspace, name, accept=lambda origin: _accept(origin, yes), lang=lang, overwrite=overwrite))


@command.command(name="list")
@options.as_json
@options.workspace
def list_(as_json: bool, workspace: Workspace) -> None:
    """Show the splits that the workspace holds.

    \b
    Example:
      hasoc-kit data list
    """
    entries = stored(workspace)
    if as_json:
        print_json(msgspec.to_builtins(entries))
    elif entries:
        _show(entries)
    else:
        click.echo(f"{workspace.root} holds no data. Use `hasoc-kit data add PATH` or `hasoc-kit data fetch NAME`.")


@command.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=options.PATH)
@options.edition
@options.lang
@options.as_json
@options.workspace
def check(files: tuple[Path, ...], edition: str | None, lang: str | None, as_json: bool, workspace: Workspace) -> None:
    """Count labels and report copies, overlap, contradictions, damaged ids and empty posts, with their rows.

    Checks the given files, folders or zips, else what the workspace holds.

    \b
    Example:
      hasoc-kit data check --lang de
      hasoc-kit data check train.csv test.csv --json
    """
    from hasoc_kit.data.check import check

    report = check(workspace, files, edition=edition, lang=lang)
    if as_json:
        return print_json(msgspec.to_builtins(report))
    for file in report.files:
        kind = " ".join(filter(None, (file.edition, file.lang, file.split)))
        click.echo(f"{file.path}: {kind}, {file.rows:,} posts")
        click.echo("  words a post: " + ", ".join(f"{name} {value:,}" for name, value in file.words.items()))
        for subtask, counts in file.labels.items():
            click.echo(f"  {subtask}: " + ", ".join(f"{label} {number:,}" for label, number in counts.items()))
    click.echo()
    for finding in report.findings:
        click.echo(f"{finding.severity}: {finding}")
    click.echo("--json lists every row." if report.findings else "Nothing to report.")


def _is_interactive() -> bool:
    return sys.stdin.isatty()


def _ask_edition(name: str, editions: list[str]) -> str:
    return str(click.prompt(f"Which edition does {name} belong to?", type=click.Choice(editions), err=True))


def _accept(origin: Origin, registered: bool) -> bool:
    """Show a set's terms. Where its authors ask for registration, the user has to confirm it."""
    terms = {"Licence": origin.licence, "Cite": origin.citation, "From": origin.homepage, "Note": origin.note}
    click.echo("".join(f"{name}: {text}\n" for name, text in terms.items() if text))
    if registered or not origin.registration:
        return True
    return _is_interactive() and click.confirm("Have you registered, and do you accept these terms?", err=True)


def _ask_password(name: str) -> str | None:
    if not _is_interactive():
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt(f"Password for {name}", hide_input=True, err=True))


def _show(entries: Iterable[Entry]) -> None:
    rows = [
        (e.edition, e.lang, f"{e.split} {e.subtask or ''}", f"{e.rows:,}", " ".join(e.labelled) or "-", e.source)
        for e in entries
    ]
    print_table(["edition", "lang", "split", "rows", "labels", "file"], rows)
