"""Options that several commands share."""

from pathlib import Path

import click

from hasoc_kit.util.workspace import Workspace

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


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if bad := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"{bad[0]!r} is not KEY=VALUE.")
    pairs = [(key.strip(), value.strip()) for key, _, value in (each.partition("=") for each in values)]
    if twice := [key for key, value in pairs if dict(pairs)[key] != value]:
        raise click.BadParameter(f"{twice[0]} is given two values. `hasoc-kit sweep` tries several.")
    return dict(pairs)


def complete_run(ctx: click.Context, param: click.Parameter, begun: str) -> list[str]:
    runs = Workspace.find(ctx.params.get("workspace") or ctx.find_root().params.get("workspace")).runs
    return sorted(path.name for path in runs.glob("[!.]*") if path.name.startswith(begun))


settings = click.option(
    "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=_pairs, help="A recipe setting. Repeatable."
)
train_file = click.option("--train", type=PATH, metavar="FILE", help="Train on this file, not the workspace's data.")
train_files = click.option(
    "--train",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Train on this file, not the workspace's data. Repeatable.",
)
languages = click.option(
    "--lang",
    metavar="CODES",
    multiple=True,
    callback=lambda ctx, param, values: ",".join(values) or None,
    help="Language, such as de; or several for one model, such as hi,mr.",
)
one_task = click.option("--task", metavar="A|B|C", type=str.upper, default="A", show_default=True, help="Subtask.")
with_dev = click.option("--with-dev", is_flag=True, help="Fold over the training and the dev posts together.")
name = click.option("--name", metavar="RUN", help="The run's name [EDITION-LANG-TASK-MODEL].")
force = click.option("--force", is_flag=True, help="Replace a run of that name.")
folds = click.option("--folds", type=int, default=5, show_default=True)
seed = click.option("--seed", type=int, default=0, show_default=True, help="Seeds training, not the folds.")
split_seed = click.option("--split-seed", type=int, default=0, show_default=True, help="Seeds the folds.")
encoder = click.option(
    "--encoder", metavar="NAME|DIR", help="For edal and probe: a Hugging Face encoder [by language]."
)
local_encoder = click.option("--encoder", metavar="DIR", help="A local copy of the run's encoder, for use offline.")
vectors = click.option(
    "--vectors", metavar="FILE|cc", help="fastText vectors (.bin, .vec, .vec.gz), or cc to download."
)
corpus = click.option("--corpus", type=PATH, metavar="FILE", multiple=True, help="More text for the vectors.")
team = click.option("--team", default="team", metavar="NAME", help="For file names that hold one.")
