"""Writes whichever forms of the report are asked for."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from hasoc_kit.prediction.standings import standings
from hasoc_kit.report.heat import HeatSettings
from hasoc_kit.report.mistakes import CONFIDENT, review
from hasoc_kit.report.page import page
from hasoc_kit.report.spreadsheet import write_errors
from hasoc_kit.runs.run import Run
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.files import atomic
from hasoc_kit.util.workspace import Workspace


def write_report(
    runs: Iterable[Run],
    workspace: Workspace,
    *,
    html: Path | None = None,
    paper: Path | None = None,
    errors: Path | None = None,
    heat: HeatSettings = HeatSettings(),  # noqa: B008
    confident: float = CONFIDENT,
) -> list[Path]:
    """No file gets its name before all are whole. Other files in the folder `paper` stay as they are."""
    _check(html, paper, errors)
    groups = standings({run.folder.resolve(): run for run in runs}.values())
    if not groups:
        raise HasocError("None of the runs can be read. Restore them from a copy, or train them again with --force.")
    reviews = [review(group, confident) for group in groups]
    with ExitStack() as drafts:

        def draft(path: Path) -> Path:
            _check_file(path)
            return drafts.enter_context(atomic(path))

        if html:
            content = page(reviews, heat)
            draft(html).write_text(content, encoding="utf-8", errors="replace")
        if paper:
            from hasoc_kit.report.paper import paper_files  # matplotlib is slow to import

            for name, data in paper_files(groups).items():
                draft(paper / name).write_bytes(data)
        for path in filter(None, [errors, paper and paper / "errors.xlsx"]):
            write_errors(draft(path), reviews)
    return [path for path in (html, paper, errors) if path]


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
    for path in filter(None, (html, errors)):
        _check_file(path)


def _check_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise HasocError(f"{path} is {'a folder' if path.is_dir() else 'no plain file'}. Name a file to write.")
