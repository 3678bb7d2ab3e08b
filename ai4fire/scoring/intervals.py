"""95% intervals and p-values for clustered data. Pure functions; `benchmarks/coverage.py` measures them."""

from collections.abc import Sequence
from functools import cache
from math import copysign, isclose, isfinite, log, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, expit, stdtr, stdtrit

from ai4fire.signals.intervals import widening
from ai4fire.task import Array

ALPHA, POWER = 0.05, 0.8
FEWEST_CLUSTERS = 6  # with five, even a unanimous sign test cannot reach 5%

Bounds = tuple[float, float]


class Interval(NamedTuple):
    low: float | None = None
    high: float | None = None
    method: str | None = None
    p_value: float | None = None  # of a difference being 0
    df: float = 0.0
    note: str | None = None  # why there is no interval


@cache
def critical(df: float, alpha: float = ALPHA) -> float:
    return float(stdtrit(df, 1 - alpha / 2))


def two_sided(t: float, df: float) -> float:
    return float(2 * stdtr(df, -abs(t)))


def effective_clusters(sizes: Array) -> float:
    """Kish's (sum n)^2 / sum n^2: one large cluster among small ones leaves fewer than their number."""
    return max(float(sizes.sum() ** 2 / (sizes**2).sum()), 2.0)


def _variance_of_mean(totals: Array, sizes: Array) -> float:
    residuals = totals - totals.sum() / sizes.sum() * sizes
    return float(len(sizes) / (len(sizes) - 1) * (residuals**2).sum() / sizes.sum() ** 2)


def korn_graubard(successes: Array, sizes: Array) -> Interval:
    """A proportion, from each cluster's successes and size (Korn and Graubard 1998).

    Clopper-Pearson at the effective size n* = min(n, p(1 - p) / var) x (t(n - 1) / t(G - 1))^2.
    """
    n, df = float(sizes.sum()), len(sizes) - 1
    p, variance = float(successes.sum()) / n, _variance_of_mean(successes, sizes)
    effective = min(n, p * (1 - p) / variance) if variance > 1e-18 else n
    effective *= (critical(max(n - 1, df)) / critical(df)) ** 2
    hits, misses = p * effective, (1 - p) * effective
    low = betaincinv(hits, misses + 1, ALPHA / 2) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 1 - ALPHA / 2) if misses > 0 else 1
    return Interval(float(low), float(high), "Korn-Graubard")


def paired_score(gains: Array, losses: Array, sizes: Array) -> Interval:
    """A difference of paired proportions, from each cluster's discordant items and size.

    Tango's (1998) score interval and McNemar's test, with the counts divided by the design effect (Rao and Scott
    1992), against Student's t.
    """
    n, df = float(sizes.sum()), effective_clusters(sizes) - 1
    b, c = float(gains.sum()), float(losses.sum())
    difference = (b - c) / n
    independent = ((b + c) / n - difference**2) / n
    effect = max(1.0, _variance_of_mean(gains - losses, sizes) / independent) if independent > 1e-18 else 1.0
    b, c, n, t = b / effect, c / effect, n / effect, critical(df)

    def rejects(delta: float) -> bool:
        slope = (2 * n - b + c) * delta - b - c
        loss = (sqrt(max(slope**2 + 8 * n * c * delta * (1 - delta), 0)) - slope) / (4 * n)
        return (b - c - n * delta) ** 2 > t**2 * n * (2 * loss + delta * (1 - delta))

    def edge(outside: float) -> float:
        inside = difference
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if rejects(middle) else (middle, outside)
        return outside

    return Interval(edge(-1), edge(1), "clustered Tango", two_sided((b - c) / sqrt(b + c), df) if b + c else 1.0, df)


def percentiles(draws: Array) -> Bounds:
    """The 2.5th and 97.5th, as `numpy.quantile` gives them, several times faster."""
    ordered = np.sort(draws)

    def at(share: float) -> float:
        index, part = divmod(share * (len(ordered) - 1), 1)
        below, above = ordered[int(index)], ordered[min(int(index) + 1, len(ordered) - 1)]
        return float(below + part * (above - below))

    return at(ALPHA / 2), at(1 - ALPHA / 2)


def expanded(value: float, tails: Bounds, clusters: float, bounds: Bounds) -> Interval:
    """Bootstrap percentiles, each moved away from the value by t / z x sqrt(G / (G - 1)) (Hesterberg 2015).

    The p-value is the level at which the interval would just reach 0.
    """
    below, above = (max(reach, 0) * widening(clusters) for reach in (value - tails[0], tails[1] - value))
    reach = below if value > 0 else above
    t = abs(value) / reach * critical(clusters - 1) if reach else copysign(np.inf, value) if value else 0
    low, high = max(value - below, bounds[0]), min(value + above, bounds[1])
    return Interval(low, high, "expanded percentile", two_sided(t, clusters - 1), clusters - 1)


def logit_t(value: float, tails: Bounds, clusters: float, items: int) -> Interval:
    """For a score from 0 to 1: symmetric in log odds (Boyd, Eng and Page 2013), as wide as the expanded percentiles.

    Resampled average precision is biased upwards, which percentiles would double.
    """
    edge = 0.5 / (items + 1)
    middle, low, high = (log(p / (1 - p)) for each in (value, *tails) for p in [min(max(each, edge), 1 - edge)])
    reach = (high - low) / 2 * widening(clusters)
    return Interval(min(float(expit(middle - reach)), value), max(float(expit(middle + reach)), value), "logit t")


def recovered_reach(this: Bounds, that: Bounds, correlation: float) -> Bounds:
    """How far a difference reaches below and above, given how far each side's interval does (Zou and Donner 2008)."""
    below, above = (
        sqrt(max(a * a + b * b - 2 * correlation * a * b, 0)) for a, b in zip(this, that[::-1], strict=True)
    )
    return below, above


def no_spread(tails: Bounds) -> bool:
    return isclose(*tails, rel_tol=1e-6, abs_tol=1e-12)


def unanimous(value: float, clusters: int, bounds: Bounds) -> Interval:
    """Where every cluster agrees, a share 1 - 0.025^(1/G) of unseen ones could still hold any value in range."""
    if not all(map(isfinite, bounds)):
        return Interval(note="the resamples do not vary, so the data show no spread to build an interval from")
    unseen = 1 - (ALPHA / 2) ** (1 / clusters)
    return Interval(value + unseen * (bounds[0] - value), value + unseen * (bounds[1] - value), "exact bound")


def unanimous_difference(value: float, clusters: int, span: float) -> Interval:
    """The same bound, and the level at which it would just reach 0. Without a range, only the sign can be tested."""
    if not isfinite(span):
        return Interval(value, value, "sign test", 2.0 ** (1 - clusters) if value else 1.0)
    p_value = min(1.0, 2 * (span / (span + abs(value))) ** clusters)
    return unanimous(value, clusters, (-span, span))._replace(p_value=p_value)


def holm(p_values: Sequence[float] | Array) -> Array:
    """Holm's (1979) step-down correction, along the last axis."""
    p = np.asarray(p_values, float)
    order = np.argsort(p, axis=-1)
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, -1) * np.arange(p.shape[-1], 0, -1), axis=-1)
    np.put_along_axis(corrected := np.empty_like(p), order, np.minimum(stepped, 1), -1)
    return corrected


def detectable(interval: Interval, family: int) -> float | None:
    """The true difference that would be resolved four times in five, as the strictest test of its family."""
    if interval.low is None or interval.high is None or not interval.df or interval.low == interval.high:
        return None
    error = (interval.high - interval.low) / 2 / critical(interval.df)
    return error * (critical(interval.df, ALPHA / family) + critical(interval.df, 2 * (1 - POWER)))
