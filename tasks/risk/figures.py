"""The paper's Pareto view, and each system's response curve."""

from typing import TYPE_CHECKING

import numpy as np

from ai4fire.task import Figure, Results

from .metrics import Fit

if TYPE_CHECKING:
    import matplotlib.figure

    from ai4fire.signals.monotonic import Response

COLUMNS = 4


def _responses(results: Results) -> tuple[str, dict[str, Response]]:
    """The first outcome, and every system's response to it."""
    outcome = next(iter(results.answers.values())).shared["outcomes"][0]
    return outcome, {
        f"{system} {arm}" if arm else system: Fit.of(answers, outcome).response
        for (system, arm), answers in results.answers.items()
    }


def _pareto(figure: matplotlib.figure.Figure, results: Results) -> bool:
    from ai4fire.reporting.signal_figures import draw_pareto

    outcome, fits = _responses(results)
    points = {name: (fit.score(1)[0], fit.score(4)[0], fit.support(fit.pairs(1))) for name, fit in fits.items()}
    figure.set_size_inches(5.5 + 3 * (1 + len(points) // 20), 4.2)
    draw_pareto(figure.add_subplot(title=outcome), points)
    return True


def _response(figure: matplotlib.figure.Figure, results: Results) -> bool:
    from ai4fire.signals.monotonic import MIN_COUNT

    outcome, fits = _responses(results)
    panels: dict[str, dict[str, Response]] = {}
    for (system, arm), fit in zip(results.answers, fits.values(), strict=True):
        panels.setdefault(system if arm else "comparators", {})[arm or system] = fit
    lines, columns = -(-len(panels) // COLUMNS), min(len(panels), COLUMNS)
    figure.set_size_inches(1.5 + 3 * columns, 3.2 * lines)
    for place, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(lines, columns, place, sharey=figure.axes[0] if place > 1 else None)
        means = (np.where(fit.rows >= MIN_COUNT, fit.means(), np.nan) for fit in curves.values())
        axes.legend([axes.plot(mu, marker="o")[0] for mu in means], curves, fontsize=7)
        axes.set(title=title, xticks=range(5), xlabel="level", ylabel=f"{outcome} per zone and day")
    return True


pareto = Figure("pareto", "Upper right is best. A larger point has more support between adjacent levels.", _pareto)
response = Figure(
    "response", "The load expected at each level with five rows or more, on each system's own rows.", _response
)
