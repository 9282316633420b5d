"""The command line: the only place that prints or exits. A command's module is imported when it is called."""

from importlib import import_module
from typing import Any

import click

from hasoc_kit import __version__
from hasoc_kit.util.errors import HasocError

# Each name is a module here with a `command`. The summaries stand here so that --help imports none of them.
COMMANDS = {
    "demo": "Run the whole pipeline on the bundled sample, offline.",
    "data": "Add, fetch, list and check the organisers' files.",
    "tasks": "List, show and draft task files.",
    "embed": "Build or read fastText vectors and report their coverage.",
    "train": "Cross-validate one model and store it as a run.",
    "auto": "Train a portfolio within a time budget, combine it, write run files.",
    "ensemble": "Combine runs into a new run.",
    "sweep": "Train a grid of recipes, seeds, subtasks and languages.",
    "predict": "Write run files, or label any file of posts.",
    "validate": "Check run files as a leaderboard would.",
    "score": "Score a run file against gold labels.",
    "results": "Show every run's scores.",
    "compare": "Test whether two runs differ.",
    "explain": "Show which words a run attends to.",
    "hatecheck": "Run the HateCheck functional tests.",
    "report": "Write an HTML report, or tables and figures for a paper.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HasocError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` leaves
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(
                f"{where}{error.strerror or error}. Check the path, its permissions and the free disk space."
            ) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--workspace", metavar="DIR", help="Where data, runs and run files live [HASOC_KIT_HOME, else here].")
@click.version_option(__version__, prog_name="hasoc-kit")
@click.pass_context
def main(ctx: click.Context, workspace: str | None) -> None:
    """Train, compare and submit hate-speech classifiers for HASOC-style shared tasks.

    \b
    Example:
      hasoc-kit data add German_2020.zip
      hasoc-kit auto --lang de --budget 30m
    """
    from hasoc_kit.cli.output import showing_progress

    ctx.obj = workspace
    ctx.with_resource(showing_progress())
