from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import regex
from rich.text import Text

from hasoc_kit import api
from hasoc_kit.cli import options
from hasoc_kit.cli.output import console, print_json
from hasoc_kit.core.posts import Posts
from hasoc_kit.data.reader import stream_posts
from hasoc_kit.prediction.explaining import Explanation
from hasoc_kit.prediction.labeller import STANDARD_STREAM

CHUNK = 500


@click.command()
@click.argument("run", shell_complete=options.complete_run)
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option("--input", "source", type=options.PATH, metavar="FILE", help="A file of posts, or - for stdin.")
@options.as_json
@options.device
@options.local_encoder
@options.workspace
def command(texts: tuple[str, ...], source: Path | None, as_json: bool, **given: Any) -> None:
    """Show which words a run attends to. Models without attention leave each word out in turn.

    \b
    Example:
      hasoc-kit explain hasoc2020-en-A-edal "What a lousy, rotten day"
    """
    if bool(texts) == bool(source):
        raise click.UsageError("Give either a TEXT or --input FILE.")
    classifier, explained = api.load(**given), []
    chunks = iter([Posts.of(texts)])
    if source:
        chunks = stream_posts(None if source == STANDARD_STREAM else source, classifier.run.task, CHUNK)
    for posts in chunks:
        for post, text, found in zip(posts.ids, posts.texts, classifier.explain_many(posts), strict=True):
            if as_json:
                explained.append({"id": post, **asdict(found)})
            else:
                console().print(_coloured(post, text, found), soft_wrap=True)
    if as_json:
        print_json(explained)


def _coloured(post: str, text: str, found: Explanation) -> Text:
    """The heaviest words are also listed, for readers and pipes without colour."""
    body, heaviest = Text(_printable(text)), sorted(found.words, key=lambda word: -word.weight)
    for word in found.words:
        pale = round(255 * (1 - word.weight / heaviest[0].weight))
        if pale < 225:
            body.stylize(f"black on rgb(255,{140 + pale * 115 // 255},{pale})", word.start, word.end)
    top = ", ".join(f"{word.text} {word.weight:.2f}" for word in heaviest[:5])
    heading = f"{post}: {found.label} ({found.probabilities[found.label]:.2f})"
    return Text.assemble((_printable(heading), "bold"), "\n  ", body, "\n  ", (_printable(top), "dim"))


def _printable(text: str) -> str:
    """Of the same length, with nothing that a terminal would obey."""
    return regex.sub(r"[\p{Cc}\p{Cs}]", " ", text)
