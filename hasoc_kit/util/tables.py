"""Tables of strings as CSV, Markdown or LaTeX. A cell stays text in each."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence

Rows = Sequence[Sequence[str]]
_FOREIGN = re.compile(r"(?:[^ -~À-ÿ–—‘’“”]|[ÐðÞþ])+")
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it as a formula."""
    return "'" + text if text.lstrip().startswith(tuple("=+-@")) else text


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def spelled(text: str) -> str:
    """With the code points of the characters that the standard fonts lack."""
    return _FOREIGN.sub(lambda found: f"({' '.join(f'U+{ord(char):04X}' for char in found[0])})", text)


def latex_text(text: str) -> str:
    """XeLaTeX and LuaLaTeX get foreign characters as they are, and pdfLaTeX their code points."""

    def either(found: re.Match[str]) -> str:
        printable = "".join(char for char in found[0] if unicodedata.category(char) not in ("Cc", "Cs"))
        return rf"\ifdefined\Umathchar {printable}\else {spelled(found[0])}\fi{{}}"

    plain = " ".join(unicodedata.normalize("NFC", text).split())
    return _FOREIGN.sub(either, "".join(_LATEX.get(char, char) for char in plain))


def as_csv(header: Sequence[str], rows: Rows) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(spreadsheet_text, row) for row in [header, *rows])
    return file.getvalue()


def as_markdown(header: Sequence[str], rows: Rows) -> str:
    first, *rest = (f"| {' | '.join(map(markdown_text, row))} |" for row in [header, *rows])
    return "\n".join([first, "|---" * len(header) + "|", *rest, ""])


def as_latex(header: Sequence[str], rows: Rows) -> str:
    """A `tabular` that needs no package."""
    first, *rest = (" & ".join(map(latex_text, row)) + r" \\" for row in [header, *rows])
    begin = rf"\begin{{tabular}}{{{'l' * len(header)}}}"
    return "\n".join([begin, r"\hline", first, r"\hline", *rest, r"\hline", r"\end{tabular}", ""])
