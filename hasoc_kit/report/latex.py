"""LaTeX that pdfLaTeX compiles without packages, whatever characters the names and labels hold."""

from hasoc_kit.report.facts import Table
from hasoc_kit.util.tables import latex_text

MARK = "Written by hasoc-kit"
"""In each table and figure, so that a later report knows which files it may replace."""
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{graphicx}
\setlength{\parindent}{0pt}
\newsavebox{\fitted}
\newcommand{\fit}[1]{\sbox{\fitted}{#1}%
  \ifdim\wd\fitted>\linewidth\resizebox{\linewidth}{!}{\usebox{\fitted}}\else\usebox{\fitted}\fi}
\begin{document}
"""


def description(table: Table) -> str:
    """For a table of names and long values, which must wrap."""
    items = [rf"\item[{{{latex_text(name)}}}] {_breakable(value)}" for name, value in table.rows]
    return "\n".join([r"\begin{description}\raggedright", *items, r"\end{description}", ""])


def _breakable(text: str) -> str:
    """A signature has no spaces, so a line may end after each of its bars."""
    return latex_text(text).replace(latex_text("|"), latex_text("|") + r"\allowbreak{}")
