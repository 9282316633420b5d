"""Errors as a workbook. Ids, labels and posts are text cells: none becomes a formula, a link or a number."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from xlsxwriter import Workbook

from hasoc_kit.report.mistakes import Review
from hasoc_kit.submission.tables import write_text_cell
from hasoc_kit.util.errors import HasocError

Row = list[str | float]
ERRORS = {"run": 32, "id": 24, "gold": 10, "predicted": 12, "probability": 13, "fold": 7, "text": 100}
SUSPECTS = {"subtask": 32, "id": 24, "gold": 10, "predicted": 12, "probability": 13, "runs": 7, "text": 100}
SUSPECTS_SHEET = "Likely label errors"
MOST_ROWS = 1_048_575  # Excel's limit


def write_errors(path: Path, reviews: Sequence[Review]) -> None:
    sheets = {
        "Errors": (ERRORS, [row for review in reviews for row in _errors(review)]),
        SUSPECTS_SHEET: (SUSPECTS, [row for review in reviews for row in _suspects(review)]),
    }
    if (count := len(sheets["Errors"][1])) > MOST_ROWS:
        raise HasocError(f"The runs made {count:,} errors, and a sheet holds {MOST_ROWS:,}. Name fewer runs.")
    with path.open("wb") as file, Workbook(file, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1})
        text = book.add_format({"num_format": "@", "quote_prefix": True, "text_wrap": True, "valign": "top"})
        number = book.add_format({"valign": "top"})
        for name, (usual, rows) in sheets.items():
            widths = usual | ({"context": 100} if any(len(row) > len(usual) for row in rows) else {})
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, list(widths), heading)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(widths) - 1)
            for column, width in enumerate(widths.values()):
                sheet.set_column(column, column, width)
            for at, row in enumerate(rows, 1):
                for column, cell in enumerate(row):
                    if isinstance(cell, str):
                        write_text_cell(sheet, at, column, cell, text)
                    else:
                        sheet.write_number(at, column, round(cell, 4), number)


def holds_errors(path: Path) -> bool:
    """Whether the file is a workbook that `write_errors` made."""
    with suppress(BadZipFile, KeyError), ZipFile(path) as book:
        return f'name="{SUSPECTS_SHEET}"'.encode() in book.read("xl/workbook.xml")
    return False


def _errors(review: Review) -> Iterator[Row]:
    for run, mistakes in zip(review.runs, review.mistakes, strict=True):
        for each in mistakes:
            yield [
                run.name,
                each.id,
                each.gold,
                each.predicted,
                each.confidence,
                each.fold + 1,
                *_post(review, each.post),
            ]


def _suspects(review: Review) -> Iterator[Row]:
    ids, labels = review.group.best.oof.ids, review.group.best.labels
    for each in review.suspects:
        agreeing = sum(int(run.card.own.predicted[each.post] == each.preferred) for run in review.runs)
        verdict: Row = [labels[each.given], labels[each.preferred], each.preferred_probability, agreeing]
        yield [review.group.title, ids[each.post], *verdict, *_post(review, each.post)]


def _post(review: Review, post: int) -> Row:
    """The text, and the context if there is one."""
    return [review.text(post) or "", *filter(None, [review.context(post)])]
