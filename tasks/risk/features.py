"""What a model may know on the morning of a day: the 11 days up to it, with load only as far as the day before."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ai4fire.errors import InputError
from ai4fire.signals.effects import Floats, Ints

from .source import History

Windows = NDArray[np.float32]  # rows x days x channels
WINDOW = 11
MAX_CELLS = 200_000_000
MAX_DEVIATIONS = 5
BATCH_ROWS = 2_048


class Features:
    """Each channel is scaled on the training rows; what is unknown becomes their mean, 0."""

    def __init__(self, history: History) -> None:
        self._history, self._zone = history, history.panel.zone
        self._day = (history.panel.date - history.panel.date.min()).astype(np.int64) + WINDOW - 1
        self._shape = len(history.panel.zones), int(self._day.max()) + 2
        columns = 3 * len(history.classes) + len(history.same_day) + len(history.afterwards) + 3
        if self._shape[0] * self._shape[1] * columns > MAX_CELLS:
            raise InputError(
                f"{self._shape[0]:,} zones, {columns} features and the days from {history.panel.date.min()} to "
                f"{history.panel.date.max()} are over the limit of {MAX_CELLS:,} values. Drop some columns or years."
            )
        self._cube = np.zeros((*self._shape, columns), np.float32)
        self.groups: dict[str, list[int]] = {}  # what an attribution is given to -> its channels
        for channel, (group, grid) in enumerate(self._channels()):
            self._cube[..., channel] = self._scaled(np.broadcast_to(grid, self._shape))
            self.groups.setdefault(group, []).append(channel)

    def windows(self, rows: Ints) -> Windows:
        windows: Windows = self._cube[self._zone[rows, None], self._day[rows, None] + np.arange(1 - WINDOW, 1)]
        return windows

    def batches(self, rows: Ints) -> Iterator[Windows]:
        return (self.windows(rows[start : start + BATCH_ROWS]) for start in range(0, max(1, len(rows)), BATCH_ROWS))

    def flat(self, rows: Ints) -> Floats:
        return np.concatenate([flatten(windows) for windows in self.batches(rows)])

    def _channels(self) -> Iterator[tuple[str, Floats]]:
        history = self._history
        for name, values in history.panel.outcomes.items():
            load = np.log1p(values)
            yesterday = self._grid(load, late=1)
            usual = pd.DataFrame(self._grid(np.where(history.train, load, np.nan))).mean(axis=1)
            yield f"recent {name}", yesterday
            yield "recent load in all zones", pd.DataFrame(yesterday).mean().to_numpy()
            yield "the zone's usual load", usual.to_numpy()[:, None]
        for name, values in history.same_day.items():
            yield name, self._grid(values)
        for name, values in history.afterwards.items():
            yield f"recent {name}", self._grid(np.arcsinh(values), late=1)
        offsets = (np.arange(self._shape[1]) - (WINDOW - 1)).astype("timedelta64[D]")
        calendar = pd.DatetimeIndex(history.panel.date.min() + offsets)
        angle = 2 * np.pi * calendar.day_of_year.to_numpy() / 365.25
        yield "season", np.sin(angle)
        yield "season", np.cos(angle)
        yield "weekend", (calendar.day_of_week.to_numpy() >= 5).astype(float)

    def _grid(self, values: Floats, late: int = 0) -> Floats:
        grid = np.full(self._shape, np.nan)
        grid[self._zone, self._day + late] = values
        return grid

    def _scaled(self, grid: Floats) -> Floats:
        seen = grid[self._zone[self._history.train], self._day[self._history.train]]
        seen = seen[~np.isnan(seen)]
        if not len(seen) or not np.ptp(seen):
            return np.zeros(self._shape)
        scaled: Floats = np.nan_to_num((grid - seen.mean()) / seen.std()).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        return scaled


def flatten(windows: Windows) -> Floats:
    """For the models that read no sequence: the last day, and the mean of the window."""
    return np.hstack([windows[:, -1], windows.mean(1)]).astype(float)
