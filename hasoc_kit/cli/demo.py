import click

from hasoc_kit import api
from hasoc_kit.cli import options
from hasoc_kit.cli.results import print_standings
from hasoc_kit.core.task import load_task
from hasoc_kit.prediction.labeller import Labeller
from hasoc_kit.prediction.standings import standings
from hasoc_kit.prediction.submitting import predict
from hasoc_kit.runs.finding import list_runs
from hasoc_kit.util.workspace import Workspace

EDITION = "sample"


@click.command()
@options.device
@options.workspace
def command(device: str, workspace: Workspace) -> None:
    """Run the whole pipeline on the bundled sample, offline: two models, an ensemble, run files and results.

    \b
    Example:
      hasoc-kit demo --workspace /tmp/try
    """
    task = load_task(EDITION, workspace)
    for lang in task.languages:
        for subtask in task.subtasks:
            api.train(subtask, lang, edition=EDITION, model="topk+linear", device=device, workspace=workspace)
    files = predict(Labeller(workspace, device=device), edition=EDITION)
    print_standings(standings(list_runs(workspace, edition=EDITION)))
    click.echo("".join(f"\nWrote {written.path}" for written in files))
    click.echo(
        "\nThe sample is model-written and model-labelled: these scores are no benchmark.\n"
        'Next: hasoc-kit explain sample-en-A-topk "What a rotten, useless fool"\n'
        "      hasoc-kit report --output report.html\n"
        "      hasoc-kit data add FILE, with the organisers' files"
    )
