import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from hasoc_kit.cli import options
from hasoc_kit.cli.output import print_written
from hasoc_kit.prediction.labeller import STANDARD_STREAM, Labeller
from hasoc_kit.prediction.submissions import write_zips
from hasoc_kit.prediction.submitting import predict
from hasoc_kit.util.workspace import Workspace


@click.command()
@click.argument("run", required=False, shell_complete=options.complete_run)
@click.option("--input", type=options.PATH, metavar="FILE", help="Posts to label, or - for stdin [the test split].")
@click.option("--output", type=options.PATH, metavar="FILE", help="Where to write, or - for stdout [submissions/].")
@click.option("--format", metavar="NAME", help="csv, tsv, jsonl, json, xlsx, or an edition's name [the run's edition].")
@click.option("--probabilities", type=options.PATH, metavar="FILE", help="Also write each label's probability.")
@options.task
@options.lang
@options.edition
@options.team
@click.option("--number", "--run-number", type=click.IntRange(1), default=1, help="For file names that hold one.")
@click.option("--zip", "zipped", is_flag=True, help="Also pack the run files into a flat zip.")
@options.device
@options.local_encoder
@options.workspace
def command(run: str | None, output: Path | None, zipped: bool, workspace: Workspace, **rest: Any) -> None:
    """Write run files, or label any file of posts.

    Without RUN, each subtask's run with the best out-of-fold score is used, and the files agree with each other.
    Stale, damaged and leaking runs are passed over. With RUN, --lang labels another language's test split.

    \b
    Examples:
      hasoc-kit predict
      hasoc-kit predict hasoc2020-de-A-topk --input posts.csv --output labels.csv
    """
    given = {name: rest.pop(name) for name in ("input", "format", "team", "number", "device", "encoder")}
    labeller = Labeller(workspace, **given)
    if output == Path("/dev/stdout"):  # which may lead to a file that the shell is appending to
        output = STANDARD_STREAM
    if (output or labeller.input) == STANDARD_STREAM:
        if zipped:
            raise click.UsageError("--zip needs files. Give --output a file name.")
        with tempfile.TemporaryDirectory() as folder:
            (written,) = predict(labeller, run, output=Path(folder, "labels"), **rest)
            with written.path.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
        return
    if zipped and output and output.exists() and not output.is_file():
        raise click.UsageError(f"--zip needs files, and {output} is none. Give --output a file name.")
    files = predict(labeller, run, output=output, **rest)
    print_written(files, write_zips(files, labeller.team, output) if zipped else ())
