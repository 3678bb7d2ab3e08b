"""Where the error comes from, and how much of a forecast is copied."""

from collections.abc import Mapping
from functools import partial
from math import ceil
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from ai4fire.scoring.metrics import answered
from ai4fire.task import Answers, Array, Figure, Results

from .analogues import rule_forecast

if TYPE_CHECKING:
    import matplotlib.figure

RATIOS = (0.5, 1.0, 1.5)  # the ticks; the ends are the limits


def _dots(titles: Mapping[str, str], figure: matplotlib.figure.Figure, results: Results) -> bool:
    """A panel per metric, a line per system and a dot per arm, with its interval."""
    from ai4fire.reporting.style import GREY, MARKERS, PALETTE

    rows = [row for row in results.rows if row["metric"] in titles and not row["versus_system"]]
    if not (rows := [row for row in rows if row["value"] is not None]):
        return False
    systems, arms = (list(dict.fromkeys(row[key] for row in rows)) for key in ("system", "arm"))
    arms = [arm for arm in arms if arm]
    figure.set_size_inches(5.6 + 0.062 * max(map(len, systems)), 1.3 + len(systems) * (0.1 + 0.06 * max(len(arms), 1)))
    panels = dict(zip(titles, figure.subplots(1, len(titles), sharey=True), strict=True))
    legend = {}
    for row in rows:
        at = arms.index(row["arm"]) if row["arm"] else None
        colour, marker = (GREY, "X") if at is None else (PALETTE[at % len(PALETTE)], MARKERS[at % len(MARKERS)])
        line = systems.index(row["system"]) + (0 if at is None else 0.7 * ((at + 0.5) / len(arms) - 0.5))
        panel = panels[row["metric"]]
        if row["low"] is not None:
            panel.plot([row["low"], row["high"]], [line, line], color=colour, linewidth=1)
        (legend[row["arm"] or "comparator"],) = panel.plot(
            row["value"], line, marker, color=colour, ms=4, clip_on=False
        )
    for metric, panel in panels.items():
        panel.set(title=titles[metric], xlim=(0, 1 if metric.endswith("rate") else None))
        panel.set(yticks=range(len(systems)), yticklabels=systems, ylim=(len(systems) - 0.5, -0.5))
        panel.grid(axis="x", alpha=0.3)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=min(len(legend), 5))
    return True


def _ratios(answers: Answers) -> Array:
    """The analogue rule's forecast and the model's own, each over today's count."""
    rule = np.array([rule_forecast(item.inputs, "v1") for item in answers.items], float)
    ratios = np.array([rule, answers.value]) / np.maximum(answers.column("personnel_today").astype(float), 1)
    shown: Array = ratios[:, answered(answers) & ~np.isnan(rule)].clip(RATIOS[0], RATIOS[-1])
    return shown


def _against_median(figure: matplotlib.figure.Figure, results: Results) -> bool:
    """A small panel per model."""
    from ai4fire.reporting.style import BLUE, ORANGE

    looks = {"bare": (BLUE, "o"), "grounded": (ORANGE, "s")}
    shown = {key: _ratios(answers) for key, answers in results.answers.items() if key[1] in looks}
    if not (systems := list(dict.fromkeys(system for (system, _), ratios in shown.items() if ratios.size))):
        return False
    columns = min(len(systems), 4 if len(systems) <= 12 else 6)
    rows = ceil(len(systems) / columns)
    figure.set_size_inches(max(1.8 * columns, 3.6) + 0.5, max(1.9 * rows, 2.8) + 0.8)
    legend, limits = {}, (RATIOS[0] - 0.03, RATIOS[-1] + 0.03)
    for index, system in enumerate(systems):
        panel = figure.add_subplot(rows, columns, index + 1, xlim=limits, ylim=limits, xticks=RATIOS, yticks=RATIOS)
        panel.plot(limits, limits, limits, [1, 1], color="0.8", linewidth=0.8)
        for arm, (colour, marker) in looks.items():
            if (system, arm) in shown:
                points = np.unique(shown[system, arm].round(2), axis=1)  # nearer ones would print as one
                (legend[arm],) = panel.plot(*points, marker, color=colour, ms=2.5, mew=0, alpha=0.7)
        lowest, first = index >= len(systems) - columns, index % columns == 0
        panel.set(xlabel="analogues' median ratio" * lowest, ylabel="forecast / today" * first)
        panel.tick_params(labelbottom=lowest, labelleft=first)
        panel.set_title(fill(system, 24), fontsize=8)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2, markerscale=2)
    return True


forecast_against_median = Figure(
    "forecast-against-median",
    "Each forecast as a multiple of today's count, against the analogues' median ratio. Points on the diagonal copy "
    "the analogues, and those on the level line repeat today. Ratios beyond the axes are drawn at the edge.",
    _against_median,
)
error_by_kind_of_day = Figure(
    "error-by-kind-of-day",
    "Normalized error on days when staffing held within 10% and on days when it moved, with 95% intervals.",
    partial(
        _dots, {"normalized_mae_stable_days": "Error on stable days", "normalized_mae_moving_days": "On moving days"}
    ),
)
copying = Figure(
    "copying",
    "The share of each model's forecasts that equal today's count, or today's count times the analogues' median ratio.",
    partial(
        _dots, {"persistence_copy_rate": "Repeats today's count", "analogue_copy_rate": "Equals the analogue rule"}
    ),
)
