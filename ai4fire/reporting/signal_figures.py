"""The three views of monotonic scores. Each function fills one set of axes."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ai4fire.reporting.style import GREY, MARKERS, PALETTE
from ai4fire.reporting.terminal import number

Rows = Sequence[Mapping[Any, Any]]


def draw_response(axes: Axes, signals: Mapping[str, Rows]) -> None:
    """mu at each level; hollow where a level has too few rows to count."""
    lines = []
    for (row, *_), colour, marker in zip(signals.values(), cycle(PALETTE), cycle(MARKERS)):
        mu, scarce = np.array(row["mu"]), np.array(row["level_counts"]) < row["min_count"]
        lines += axes.plot(mu, color=colour, marker=marker, linestyle="-" if row["kind"] == "signal" else ":")
        axes.plot(np.flatnonzero(scarce), mu[scarce], marker, color=colour, markerfacecolor="white")
    steps = max(len(rows[0]["levels"]) for rows in signals.values())
    first = next(iter(signals.values()))[0]
    axes.set(
        xticks=range(steps), xlabel="level, counted from the lowest", ylabel=f"{first['outcome']} per zone and day"
    )
    axes.legend(lines, signals, fontsize=8)


def draw_transitions(axes: Axes, rows: Rows) -> None:
    """The scaled delta from each level to each higher one: blue rises, red falls."""
    levels = rows[0]["levels"]
    deltas = np.full((len(levels) - 1, len(levels) - 1), np.nan)
    for row in rows:
        for step in row["deltas"]:
            start = levels.index(step["from"])
            deltas[start, start + row["k"] - 1] = step["delta"]
    reach = max(np.abs(np.nan_to_num(deltas)).max(), 0.5)
    axes.pcolormesh(deltas, cmap="RdBu", vmin=-1.8 * reach, vmax=1.8 * reach)
    for start, end in zip(*np.triu_indices(len(deltas)), strict=True):
        axes.text(
            end + 0.5, start + 0.5, number(deltas[start, end]), ha="center", va="center", fontsize=32 / len(deltas)
        )
    middles = np.arange(len(deltas)) + 0.5
    axes.set_xticks(middles, levels[1:], fontsize=8)
    axes.set_yticks(middles, levels[:-1], fontsize=8)
    axes.set(xlabel="to level", ylabel="from level")
    axes.invert_yaxis()


def draw_pareto(axes: Axes, points: Mapping[str, tuple[float, float, int]], widest: int = 4) -> None:
    """Each system's (SCORE_1, SCORE_widest, support_1). The legend names those that cannot be placed."""
    most = max([1, *(support for _, _, support in points.values())])
    handles, labels = [], []
    for index, (name, (near, far, support)) in enumerate(points.items()):
        look: Any = {"color": PALETTE[index % len(PALETTE)], "marker": MARKERS[(index + index // 7) % len(MARKERS)]}
        axes.scatter(near, far, s=12 + 220 * support / most, alpha=0.75, linewidths=0, **look)
        handles += axes.plot([], [], linestyle="", **look)
        labels.append(f"{name} (not estimable)" if np.isnan(near + far) else name)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.axvline(0, color=GREY, linewidth=0.5)
    axes.margins(0.15)
    axes.set(xlabel="SCORE_1", ylabel=f"SCORE_{widest}")
    axes.legend(handles, labels, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(labels) // 20)
