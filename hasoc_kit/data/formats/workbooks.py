"""A workbook's cells as text."""

import io
import re
import zipfile
from decimal import Decimal

from hasoc_kit.data.formats import limits
from hasoc_kit.util.errors import HasocError


def read_sheets(content: io.BytesIO, name: str) -> dict[str, list[tuple[int, list[str]]]]:
    """The numbered rows of each visible sheet."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(content):
            _refuse_huge(content, name)
        content.seek(0)
        book, sheets = CalamineWorkbook.from_filelike(content), {}
        for title in (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = enumerate(sheet.to_python(), 1 + (sheet.start or (0, 0))[0])
            sheets[title] = [(number, [as_text(cell).replace("\r\n", "\n") for cell in row]) for number, row in rows]
        return sheets
    except (HasocError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in the Rust reader is not an Exception
        raise HasocError(
            f"{name} is not a readable workbook ({error}). Save it again as XLSX or CSV, without a password; "
            "if it is a zip of data files, name it .zip and use `hasoc-kit data add`."
        ) from None


def as_text(value: object) -> str:
    """A workbook's or JSON's value as it was typed: 7 and not 7.0, and never an exponent."""
    if isinstance(value, float) and value.is_integer():
        return str(int(Decimal(repr(value))))
    return "" if value is None else str(value)


def _refuse_huge(content: io.BytesIO, name: str) -> None:
    """A sheet is read as a full rectangle, so one stray cell far out could exhaust the memory."""
    with zipfile.ZipFile(content) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.refuse_above(unpacked, limits.UNPACKED_BYTES, f"Unpacked, {name}")
        for xml in (archive.read(each) for each in archive.namelist() if each.startswith("xl/worksheets/")):
            if wide := re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>', xml):
                column = max(wide, key=lambda letters: (len(letters), letters))
                row = max(map(int, re.findall(rb'<c r="[A-Z]+(\d+)"[^>]*(?<!/)>', xml)))
                if row * sum((letter - 64) * 26**at for at, letter in enumerate(column[::-1])) > limits.SHEET_CELLS:
                    raise HasocError(
                        f"{name} has a sheet that reaches to {column.decode()}{row}, above the limit of "
                        f"{limits.SHEET_CELLS:,} cells. Clear the cells outside the table."
                    )
