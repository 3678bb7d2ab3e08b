"""What is normal for a month, from the training years alone: the grounding of this task."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ai4fire.task import Array, Inputs

from .drivers import DAILY, PRINTED_FIGURES, WINDOW_DAYS, listed, month, significant
from .source import Samples, months_of

NEIGHBOURS = 30

Normals = dict[str, list[float | None]]  # driver -> [mean, standard deviation]


def normals(training: Samples, scored: Samples) -> tuple[dict[str, Normals], list[Normals | None]]:
    """The region's normals by month ("01" to "12"), and those near each scored cell in the month its window ends."""
    regional: dict[str, Normals] = {}
    nearby: list[Normals | None] = [None] * len(scored)
    for number, rows, sums in _monthly_sums(training):
        regional[f"{number:02d}"] = _pooled(sums)
        if len(rows) < 2 * NEIGHBOURS:  # the nearest would be most of the region
            continue
        places = _on_sphere(training)[rows]
        asked = np.flatnonzero(months_of(scored.window_end) == number)
        for index, place in zip(asked, _on_sphere(scored)[asked], strict=True):
            nearby[index] = _pooled(sums[np.argsort(-(places @ place), kind="stable")[:NEIGHBOURS]])
    return regional, nearby


def _monthly_sums(samples: Samples) -> Iterator[tuple[int, Array, Array]]:
    """Each month, the samples with days in it, and those days' count, sum and sum of squares for each driver."""
    months = months_of(samples.window_end[:, None] + np.arange(1 - WINDOW_DAYS, 1).astype("timedelta64[D]"))
    for number in np.unique(months).tolist():
        rows = np.flatnonzero((months == number).any(axis=1))
        values = np.where(months[rows, None] == number, samples.daily[rows], np.nan)
        sums = [(~np.isnan(values)).sum(axis=2), np.nansum(values, axis=2), np.nansum(values**2, axis=2)]
        yield number, rows, np.stack(sums, axis=1)


def _pooled(sums: Array) -> Normals:
    count, total, squares = sums.sum(axis=0)
    count = np.where(count > 1, count, np.nan)
    spread = squares - total**2 / count
    variance = np.where(spread < 1e-12 * squares, 0, spread) / (count - 1)  # what is left of a constant is rounding
    return rounded(np.column_stack([total / count, np.sqrt(variance)]))


def rounded(table: Array) -> Normals:
    return dict(zip(DAILY, listed(significant(table, PRINTED_FIGURES)), strict=True))


def _on_sphere(samples: Samples) -> Array:
    east, north = np.radians(samples.longitude), np.radians(samples.latitude)
    return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])


# What each grounded arm adds to the prompt


def regional_normals(inputs: Inputs) -> dict[str, Any]:
    return {"normals": {"region": inputs["climatology"].get(f"{month(inputs):02d}")}}


def regional_and_nearby_normals(inputs: Inputs) -> dict[str, Any]:
    return {"normals": regional_normals(inputs)["normals"] | {"nearby": inputs.get("nearby_normals")}}
