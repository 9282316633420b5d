"""Tables of strings as CSV, Markdown or LaTeX. A cell stays text in each."""

import csv
import io
import re
from collections.abc import Sequence

Rows = Sequence[Sequence[str]]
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


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in " ".join(text.split()))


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
