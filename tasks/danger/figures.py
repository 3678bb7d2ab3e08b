"""Precision-recall and reliability curves, in a small panel per system."""

from collections.abc import Callable
from functools import partial
from math import ceil
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from ai4fire.scoring.metrics import calibration_bins
from ai4fire.task import Answers, Array, Figure, Results

if TYPE_CHECKING:
    import matplotlib.figure

Curve = Callable[[Answers], tuple[Array, Array, Array]]  # x, y, and y for a system without skill or without error


def _precision_by_recall(answers: Answers) -> tuple[Array, Array, Array]:
    """Steps, as average precision counts them."""
    _, level, size = np.unique(-answers.value, return_inverse=True, return_counts=True)
    found = np.cumsum(np.bincount(level, answers.reference))
    recall, precision = found / max(found[-1], 1), found / np.cumsum(size)
    return np.repeat(np.r_[0, recall], 2)[1:-1], np.repeat(precision, 2), np.full(2, precision[-1])


def _fires_by_probability(answers: Answers) -> tuple[Array, Array, Array]:
    size, said, seen = calibration_bins(answers, answers.value)(np.ones((answers.cluster.max() + 1, 1)))
    filled = size > 0
    return said[filled] / size[filled], seen[filled] / size[filled], np.arange(2)


def _panels(
    curve: Curve, metric: str, labels: tuple[str, str], figure: matplotlib.figure.Figure, results: Results
) -> bool:
    from ai4fire.reporting.style import GREY, PALETTE

    scored = {(row["system"], row["arm"]) for row in results.rows if row["metric"] == metric}
    if not (shown := [key for key in results.answers if key in scored]):
        return False
    systems = list(dict.fromkeys(system for system, _ in shown))
    arms = list(dict.fromkeys(arm for _, arm in shown if arm))
    columns = min(len(systems), 4 if len(systems) <= 12 else 6)
    rows = ceil(len(systems) / columns)
    figure.set_size_inches(max(1.9 * columns, 4) + 0.4, 1.9 * rows + 0.9)
    panels = {system: figure.add_subplot(rows, columns, index) for index, system in enumerate(systems, 1)}
    legend = {}
    for system, arm in shown:
        x, y, guide = curve(results.answers[system, arm])
        colours = len(PALETTE) - 1  # the last is the comparators' grey
        at = arms.index(arm) if arm else 0
        colour, dashes = PALETTE[at % colours] if arm else GREY, "-" if at < colours else "--"
        panels[system].plot([0, 1], guide, color="0.8", linewidth=0.8, zorder=0)
        marker = "o" if curve is _fires_by_probability else ""
        (legend[arm or "comparator"],) = panels[system].plot(x, y, marker + dashes, ms=3, linewidth=1.1, color=colour)
    for index, (system, panel) in enumerate(panels.items()):
        panel.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        panel.set(xlabel=labels[0] * (index >= len(systems) - columns), ylabel=labels[1] * (index % columns == 0))
        panel.tick_params(labelbottom=bool(panel.get_xlabel()), labelleft=bool(panel.get_ylabel()))
        panel.set_title(fill(system, 24), fontsize=8)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=min(len(legend), max(columns, 2)))
    return True


precision_recall = Figure(
    "precision-recall",
    "Precision against recall as the threshold falls. AUPRC is the area below; the pale line is a constant's.",
    partial(_panels, _precision_by_recall, "auprc", ("recall", "precision")),
)
reliability = Figure(
    "reliability",
    "The share of fires in ten bins of stated probability. A calibrated system follows the pale diagonal.",
    partial(_panels, _fires_by_probability, "ece", ("stated probability", "share of fires")),
)
