"""Charts and confusion matrices as PDF."""

import io

import matplotlib
from matplotlib.figure import Figure

from hasoc_kit.report.charts import COLOURS, DASHES, Chart
from hasoc_kit.report.latex import MARK
from hasoc_kit.runs.run import Run
from hasoc_kit.util.tables import spelled

STYLE = {
    "font.size": 8,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
SIZE = (3.1, 2.5)  # inches: one column of two
MOST_COUNTS = 12  # labels; above this, a matrix's cells are too small for their counts


@matplotlib.rc_context(STYLE)
def chart_pdf(chart: Chart) -> bytes:
    figure = Figure(SIZE)
    axes = figure.subplots()
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], color="0.6", linewidth=0.8, linestyle="--")
    for number, line in enumerate(chart.lines):
        x, y = [point[0] for point in line.points], [point[1] for point in line.points]
        colour, dashes = COLOURS[number % len(COLOURS)], DASHES[number % len(DASHES)]
        axes.plot(x, y, color=colour, dashes=dashes, linewidth=1.1, label=line.name)
        axes.scatter(x, y, [line.radius(at) ** 2 * 1.2 for at in range(len(x))], colour, clip_on=False, zorder=3)
    axes.set(xlabel=chart.x.title, ylabel=chart.y.title, xticks=chart.x.ticks, yticks=chart.y.ticks)
    axes.set(xlim=(chart.x.ticks[0], chart.x.ticks[-1]), ylim=(chart.y.ticks[0], chart.y.ticks[-1]))
    if len(chart.lines) > 1:
        axes.legend(frameon=False, fontsize=6.5, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), handlelength=3)
    return _pdf(figure)


@matplotlib.rc_context(STYLE)
def confusion_pdf(run: Run) -> bytes:
    """Shaded by the share of the gold label's posts."""
    matrix, labels = run.matrix, [spelled(label) for label in run.labels]
    side, places = max(SIZE[1], 0.14 * len(labels)), range(len(labels))
    figure = Figure((side, side))
    axes = figure.subplots()
    shares = matrix / matrix.sum(1, keepdims=True).clip(min=1)
    axes.pcolormesh(places, places, shares, cmap="Blues", vmin=0, vmax=1)
    for gold in places if len(labels) <= MOST_COUNTS else ():
        for predicted in places:
            colour, size = "white" if shares[gold, predicted] > 0.6 else "black", min(8, 45 / len(labels))
            axes.text(predicted, gold, matrix[gold, predicted], color=colour, size=size, ha="center", va="center")
    axes.set_xticks(places, labels, rotation=90 if len("".join(labels)) > 20 else 0)
    axes.set_yticks(places, labels)
    axes.set(xlabel="Predicted", ylabel="Gold", aspect="equal", ylim=(len(labels) - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    return _pdf(figure)


def _pdf(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="pdf", bbox_inches="tight", metadata={"CreationDate": None, "Creator": MARK})
    return file.getvalue()
