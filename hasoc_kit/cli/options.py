"""Options that several commands share."""

from pathlib import Path

import click

from hasoc_kit.workspace import Workspace

# A missing file is bad input (exit 1), not bad usage (exit 2), so click does not check for it.
PATH = click.Path(path_type=Path)

workspace = click.option(
    "--workspace",
    metavar="DIR",
    callback=lambda ctx, param, value: Workspace.find(value or ctx.find_root().obj),
    help="Where data, runs and run files live [HASOC_KIT_HOME, else here].",
)
edition = click.option("--edition", metavar="NAME", help="A task file's name or path, such as hasoc2020.")
lang = click.option("--lang", metavar="CODE", type=str.lower, help="Language, such as en or de.")
task = click.option("--task", "subtask", metavar="A|B|C", type=str.upper, help="Subtask.")
device = click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
