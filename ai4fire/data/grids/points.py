"""Fires given as a table of dates and positions."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ai4fire.data.grids.calendar import span
from ai4fire.data.grids.grid import Floats, Grid
from ai4fire.data.grids.layer import Dates
from ai4fire.data.period import Period
from ai4fire.data.table import Table, read_table
from ai4fire.errors import InputError, some

DATES = ("date", "acq_date", "start_date", "fire_date", "discovery_date", "datetime", "timestamp", "time")
LONGITUDES, LATITUDES = ("lon", "longitude", "long", "lng"), ("lat", "latitude")
MOST_UNCOVERED_DAYS = 30


class FirePoints:
    """The cells that burned on each scored day. Several fires in one cell on one day are one fire cell."""

    def __init__(self, path: Path, grid: Grid, days: Dates, period: Period) -> None:
        table = read_table(path, optional=(*DATES, *LONGITUDES, *LATITUDES, "x", "y"))
        dates = table.dates(_column(table, DATES), blanks=False).astype("datetime64[D]")
        x, y = _positions(table, grid)
        cells, mapped = grid.locate(x, y), np.isin(dates, days)
        if (cells < 0).all():
            raise InputError(
                f"{path}: no fire lies on the map ({grid}); the first is at y {y[0]:.8g}, x {x[0]:.8g}. "
                "Check that the columns are not swapped, and their coordinate system."
            )
        _check_dates(path, dates, days, period)
        self.off_grid = int((mapped & (cells < 0)).sum())
        self.without_map = int((period.holds(dates) & ~mapped).sum())
        kept = np.flatnonzero(mapped & (cells >= 0))
        kept = kept[np.argsort(dates[kept])]
        self._dates, self._cells = dates[kept], cells[kept]

    def on(self, day: np.datetime64) -> NDArray[np.intp]:
        return np.unique(self._cells[self._dates.searchsorted(day, "left") : self._dates.searchsorted(day, "right")])


def _column(table: Table, names: tuple[str, ...]) -> str:
    for name in names:
        if name in table:
            return name
    raise InputError(f"{table.no_column(names[0])} Any of these names will do: {some(names, len(names))}.")


def _positions(table: Table, grid: Grid) -> tuple[Floats, Floats]:
    in_degrees = any(name in table for name in LONGITUDES + LATITUDES)
    if "x" in table and "y" in table and not (in_degrees and grid.crs):
        return table.numbers("x", blanks=False), table.numbers("y", blanks=False)
    lon, lat = _degrees(table, LONGITUDES, 360), _degrees(table, LATITUDES, 90)
    if grid.crs is None:
        raise InputError(
            f"{table.path}: longitude and latitude cannot be placed on a map that states no coordinate system. "
            "Give the map a 'crs' attribute such as EPSG:3035, or give the fires columns x and y in the map's units."
        )
    return grid.project(lon, lat)


def _degrees(table: Table, names: tuple[str, ...], most: int) -> Floats:
    column, (positive, negative) = _column(table, names), "ew" if names is LONGITUDES else "ns"
    signs = {"": 1.0, positive: 1.0, negative: -1.0}
    units = {mark + letter: sign for letter, sign in signs.items() for mark in ("", "°", "° ")}
    values = table.numbers(column, blanks=False, units=units)
    for row, cell in enumerate(table.text(column)):
        if cell.startswith(("-", "\u2212")) and cell[-1].isalpha():
            raise table.fault(row, column, "has both a sign and a compass letter")
    if (wrong := np.abs(values) > most).any():
        raise table.fault(int(wrong.argmax()), column, f"is not in degrees, -{most} to {most}")
    return values


def _check_dates(path: Path, dates: Dates, days: Dates, period: Period) -> None:
    """A day that the list does not cover would pass for a day without fire."""
    mismatch = f"{path}: its dates ({span(dates)}) do not line up with the maps' ({span(days)})"
    if not np.isin(dates, days).any():
        raise InputError(f"{mismatch}: no fire is on a day with a map.")
    for option, bound, outside in (
        ("--start", period.start, days < dates.min()),
        ("--end", period.end, days > dates.max()),
    ):
        if bound is None and outside.sum() > MOST_UNCOVERED_DAYS:
            raise InputError(
                f"{mismatch}: {outside.sum():,} days with a map would count as free of fire. "
                f"Say with {option} how far the list is complete."
            )
    listed = dates.astype("datetime64[Y]")
    years, mapped = np.unique(days.astype("datetime64[Y]"), return_counts=True)
    skipped = years[
        ~np.isin(years, listed) & (years > listed.min()) & (years < listed.max()) & (mapped > MOST_UNCOVERED_DAYS)
    ]
    if len(skipped) and (period.start is None or period.end is None):
        raise InputError(
            f"{path}: has no fire in {some(skipped)}, whose maps would count as free of fire. Add those fires or, if "
            "the list is complete, say so with both --start and --end."
        )
