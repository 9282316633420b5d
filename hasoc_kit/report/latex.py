"""LaTeX that pdfLaTeX compiles without packages, whatever characters the names and labels hold."""

from hasoc_kit.report.facts import Table
from hasoc_kit.util.tables import latex_text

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
    items = [rf"\item[{{{latex_text(name)}}}] {latex_text(value)}" for name, value in table.rows]
    return "\n".join([r"\begin{description}", *items, r"\end{description}", ""])
