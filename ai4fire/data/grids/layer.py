"""What every raster format provides."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ai4fire.data.grids.grid import Grid

Dates = NDArray[np.datetime64]


@dataclass(frozen=True)
class Raster:
    """One map as stored. Only the cells that are asked for are decoded, which is most of the speed."""

    stored: NDArray[Any]
    missing: tuple[Any, ...] = ()
    factor: float = 1
    offset: float = 0

    def turned(self, order: tuple[slice, slice]) -> Raster:
        return replace(self, stored=self.stored[order])

    def values(self, cells: Any = slice(None)) -> NDArray[np.float64]:
        """Cells of the flattened map, NaN where missing."""
        stored = self.stored.ravel()[cells]
        values: NDArray[np.float64] = stored.astype(np.float64)
        if (self.factor, self.offset) != (1, 0):
            values = values * self.factor + self.offset
        for marker in self.missing:
            values[stored == marker] = np.nan
        return values

    def positive(self) -> NDArray[np.intp]:
        """The cells above zero."""
        if self.offset:  # packing leaves zero up to half a step off
            return np.flatnonzero(self.values() > abs(self.factor) * 0.501)
        cells = np.flatnonzero(self.stored > 0)
        return cells[self.values(cells) > 0]


class Layer(Protocol):
    """A variable or band. It holds no map in memory, and can be sent to a cluster's workers."""

    name: str
    place: str  # for messages
    grid: Grid
    dates: Dates | None  # None for a single map with no date
    days_per_chunk: int  # reading one of these days costs as much as reading them all
    cell_bytes: int
    generated: bool

    def read(self, positions: Iterable[int]) -> Iterator[Raster]: ...

    def close(self) -> None: ...
