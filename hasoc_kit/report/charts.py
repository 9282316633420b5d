"""Calibration and learning curves as data. The page draws them as SVG and the paper as PDF."""

from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from hasoc_kit.runs.run import Run

BINS = 10
COLOURS = ("#2563a8", "#c2570c", "#15806b", "#9a4aa8", "#77703a")
DASHES = ((), (5, 2), (1, 1.6), (5, 1.6, 1, 1.6), (2.6, 2.6), (9, 2))  # one more than colours: 30 unlike lines


@dataclass(frozen=True)
class Line:
    name: str
    points: list[tuple[float, float]]
    counts: list[int] | None = None
    """The posts behind each point."""

    def radius(self, point: int) -> float:
        return 2 + 5 * (self.counts[point] / max(self.counts)) ** 0.5 if self.counts else 2.4


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: list[float]
    """The first and the last are the axis's ends."""


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    x: Axis
    y: Axis
    lines: list[Line]
    note: str
    diagonal: bool = False


def reliability(confidence: np.ndarray, right: np.ndarray) -> tuple[Line, float]:
    """Mean confidence and accuracy in equally wide bins, and the expected calibration error."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    filled = [bins == each for each in np.unique(bins)]
    points = [(float(confidence[inside].mean()), float(right[inside].mean())) for inside in filled]
    counts = [int(inside.sum()) for inside in filled]
    return Line("", points, counts), float(np.average([abs(x - y) for x, y in points], weights=counts))


def calibration(run: Run) -> Chart:
    answers = run.card.own
    line, error = reliability(answers.probabilities.max(1), answers.predicted == answers.gold)
    note = (
        f"Expected calibration error {error:.3f}, over {BINS} equally wide bins. Below the diagonal the run is too "
        "sure of itself. A larger dot holds more posts."
    )
    ticks = _ticks([0, 1])
    x, y = Axis("Probability of the predicted label", ticks), Axis("Share correct", ticks)
    return Chart("calibration", "Calibration", x, y, [line], note, diagonal=True)


def learning_curves(run: Run) -> list[Chart]:
    """None for a model that has no epochs."""
    folds, charts = [curve for curve in run.curves() if curve], []
    scores = [[(epoch["macro_f1"] or {}).get(run.record.subtask) for epoch in curve] for curve in folds]
    losses = [[epoch["loss"] for epoch in curve] for curve in folds]
    for key, title, values, note in (
        ("curve-f1", "Held-out macro-F1", scores, "Each fold keeps its last epoch, whatever it scores."),
        ("curve-loss", "Training loss", losses, "The mean over an epoch's batches and the subtasks learnt."),
    ):
        lines = [
            Line(f"fold {fold}", [(epoch, value) for epoch, value in enumerate(own, 1) if value is not None])
            for fold, own in enumerate(values, 1)
        ]
        if points := [point for line in lines for point in line.points]:
            epochs, heights = zip(*points, strict=True)
            x, y = Axis("Epoch", _ticks([*epochs, 2], least=1)), Axis(title, _ticks(list(heights)))
            charts.append(Chart(key, f"{title} by epoch", x, y, lines, note))
    return charts


def _ticks(values: list[float], least: float = 0.01) -> list[float]:
    """About five round steps that span the values."""
    rough = max((max(values) - min(values)) / 5, least)
    step = next(size for each in (1, 2, 5, 10) if (size := each * 10 ** floor(log10(rough))) >= rough)
    first = floor(min(values) / step)
    return [round(step * count, 6) for count in range(first, max(ceil(max(values) / step), first + 1) + 1)]
