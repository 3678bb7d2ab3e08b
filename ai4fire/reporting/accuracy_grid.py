"""A figure for any task whose questions come in kinds: each system's accuracy on each kind."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ai4fire.reporting.words import entry_name
from ai4fire.task import Answers, Array, Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NUMBERED = (24, 16)  # lines and columns; beyond that the colours read better, and the text is slow to draw


def draw_accuracy_grid(
    figure: Figure, results: Results, field: str, right: Callable[[Answers], Array], order: Sequence[str] = ()
) -> bool:
    """A line per system and arm, and a column per value of the items' `field`, in `order` or alphabetically."""
    arms = [arm for _, arm in results.answers]
    by_arm = sorted(results.answers.items(), key=lambda entry: arms.index(entry[0][1]))
    marked = [(answers.column(field), right(answers)) for _, answers in by_arm]
    asked = {kind for own, _ in marked for kind in own.tolist()}
    if not (kinds := [kind for kind in order or sorted(asked) if kind in asked]):
        return False
    grid = np.array([[hit[own == kind].mean() if kind in own else np.nan for kind in kinds] for own, hit in marked])
    labels, numbered = [entry_name(*key) for key, _ in by_arm], len(by_arm) <= NUMBERED[0] and len(kinds) <= NUMBERED[1]
    width = 1.6 + 0.07 * max(map(len, labels)) + (0.36 if numbered else 0.2) * len(kinds)
    figure.set_size_inches(max(width, 5), 0.7 + 0.05 * max(map(len, kinds)) + 0.22 * len(labels))
    axes = figure.subplots()
    cells = axes.pcolormesh(grid, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    axes.set_facecolor("0.75")
    axes.set_xticks(np.arange(len(kinds)) + 0.5, kinds, rotation=45, ha="left", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(labels)) + 0.5, labels)
    axes.xaxis.tick_top()
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if not numbered:
        figure.colorbar(cells, label="accuracy", shrink=min(1, 20 / len(labels)), anchor=(0, 1))
        return True
    axes.set_xlabel("accuracy")
    for (row, column), value in np.ndenumerate(grid):
        if not np.isnan(value):
            colour = "white" if value > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, f"{value:.2f}", ha="center", va="center", size=7, color=colour)
    return True
