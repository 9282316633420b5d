import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_json, print_table
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

if TYPE_CHECKING:
    from hasoc_kit.sweeps import Trial

CONFIGURATION = {"Edition": "edition", "Lang": "lang", "Task": "task", "Model": "model", "Variant": "variant"}


def axis(name: str, metavar: str, help: str) -> Callable[[Any], Any]:
    """An option that takes several values, with commas or by being repeated."""
    return click.option(
        name, metavar=metavar, multiple=True, help=help, callback=lambda ctx, param, values: ",".join(values) or None
    )


def _settings(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, values = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUES.")
        found.setdefault(key.strip(), []).append(values)
    return {key: ",".join(values) for key, values in found.items()}


@click.command()
@click.argument("file", type=options.PATH, required=False)
@axis("--model", "NAMES", "Models, such as linear,topk [topk].")
@axis("--recipe", "NAMES", "Named recipes, such as default,paper.")
@axis("--task", "A,B|all", "Subtasks [A].")
@axis("--lang", "CODES|all", "Languages, such as en,de.")
@axis("--seed", "SEEDS", "Training seeds, such as 0,1,2 or 0..4 [0].")
@click.option(
    "--set",
    "settings",
    metavar="[MODEL.]KEY=VALUES",
    multiple=True,
    callback=_settings,
    help="A setting's values: A,B,C or LOW..HIGH or LOW..HIGH:log. Repeatable.",
)
@click.option("--trials", type=int, metavar="N", help="Draw N recipes for each model at random, in place of the grid.")
@click.option("--search-seed", type=int, help="Seeds that draw [0].")
@options.edition
@options.train_file
@click.option("--folds", type=int, help="Folds of each run [5].")
@click.option("--split-seed", type=int, help="Seeds the folds [0].")
@click.option("--extra-data/--no-extra-data", default=None, help="Networks first learn from the other training sets.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda (every GPU), cuda:0,cuda:2 or mps.")
@click.option("--jobs", type=int, metavar="N", help="CPU workers on this machine [one a core].")
@click.option("--ray", metavar="ADDRESS", help="Train on the Ray cluster at HOST:PORT or ray://HOST:PORT.")
@click.option("--dry-run", is_flag=True, help="Check the sweep and list its runs; train nothing.")
@options.as_json
@options.workspace
def command(file: Path | None, dry_run: bool, as_json: bool, workspace: Workspace, **rest: Any) -> None:
    """Train a grid or a random search of models, recipes, settings, seeds, subtasks and languages.

    FILE is TOML with the same keys; flags override it. Runs that exist are reused, and an interrupted sweep carries
    on when the command is repeated.

    \b
    Examples:
      hasoc-kit sweep --edition sample --lang en,de --task A,B --model linear --set c=0.5,2,8
      hasoc-kit sweep --lang de --seed 0..2 --set lr=3e-4..1e-2:log --set k=2..6 --trials 20
      hasoc-kit sweep sweep.toml --ray head:6379
    """
    from hasoc_kit.sweeps import sweep
    from hasoc_kit.sweeps.summary import describe, over_seeds

    with redirect_stdout(sys.stderr):  # Ray prints its warnings
        trials = sweep(file, dry_run=dry_run, workspace=workspace, **rest)
    if as_json:
        print_json({"runs": list(map(describe, trials)), "summary": over_seeds(trials)})
    elif dry_run:
        rows = [[*_cells(each), each["seed"], each["run"] or "(to train)"] for each in map(describe, trials)]
        print_table([*CONFIGURATION, "Seed", "Run"], rows)
    elif means := over_seeds(trials):
        _print_results(trials, means)
    if failed := [trial for trial in trials if trial.error]:
        raise HasocError(
            f"{len(failed)} of {len(trials)} runs failed; repeating the command trains only those. "
            f"The first was {failed[0].label}: {failed[0].error}"
        )


def _print_results(trials: "list[Trial]", means: list[dict[str, Any]]) -> None:
    from hasoc_kit.cli.results import print_standings
    from hasoc_kit.prediction.standings import standings

    print_standings(standings([trial.run for trial in trials if trial.run]))
    if any(row["seeds"] > 1 for row in means):
        click.secho("\nOut-of-fold official score over the seeds", bold=True)
        spreads = ["" if row["sd"] is None else f"{row['sd']:.4f}" for row in means]
        rows = [[*_cells(row), row["seeds"], f"{row['mean']:.4f}", sd] for row, sd in zip(means, spreads, strict=True)]
        print_table([*CONFIGURATION, "Seeds", "Mean", "SD"], rows)


def _cells(row: dict[str, Any]) -> list[str]:
    return [row[key] for key in CONFIGURATION.values()]
