"""The files of `maps --out`: a page, its figures, and each day's scores."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ai4fire.data.disk import replacing
from ai4fire.data.grids.layer import Dates
from ai4fire.data.grids.scene import Scene
from ai4fire.reporting.maps import scope, sections, verdicts
from ai4fire.reporting.maps_figures import draw_curves, draw_day, telling_days
from ai4fire.reporting.pages import write_page
from ai4fire.reporting.sections import GENERATED
from ai4fire.reporting.style import render, styled_figure
from ai4fire.signals.maps.day import with_ensemble
from ai4fire.signals.maps.metrics import Season

KEY = "Grey is not flagged. Dots: fires found. Crosses: fires missed."


def write_maps_page(
    folder: Path, result: pd.DataFrame, seasons: Mapping[str, Season], dates: Dates, scene: Scene, figure_files: bool
) -> Path:
    _write_days(folder / "days.csv", seasons, dates, scene.generated)
    threshold = float(result["threshold"].iloc[0])
    label = GENERATED if scene.generated else ""
    curves = None
    if result["fire_days"].iloc[0]:
        with styled_figure(9, 3.6) as figure:
            draw_curves(figure, seasons)
            figure.suptitle(label)
            curves = render(figure, folder / "figures" / "recall" if figure_files else None)
    days = {}
    for number, (name, season) in enumerate(seasons.items()):
        chosen = telling_days(season)
        with styled_figure(3.2 * len(chosen) + 0.8, 3.6) as figure:
            panels = figure.subplots(1, len(chosen), squeeze=False)[0]
            for axes, (title, position) in zip(panels, chosen.items(), strict=True):
                day = next(scene.read([dates[[position]]]))
                image = draw_day(axes, title, day, with_ensemble(day.indexes)[number], scene.grid, threshold)
            figure.colorbar(image, ax=panels, shrink=0.7, spacing="proportional", ticks=[0, threshold, 1])
            figure.suptitle(f"{name}\n{KEY}\n{label}".strip(), fontsize=9)
            days[name] = render(figure, folder / "figures" / f"days-{number + 1}" if figure_files else None)
    text = {"scope": scope(result), "sections": sections(result), "verdicts": verdicts(result)}
    return write_page("maps.html", folder / "maps.html", generated=label, curves=curves, days=days, **text)


def _write_days(path: Path, seasons: Mapping[str, Season], dates: Dates, generated: bool) -> None:
    """An index's name comes second in its columns' headers, where a spreadsheet cannot take it for a formula."""
    first = next(iter(seasons.values()))
    days = pd.DataFrame({"date": dates, "generated": generated, "cells": first.cells, "fire_cells": first.fires})
    scores = {
        f"{score}:{name}": getattr(season, score)
        for name, season in seasons.items()
        for score in ("hits", "recall", "area_flagged", "skewness")
    }
    with replacing(path) as scratch:
        days.join(pd.DataFrame(scores)).to_csv(scratch, index=False)
