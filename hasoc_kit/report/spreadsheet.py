"""Errors as a workbook. Ids, labels and posts are text cells: none becomes a formula, a link or a number."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from xlsxwriter import Workbook

from hasoc_kit.report.mistakes import Review
from hasoc_kit.util.errors import HasocError

Row = list[str | float]
ERRORS = {"run": 32, "id": 24, "gold": 10, "predicted": 12, "probability": 13, "fold": 7, "text": 100}
SUSPECTS = {"subtask": 32, "id": 24, "gold": 10, "predicted": 12, "lowest probability": 20, "runs": 7, "text": 100}
MOST_ROWS, MOST_CHARACTERS = 1_048_575, 32_767  # Excel's limits


def write_errors(path: Path, reviews: Sequence[Review]) -> None:
    sheets = {
        "Errors": (ERRORS, [row for review in reviews for row in _errors(review)]),
        "Likely label errors": (SUSPECTS, [row for review in reviews for row in _suspects(review)]),
    }
    if (count := len(sheets["Errors"][1])) > MOST_ROWS:
        raise HasocError(f"The runs made {count:,} errors, and a sheet holds {MOST_ROWS:,}. Name fewer runs.")
    with path.open("wb") as file, Workbook(file, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1})
        text = book.add_format({"num_format": "@", "quote_prefix": True, "text_wrap": True, "valign": "top"})
        number = book.add_format({"valign": "top"})
        for name, (widths, rows) in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, list(widths), heading)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(widths) - 1)
            for column, width in enumerate(widths.values()):
                sheet.set_column(column, column, width)
            for at, row in enumerate(rows, 1):
                for column, cell in enumerate(row):
                    if not isinstance(cell, str):
                        sheet.write_number(at, column, round(cell, 4), number)
                        continue
                    cell = cell if len(cell) <= MOST_CHARACTERS else cell[: MOST_CHARACTERS - 1] + "…"
                    if cell.startswith("<r>") and cell.endswith("</r>"):  # write_string would store this as raw XML
                        sheet.write_rich_string(at, column, cell[0], cell[1], cell[2:], text)
                    else:
                        sheet.write_string(at, column, cell, text)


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
                _text(review, each.post),
            ]


def _suspects(review: Review) -> Iterator[Row]:
    for votes in review.suspects:
        first, predicted = votes[0], ", ".join(dict.fromkeys(vote.predicted for vote in votes))
        lowest = min(vote.confidence for vote in votes)
        yield [review.group.title, first.id, first.gold, predicted, lowest, len(votes), _text(review, first.post)]


def _text(review: Review, post: int) -> str:
    return review.texts[post] if review.texts else ""
