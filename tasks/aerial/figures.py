from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ai4fire.reporting.accuracy_grid import draw_accuracy_grid
from ai4fire.task import Answers, Array, Figure, Results

if TYPE_CHECKING:
    import matplotlib.figure

PANELS = {"closed-form": "Closed-form questions", "rest": "The other questions"}


def _draw(figure: matplotlib.figure.Figure, results: Results) -> bool:
    from ai4fire.reporting.style import GREY, MARKERS

    rows = [
        row
        for row in results.by("closed_form")
        if row["metric"] == "accuracy" and row["versus_system"] is None and row["value"] is not None
    ]
    if not rows:
        return False
    systems = list(dict.fromkeys(row["system"] for row in rows))
    arms = list(dict.fromkeys(row["arm"] for row in rows if row["arm"]))
    nudges = dict(zip(arms, np.linspace(-0.3, 0.3, len(arms) + 2)[1:], strict=False))
    figure.set_size_inches(5.6 + 0.062 * max(map(len, systems)), 1.3 + 0.32 * len(systems))
    panels = dict(zip(PANELS, figure.subplots(1, 2, sharex=True, sharey=True), strict=True))
    legend = {}
    for row in rows:
        axes, arm = panels[row["slice"]], row["arm"]
        y = systems.index(row["system"]) + nudges.get(arm, 0)
        colour, marker = (f"C{arms.index(arm)}", MARKERS[arms.index(arm) % len(MARKERS)]) if arm else (GREY, "x")
        (legend[arm or "comparator"],) = axes.plot(row["value"], y, marker, color=colour, markersize=4, clip_on=False)
        if row["low"] is not None:
            axes.hlines(y, row["low"], row["high"], color=colour, linewidth=0.8)
    for part, axes in panels.items():
        axes.set(title=PANELS[part], xlabel="Accuracy", xlim=(0, 1), ylim=(len(systems) - 0.5, -0.5))
        axes.set_yticks(range(len(systems)), systems)
        axes.grid(axis="x", color="0.9")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=min(len(legend), 5))
    return True


def _right(answers: Answers) -> Array:
    return np.array([value == item.answer for value, item in zip(answers.values, answers.items, strict=True)])


accuracy_by_type = Figure(
    "accuracy_by_type",
    "Accuracy on each question type. Grey cells are outside a comparator's scope.",
    partial(draw_accuracy_grid, field="question_type", right=_right),
)
closed_form_against_rest = Figure(
    "closed_form_against_rest",
    "Accuracy where the label is a formula on the numbers that grounded adds, and elsewhere. "
    "Lines are 95% intervals; four question types are too few for one.",
    _draw,
)
