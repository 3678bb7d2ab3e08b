"""One pass over the snapshot: all that the guards need to know about each state's year."""

import sqlite3
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from math import fsum

from .schema import CAUSE, SEASONS, TABLE

TALLIED = ("FIRE_SIZE", "DISCOVERY_DOY", "FIRE_SIZE_CLASS", CAUSE, "FIPS_NAME", "FIRE_NAME")


@dataclass(frozen=True)
class Tally:
    records: int
    acres: float
    largest: float
    largest_is_named: bool  # and no other fire is as large
    largest_in: dict[str, float]  # by season
    classes: Counter[str]
    causes: Counter[str]
    counties: Counter[str]


Tallies = dict[tuple[str, int], Tally]


def tally(database: sqlite3.Connection, columns: Collection[str]) -> Tallies:
    selected = ", ".join(name if name in columns else "NULL" for name in TALLIED)
    tallies = {}
    for state, year in database.execute(f"SELECT DISTINCT STATE, FIRE_YEAR FROM {TABLE} ORDER BY 1, 2").fetchall():
        rows = database.execute(f"SELECT {selected} FROM {TABLE} WHERE STATE = ? AND FIRE_YEAR = ?", (state, year))
        sizes, days, classes, causes, counties, names = zip(*rows, strict=True)
        largest = max(sizes)
        windows = {name: season.days(year) for name, season in SEASONS.items()}
        tallies[state, year] = Tally(
            records=len(sizes),
            acres=fsum(sizes),
            largest=largest,
            largest_is_named=sizes.count(largest) == 1 and bool(names[sizes.index(largest)]),
            largest_in={
                season: max([size for size, day in zip(sizes, days, strict=True) if first <= day <= last], default=0)
                for season, (first, last) in windows.items()
            },
            classes=Counter(classes),
            causes=Counter(filter(None, causes)),
            counties=Counter(filter(None, counties)),
        )
    return tallies
