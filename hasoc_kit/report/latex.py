"""LaTeX that pdfLaTeX compiles without packages, whatever characters the names and labels hold."""

import re
import unicodedata

from hasoc_kit.report.facts import Table
from hasoc_kit.tables import as_latex, latex_text

_FOREIGN = re.compile(r"(?:[^\n -~À-ÿ–—‘’“”]|[ÐðÞþ])+")
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{graphicx}
\setlength{\parindent}{0pt}
\newsavebox{\fitted}
\newcommand{\fit}[1]{\sbox{\fitted}{#1}%
  \ifdim\wd\fitted>\linewidth\resizebox{\linewidth}{!}{\usebox{\fitted}}\else\usebox{\fitted}\fi}
\begin{document}
"""


def spelled(text: str) -> str:
    """With the code points of the characters that the standard fonts lack."""
    return _FOREIGN.sub(lambda found: f"({' '.join(f'U+{ord(char):04X}' for char in found[0])})", text)


def text(value: str) -> str:
    return _portable(latex_text(value))


def tabular(table: Table) -> str:
    return _portable(as_latex(table.header, table.rows))


def description(table: Table) -> str:
    """For a table of names and long values, which must wrap."""
    items = [rf"\item[{{{text(name)}}}] {text(value)}" for name, value in table.rows]
    return "\n".join([r"\begin{description}", *items, r"\end{description}", ""])


def _portable(source: str) -> str:
    """XeLaTeX and LuaLaTeX get foreign characters as they are, and pdfLaTeX their code points."""

    def either(found: re.Match[str]) -> str:
        printable = "".join(char for char in found[0] if unicodedata.category(char) not in ("Cc", "Cs"))
        return rf"\ifdefined\Umathchar {printable}\else {spelled(found[0])}\fi{{}}"

    return _FOREIGN.sub(either, unicodedata.normalize("NFC", source))
