"""95% intervals from resampled blocks of dates."""

import math
from functools import cache

import numpy as np
from scipy.special import ndtri, stdtrit

from ai4fire.task import Array

MIN_BLOCKS = 3
MAX_UNDEFINED = 0.05


def date_blocks(date: Array, days: int | None = None) -> Array:
    """Each row's block: runs of about `days` consecutive dates, by default the square root of their number.

    Weather lasts, so neighbouring days are not independent. Longer blocks keep more of that; more blocks give a
    steadier interval. The square root lets both grow with the table.
    """
    distinct, rank = np.unique(date, return_inverse=True)
    blocks = max(1, round(len(distinct) / (days or math.sqrt(len(distinct)))))
    return rank * blocks // len(distinct)


def draw_counts(blocks: int, resamples: int, seed: int) -> Array:
    """How often each block is drawn, as blocks x resamples."""
    return np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), resamples).T


@cache
def widening(blocks: float) -> float:
    """How much too narrow resampling n blocks is: Student's t over the normal, times sqrt(n / (n - 1))."""
    return float(stdtrit(blocks - 1, 0.975) / ndtri(0.975) * math.sqrt(blocks / (blocks - 1)))


def interval(value: float, draws: Array, blocks: int) -> tuple[float, float]:
    """The value, plus and minus its distance to the further 2.5% tail of the draws, widened for few blocks.

    A minimum of noisy deltas lies below the true minimum, and its resamples lie lower still, so plain percentiles
    often miss the truth. Mirroring the longer tail repairs that. NaN when too few of the `blocks` behind the value,
    or too few draws, define it.
    """
    defined = draws[np.isfinite(draws)]
    if blocks < MIN_BLOCKS or len(defined) < max(1, (1 - MAX_UNDEFINED) * len(draws)):
        return math.nan, math.nan
    reach = np.abs(np.quantile(defined, (0.025, 0.975)) - value).max() * widening(blocks)
    return float(value - reach), float(value + reach)
