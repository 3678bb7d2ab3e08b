"""The columns that describe a cell, and the numbers that are printed for them."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ai4fire.task import Array, Inputs

WINDOW_DAYS = 30
RECENT_DAYS = 6
PRINTED_FIGURES = 4

# column -> (meaning, unit)
DAILY = {
    "t2m": ("highest air temperature", "K"),
    "d2m": ("highest dew point", "K"),
    "tp": ("precipitation", "m"),
    "sp": ("highest surface pressure", "Pa"),
    "wind_speed": ("highest wind speed", "m/s"),
    "rh": ("lowest relative humidity", "0-1"),
    "lai": ("leaf area index", "no unit"),
    "ndvi": ("vegetation index", "no unit"),
    "smi": ("soil moisture index", "no unit"),
    "lst_day": ("land surface temperature by day", "K"),
    "lst_night": ("land surface temperature by night", "K"),
    "ssrd": ("mean solar radiation", "J/m2"),
}
STATIC = {
    "dem": ("elevation", "m"),
    "roads_distance": ("distance to a road", "km"),
    "slope": ("slope", "rad"),
    "lc_agriculture": ("farmland", "share"),
    "lc_forest": ("forest", "share"),
    "lc_grassland": ("grassland", "share"),
    "lc_settlement": ("settlement", "share"),
    "lc_shrubland": ("shrubland", "share"),
    "lc_sparse_vegetation": ("sparse vegetation", "share"),
    "lc_water_bodies": ("open water", "share"),
    "lc_wetland": ("wetland", "share"),
    "population": ("population", "per km2"),
}
# These give the label away. The reader never loads them.
LEAKS = ("burned_area_has", "burned_areas", "ignition_points")


def significant(values: Array, figures: int) -> Array:
    """Rounded so that each value's shortest spelling has at most that many figures."""
    size = np.abs(values)
    decimals = figures - 1 - np.floor(np.log10(np.where(size > 1e-15, size, 1)))
    up, down = 10 ** np.maximum(decimals, 0), 10 ** np.maximum(-decimals, 0)
    rounded: Array = np.round(values * up / down) * down / up + 0.0
    return rounded


def summarize(daily: Array) -> Array:
    """samples x drivers x days -> the printed numbers: the last six days, then the window's mean, min and max."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a whole series may be missing
        window = [reduce(daily, axis=2, keepdims=True) for reduce in (np.nanmean, np.nanmin, np.nanmax)]
    return significant(np.concatenate([daily[:, :, -RECENT_DAYS:], *window], axis=2), PRINTED_FIGURES)


def listed(values: Array) -> list[Any]:
    """As JSON holds them: None for NaN."""
    cells: list[Any] = np.where(np.isnan(values), np.array(None), values).tolist()
    return cells


def as_inputs(summary: Array, static: Array) -> dict[str, Any]:
    daily = {
        name: {"last": numbers[:RECENT_DAYS], **dict(zip(("mean", "min", "max"), numbers[RECENT_DAYS:], strict=True))}
        for name, numbers in zip(DAILY, listed(summary), strict=True)
    }
    return {"daily": daily, "static": dict(zip(STATIC, listed(significant(static, PRINTED_FIGURES)), strict=True))}


def features(cells: Sequence[Inputs]) -> Array:
    """The 121 printed numbers that trained comparators see: 12 x 9 daily, 12 static, and the month."""

    def numbers(cell: Inputs) -> list[float | None]:
        series = (cell["daily"][name] for name in DAILY)
        daily = [value for each in series for value in (*each["last"], each["mean"], each["min"], each["max"])]
        return [*daily, *(cell["static"][name] for name in STATIC), month(cell)]

    return np.array([np.array(numbers(cell), float) for cell in cells])


def month(cell: Inputs) -> int:
    return int(cell["window_end"][5:7])
