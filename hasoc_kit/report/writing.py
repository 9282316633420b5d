"""Writes whichever forms of the report are asked for."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from hasoc_kit.prediction.standings import Group, standings
from hasoc_kit.report.heat import HeatSettings
from hasoc_kit.report.mistakes import review
from hasoc_kit.report.page import is_report, page
from hasoc_kit.report.spreadsheet import write_errors
from hasoc_kit.runs.run import Run
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import atomic
from hasoc_kit.util.outputs import check_named, unnamed_output

PAPER_ERRORS = "errors.xlsx"


def write_report(
    runs: Iterable[Run],
    *,
    html: Path | None = None,
    paper: Path | None = None,
    errors: Path | None = None,
    heat: HeatSettings = HeatSettings(),  # noqa: B008
    confident: float = 0,
) -> list[Path]:
    """No file gets its name before all are whole. Other files in the folder `paper` stay as they are."""
    _check(html, paper, errors)
    groups = standings({run.folder.resolve(): run for run in runs}.values(), heat.device)
    if not groups:
        raise HasocError("None of the runs can be read. Restore them from a copy, or train them again with --force.")
    reviews = [review(group, confident) for group in groups]
    with ExitStack() as drafts:
        if paper:
            for name, data in _paper(groups, paper).items():
                drafts.enter_context(atomic(paper / name)).write_bytes(data)
        if html:
            content = page(reviews, heat)
            drafts.enter_context(atomic(html)).write_text(content, encoding="utf-8", errors="replace")
        for path in filter(None, [errors, paper and paper / PAPER_ERRORS]):
            write_errors(drafts.enter_context(atomic(path)), reviews)
    return [path for path in (html, paper, errors) if path]


def default_html() -> Path:
    """report.html, or the next numbered name if that file holds something other than a report."""
    return unnamed_output((Path("report.html" if n == 1 else f"report-{n}.html") for n in count(1)), is_report)


def _paper(groups: Sequence[Group], folder: Path) -> dict[str, bytes]:
    """The paper's files by name. They refer to each other, so none can give way to a file of the user's."""
    from hasoc_kit.report.paper import is_ours, paper_files  # matplotlib is slow to import

    files = paper_files(groups)
    for path in (folder / name for name in [*files, PAPER_ERRORS]):
        if path.exists() and not (path.is_file() and is_ours(path)):
            raise HasocError(f"{path} was not written by hasoc-kit. Move it, or give --paper another folder.")
    return files


def _check(html: Path | None, paper: Path | None, errors: Path | None) -> None:
    if html and html.suffix.lower() in (".pdf", ".tex", ".xlsx", ".csv", ".tsv", ".json"):
        raise HasocError(
            f"The report is HTML, so it cannot be {html}. Name an .html file; --paper DIR gives LaTeX and PDF, and "
            "--errors FILE a spreadsheet."
        )
    if errors and errors.suffix.lower() != ".xlsx":
        raise HasocError(f"Errors are written as a workbook, in which ids stay text. Name an .xlsx file, not {errors}.")
    if paper and (paper.is_file() or paper in (html, errors)):
        raise HasocError(f"{paper} is a file. Name a folder for the tables and figures.")
    check_named({"--output": html, "--errors": errors})
