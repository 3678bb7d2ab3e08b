"""The scores of one index as functions of day weights, so that a score and its resamples share one formula."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ai4fire.signals.effects import Floats
from ai4fire.signals.maps.day import Tally

Q = (40, 50, 60, 70, 80, 90)


class Season:
    """One index's tallies, a row a day."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        column = {field.name: np.array([getattr(day, field.name) for day in tallies]) for field in fields(Tally)}
        self.cells, self.fires, self.flagged = column["cells"], column["fires"], column["flagged"]
        self.hits, self.fires_at_zero = column["hits"], column["fires_at_zero"]
        self.hits_at_share, self.hits_on_curve = column["hits_at_share"], column["hits_on_curve"]
        self.mean, self.m2, self.m3 = column["mean"], column["m2"], column["m3"]
        self.highest = float(column["highest"].max())
        self.fire_day = self.fires > 0
        self.recall = ratio(self.hits, self.fires)
        self.area_flagged = self.flagged / self.cells
        self.skewness = ratio(self.m3, self.m2**1.5)

    def counts(self) -> dict[str, int]:
        return {
            "days": len(self.cells),
            "fire_days": int(self.fire_day.sum()),
            "no_fire_days": int((~self.fire_day).sum()),
            "no_fire_days_with_constant_map": int((~self.fire_day & np.isnan(self.skewness)).sum()),
            "tp": int(self.hits.sum()),
            "fp": int((self.flagged - self.hits).sum()),
            "fn": int((self.fires - self.hits).sum()),
        }

    def curve(self) -> Floats:
        """Recall at each share of the area in `day.CURVE`."""
        return ratio(self.hits_on_curve.sum(axis=0), self.fires.sum())

    def scores(self, weights: Floats) -> dict[str, Floats]:
        """Each score for each row of `weights`, which says how many times each day is counted.

        recall = TP / (TP + FN), precision = TP / (TP + FP), F1 = 2 TP / (2 TP + FP + FN). Every fire cell that is not
        flagged is a miss. A score with nothing to count is NaN.
        """
        hits, fires, flagged = weights @ self.hits, weights @ self.fires, weights @ self.flagged
        on_fire_days, on_other_days = weights * self.fire_day, weights * ~self.fire_day
        recall_percentiles = _percentiles(weights, self.recall, [0, *Q, *(100 - q for q in Q)])
        return {
            "recall": ratio(hits, fires),
            "precision": ratio(hits, flagged),
            "f1": ratio(2 * hits, np.where(fires > 0, fires + flagged, 0)),
            "area_flagged": ratio(flagged, weights @ self.cells),
            "recall_at_area_share": ratio(weights @ self.hits_at_share, fires),
            "recall_if_misses_counted_only_at_zero": ratio(hits, hits + weights @ self.fires_at_zero),
            "mean_daily_recall": _mean(weights, self.recall),
            "min_daily_recall": recall_percentiles[:, 0],
            "share_of_fire_days_with_zero_recall": _mean(on_fire_days, self.hits == 0),
            "daily_recall_at_most": recall_percentiles[:, 1 : 1 + len(Q)],
            "daily_recall_at_least": recall_percentiles[:, 1 + len(Q) :],
            "mean_area_flagged_fire_days": _mean(on_fire_days, self.area_flagged),
            "mean_area_flagged_no_fire_days": _mean(on_other_days, self.area_flagged),
            "mean_daily_skewness_no_fire_days": _mean(weights, self.skewness),
            "pooled_skewness_no_fire_days": self._pooled_skewness(on_other_days * self.cells),
        }

    def _pooled_skewness(self, cells: Floats) -> Floats:
        """m3 / m2^1.5 of all the weighted cells together, from each day's moments."""
        shift = self.mean - self.mean[cells.argmax(axis=1), None]  # exactly 0 where all the maps are one constant
        shift -= ratio((cells * shift).sum(axis=1), cells.sum(axis=1))[:, None]
        m2 = ratio((cells * (self.m2 + shift * shift)).sum(axis=1), cells.sum(axis=1))
        m3 = ratio((cells * (self.m3 + shift * (3 * self.m2 + shift * shift))).sum(axis=1), cells.sum(axis=1))
        return ratio(m3, m2**1.5)


def ratio(above: Any, below: Any) -> Floats:
    quotient: Floats = above / np.where(below > 0, below, np.nan)
    return quotient


def _mean(weights: Floats, daily: NDArray[Any]) -> Floats:
    """The weighted mean over the days that have a value."""
    return ratio(weights @ np.nan_to_num(daily), weights @ ~np.isnan(daily))


def _percentiles(weights: Floats, daily: Floats, levels: Sequence[float]) -> Floats:
    """Linearly interpolated percentiles of the days that have a value, each repeated by its whole-number weight."""
    order = np.argsort(daily)[: np.count_nonzero(~np.isnan(daily))]
    result = np.full((len(weights), len(levels)), np.nan)
    for row, repeats in zip(result, weights[:, order].astype(np.intp), strict=True):
        if len(ranked := np.repeat(daily[order], repeats)):
            row[:] = np.interp(np.multiply(levels, len(ranked) - 1) / 100, np.arange(len(ranked)), ranked)
    return result
