"""Scores and paired differences, with 95% intervals from resampling blocks of days."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from ai4fire.signals.effects import Floats
from ai4fire.signals.intervals import draw_counts, widening
from ai4fire.signals.maps.metrics import Season

ENSEMBLE, MEMBERS = "ensemble", "mean of members"
RESAMPLES = 2000
FEWEST_BLOCKS = 5
Draws = dict[str, Floats]  # for each score, its value and then its resamples


def default_block(days: int) -> int:
    """A week, since weather persists; less where that would leave under ten blocks."""
    return max(1, min(7, days // 10))


def score_rows(
    seasons: Mapping[str, Season], dates: NDArray[np.datetime64], *, block_days: int, seed: int
) -> list[dict[str, Any]]:
    """A row for each system, then one for each pair: this system minus `versus_system`, on the same resamples."""
    block = np.unique((dates - dates[0]).astype(int) // block_days, return_inverse=True)[1]
    draws = {name: _draws(season, block, seed) for name, season in seasons.items()}
    pairs = [(later, earlier) for earlier, later in combinations(seasons, 2)]
    if len(seasons) > 1:
        members = [draws[name] for name in seasons if name != ENSEMBLE]
        draws[MEMBERS] = {score: np.mean([member[score] for member in members], axis=0) for score in members[0]}
        pairs.append((ENSEMBLE, MEMBERS))
    fire_day = next(iter(seasons.values())).fire_day
    rows = [{"system": name, "versus_system": None, **_estimates(draws[name], block, fire_day)} for name in draws]
    for one, other in pairs:
        difference = {score: draws[one][score] - draws[other][score] for score in draws[one]}
        rows.append({"system": one, "versus_system": other, **_estimates(difference, block, fire_day)})
    return rows


def _weights(block: NDArray[np.intp], seed: int) -> Iterator[Floats]:
    """Every day once, then the resamples a few at a time, which keeps a long record's matrices small."""
    yield np.ones((1, len(block)))
    for counts in np.split(draw_counts(int(block.max()) + 1, RESAMPLES, seed).T, RESAMPLES // 100):
        yield counts[:, block].astype(float)


def _draws(season: Season, block: NDArray[np.intp], seed: int) -> Draws:
    parts = [season.scores(weights) for weights in _weights(block, seed)]
    return {score: np.concatenate([part[score] for part in parts]) for score in parts[0]}


def _estimates(draws: Draws, block: NDArray[np.intp], fire_day: NDArray[np.bool_]) -> dict[str, Any]:
    row = {}
    for score, values in draws.items():
        row[score] = values[0].tolist()
        if score != "min_daily_recall":  # no resample goes below the minimum, so resampling says nothing of it
            days = slice(None) if score == "area_flagged" else ~fire_day if "no_fire" in score else fire_day
            bounds = np.apply_along_axis(_interval, 0, values[1:], len(np.unique(block[days])))
            row[f"{score}_low"], row[f"{score}_high"] = bounds.tolist()
    return row


def _interval(resamples: Floats, blocks: int) -> Floats:
    """The percentile interval, widened for few blocks as Student's t widens a normal one.

    There is none from too few blocks, or from resamples that all agree: finding 0 of 6 fires does not make 0 certain.
    """
    known = resamples[~np.isnan(resamples)]
    if blocks < FEWEST_BLOCKS or not len(known) or np.ptp(known) < 1e-14:
        return np.full(2, np.nan)
    tail = ndtr(ndtri(0.025) * widening(blocks))
    bounds: Floats = np.quantile(known, [tail, 1 - tail])
    return bounds
