"""Results on stdout, progress on stderr. Users' text is never read as markup."""

import json
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hasoc_kit.util import progress

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

    from hasoc_kit.prediction.submissions import Written
    from hasoc_kit.runs.run import Run


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=10_000 if piped else None)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=1, ensure_ascii=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD, show_edge=False)
    table.pad_edge, table.collapse_padding = False, True
    for row in rows:
        table.add_row(*map(str, row))
    console().print(table)


def print_run(run: "Run") -> None:
    from hasoc_kit.prediction.dev_scores import card_on_dev
    from hasoc_kit.runs.status import status_of
    from hasoc_kit.scoring.significance import interval

    (low, high), status, dev = interval(run.card, run.groups[run.posts]), status_of(run), card_on_dev(run)
    facts = [f"{len(run.posts):,} posts", f"{run.record.folds} folds"]
    facts += [progress.duration(run.record.seconds)] * bool(run.record.seconds)
    click.echo(f"{run.name}: {run.score_in_words} (95% interval {low:.3f} to {high:.3f}; {', '.join(facts)})")
    lines = {"dev": dev, "flags": " ".join(status.flags), "signature": run.signature}
    click.echo("".join(f"  {name}: {value}\n" for name, value in lines.items() if value), nl=False)
    if status.obstacle:
        progress.note(f"{run.name} {status.obstacle}, so it is used only where you name it.")


def print_written(files: "Sequence[Written]", zips: Sequence[Path] = ()) -> None:
    for each in files:
        click.echo(
            f"{each.path}: {each.rows:,} rows from {', '.join(dict.fromkeys(r.name for r in each.runs.values()))}"
        )
    for path in zips:
        click.echo(f"{path}: a flat zip for the leaderboard")
    if not zips and any(each.wants_zip for each in files):
        progress.note("This leaderboard takes a zip. `hasoc-kit predict --zip` writes it.")


class Terminal(progress.Reporter):
    """Notes as lines, and bars where stderr is a terminal. Safe to call from several threads."""

    def __init__(self) -> None:
        self.bars: Progress | None = None
        self.lock = threading.Lock()

    def note(self, message: str) -> None:
        with self.lock:
            if self.bars:
                self.bars.console.print(message, soft_wrap=True)
            else:
                click.echo(message, err=True)

    @contextmanager
    def bar(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        if not sys.stderr.isatty():
            yield lambda amount: None
            return
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

        with self.lock:
            if self.bars is None:
                label = TextColumn("{task.description}", markup=False)
                columns = label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
                self.bars = Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False)
                self.bars.start()
            bars, task = self.bars, self.bars.add_task(description, total=total)
        try:
            yield lambda amount: bars.advance(task, amount)
        finally:
            with self.lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self.bars = None


@contextmanager
def showing_progress() -> Iterator[None]:
    before, progress.reporter = progress.reporter, Terminal()
    try:
        yield
    finally:
        progress.reporter = before
