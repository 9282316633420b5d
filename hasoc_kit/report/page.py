"""The report as one HTML file. Posts travel as JSON, and the script shows them as text, a page at a time."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hasoc_kit import __version__
from hasoc_kit.prediction.hatecheck import stored_result
from hasoc_kit.prediction.standings import LEGEND
from hasoc_kit.report import charts, facts, statement
from hasoc_kit.report.hatecheck_tables import hatecheck_tables
from hasoc_kit.report.heat import HeatSettings
from hasoc_kit.report.mistakes import Review
from hasoc_kit.report.page_data import group_data, run_keys
from hasoc_kit.runs.record import IMPORTED

ASSETS = Path(__file__).parent / "assets"
STYLES, SCRIPTS = ("report.css", "tables.css", "print.css"), ("address.js", "posts.js", "report.js")


def page(reviews: Sequence[Review], heat: HeatSettings) -> str:
    jinja = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    jinja.globals.update(
        facts=facts,
        statement=statement,
        IMPORTED=IMPORTED,
        charts=charts,
        stored_result=stored_result,
        hatecheck_tables=hatecheck_tables,
    )
    jinja.tests.update(figure=re.compile(r"<?[\d,.]+(%| s| min| h)?").fullmatch, share=re.compile(r"[\d.]+%").fullmatch)
    style, script, keys = _joined(STYLES), _joined(SCRIPTS), run_keys(reviews)
    return jinja.get_template("report.html").render(
        reviews=reviews,
        keys=keys,
        data=[group_data(review, keys, heat) for review in reviews],
        legend=LEGEND,
        version=__version__,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def is_report(path: Path) -> bool:
    """Whether the file is a page that `page` made, in this version or an earlier one."""
    with path.open("rb") as file:
        return b"<title>hasoc-kit report</title>" in file.read(2_000)


def _joined(assets: Sequence[str]) -> str:
    return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in assets)
