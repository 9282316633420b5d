"""The tables, figures and statements for a system paper, and one document that shows them all."""

import re
from collections.abc import Sequence
from pathlib import Path

from hasoc_kit.prediction.hatecheck import stored_result
from hasoc_kit.prediction.standings import LEGEND, Group
from hasoc_kit.report import facts, latex
from hasoc_kit.report.charts import calibration, learning_curves
from hasoc_kit.report.facts import Table
from hasoc_kit.report.figures import chart_pdf, confusion_pdf
from hasoc_kit.report.hatecheck_tables import hatecheck_tables
from hasoc_kit.report.spreadsheet import holds_errors
from hasoc_kit.report.statement import statement
from hasoc_kit.runs.run import Run
from hasoc_kit.util import progress
from hasoc_kit.util.tables import as_latex, latex_text

OVERVIEW = "overview.tex"


def paper_files(groups: Sequence[Group]) -> dict[str, bytes]:
    """Each file's content, by name."""
    paper, runs = _Paper(), [each.run for group in groups for each in group.standings]
    paper.body += [r"\section*{Results}", latex_text(LEGEND)]
    for group in groups:
        stem = paper.stem("-".join(group.best.contest))
        paper.table(stem, facts.results(group))
        paper.table(stem, facts.signatures(group), wraps=True)
    members = {each.record.key + each.record.subtask: each for run in runs for each in run.trained}
    for run in runs:  # an ensemble's settings are incomplete without its members'
        members.pop(run.record.key + run.record.subtask, None)
    with progress.bar("Tables and figures", len(runs) + len(members)) as advance:
        for run in [*runs, *members.values()]:
            paper.run(run)
            advance(1)
    overview = latex.PREAMBLE + "\n\n".join([*paper.body, r"\end{document}"]) + "\n"
    return paper.files | {OVERVIEW: overview.encode()}


def is_ours(path: Path) -> bool:
    """Whether a report wrote this file of a paper's folder. Before files had a mark, the overview listed them."""
    if path.suffix == ".xlsx":
        return holds_errors(path)
    overview = path.with_name(OVERVIEW)
    listing = overview.read_bytes() if overview.is_file() else b""
    is_listed = path == overview or f"{{{path.name}}}".encode() in listing
    has_mark = latex.MARK.encode() in path.read_bytes()
    return has_mark or (is_listed and listing.startswith(latex.PREAMBLE.encode()))


class _Paper:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.body: list[str] = []
        self.stems: set[str] = set()

    def stem(self, name: str) -> str:
        """The start of file names that LaTeX accepts and that differ even where case is ignored."""
        plain = stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") or "run"
        for number in range(2, len(self.stems) + 2):
            stem = f"{plain}-{number}" if stem.lower() in self.stems else stem
        self.stems.add(stem.lower())
        return stem

    def run(self, run: Run) -> None:
        stem, result = self.stem(run.name), stored_result(run)
        self.body.append(rf"\clearpage\section*{{{latex_text(run.name)}}}")
        self.table(stem, statement(run), wraps=True)
        self.table(stem, facts.classes(run))
        self.table(stem, facts.outputs(run))
        self.table(stem, facts.confusion(run))
        charts = [calibration(run), *learning_curves(run)]
        figures = {f"{stem}-confusion.pdf": confusion_pdf(run)}
        figures |= {f"{stem}-{chart.key}.pdf": chart_pdf(chart) for chart in charts}
        self.files |= figures
        shown = "\n".join(rf"\includegraphics[width=.48\linewidth,height=5cm,keepaspectratio]{{{n}}}" for n in figures)
        notes = " ".join(f"{chart.title}: {chart.note}" for chart in charts)
        self.body += [rf"\subsection*{{Figures}}{{\raggedright {shown}\par}}", rf"{{\small {latex_text(notes)}}}"]
        for table in [*(hatecheck_tables(result) if result else ()), facts.settings(run)]:
            self.table(stem, table)

    def table(self, stem: str, table: Table, wraps: bool = False) -> None:
        if not table.rows:
            return
        name, title, note = f"{stem}-{table.key}.tex", latex_text(table.title), latex_text(table.note)
        content = latex.description(table) if wraps else as_latex(table.header, table.rows)
        self.files[name] = f"% {title}. {note}\n% {latex.MARK}\n{content}".encode()
        shown = rf"\input{{{name}}}" if wraps else rf"\fit{{\input{{{name}}}}}"
        self.body += [rf"\subsection*{{{title}}}", shown, rf"\smallskip{{\small {note}}}"]
