"""The command line: the only place that prints or exits. A command's module is imported when it is called."""

import io
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from hasoc_kit import __version__
from hasoc_kit.cli.repeats import refuse_repeated_options
from hasoc_kit.util.errors import HasocError

# Each name is a module here with a `command`. The summaries stand here so that --help imports none of them.
COMMANDS = {
    "demo": "Run the whole pipeline on the bundled sample, offline.",
    "data": "Add, fetch, list and check the organisers' files.",
    "tasks": "List, show and draft task files.",
    "embed": "Build or read fastText vectors and report their coverage.",
    "train": "Cross-validate a model and store it as a run.",
    "auto": "Train models within a time budget, combine them, write run files.",
    "folds": "Write the training posts with their folds, for a model of your own.",
    "import": "Make a run of predictions from elsewhere.",
    "ensemble": "Combine runs into a new run.",
    "sweep": "Train a grid of recipes, seeds, subtasks and languages.",
    "predict": "Write run files, or label any file of posts.",
    "validate": "Check run files as a leaderboard would.",
    "score": "Score a run file against gold labels.",
    "results": "Show every run's scores.",
    "compare": "Test whether two runs, or two run files, differ.",
    "explain": "Show which words a run attends to.",
    "hatecheck": "Run the HateCheck functional tests.",
    "report": "Write an HTML report, or tables and figures for a paper.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}{'_' * iskeyword(cmd_name)}").command
        refuse_repeated_options(command)
        return command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):  # whatever the console's code page is
            if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        refuse_repeated_options(self)
        return super().main(*args, **kwargs)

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
      hasoc-kit auto --lang de --budget 10m
    """
    from hasoc_kit.cli.output import showing_progress

    ctx.obj = workspace
    ctx.with_resource(showing_progress())
