"""Does load rise when the level rises? The monotonic score of Caron et al., for many resamples at once.

outcome = f(level) + zone effect + date effect + error
delta(a, b) = (f(b) - f(a)) / sigma, sigma being the outcome's standard deviation
SCORE_k = (MED + MIN) / 2 - NEG * (1 + VIOL), over the kept deltas of levels k apart
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ai4fire.signals.baselines import LEVELS, week_of_year, year_of
from ai4fire.signals.effects import FixedEffects, Floats, Ints

MIN_COUNT = 5
SPLINE_PENALTY = 10

Pair = tuple[int, int]


def score_terms(deltas: Floats) -> dict[str, Floats]:
    """The score and its four terms from deltas of pairs x resamples. NaN with no pair, or with any delta unknown."""
    if not len(deltas):
        deltas = np.full((1, *deltas.shape[1:]), np.nan)
    med, least = np.median(deltas, axis=0), deltas.min(0)
    viol, neg = np.heaviside(-deltas, 0).mean(0), np.maximum(-deltas, 0).mean(0)
    return {"score": (med + least) / 2 - neg * (1 + viol), "med": med, "min": least, "viol": viol, "neg": neg}


def nearest_level(level: Floats) -> Ints:
    return np.floor(level + 0.5).astype(np.int64)


@dataclass(frozen=True)
class Deltas:
    """`raw[a, b]` is f(b) - f(a) in the outcome's units, one value per resample; NaN if it cannot be estimated."""

    raw: Floats
    scaled: Floats
    sigma: Floats

    def terms(self, pairs: list[Pair]) -> dict[str, Floats]:
        return score_terms(self.scaled[[a for a, _ in pairs], [b for _, b in pairs]])


class Response:
    """One outcome's response to one signal, prepared once and then evaluated for any counts of the blocks.

    `level` runs from 0; rows where it or the outcome is NaN are left out. `block` numbers the blocks of dates from 0.
    f has one indicator per level, or is the authors' penalised spline if `spline` is set or a level is fractional.
    With one zone, week-of-year and year effects replace date effects, which would leave nothing to compare.
    """

    def __init__(
        self,
        level: Floats,
        outcome: Floats,
        zone: NDArray[Any],
        date: NDArray[np.datetime64],
        block: Ints | None = None,
        *,
        spline: bool = False,
        levels: int = LEVELS,
    ) -> None:
        block = np.zeros(len(level), np.int64) if block is None else block
        self.blocks = int(block.max(initial=0)) + 1
        known = ~(np.isnan(level) | np.isnan(outcome))
        level, outcome, zone, date, block = level[known], outcome[known], zone[known], date[known], block[known]
        self._level, self._outcome = nearest_level(level), outcome
        self.rows = np.bincount(self._level, minlength=levels)
        self.spline = bool(spline or (level != self._level).any())
        zone, day = pd.factorize(zone)[0], pd.factorize(date.astype("datetime64[D]").view(np.int64))[0]
        self.seasonal = len(zone) > 0 and not zone.any()
        period = pd.factorize(week_of_year(date))[0] if self.seasonal else day
        self._count_information(level, period, day, block)

        self.outcome_varies = bool(len(level) and np.ptp(outcome))
        self._effects = None
        if self.outcome_varies and np.ptp(level):
            design = _spline if self.spline else _indicators
            self._basis, anchors, penalty = design(level, len(self.rows))
            years = _year_indicators(date) if self.seasonal else np.zeros((0, len(level)))
            self._anchors = np.pad(anchors, ((0, 0), (0, len(years))))
            self._penalty = np.pad(penalty, (0, len(years)))
            self._unit = outcome.std()
            scaled = (outcome - outcome.mean()) / self._unit
            self._moments = np.array([np.bincount(block, term, self.blocks) for term in (None, scaled, scaled**2)]).T
            first, second = (period, None) if self.seasonal else (zone, day)
            self._effects = FixedEffects(np.vstack([self._basis, years, scaled]), first, second, block, self.blocks)
        self.estimate = self.deltas(np.ones((self.blocks, 1)))

    def _count_information(self, level: Floats, period: Ints, day: Ints, block: Ints) -> None:
        """A date (or week) on which every row has one level says nothing: its own effect absorbs it."""
        example = np.zeros(period.max(initial=0) + 1)
        example[period] = level
        informative = (np.bincount(period, level != example[period]) > 0)[period]
        self.days = int(day.max(initial=-1)) + 1
        self.informative_days = int(np.count_nonzero(np.bincount(day, informative)))
        cells = np.bincount(self._level * self.blocks + block, informative, len(self.rows) * self.blocks)
        self.informative_rows = cells.reshape(len(self.rows), self.blocks)

    @property
    def orders(self) -> range:
        return range(1, len(self.rows))

    def pairs(self, k: int, min_count: int = MIN_COUNT) -> list[Pair]:
        """The pairs k apart whose levels both have `min_count` rows and whose delta can be estimated."""
        return [
            (a, a + k)
            for a in range(len(self.rows) - k)
            if min(self.rows[a], self.rows[a + k]) >= min_count and np.isfinite(self.estimate.scaled[a, a + k, 0])
        ]

    def support(self, pairs: list[Pair]) -> int:
        return int(sum(min(self.rows[a], self.rows[b]) for a, b in pairs))

    def blocks_behind(self, pairs: list[Pair]) -> int:
        """The blocks in which the rarest of these levels is informative: the sample size of their interval."""
        return min((int(np.count_nonzero(self.informative_rows[level])) for pair in pairs for level in pair), default=0)

    def score(self, k: int, min_count: int = MIN_COUNT, deltas: Deltas | None = None) -> Floats:
        """SCORE_k on all the rows, or in each resample of `deltas`.

        The pairs are those kept on all the rows, so every resample estimates one quantity. NaN where it cannot.
        """
        return (deltas or self.estimate).terms(self.pairs(k, min_count))["score"]

    def deltas(self, counts: NDArray[Any]) -> Deltas:
        """The fit in each resample, from counts of blocks x resamples."""
        if self._effects is None or not counts.size:
            unknown = np.full((len(self.rows), len(self.rows), counts.shape[1]), np.nan)
            return Deltas(unknown, unknown, unknown[0, 0])
        weights = np.ascontiguousarray(counts[: self.blocks].T, float)
        rows, total, squares = (weights @ self._moments).T
        variance = (squares - total**2 / np.maximum(rows, 1)) / np.maximum(rows - 1, 1)
        spread = np.sqrt(np.where(variance > 1e-12, variance, np.nan))
        coefficients, estimable = self._fit(self._effects.products(weights))
        curve = coefficients @ self._anchors.T
        steps = (curve[:, None] - curve[:, :, None]).round(12) + 0.0  # rounding noise must not count as a violation
        steps = np.where(estimable, steps, np.nan).transpose(1, 2, 0)
        return Deltas(steps * self._unit, steps / spread, spread * self._unit)

    def _fit(self, products: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """The coefficients of f, and which deltas the data fix. The penalty has no say in the second."""
        gram, cross = products[:, :-1, :-1], products[:, :-1, -1:]
        noise = 1e-11 * len(self._level)
        sizes, directions = np.linalg.eigh(gram)
        free = self._anchors @ (directions * (sizes < noise)[:, None])
        estimable = np.abs(free[:, None] - free[:, :, None]).max(3) < 1e-5
        if self.spline:
            sizes, directions = np.linalg.eigh(gram + self._penalty)
        inverse = (sizes >= noise) / np.maximum(sizes, noise)
        coefficients = (directions * inverse[:, None]) @ (directions.mT @ cross)
        return coefficients[..., 0], estimable & np.outer(self.rows > 0, self.rows > 0)

    @property
    def reference(self) -> int:
        """The level most often informative, which the others are measured from."""
        return int(self.informative_rows.sum(1).argmax())

    def means(self) -> Floats:
        """mu: the outcome expected at each level in an average zone on an average date.

        NaN for a level that cannot be compared with the reference.
        """
        linked = np.isfinite(self.estimate.raw[self.reference, :, 0])
        if self._effects is None or linked.sum() < 2:
            return np.full(len(self.rows), np.nan)
        coefficients = self._fit(self._effects.products(np.ones((1, self.blocks))))[0][0] * self._unit
        effects = (self._outcome - coefficients[: len(self._basis)] @ self._basis)[linked[self._level]].mean()
        curve: Floats = np.where(linked, self._anchors @ coefficients + effects, np.nan)
        return curve


def _year_indicators(date: NDArray[np.datetime64]) -> Floats:
    year = year_of(date)
    indicators: Floats = (year == np.unique(year)[1:, None]).astype(float)
    return indicators


def _indicators(level: Floats, levels: int) -> tuple[Floats, Floats, Floats]:
    """The basis of f at each row, the basis at each whole level, and the penalty on its coefficients."""
    return (level == np.arange(levels)[:, None]).astype(float), np.eye(levels), np.zeros((levels, levels))


def _spline(level: Floats, levels: int) -> tuple[Floats, Floats, Floats]:
    """Cubic, on five even knots, without its last basis function, with a penalty on second differences."""
    from scipy.interpolate import BSpline

    def basis(points: Floats) -> Floats:
        spans = 4 * (points - level.min()) / np.ptp(level)
        values: Floats = BSpline.design_matrix(spans, np.arange(-3.0, 8), 3).toarray()[:, :-1]
        return values

    wholes = np.arange(levels).clip(level.min(), level.max())  # f is flat outside the observed range
    bends = np.diff(np.eye(6), 2, axis=0)
    return basis(level).T, basis(wholes), SPLINE_PENALTY * bends.T @ bends
