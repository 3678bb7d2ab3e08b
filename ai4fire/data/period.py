"""The days to score, as `--start`, `--end` and `--months` give them."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from ai4fire.data import cells
from ai4fire.errors import InputError


@dataclass(frozen=True)
class Period:
    start: np.datetime64 | None = None
    end: np.datetime64 | None = None
    months: tuple[int, ...] = tuple(range(1, 13))

    @classmethod
    def parse(cls, start: str | date | None, end: str | date | None, months: str | None = None) -> Period:
        ranges = whole_numbers(months or "1-12", "--months")
        if any(low < 1 or high > 12 for low, high in ranges):
            raise InputError(f"--months: '{months}' goes outside 1 to 12.")
        chosen = tuple(month for low, high in ranges for month in range(low, high + 1))
        first, last = _day("--start", start), _day("--end", end)
        if first is not None and last is not None and first > last:
            raise InputError(f"--start {first} is after --end {last}.")
        return cls(first, last, chosen)

    def holds(self, dates: NDArray[np.datetime64]) -> NDArray[np.bool_]:
        inside = np.isin(dates.astype("datetime64[M]").astype(int) % 12 + 1, self.months)
        if self.start is not None:
            inside &= dates >= self.start
        if self.end is not None:
            inside &= dates <= self.end
        return inside


def whole_numbers(text: str, option: str) -> list[tuple[int, int]]:
    """`7-9` or `12-22,26` as inclusive ranges."""
    parts = [re.fullmatch(r"\s*(\d{1,9})\s*(?:[-\u2013]\s*(\d{1,9})\s*)?", part) for part in text.split(",")]
    ranges = [(int(part[1]), int(part[2] or part[1])) for part in parts if part]
    if len(ranges) < len(parts) or any(low > high for low, high in ranges):
        raise InputError(f"{option}: '{text}' is not whole numbers and rising ranges, such as 1-3,11,12.")
    return ranges


def _day(option: str, value: str | date | None) -> np.datetime64 | None:
    if value is None:
        return None
    try:
        readings = {cells.read_date(str(value), order) for order in cells.date_orders(str(value))}
    except ValueError:
        readings = set()
    if len(readings) != 1 or None in readings:
        raise InputError(f"{option}: write '{value}' as YYYY-MM-DD.")
    return np.datetime64(readings.pop(), "D")
