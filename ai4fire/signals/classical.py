"""A level read as a forecast of the outcome's class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ai4fire.signals.baselines import LEVELS
from ai4fire.signals.effects import Floats, Ints

ORDINAL_METRICS = ("mae", "iou_macro", "iou_ordinal", "f1_macro")
BINARY_METRICS = ("f1_binary", "recall", "precision")


def confusion_by_block(level: Floats, truth: Floats, block: Ints) -> Floats:
    """Blocks x true class x level, over the rows that have both. Both are whole numbers from 0."""
    known = ~(np.isnan(level) | np.isnan(truth))
    size = max(LEVELS, int(level[known].max(initial=0)) + 1)
    cell = (block[known] * size + truth[known].astype(int)) * size + level[known].astype(int)
    return np.bincount(cell, minlength=(block.max() + 1) * size**2).reshape(-1, size, size).astype(float)


def classical_metrics(confusion: Floats, counts: NDArray[Any]) -> dict[str, Floats]:
    """One value per resample, from counts of blocks x resamples. NaN where a denominator is 0.

    The binary metrics call anything above 0 positive. The macro means run over the classes in the truth or the
    level. `iou_macro` is the mean Jaccard index, and `iou_ordinal` is sum(min) / sum(max).
    """
    table = np.tensordot(counts[: len(confusion)].T, confusion, 1)
    truth, level = np.arange(table.shape[1])[:, None], np.arange(table.shape[1])[None]
    hits, margins = table.diagonal(0, 1, 2), table.sum(1) + table.sum(2)

    def total(weight: NDArray[Any]) -> Any:
        return (table * weight).sum((1, 2))

    found, fires, calls = total((truth > 0) & (level > 0)), total(truth > 0), total(level > 0)
    with np.errstate(invalid="ignore"):
        return {
            "mae": total(abs(truth - level)) / table.sum((1, 2)),
            "iou_macro": np.nansum(hits / (margins - hits), 1) / (margins > 0).sum(1),
            "iou_ordinal": total(np.minimum(truth, level)) / total(np.maximum(truth, level)),
            "f1_macro": np.nansum(2 * hits / margins, 1) / (margins > 0).sum(1),
            "f1_binary": 2 * found / (fires + calls),
            "recall": found / fires,
            "precision": found / calls,
        }
