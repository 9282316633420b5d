"""The report as one HTML file. Posts travel as JSON, and the script shows them as text, a page at a time."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hasoc_kit import __version__
from hasoc_kit.prediction.hatecheck import stored_result
from hasoc_kit.prediction.standings import LEGEND
from hasoc_kit.report import charts, facts
from hasoc_kit.report.hatecheck_tables import hatecheck_tables
from hasoc_kit.report.heat import HeatSettings, heat_maps
from hasoc_kit.report.mistakes import Review

ASSETS = Path(__file__).parent / "assets"


def page(reviews: Sequence[Review], heat: HeatSettings) -> str:
    jinja = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    jinja.globals.update(facts=facts, charts=charts, stored_result=stored_result, hatecheck_tables=hatecheck_tables)
    jinja.tests.update(figure=re.compile(r"[\d,.]+(%| s| min| h)?").fullmatch, share=re.compile(r"[\d.]+%").fullmatch)
    style, script = ((ASSETS / name).read_text(encoding="utf-8") for name in ("report.css", "report.js"))
    return jinja.get_template("report.html").render(
        reviews=reviews,
        data=[_data(review, heat) for review in reviews],
        legend=LEGEND,
        version=__version__,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _data(review: Review, settings: HeatSettings) -> dict[str, Any]:
    """Only posts that some run got wrong, each once: `posts[n]` is id, gold label and text."""
    runs, posts = [], dict[int, Any]()
    for run, mistakes in zip(review.runs, review.mistakes, strict=True):
        maps, note = heat_maps(run, mistakes, review.texts, settings)
        heat = {post: [[word.start, word.end, round(word.weight, 3)] for word in words] for post, words in maps.items()}
        errors = [[each.post, each.predicted, round(each.confidence, 4), each.fold + 1] for each in mistakes]
        runs.append({"name": run.name, "errors": errors, "heat": heat, "note": note})
        posts |= {each.post: [each.id, each.gold, review.texts and review.texts[each.post]] for each in mistakes}
    suspects = [
        [votes[0].post, [[vote.predicted, round(vote.confidence, 4)] for vote in votes]] for votes in review.suspects
    ]
    return {"labels": review.group.best.labels, "posts": posts, "runs": runs, "suspects": suspects}
