"""A layer's days, and whether two layers have the same ones."""

import numpy as np

from ai4fire.data.grids.layer import Dates, Layer
from ai4fire.data.period import Period
from ai4fire.errors import InputError, some


def days_of(layer: Layer, period: Period) -> Dates:
    """The layer's days in the period, in order."""
    if layer.dates is None:
        raise InputError(f"{layer.place}: has no dates. It needs a time dimension, or a date in each file's name.")
    days, maps = np.unique(layer.dates[period.holds(layer.dates)], return_counts=True)
    if not len(days):
        raise InputError(f"{layer.place}: runs from {span(layer.dates)}; no day of it is in the period asked for.")
    if maps.max() > 1:
        raise InputError(f"{layer.place}: has more than one map for {some(days[maps > 1], 3)}. Keep one a day.")
    return days


def span(dates: Dates) -> str:
    return f"{dates.min()} to {dates.max()}"


def require_days(layer: Layer, period: Period, days: Dates, other: str) -> None:
    own = days_of(layer, period)
    if len(lacking := np.setdiff1d(days, own)):
        raise InputError(
            f"{layer.place}: its dates ({span(own)}) do not line up with {other}: it has no map for "
            f"{some(lacking, 3)}. Add the days, or leave them out with --start, --end or --months."
        )
