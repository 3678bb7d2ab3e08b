"""Findings as one HTML page, with a plot of the evidence for each."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ai4fire.auditing.contract import Plot
from ai4fire.reporting.audit import affected, summary
from ai4fire.reporting.pages import write_page
from ai4fire.reporting.style import GREY, PALETTE, render, styled_figure
from ai4fire.reporting.terminal import plain

MOST_PLOTS = 40


def write_audit_page(
    out: Path, findings: Sequence[Mapping[str, Any]], plots: Sequence[Callable[[], Plot] | None], scope: str
) -> Path:
    drawn = dict([(number, plot) for number, plot in enumerate(plots) if plot][:MOST_PLOTS])
    sections = [
        {**finding, "affected": affected(finding, 200), "plot": _draw(drawn[number]()) if number in drawn else None}
        for number, finding in enumerate(findings)
    ]
    return write_page("audit.html", out, findings=sections, scope=scope, summary=summary(findings))


def _short(text: str, most: int = 40) -> str:
    text = plain(text)
    return text if len(text) <= most else text[: most - 3] + "..."


def _draw(plot: Plot) -> bytes:
    def place(values: Any) -> Any:
        return np.array(values, float).astype("datetime64[s]") if plot.dates else values

    with styled_figure(6.5, 2.6) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        axes = figure.subplots()
        width = 0.8 / len(plot.series)
        legend: dict[str, Any] = {}
        for number, (name, heights) in enumerate(plot.series.items()):
            colour = PALETTE[number % len(PALETTE)]
            if plot.edges:
                legend[name] = axes.stairs(heights, place(plot.edges), fill=True, alpha=0.65, color=colour)
            else:
                legend[name] = axes.bar(
                    np.arange(len(heights)) + (number + 0.5) * width - 0.4, heights, width, color=colour
                )
        for (name, value), dashes in zip(plot.marks.items(), ["--", ":", "-."] * len(plot.marks), strict=False):
            line = axes.axvline if plot.edges else axes.axhline
            legend[name] = line(place(value), color=GREY, linestyle=dashes, linewidth=1)
        if plot.ticks:
            slanted = sum(map(len, plot.ticks)) > 60
            names = [_short(tick, 20) for tick in plot.ticks]
            axes.set_xticks(range(len(names)), names, rotation=30 * slanted, ha="right" if slanted else "center")
        heights = [height for series in plot.series.values() for height in series if height]
        if plot.edges and heights and max(heights) > 100 * min(heights):
            axes.set_yscale("log")
        axes.set(xlabel=_short(plot.x, 70), ylabel=_short(plot.y))
        if len(legend) > 1:
            figure.legend(list(legend.values()), [_short(name, 30) for name in legend], loc="outside right upper")
        return render(figure)
