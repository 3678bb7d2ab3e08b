"""The classes of an outcome, and the two rules that any danger signal should beat. NaN means unknown throughout."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ai4fire.signals.effects import Floats, Ints

Dates = NDArray[np.datetime64]

LEVELS = 5
CLASS_QUANTILES = (0.5, 0.75, 0.95)
WEEKS = 53


def class_cuts(training_outcome: Floats) -> Floats:
    """The three cuts between classes 1 to 4: quantiles of the positive training values."""
    positive = training_outcome[training_outcome > 0]
    return np.quantile(positive, CLASS_QUANTILES) if len(positive) else np.full(len(CLASS_QUANTILES), np.inf)


def classes(outcome: Floats, cuts: Floats) -> Floats:
    """0 for no load, else 1 + the number of cuts strictly below the value. Tied cuts leave a class empty."""
    return np.where(np.isnan(outcome), np.nan, (outcome > 0) * (1 + np.searchsorted(cuts, outcome)))


def year_of(date: Dates) -> Ints:
    return date.astype("datetime64[Y]").astype(np.int64) + 1970


def week_of_year(date: Dates) -> Ints:
    """The ISO week, counted from 0."""
    day = date.astype("datetime64[D]")
    thursday = day + (3 - (day.astype(np.int64) + 3) % 7).astype("timedelta64[D]")
    week: Ints = (thursday - thursday.astype("datetime64[Y]")).astype(np.int64) // 7
    return week


def persistence(values: Floats, zone: Ints, date: Dates) -> Floats:
    """Each row's value in its zone on the calendar day before. `zone` holds codes from 0."""
    zones = int(zone.max()) + 1
    key = date.astype("datetime64[D]").astype(np.int64) * zones + zone
    before = pd.Index(key).get_indexer(pd.Index(key - zones))
    return np.where(before >= 0, values[before], np.nan)


def week_max(values: Floats, zone: Ints, date: Dates, training: NDArray[np.bool_]) -> Floats:
    """The highest value among the training rows of each row's zone and week of the year."""
    return _highest(values, zone * WEEKS + week_of_year(date), training)


def week_max_of_earlier_years(values: Floats, zone: Ints, date: Dates) -> Floats:
    """Week-max with each year trained on all the years before it. The first year has none."""
    cell, year = zone * WEEKS + week_of_year(date), year_of(date)
    highest = np.full(len(values), np.nan)
    for current in np.unique(year)[1:]:
        highest = np.where(year == current, _highest(values, cell, year < current), highest)
    return highest


def _highest(values: Floats, cell: Ints, training: NDArray[np.bool_]) -> Floats:
    highest: Floats = np.full(int(cell.max()) + 1, np.nan)
    np.fmax.at(highest, cell[training], values[training])
    return highest[cell]
