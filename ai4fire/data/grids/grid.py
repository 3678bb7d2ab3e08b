"""Where cells lie, and whether two grids are the same."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ai4fire.errors import InputError

Floats = NDArray[np.float64]
DEGREES = "EPSG:4326"
TOLERANCE = 0.02  # of a cell: room for coordinates stored in single precision


@dataclass(frozen=True)
class Grid:
    """Cell centres. `crs` is None where the file does not say."""

    y: Floats
    x: Floats
    crs: str | None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y), len(self.x)

    @property
    def aspect(self) -> float:
        """A cell's height over its width on the ground, in the middle of the map."""
        if min(self.shape) == 1:
            return 1
        narrowing = np.cos(np.radians(self.y.mean())) if self._in_degrees else 1
        return float(_cell(self.y) / (_cell(self.x) * narrowing))

    @property
    def _in_degrees(self) -> bool:
        return self.crs is not None and (self.crs == DEGREES or _crs(self.crs).is_geographic)

    def __str__(self) -> str:
        y, x = self.y, self.x
        return f"{len(y)} x {len(x)} cells, y {y[0]:.8g} to {y[-1]:.8g}, x {x[0]:.8g} to {x[-1]:.8g}"

    def turn_onto(self, other: Grid, name: str, other_name: str) -> tuple[slice, slice]:
        """The slices that put this grid's rows and columns in the other's order. Nothing is ever resampled."""
        if self.crs and other.crs and self.crs != other.crs and not self._stays_put_in(other.crs):
            cause = f"the coordinate systems differ: {_label(self.crs)} against {_label(other.crs)}. Reproject one"
        elif self.shape != other.shape:
            cause = f"the grids differ: {self} against {other}. Resample one"
        elif (rows := _order(self.y, other.y)) and (columns := _order(self.x, other.x)):
            return rows, columns
        else:
            cause = f"the cell centres differ: {self} against {other}. Resample one"
        raise InputError(f"{name}: does not line up with {other_name}; {cause} onto the other's grid.")

    def project(self, lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
        """Longitude and latitude as this grid's x and y."""
        if self._in_degrees:
            west = self.x.min() - _cell(self.x)
            return np.where((lon < west) | (lon >= west + 360), (lon - west) % 360 + west, lon), lat
        return _transform(DEGREES, self.crs, lon, lat)

    def locate(self, x: Floats, y: Floats) -> NDArray[np.intp]:
        """The number of the cell that holds each point, counted row by row; -1 outside the grid."""
        row, column = _nearest(self.y, y), _nearest(self.x, x)
        return np.where((row < 0) | (column < 0), -1, row * len(self.x) + column)

    def _stays_put_in(self, crs: str) -> bool:
        """One system has many spellings, so judge by whether the corners move."""
        x, y = self.x[[0, -1]], self.y[[0, -1]]
        moved = np.abs(np.subtract(_transform(self.crs, crs, x, y), (x, y)))
        return bool(moved.max() <= TOLERANCE * _cell(self.x))


def _cell(centres: Floats) -> float:
    return float(np.abs(np.diff(centres)).min()) if len(centres) > 1 else 1e-6


def _order(centres: Floats, wanted: Floats) -> slice | None:
    orders = (slice(None), slice(None, None, -1))
    return next((order for order in orders if np.abs(centres[order] - wanted).max() <= TOLERANCE * _cell(wanted)), None)


def _nearest(centres: Floats, points: Floats) -> NDArray[np.intp]:
    order = np.argsort(centres)
    ranked = np.pad(centres[order], 1, mode="reflect", reflect_type="odd")
    edges = (ranked[:-1] + ranked[1:]) / 2
    cells: NDArray[np.intp] = np.concatenate([[-1], order, [-1]])
    return cells[np.searchsorted(edges, points, "right")]


def _crs(text: str | None) -> Any:
    import rasterio

    try:
        with rasterio.Env():
            return rasterio.CRS.from_user_input(text)
    except ValueError:
        raise InputError(f"The coordinate system {text!r:.80} is not an EPSG code, PROJ string or WKT.") from None


def _label(crs: str) -> str:
    return str(_crs(crs).to_string())[:80]


def _transform(source: str | None, target: str | None, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A point that the target system cannot show becomes NaN."""
    from rasterio._err import CPLE_BaseError
    from rasterio.warp import transform

    try:
        moved = np.array(transform(_crs(source), _crs(target), x, y))
    except CPLE_BaseError:  # one such point fails the whole call, so halve until it stands alone
        if len(x) == 1:
            return np.full(1, np.nan), np.full(1, np.nan)
        halves = zip(np.array_split(x, 2), np.array_split(y, 2), strict=True)
        moved = np.hstack([_transform(source, target, *half) for half in halves])
    return moved[0], moved[1]
