from typing import TYPE_CHECKING

import numpy as np

from ai4fire.task import Figure, Results

if TYPE_CHECKING:
    import matplotlib.figure


def _draw(figure: matplotlib.figure.Figure, results: Results) -> bool:
    calls = {
        f"{system}, {arm}" if arm else system: (answers.column("minutes_since_plume"), answers.value == 1)
        for (system, arm), answers in results.answers.items()
        if answers.items and not (arm is None and system.startswith("always_"))
    }
    if not calls:
        return False
    times = sorted({int(time) for minutes, _ in calls.values() for time in minutes})
    shares = np.array(
        [
            [called[minutes == time].mean() if time in minutes else np.nan for time in times]
            for minutes, called in calls.values()
        ]
    )
    figure.set_size_inches(5 + 0.062 * max(map(len, calls)), 0.9 + 0.24 * len(calls))
    axes = figure.subplots()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    for (row, column), share in np.ndenumerate(shares):
        if not np.isnan(share):
            colour = "white" if share > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, f"{share:.0%}", ha="center", va="center", color=colour, size=8)
    axes.axvline(sum(time < 0 for time in times), color="black", linewidth=1.5)
    axes.set_xticks(np.arange(len(times)) + 0.5, [f"{time:+d}" for time in times])
    axes.set_yticks(np.arange(len(calls)) + 0.5, list(calls))
    axes.set(xlabel="Minutes since the first visible plume", ylim=(len(calls), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return True


calls_over_time = Figure(
    "calls_over_time",
    "Share of frames called smoke. Left of the line these are false alarms; right of it, recall.",
    _draw,
)
