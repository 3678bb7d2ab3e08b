"""Indexes, fires and mask on one grid and one calendar."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ai4fire.data.grids.calendar import days_of, require_days
from ai4fire.data.grids.layer import Dates, Layer, Raster
from ai4fire.data.grids.masks import read_mask
from ai4fire.data.grids.points import FirePoints
from ai4fire.data.grids.sources import Source
from ai4fire.data.period import Period
from ai4fire.errors import InputError

log = logging.getLogger("ai4fire")
BATCH_BYTES = 192 << 20
MOST_CELLS = 200_000_000  # a day takes about 40 bytes a cell
SLACK = 1e-4  # packing and single precision can leave a probability this far past 0 or 1


@dataclass(frozen=True)
class Day:
    """The cells that count on one day: those inside the mask for which every index has a value."""

    date: np.datetime64
    cells: NDArray[np.intp]
    indexes: list[NDArray[np.float32]]
    fires: NDArray[np.intp]  # positions in `cells`
    left_out: dict[str, int]


class Scene:
    """Whatever does not line up is refused here, before the first day is read. `files` closes what is opened."""

    def __init__(
        self,
        indexes: Sequence[Source],
        scales: Sequence[float],
        fires: Source,
        mask: Source | None,
        classes: str | None,
        period: Period,
        files: ExitStack,
    ) -> None:
        self.indexes = [files.enter_context(closing(source.open())) for source in indexes]
        self._scales = scales
        first = self.indexes[0]
        self.grid, self.dates = first.grid, days_of(first, period)
        if (size := self.grid.shape[0] * self.grid.shape[1]) > MOST_CELLS:
            raise InputError(
                f"{first.place}: a map has {size:,} cells; the limit is {MOST_CELLS:,}. Score it by region."
            )
        for other in self.indexes[1:]:
            require_days(other, period, self.dates, first.place)
            require_days(first, period, days_of(other, period), other.place)
        self._layers, self._points = list(self.indexes), None
        if fires.is_table:
            self._points = FirePoints(fires.path, self.grid, self.dates, period)
        else:
            self._layers.append(files.enter_context(closing(fires.open())))
            require_days(self._layers[-1], period, self.dates, first.place)
        self._orders = [layer.grid.turn_onto(self.grid, layer.place, first.place) for layer in self._layers]
        keep, self.mask_rule = np.ones(size, bool), "none"
        if mask:
            with closing(mask.open()) as layer:
                keep, self.mask_rule = read_mask(layer, classes, first)
        self._keep = keep
        self.generated = any(layer.generated for layer in self._layers)
        self.facts = {
            "valid_cells": int(keep.sum()),
            "fire_points_off_grid": self._points.off_grid if self._points else 0,
            "fire_points_on_days_without_map": self._points.without_map if self._points else 0,
        }

    def batches(self) -> list[Dates]:
        """The days in groups that follow the files' chunks, as far as a fixed amount of memory allows."""
        widest = max(self._layers, key=lambda layer: layer.days_per_chunk)
        fit = max(1, BATCH_BYTES // (len(self._keep) * sum(layer.cell_bytes for layer in self._layers)))
        if min(widest.days_per_chunk, len(self.dates)) > 10 * fit:
            log.warning(f"{widest.place}: is stored {widest.days_per_chunk:,} days to a chunk, which is slow to read.")
        chunk, within = np.divmod(_positions(widest, self.dates), widest.days_per_chunk)
        return np.split(self.dates, np.flatnonzero((np.diff(chunk) != 0) | (np.diff(within // fit) != 0)) + 1)

    def read(self, batches: Sequence[Dates]) -> Iterator[Day]:
        inside = np.flatnonzero(self._keep)
        for dates in batches:
            yield from self._read_batch(dates, inside)

    def _read_batch(self, dates: Dates, inside: NDArray[np.intp]) -> Iterator[Day]:
        streams = [layer.read(_positions(layer, dates).tolist()) for layer in self._layers]
        for date, *stored in zip(dates, *streams, strict=True):
            rasters = [raster.turned(order) for raster, order in zip(stored, self._orders, strict=True)]
            burned = self._points.on(date) if self._points else rasters.pop().positive()
            yield self._day(date, rasters, burned, inside)

    def _day(
        self, date: np.datetime64, rasters: list[Raster], burned: NDArray[np.intp], inside: NDArray[np.intp]
    ) -> Day:
        indexes = [
            _scaled(raster.values(inside), scale, f"{layer.place}, {date}")
            for raster, scale, layer in zip(rasters, self._scales, self.indexes, strict=True)
        ]
        known = ~np.logical_or.reduce([np.isnan(index) for index in indexes])
        cells = inside
        if not known.all():
            cells, indexes = inside[known], [index[known] for index in indexes]
        burned_inside = burned[self._keep[burned]]
        counted = burned_inside[known[inside.searchsorted(burned_inside)]]
        left_out = {
            "fire_cells_masked_out": len(burned) - len(burned_inside),
            "fire_cells_without_index": len(burned_inside) - len(counted),
            "cells_without_index": len(inside) - len(cells),
            "days_without_index": int(not len(cells)),
        }
        return Day(date, cells, indexes, cells.searchsorted(counted), left_out)


def _positions(layer: Layer, dates: Dates) -> NDArray[np.intp]:
    assert layer.dates is not None
    order = np.argsort(layer.dates, kind="stable")
    return order[layer.dates.searchsorted(dates, sorter=order)]


def _scaled(values: NDArray[np.float64], scale: float, place: str) -> NDArray[np.float32]:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if low < -SLACK * scale or high > (1 + SLACK) * scale:
        fix = "Give its top value with --scale" if low >= 0 else "Shift it to start at 0"
        raise InputError(
            f"{place}: the index runs from {low:g} to {high:g}, outside 0 to {scale:g}. "
            f"{fix}, or declare a no-data value as such in the file."
        )
    return (values if scale == 1 else values / scale).astype(np.float32)
