"""The files of `signal --out`: a page and its figures."""

from pathlib import Path

import pandas as pd

from ai4fire.reporting.pages import write_page
from ai4fire.reporting.sections import GENERATED
from ai4fire.reporting.signal import CAUTION, KEY, Part, parts
from ai4fire.reporting.signal_figures import draw_pareto, draw_response, draw_transitions
from ai4fire.reporting.style import render, styled_figure


def write_signal_page(folder: Path, result: pd.DataFrame) -> Path:
    label = GENERATED if result["generated"].any() else ""
    every = parts(result)
    figures = [_figure(part, label, folder / "figures" / f"signal-{n}") for n, part in enumerate(every, 1)]
    text = {"generated": label, "key": KEY, "caution": CAUTION, "notes": result.attrs["notes"]}
    return write_page("signal.html", folder / "signal.html", parts=every, figures=figures, **text)


def _figure(part: Part, label: str, save_as: Path) -> bytes:
    """The response curves and the Pareto view, above a transition matrix for each of the user's signals."""
    lines = 1 + (len(part.own) + 1) // 2
    widest = min(map(len, part.signals.values()))
    points = {
        name: (rows[0]["score"], rows[widest - 1]["score"], rows[0]["support"]) for name, rows in part.signals.items()
    }
    with styled_figure(10, 3.2 * lines) as figure:
        figure.suptitle(f"{part.title}. {label}" if label else part.title, fontsize=10)
        draw_response(figure.add_subplot(lines, 2, 1, title="Response"), part.signals)
        draw_pareto(figure.add_subplot(lines, 2, 2, title="Pareto view"), points, widest)
        for place, (name, rows) in enumerate(part.own.items(), 3):
            draw_transitions(figure.add_subplot(lines, 2, place, title=f"Transitions of {name}"), rows)
        return render(figure, save_as)
