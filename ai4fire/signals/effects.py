"""Zone and date fixed effects, removed once per block of dates so that a resample never revisits the rows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

BATCH_CELLS = 1_000_000


class FixedEffects:
    """Cross-products of some columns after both sets of effects are taken out, for any weights on the blocks.

    `zone`, `date` and `block` are codes from 0, and each date lies in one block. Date means do not depend on the
    weights, so they go first. Zone effects do, and are solved for in each resample. `date=None` leaves dates out.
    """

    def __init__(self, columns: Floats, zone: Ints, date: Ints | None, block: Ints, blocks: int) -> None:
        zones = int(zone.max()) + 1
        # Dates with the same zones share one pattern; a complete panel has just one.
        self._patterns, self._pattern_weights = np.zeros((0, zones)), np.zeros((blocks, 0))
        if date is not None:
            sizes = np.bincount(date)
            columns = np.array([column - (np.bincount(date, column) / sizes)[date] for column in columns])
            self._patterns, self._pattern_weights = _patterns(zone, date, block, blocks)
        cell = block * zones + zone
        self._zone_rows = np.bincount(cell, minlength=blocks * zones).reshape(blocks, zones).astype(float)
        sums = [np.bincount(cell, column, blocks * zones).reshape(blocks, zones) for column in columns]
        self._zone_sums = np.stack(sums, axis=1)
        ends = np.bincount(block, minlength=blocks).cumsum()[:-1]
        parts = np.split(columns.take(np.argsort(block, kind="stable"), axis=1), ends, axis=1)
        self._products = np.array([part @ part.T for part in parts])

    def products(self, weights: Floats) -> Floats:
        """Resamples x columns x columns, from weights of resamples x blocks."""
        step = max(1, BATCH_CELLS // (self._zone_sums.shape[1] * max(self._patterns.shape)))
        return np.concatenate([self._batch(weights[start : start + step]) for start in range(0, len(weights), step)])

    def _batch(self, weights: Floats) -> Floats:
        sums = np.tensordot(weights, self._zone_sums, 1)
        effects = self._zone_effects(sums, weights @ self._zone_rows, weights @ self._pattern_weights)
        products: Floats = np.tensordot(weights, self._products, 1) - sums @ effects.mT
        return products

    def _zone_effects(self, sums: Floats, rows: Floats, pattern_weights: Floats) -> Floats:
        """Conjugate gradients on every resample at once: one step for a complete panel, a few for one with gaps."""
        rows = rows[:, None]
        scale = 1 / np.maximum(rows, 1)
        settled = 1e-22 * rows.sum(2, keepdims=True)
        effects, residual, direction = np.zeros_like(sums), sums.copy(), sums * scale
        error = (residual * direction).sum(2, keepdims=True)
        while (moving := error > settled).any():
            shared = np.tensordot(direction, self._patterns.T, 1) * pattern_weights[:, None]
            image = rows * direction - np.tensordot(shared, self._patterns, 1)
            step = np.divide(error, (direction * image).sum(2, keepdims=True), np.zeros_like(error), where=moving)
            effects += step * direction
            residual -= step * image
            before, error = error, (residual**2 * scale).sum(2, keepdims=True)
            direction = residual * scale + np.divide(error, before, np.zeros_like(error), where=moving) * direction
        return effects


def _patterns(zone: Ints, date: Ints, block: Ints, blocks: int) -> tuple[Floats, Floats]:
    """Each distinct set of zones on a date, and per block the sum of 1 / size over its dates with that set."""
    dates, zones = int(date.max()) + 1, int(zone.max()) + 1
    present = np.bincount(date * zones + zone, minlength=dates * zones).reshape(dates, zones)
    pattern = pd.factorize(np.array([row.tobytes() for row in present], object))[0]
    block_of_date = np.zeros(dates, int)
    block_of_date[date] = block
    weights = np.zeros((blocks, pattern.max() + 1))
    np.add.at(weights, (block_of_date, pattern), 1 / present.sum(1))
    return present[np.unique(pattern, return_index=True)[1]].astype(float), weights
