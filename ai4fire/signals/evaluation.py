"""Every signal against one outcome: scores, intervals, paired differences and classical metrics, as rows."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ai4fire.data.levels import Signal
from ai4fire.signals.baselines import LEVELS, Dates
from ai4fire.signals.classical import BINARY_METRICS, ORDINAL_METRICS, classical_metrics, confusion_by_block
from ai4fire.signals.effects import Floats, Ints
from ai4fire.signals.intervals import MIN_BLOCKS, date_blocks, draw_counts, interval
from ai4fire.signals.monotonic import MIN_COUNT, Deltas, Pair, Response, nearest_level

Row = dict[str, Any]
OTHER_MIN_COUNTS = (1, 5, 10, 30, 100)


@dataclass(frozen=True, kw_only=True)
class Settings:
    min_count: int = MIN_COUNT
    spline: bool = False
    resamples: int = 1_000
    block_days: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Fit:
    response: Response
    draws: Deltas


class Evaluation:
    """The rows of one outcome in one period. Every signal meets the same resamples, so differences are paired."""

    def __init__(
        self, signals: Mapping[str, Signal], outcome: Floats, truth: Floats, zone: Ints, date: Dates, settings: Settings
    ) -> None:
        self._signals, self._outcome, self._truth, self._zone, self._date = signals, outcome, truth, zone, date
        self._settings = settings
        self._block = date_blocks(date, settings.block_days)
        self._counts = draw_counts(int(self._block.max()) + 1, settings.resamples, settings.seed)
        self._fits: dict[tuple[str, bytes], Fit] = {}

    def rows(self, baselines: Collection[str]) -> Iterator[Row]:
        for name, signal in self._signals.items():
            fit = self._fit(name, ~np.isnan(signal.level))
            shared = self._description(signal, fit.response) | self._classical(signal)
            for k in fit.response.orders:
                kind = "baseline" if name in baselines else "signal"
                yield {"signal": name, "k": k, "kind": kind} | self._score(fit, k, signal.labels) | shared
        for name, other in combinations(self._signals, 2):
            if name not in baselines:
                yield from self._differences(name, other)

    def _fit(self, name: str, used: NDArray[np.bool_]) -> Fit:
        key = name, np.packbits(used).tobytes()
        if key not in self._fits:
            signal = self._signals[name]
            columns = np.where(used, signal.level, np.nan), self._outcome, self._zone, self._date, self._block
            response = Response(*columns, spline=self._settings.spline, levels=len(signal.labels))
            self._fits[key] = Fit(response, response.deltas(self._counts))
        return self._fits[key]

    def _score(self, fit: Fit, k: int, labels: list[str]) -> Row:
        response, least = fit.response, self._settings.min_count
        pairs = response.pairs(k, least)
        terms = {name: float(values[0]) for name, values in response.estimate.terms(pairs).items()}
        low, high = interval(terms["score"], response.score(k, least, fit.draws), response.blocks_behind(pairs))
        sigma = float(response.estimate.sigma[0])
        return terms | {
            "low": low,
            "high": high,
            "pairs": len(pairs),
            "support": response.support(pairs),
            "raw_score": terms["score"] * sigma,
            "sigma": sigma,
            "note": self._why_missing(response, k, has_interval=not math.isnan(low)),
            "deltas": [_delta(fit, pair, labels) for pair in pairs],
            "sensitivity": [
                {
                    "min_count": count,
                    "score": float(response.score(k, count)[0]),
                    "pairs": len(response.pairs(k, count)),
                }
                for count in sorted({least, *OTHER_MIN_COUNTS})
            ],
        }

    def _why_missing(self, response: Response, k: int, *, has_interval: bool) -> str | None:
        least = self._settings.min_count
        if pairs := response.pairs(k, least):
            if has_interval or not self._settings.resamples:
                return None
            behind = response.blocks_behind(pairs)
            if behind < MIN_BLOCKS:
                return f"no interval: a level can be compared in only {behind} of {response.blocks} blocks of dates"
            return "no interval: over 5% of the resamples cannot estimate it"
        if not response.days:
            return "no row has both a level and the outcome"
        if not response.outcome_varies:
            return "the outcome never varies"
        if not (np.minimum(response.rows[k:], response.rows[:-k]) >= least).any():
            return f"no two levels this far apart have {least} rows each"
        if not response.informative_days:
            return "the level never changes within a week" if response.seasonal else "all zones share each day's level"
        return f"these levels cannot be told apart from the {'season' if response.seasonal else 'zones and dates'}"

    def _description(self, signal: Signal, response: Response) -> Row:
        return {
            "levels": signal.labels,
            "level_counts": response.rows.tolist(),
            "mu": response.means().tolist(),
            "rows": int(response.rows.sum()),
            "days": response.days,
            "informative_days": response.informative_days,
            "blocks": response.blocks,
            "effects": "seasonal" if response.seasonal else "zone and date",
            "fit": "spline" if response.spline else "indicators",
            "min_count": self._settings.min_count,
        }

    def _classical(self, signal: Signal) -> Row:
        """A level is a class only on a scale of five, and "above the lowest" needs the lowest to be known."""
        level = np.where(np.isnan(signal.level), np.nan, nearest_level(np.nan_to_num(signal.level)))
        values = classical_metrics(confusion_by_block(level, self._truth, np.zeros_like(self._block)), np.ones((1, 1)))
        apply = BINARY_METRICS + ORDINAL_METRICS * (len(signal.labels) == LEVELS) if signal.lowest_known else ()
        return {name: float(value[0]) if name in apply else math.nan for name, value in values.items()}

    def _differences(self, name: str, other: str) -> Iterator[Row]:
        """Both are fitted again on the rows that both have."""
        both = ~np.isnan(self._signals[name].level + self._signals[other].level)
        one, two, least = self._fit(name, both), self._fit(other, both), self._settings.min_count
        for k in range(1, min(len(one.response.rows), len(two.response.rows))):
            value = float(one.response.score(k, least)[0] - two.response.score(k, least)[0])
            draws = one.response.score(k, least, one.draws) - two.response.score(k, least, two.draws)
            behind = min(fit.response.blocks_behind(fit.response.pairs(k, least)) for fit in (one, two))
            low, high = interval(value, draws, behind)
            yield {
                "signal": f"{name} minus {other}",
                "k": k,
                "kind": "difference",
                "score": value,
                "low": low,
                "high": high,
                "of_signal": name,
                "versus_signal": other,
                "rows": int(one.response.rows.sum()),
            }


def _delta(fit: Fit, pair: Pair, labels: list[str]) -> Row:
    estimate, behind = fit.response.estimate, fit.response.blocks_behind([pair])
    scaled, raw = float(estimate.scaled[pair][0]), float(estimate.raw[pair][0])
    low, high = interval(scaled, fit.draws.scaled[pair], behind)
    raw_low, raw_high = interval(raw, fit.draws.raw[pair], behind)
    ends = {"from": labels[pair[0]], "to": labels[pair[1]]}
    return ends | {"delta": scaled, "low": low, "high": high, "raw": raw, "raw_low": raw_low, "raw_high": raw_high}
