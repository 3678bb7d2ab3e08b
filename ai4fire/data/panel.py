"""A zone-by-day table of danger levels and load."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ai4fire.data.levels import Floats, Signal, read_signal, unaccented
from ai4fire.data.table import Table
from ai4fire.errors import InputError, some

MAX_ZONE_DAYS = 20_000_000
MAX_OUTCOME = 1e15
FEWEST_DAYS_FOR_TOTAL = 10
GENERATED_COLUMN = "generated"
_PUNCTUATION = re.compile(r"(?<=[^\W\d])(?:[-_'\u2019](?=[^\W\d])|\.)")  # within words only: -1 and 1 stay apart


@dataclass
class Panel:
    zones: list[str]  # sorted, so that the order of the file's rows changes nothing
    zone: NDArray[np.int64]  # each row's place in `zones`
    date: NDArray[np.datetime64]
    signals: dict[str, Signal]
    outcomes: dict[str, Floats]  # NaN where unknown
    generated: bool = False
    notes: list[str] = field(default_factory=list)


def read_panel(
    table: Table,
    *,
    zone: str | None,
    date: str,
    levels: Mapping[str, str | None],
    outcomes: Sequence[str],
    day_first: bool | None = None,
) -> Panel:
    """`levels` maps each signal's column to its scale, if stated. Without `zone`, the table is one zone."""
    zones, codes = read_zones(table, zone)
    days = table.dates(date, blanks=False, day_first=day_first).astype("datetime64[D]")
    _check_layout(table, zones, codes, days, zoned=zone is not None)
    panel = Panel(
        zones,
        codes,
        days,
        {column: read_signal(table, column, scale) for column, scale in levels.items()},
        {column: read_load(table, column) for column in outcomes},
        generated=GENERATED_COLUMN in table and table.arrow(GENERATED_COLUMN)[0].as_py().casefold() == "yes",
    )
    _check_no_total(table, panel)
    columns = {name: signal.level for name, signal in panel.signals.items()} | panel.outcomes
    for name, values in columns.items():
        if empty := int(np.isnan(values).sum()):
            panel.notes.append(f"'{name}' is empty in {empty:,} of {len(table):,} rows: unknown, not 0.")
    if lone := [f"'{zones[code]}'" for code in np.flatnonzero(np.bincount(codes) == 1)]:
        panel.notes.append(f"These zones have a single row, which shows nothing. Are they misspelt? {some(lone)}.")
    return panel


def zone_key(name: str) -> str:
    """One spelling of a zone, whatever its case, accents, punctuation or leading zeros."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0)?", name)  # a spreadsheet may write 7 as 7.0
    return number[1] if number else unaccented(_PUNCTUATION.sub(" ", name))


def read_zones(table: Table, column: str | None) -> tuple[list[str], NDArray[np.int64]]:
    if column is None:
        return ["all"], np.zeros(len(table), np.int64)
    spellings: dict[str, str] = {}

    def first_seen(cell: str) -> str:
        if not cell:
            raise ValueError("is empty")
        return spellings.setdefault(zone_key(cell), cell)

    codes, names = pd.factorize(table.convert(column, first_seen), sort=True)
    return names.tolist(), codes.astype(np.int64)


def read_load(table: Table, column: str) -> Floats:
    values = table.numbers(column)
    if np.isnan(values).all():
        raise InputError(f"{table.path}: column '{table.name(column)}' holds no number.")
    if (values < 0).any():
        raise table.fault(int((values < 0).argmax()), column, "is below 0. If it means unknown, empty the cell")
    if (values > MAX_OUTCOME).any():
        raise table.fault(int((values > MAX_OUTCOME).argmax()), column, "is too large to be a day's load")
    top = np.nanmax(values)
    nines = re.fullmatch(r"9{2,}(\.9+)?", f"{top:.12g}") and (top > 9000 or (values == top).sum() > 1)
    if nines and top > 3 * values[values < top].max(initial=0):
        cause = "stands far above all other values, like a code for unknown. If it is one, empty the cell"
        raise table.fault(int((values == top).argmax()), column, cause)
    return values


def _check_no_total(table: Table, panel: Panel) -> None:
    """A row that sums the zones would be fitted as one huge zone, which shrinks every score."""
    if len(panel.zones) < 3:
        return
    day = pd.factorize(panel.date.view(np.int64))[0]
    for name, values in panel.outcomes.items():
        load = np.nan_to_num(values)
        largest = int(np.bincount(panel.zone, load).argmax())
        own, others = (np.bincount(day, load * side) for side in (panel.zone == largest, panel.zone != largest))
        if np.count_nonzero(own) >= FEWEST_DAYS_FOR_TOTAL and np.allclose(own, others, rtol=0.01):
            raise InputError(
                f"{table.path}: on every date, '{name}' of the zone '{panel.zones[largest]}' is the sum of the other "
                "zones. Remove the rows of totals."
            )


def _check_layout(
    table: Table, zones: list[str], zone: NDArray[np.int64], date: NDArray[np.datetime64], *, zoned: bool
) -> None:
    day, days = pd.factorize(date.view(np.int64))
    if len(zones) * len(days) > MAX_ZONE_DAYS:
        raise InputError(
            f"{table.path}: {len(zones):,} zones by {len(days):,} dates is over the limit of {MAX_ZONE_DAYS:,} "
            "zone-days. Is the right column named as the zone?"
        )
    cell = day * len(zones) + zone
    if (again := pd.Index(cell).duplicated()).any():
        row = int(again.argmax())
        first = table.place(int((cell == cell[row]).argmax())).rpartition(", ")[2]
        what = f"zone '{zones[zone[row]]}' on {date[row]}" if zoned else date[row]
        raise InputError(
            f"{table.place(row)}: repeats {what} from {first}. The table needs one row for each zone and day. "
            f"{'' if zoned else 'Name the column of zones with --zone. '}A list of fires goes in --incidents."
        )


def missing_quiet_days(panel: Panel) -> str | None:
    """Why the table seems to hold only the days with a fire, if it does. That inflates every score."""
    filled = len(panel.date) / (len(panel.zones) * len(pd.unique(panel.date.view(np.int64))))
    for name, values in panel.outcomes.items():
        zeros = (values[~np.isnan(values)] == 0).mean()
        if not zeros:
            return f"'{name}' is never 0" + " (an empty cell means unknown)" * bool(np.isnan(values).any())
        # A fire may have no recorded minutes, so a few zeros prove nothing.
        if zeros < (0.5 if filled < 0.5 else (1 - filled) / 5):
            return f"only {filled:.0%} of the zone-days have a row, and '{name}' is seldom 0"
    return None
