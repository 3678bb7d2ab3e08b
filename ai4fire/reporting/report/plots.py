"""The two figures that every task has. Importing this loads matplotlib."""

from collections.abc import Sequence
from math import ceil, inf
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ai4fire.reporting.report.summary import label
from ai4fire.reporting.style import BLUE, GREY, MARKERS, ORANGE, PALETTE, RED
from ai4fire.reporting.words import metric_name
from ai4fire.scoring.rows import Row
from ai4fire.scoring.scorecard import Scorecard

LONGEST_NAME = 52
NAMES_PER_COLUMN = 36
CORNERS = np.array([6 + 6j, -6 + 6j, 6 - 6j, -6 - 6j])  # in points
Point = tuple[float, float]
# (colour, marker, filled): shape and fill repeat what the colour says.
VERDICTS = {"better": ("black", "^", True), "worse": (RED, "v", True), "not resolved": (GREY, "o", False)}


def _short(name: str) -> str:
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"


def _axis_label(card: Scorecard) -> str:
    metric = card.headline
    return label(metric_name(metric)) + f"\n({metric.better} is better)" * bool(metric.better)


def _on_shared_items(row: Row) -> float:
    return float(row["ranked_value" if "ranked_value" in row else "value"])


def _dots(axes: Axes, rows: Sequence[tuple[float, Row]], colour: str, marker: str, filled: bool = True) -> Line2D:
    """Values with their intervals, each at its height."""
    if spans := [(y, row["low"], row["high"]) for y, row in rows if row["low"] is not None]:
        axes.hlines(*zip(*spans, strict=True), color=colour, linewidth=1)
    values, heights = [row["value"] for _, row in rows], [y for y, _ in rows]
    return axes.plot(values, heights, marker, color=colour, markerfacecolor=colour if filled else "white", ms=4.5)[0]


def forest(figure: Figure, card: Scorecard, contrasts: Sequence[Row]) -> bool:
    """A line per model: its score in two arms, and their difference."""
    arm, versus, better = contrasts[0]["arm"], contrasts[0]["versus_arm"], card.headline.better
    rows = sorted(contrasts, key=lambda row: row["value"], reverse=better == "higher")
    line = {row["system"]: y for y, row in enumerate(rows)}
    names = [_short(name) for name in line]
    figure.set_size_inches(6 + 0.062 * max(map(len, names)), 1.75 + 0.21 * len(rows))
    scores, gains = figure.subplots(1, 2, sharey=True)
    legend = {}
    levels = [row for row in card.of(card.headline) if row["system"] in line and row["value"] is not None]
    for name, nudge, colour, marker in ((versus, -0.17, BLUE, "o"), (arm, 0.17, ORANGE, "s")):
        own = [(line[row["system"]] + nudge, row) for row in levels if row["arm"] == name]
        legend[name] = _dots(scores, own, colour, marker)
    if best := card.best_comparator():
        legend[f"best rule: {_short(best['system'])}"] = scores.axvline(
            _on_shared_items(best), color=GREY, ls="--", lw=1
        )
    gains.spines["left"].set_visible(False)
    gains.axvline(0, color="black", linewidth=0.8)
    for verdict, look in VERDICTS.items():
        shown = [(y, r) for y, r in enumerate(rows) if verdict == (r["verdict"] if r["resolved"] else "not resolved")]
        if shown:
            legend[verdict if verdict == "not resolved" else f"{arm} is {verdict}"] = _dots(gains, shown, *look)
    scores.set_yticks(range(len(rows)), names)
    scores.set(xlabel=_axis_label(card), ylim=(len(rows) - 0.4, -0.6))
    gains.set_xlabel(f"{arm} minus {versus}\n({'right' if better == 'higher' else 'left'} of zero is a gain)")
    for axes in (scores, gains):
        axes.grid(axis="y", color="0.93")
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=5)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3 if len(legend) > 4 else 4)
    return True


def score_against_cost(figure: Figure, card: Scorecard, points: Sequence[tuple[float, Row]]) -> bool:
    """`points` are (USD per 1,000 answers, level), best first. Models are numbered, as names would overlap."""
    numbers = {name: n for n, name in enumerate(dict.fromkeys(row["system"] for _, row in points), 1)}
    keys = [f"{n}  {_short(name)}" for name, n in numbers.items()]
    columns = ceil(len(keys) / NAMES_PER_COLUMN)
    width = 0.3 + 0.052 * max(map(len, keys))
    figure.set_size_inches(6 + width * columns, max(3.8, 1.2 + 0.135 * min(len(keys), NAMES_PER_COLUMN)))
    axes, side = figure.subplots(1, 2, width_ratios=[5.2, width * columns])
    side.set_axis_off()
    for column in range(columns):
        listed = "\n".join(keys[column * NAMES_PER_COLUMN :][:NAMES_PER_COLUMN])
        side.text(column / columns, 1, listed, va="top", fontsize=7, linespacing=1.35, in_layout=False)
    legend = {}
    leading = []
    for name in numbers:
        own = [(cost, row["value"]) for cost, row in points if row["system"] == name]
        axes.plot(*zip(*sorted(own), strict=True), color="0.82", linewidth=0.8, zorder=1)
        leading.append(own[0])
    asked = {row["arm"] for _, row in points}
    for at, arm in enumerate(dict.fromkeys(entry.arm for entry in card.sheet.entries if entry.arm in asked)):
        own = [(cost, row["value"]) for cost, row in points if row["arm"] == arm]
        look = {"marker": MARKERS[at % len(MARKERS)], "color": PALETTE[at % (len(PALETTE) - 1)]}
        (legend[arm or ""],) = axes.plot(*zip(*own, strict=True), linestyle="", markersize=4.5, **look)
    frontier, cheapest = [], inf
    sign = 1 if card.headline.better == "lower" else -1
    for cost, row in sorted(points, key=lambda point: (sign * point[1]["value"], point[0])):
        if cost < cheapest:
            frontier.append((cheapest := cost, row["value"]))
    if len(frontier) > 1:
        steps = axes.step(*zip(*frontier, strict=True), where="pre", color="black", linewidth=0.7, zorder=1)
        legend["best for the money"] = steps[0]
    if best := card.best_comparator():
        legend[f"best rule: {_short(best['system'])}"] = axes.axhline(_on_shared_items(best), color=GREY, ls="--", lw=1)
    _money_axis(axes, [cost for cost, _ in points])
    _number_points(axes, leading, [(cost, row["value"]) for cost, row in points])
    axes.set(xlabel="US dollars per 1,000 answers", ylabel=_axis_label(card))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4)
    return True


def _number_points(axes: Axes, numbered: Sequence[Point], every: Sequence[Point]) -> None:
    """Each number takes the corner of its point that is furthest from other points and numbers."""
    axes.autoscale_view()
    taken = axes.transData.transform([*numbered, *every]) @ np.array([1, 1j]) * 72 / axes.figure.dpi
    style: Any = {"textcoords": "offset points", "ha": "center", "va": "center", "fontsize": 7, "in_layout": False}
    for index, point in enumerate(numbered):
        corner = CORNERS[abs(taken[index] + CORNERS[:, None] - taken).min(axis=1).round(3).argmax()]
        taken = np.append(taken, taken[index] + corner)
        axes.annotate(str(index + 1), point, (corner.real, corner.imag), **style)


def _money_axis(axes: Axes, costs: Sequence[float]) -> None:
    """Logarithmic where prices differ tenfold, with room for a model that is free."""
    least = min(cost for cost in costs if cost)
    if max(costs) > 10 * least:
        if min(costs):
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if max(costs) < 1000 * least else (1,)))
        else:
            axes.set_xscale("symlog", linthresh=least, linscale=0.4)
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda cost, _: f"{cost:,g}"))
