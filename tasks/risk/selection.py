"""The zones and days that language models are asked about. No outcome of the test years has a say."""

import numpy as np
import pandas as pd

from ai4fire.data.panel import zone_key
from ai4fire.errors import InputError, suggest
from ai4fire.signals.effects import Ints

from .options import RiskOptions
from .source import History, Mask


def asked_rows(history: History, options: RiskOptions) -> Ints:
    panel = history.panel
    ready = history.test & (True if history.expert is None else ~np.isnan(history.expert))
    if not ready.any():
        raise InputError(f"'{options.level}' is empty in the test years. Set the option `level` to null to do without.")
    ready &= np.isin(panel.zone, _zones(history, ready, options))
    dates = np.unique(panel.date[ready])
    if options.first_day:
        dates = dates[dates >= np.datetime64(options.first_day)]
    elif len(dates) > options.days:
        dates = dates[_busiest_start(history, pd.DatetimeIndex(dates), options.days) :]
    if not len(dates):
        raise InputError("The options `zones` and `first_day` leave no test day with an expert level to ask about.")
    return np.flatnonzero(ready & np.isin(panel.date, dates[: options.days]))


def _training_load(history: History) -> pd.Series[float]:
    return pd.Series(next(iter(history.panel.outcomes.values()))[history.train])


def _zones(history: History, ready: Mask, options: RiskOptions) -> list[int]:
    panel = history.panel
    if isinstance(options.zones, int):
        usual = _training_load(history).groupby(panel.zone[history.train]).mean().reindex(np.unique(panel.zone[ready]))
        return usual.sort_values(ascending=False, kind="stable").index[: options.zones].tolist()
    codes = {zone_key(name): code for code, name in enumerate(panel.zones)}
    for name in options.zones:
        if zone_key(str(name)) not in codes:
            raise InputError(f"The option `zones` names '{name}', which the panel lacks. {suggest(name, panel.zones)}")
    return [codes[zone_key(str(name))] for name in options.zones]


def _busiest_start(history: History, dates: pd.DatetimeIndex, days: int) -> int:
    usual = _training_load(history).groupby(pd.DatetimeIndex(history.panel.date[history.train]).day_of_year).mean()
    return int(np.convolve(usual.reindex(dates.day_of_year).fillna(0), np.ones(days), "valid").argmax())
