"""A list of incidents becomes load for each zone and day, with a 0 wherever nothing happened."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ai4fire.data.panel import Panel, read_load, read_zones, zone_key
from ai4fire.data.period import Period
from ai4fire.data.table import Table
from ai4fire.errors import InputError, some

COUNTS = ("fires", "incidents", "count")
QUIET_DATES = 14
BUSY_ZONE = 20  # incidents; where every other zone has as many, a zone with none is outside the list


def add_incidents(
    panel: Panel, table: Table, *, zone: str | None, date: str, outcomes: Sequence[str], day_first: bool | None
) -> None:
    """Sum each outcome's column by zone and starting day. A name in `COUNTS` that is no column counts the rows."""
    day = table.dates(date, blanks=False, day_first=day_first).astype("datetime64[D]")
    place = _places(panel, table, zone)
    zones = len(panel.zones)
    cells = pd.Index(panel.date.view(np.int64) * zones + panel.zone)
    row = np.where(place >= 0, cells.get_indexer(pd.Index(day.view(np.int64) * zones + place)), -1)
    placed = row >= 0
    if not placed.any():
        raise InputError(
            f"{table.path}: no incident ({day.min()} to {day.max()}) falls on a zone and day of the table of levels "
            f"({panel.date.min()} to {panel.date.max()})."
        )
    panel.notes.append(f"{placed.sum():,} of {len(table):,} incidents fall on a zone and day of the table of levels.")
    year = panel.date.astype("datetime64[Y]")
    listed = np.isin(year, day.astype("datetime64[Y]"))
    if not listed.all():
        panel.notes.append(f"The incidents have nothing for {some(np.unique(year[~listed]))}: unknown, not 0.")
    listed &= _zones_covered(panel, place[placed])[panel.zone]
    for name in outcomes:
        counted = name.casefold() in COUNTS and name not in table
        if name.casefold() in COUNTS and not counted:
            panel.notes.append(f"'{name}' is a column of the list, so it is summed. The rows are not counted.")
        load = np.ones(len(table)) if counted else read_load(table, name)
        if empty := int(np.isnan(load[placed]).sum()):
            panel.notes.append(f"'{name}' is empty for {empty:,} incidents, which add 0.")
        sums = np.bincount(row[placed], np.nan_to_num(load[placed]), len(panel.date))
        panel.outcomes[name] = np.where(listed, sums, np.nan)


def check_covered(panel: Panel, table: Table, period: Period) -> None:
    """Zeros are true only while the list was kept. Refuse a silence at either end that it cannot explain."""
    load = np.sum(list(panel.outcomes.values()), axis=0)
    dates, busy = np.unique(panel.date[~np.isnan(load)]), np.unique(panel.date[load > 0])
    if not len(busy):
        raise InputError(f"{table.path}: every incident has 0 in {some(panel.outcomes)}.")
    position = np.searchsorted(dates, busy)
    longest = max(QUIET_DATES, 2 * np.diff(position).max(initial=0))
    early, late = position[0] > longest, len(dates) - 1 - position[-1] > longest
    if (early and period.start is None) or (late and period.end is None):
        raise InputError(
            f"{table.path}: its incidents run from {busy[0]} to {busy[-1]}, but the levels from {dates[0]} to "
            f"{dates[-1]}. Were the other days free of fire? Say which days the list covers with --start and --end."
        )
    gaps = np.diff(position) - 1
    if len(gaps) and gaps.max() > QUIET_DATES:
        before, after = busy[gaps.argmax() :][:2]
        panel.notes.append(
            f"No incident is listed on the {gaps.max():,} dates between {before} and {after}, which count as 0. "
            "If the list was not kept then, remove those dates from the table of levels."
        )


def _zones_covered(panel: Panel, places: NDArray[np.int64]) -> NDArray[np.bool_]:
    counts = np.bincount(places, minlength=len(panel.zones))
    outside = counts[counts > 0].min() >= BUSY_ZONE
    if silent := [f"'{panel.zones[code]}'" for code in np.flatnonzero(counts == 0)]:
        reading = (
            f"every other zone has {BUSY_ZONE} or more, so these are unknown, not 0" if outside else "they count as 0"
        )
        panel.notes.append(f"No incident is listed for {some(silent)}: {reading}.")
    covered: NDArray[np.bool_] = (counts > 0) | ~outside
    return covered


def _places(panel: Panel, table: Table, column: str | None) -> NDArray[np.int64]:
    """Each incident's zone in the panel, or -1."""
    names, codes = read_zones(table, column)
    if column is None:
        return codes
    known = {zone_key(name): code for code, name in enumerate(panel.zones)}
    places = np.array([known.get(zone_key(name), -1) for name in names])
    if strangers := [f"'{name}'" for name, place in zip(names, places, strict=True) if place < 0]:
        if unmatched := [f"'{panel.zones[code]}'" for code in np.setdiff1d(range(len(panel.zones)), places)]:
            raise InputError(
                f"{table.path}: the zones {some(strangers)} have no levels, while {some(unmatched)} have levels but "
                "no incident. Spell each zone alike in both files, or remove the incidents of other zones."
            )
        panel.notes.append(f"Incidents in zones without levels are left out: {some(strangers)}.")
    located: NDArray[np.int64] = places[codes]
    return located
