"""The linear aggregation: a rounded, weighted mean of several levels, with weights chosen on the validation years."""

from itertools import product
from math import gcd

import numpy as np

from ai4fire.signals.effects import Floats
from ai4fire.signals.monotonic import Response

from .source import History

Weights = tuple[int, ...]


def weight_grid(inputs: int, steps: int) -> list[Weights]:
    """Every distinct mix of weights 0 to `steps`, the simplest first."""
    return sorted((each for each in product(range(steps + 1), repeat=inputs) if gcd(*each) == 1), key=sum)


def aggregate(levels: Floats, weights: Weights) -> Floats:
    """A half rounds up. NaN where a weighted input (a row of `levels`) is unknown."""
    used = np.flatnonzero(weights)
    level: Floats = np.floor((2 * np.array(weights)[used] @ levels[used] + sum(weights)) / (2 * sum(weights)))
    return level


def best_weights(levels: Floats, history: History, steps: int) -> Weights | None:
    """The highest sum of SCORE_k over outcomes and k. What cannot be estimated earns nothing."""
    rows = history.validation & (np.isnan(levels).sum(0) == 0)
    levels, zone, date = levels[:, rows], history.panel.zone[rows], history.panel.date[rows]

    def merit(weights: Weights) -> float:
        level = aggregate(levels, weights)
        fits = [Response(level, load[rows], zone, date) for load in history.panel.outcomes.values()]
        return float(np.nansum([fit.score(k) for fit in fits for k in fit.orders]))

    return max(weight_grid(len(levels), steps), key=merit) if rows.any() else None
