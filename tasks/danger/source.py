"""Mesogeos Track A: a sample is 30 daily rows at one cell, and the file that holds it is its label."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ai4fire.errors import InputError, some
from ai4fire.task import Array, Source

from .download import fetch
from .drivers import DAILY, STATIC, WINDOW_DAYS, significant

if TYPE_CHECKING:
    from ai4fire.data.table import Table

STORED_FIGURES = 6
_KEYS = ("sample", "time", "x", "y")
_ENDINGS = (".csv", ".csv.gz", ".tsv", ".parquet", ".xlsx")

MESOGEOS = Source(
    title="Mesogeos Track A, Mediterranean 2006-2022",
    terms="CC BY 4.0. Kondylatos et al. 2023, doi:10.5281/zenodo.7473331",
    fetch=fetch,
    how="A folder that holds positives.csv and negatives.csv.",
)


@dataclass(frozen=True)
class Samples:
    """A row per sample in each array."""

    fire: Array
    number: Array  # unique only within its file
    window_end: Array
    longitude: Array
    latitude: Array
    daily: Array  # samples x drivers x days
    static: Array

    def __len__(self) -> int:
        return len(self.fire)

    def take(self, rows: Array) -> Samples:
        return Samples(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def target_dates(self) -> Array:
        return self.window_end + np.timedelta64(1, "D")

    @property
    def year(self) -> Array:
        years: Array = self.window_end.astype("datetime64[Y]").astype(int) + 1970
        return years


def months_of(days: Array) -> Array:
    months: Array = days.astype("datetime64[M]").astype(int) % 12 + 1
    return months


def read_samples(folder: Path) -> Samples:
    paths = [_find(folder, name) for name in ("positives", "negatives")]
    fires, others = _read(paths[0], fire=True), _read(paths[1], fire=False)
    return Samples(
        *(np.concatenate([getattr(part, each.name) for part in (fires, others)]) for each in fields(Samples))
    )


def _find(folder: Path, stem: str) -> Path:
    if not folder.is_dir():
        cause = "is one file" if folder.exists() else "does not exist"
        raise InputError(f"{folder}: {cause}. Name the folder that holds positives.csv and negatives.csv.")
    for depth in ("*", "*/*", "*/*/*"):
        found = sorted(path for path in folder.glob(depth) if path.name.lower() in [stem + end for end in _ENDINGS])
        if len(found) > 1:
            raise InputError(f"{folder}: holds {some(path.relative_to(folder) for path in found)}. Keep one of them.")
        if found:
            return found[0]
    raise InputError(f"{folder}: holds no {stem}.csv.")


def _read(path: Path, *, fire: bool) -> Samples:
    from ai4fire.data.table import read_table

    # Only the columns named here are loaded, so those that give the label away go no further than the file.
    table = read_table(path, [*_KEYS, *DAILY, *STATIC], optional=())
    if table.short_rows:
        raise InputError(f"{table.place(table.short_rows[0])}: has too few cells. Was the file cut short?")
    number, day = table.numbers("sample", blanks=False), table.dates("time", blanks=False).astype("datetime64[D]")
    _require(table, "sample", (number % 1 == 0) & (number >= 0) & (number < 1e15), "is not a sample's number")
    rows = _windows(table, number, day)
    place = []
    for column, limit in (("x", 180), ("y", 90)):
        degrees = table.numbers(column, blanks=False)
        _require(table, column, np.abs(degrees) <= limit, "is not in degrees")
        _require(table, column, np.abs(degrees[rows] - degrees[rows[:, :1]]) < 1e-3, "moves within its sample", rows)
        place.append(significant(degrees[rows[:, 0]], STORED_FIGURES))
    daily = np.empty((len(rows), len(DAILY), WINDOW_DAYS))
    for index, column in enumerate(DAILY):
        daily[:, index] = significant(table.numbers(column)[rows], STORED_FIGURES)
    # Prompts state the units, so a file in other units would mislead every model.
    _require(table, "t2m", ~(daily[:, list(DAILY).index("t2m")] < 150), "is not in kelvin", rows)
    _require(table, "rh", ~(daily[:, list(DAILY).index("rh")] > 2), "is not a share from 0 to 1", rows)
    static = significant(np.column_stack([table.numbers(column)[rows[:, 0]] for column in STATIC]), STORED_FIGURES)
    last = rows[:, -1]
    return Samples(np.full(len(rows), fire), number[last].astype(int), day[last], place[0], place[1], daily, static)


def _windows(table: Table, number: Array, day: Array) -> Array:
    """samples x days: the table's rows, whatever their order in the file."""
    order = np.lexsort((day, number))
    numbers, starts, sizes = np.unique(number[order], return_index=True, return_counts=True)
    if len(odd := np.flatnonzero(sizes != WINDOW_DAYS)):
        at = odd[0]
        raise InputError(
            f"{table.place(order[starts[at]])}: sample {numbers[at]:.0f} has {sizes[at]:,} rows, not {WINDOW_DAYS}."
        )
    rows = order.reshape(-1, WINDOW_DAYS)
    follows = np.diff(day[rows]).astype(int) == 1
    _require(table, "time", follows, "is not the day after its sample's previous row", rows[:, 1:])
    return rows


def _require(table: Table, column: str, holds: Array, cause: str, rows: Array | None = None) -> None:
    if not holds.all():
        raise table.fault(int(holds.argmin() if rows is None else rows[~holds][0]), column, cause)
