"""Figures of danger maps and their scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ai4fire.data.grids.grid import Grid
from ai4fire.data.grids.scene import Day
from ai4fire.reporting.style import BLUE, GREY
from ai4fire.signals.maps.day import CURVE
from ai4fire.signals.maps.metrics import Season

MOST_PIXELS = 600
MOST_MARKERS = 2000
UNFLAGGED = ("#EAEAEA", "#DCDCDC", "#CDCDCD", "#BDBDBD")
FLAGGED = ("#FDB863", "#F58238", "#D7401F", "#99100D")


def telling_days(season: Season) -> dict[str, int]:
    """The best and worst day by recall, ties going to the day with more fires, and the worst false alarm."""
    days = {}
    if len(fire := np.flatnonzero(season.fire_day)):
        days["Best day"] = fire[np.lexsort((-season.fires[fire], -season.recall[fire]))[0]]
        days["Worst day"] = fire[np.lexsort((-season.fires[fire], season.recall[fire]))[0]]
    if len(quiet := np.flatnonzero(~season.fire_day)):
        days["Most flagged without fire"] = quiet[season.area_flagged[quiet].argmax()]
    return days


def draw_curves(figure: Figure, seasons: Mapping[str, Season]) -> None:
    by_area, by_day = figure.subplots(1, 2, sharey=True)
    lines = []
    for season in seasons.values():
        lines += by_area.plot(100 * CURVE, season.curve())
        recalls = np.sort(season.recall[season.fire_day])
        by_day.plot(np.linspace(0, 100, len(recalls)), recalls, marker="." if len(recalls) < 20 else "")
    lines += by_area.plot([0, 100], [0, 1], color=GREY, linestyle=":")
    by_area.legend(lines, [*seasons, "a random map"], loc="lower right")
    by_area.set(title="Recall against area", xlabel="area flagged each day, highest index first (%)", ylabel="recall")
    by_day.set(title="Daily recall at the threshold", xlabel="days with fire, worst first (%)")


def draw_day(axes: Any, title: str, day: Day, index: NDArray[np.float32], grid: Grid, threshold: float) -> Any:
    """One map, north up and cut to the cells that count, with its fires. Returns the image, for a colour bar."""
    picture = np.full(grid.shape, np.nan, np.float32)
    picture.flat[day.cells] = index
    top, bottom = (day.cells[[0, -1]] // grid.shape[1]).tolist()
    left, right = np.flatnonzero(~np.isnan(picture).all(axis=0))[[0, -1]].tolist()
    step = max(bottom - top, right - left) // MOST_PIXELS + 1
    image = axes.imshow(
        picture[top : bottom + 1 : step, left : right + 1 : step].copy(),
        extent=(left - 0.5, right + 0.5, bottom + 0.5, top - 0.5),
        aspect=grid.aspect,
        interpolation="none",
        interpolation_stage="rgba",
        **_colours(threshold),
    )
    flagged = index > np.float32(threshold)
    found, missed = day.fires[flagged[day.fires]], day.fires[~flagged[day.fires]]
    for fires, style in ((found, {"marker": "o", "color": BLUE}), (missed, {"marker": "X", "color": "black"})):
        rows, columns = np.divmod(day.cells[fires[:: len(day.fires) // MOST_MARKERS + 1]], grid.shape[1])
        axes.plot(columns, rows, linestyle="", clip_on=False, in_layout=False, ms=5, mec="white", mew=0.5, **style)
    if grid.y[0] < grid.y[-1]:
        axes.invert_yaxis()
    if grid.x[0] > grid.x[-1]:
        axes.invert_xaxis()
    fires_found = f"{len(found):,} of {len(day.fires):,} fire cells found, " if len(day.fires) else ""
    axes.set_title(f"{title}: {day.date}\n{fires_found}{flagged.mean():.0%} flagged", fontsize=9)
    axes.set_axis_off()
    return image


def _colours(threshold: float) -> dict[str, Any]:
    """Greys up to and at the threshold and warm colours above it, so that the flagged area can be seen."""
    cut = threshold + 1e-7
    edges = np.append(np.linspace(0, cut, len(UNFLAGGED) + 1), np.linspace(cut, 1, len(FLAGGED) + 1)[1:])
    return {"cmap": ListedColormap([*UNFLAGGED, *FLAGGED]), "norm": BoundaryNorm(edges, len(edges) - 1)}
