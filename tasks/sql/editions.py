"""Any edition or export of FPA-FOD, read into typed columns in the 6th edition's layout."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ai4fire.data import cells
from ai4fire.data.downloads import unzip
from ai4fire.data.table import Table, read_table
from ai4fire.errors import InputError, some
from ai4fire.task import Array

from .schema import CAUSE, CAUSES, CLASS_STARTS, COLUMNS, MISSING_CAUSE, OLDER_CAUSES, ORIGIN, SIZE_CLASSES, STATE_CODES

REQUIRED = ("FIRE_YEAR", "DISCOVERY_DATE", "FIRE_SIZE")
OLDER_CAUSE, STATE_NAME = "STAT_CAUSE_DESCR", "STATE_NAME"
ASKED_ABOUT = (*REQUIRED, "STATE", STATE_NAME, "DISCOVERY_DOY", "FIRE_SIZE_CLASS", CAUSE, OLDER_CAUSE, ORIGIN)
BYTES_PER_PASS, MOST_PASSES = 2**26, 5
YEARS = (1900, 2100)
JULIAN_DAYS = (2_415_020, 2_488_435)  # the same years
JULIAN_1970 = 2440587.5
BLANKS = ("", "NA", "NULL", "NaN", "nan", "#N/A")
CODE_WIDTHS = {"DISCOVERY_TIME": 4, "CONT_TIME": 4, "FIPS_CODE": 5}


@dataclass
class Fires:
    columns: dict[str, Any]  # name -> Arrow array, in the order of `COLUMNS`
    sixth_edition: bool
    wrong_years: list[tuple[str, int]]  # states and years where FIRE_YEAR and the date disagree
    wrong_days: list[tuple[str, int]]  # likewise for DISCOVERY_DOY
    notes: list[str]


def read_fires(path: Path) -> Fires:
    file = unzip(path, ".sqlite") if path.suffix.lower() == ".zip" and path.is_file() else path
    table = read_table(file, REQUIRED, optional=ASKED_ABOUT)
    notes: list[str] = []
    state = _coded(table, STATE_NAME if STATE_NAME in table and "STATE" not in table else "STATE", _state)
    year = _bounded(table, "FIRE_YEAR", *YEARS, whole=True).astype(np.int64)
    size = _bounded(table, "FIRE_SIZE", 0, 1e9)
    found = _dates(table, "DISCOVERY_DATE", blanks=False)
    dated_year = found.astype("datetime64[Y]").astype(np.int64) + 1970
    dated_day = (found - found.astype("datetime64[Y]")).astype(np.int64) + 1
    day = dated_day
    if "DISCOVERY_DOY" in table:
        stated = _bounded(table, "DISCOVERY_DOY", 1, 366, whole=True, blanks=True)
        day = np.where(np.isnan(stated), dated_day, stated).astype(np.int64)
    size_class = pa.array(list(SIZE_CLASSES)).take(np.searchsorted(CLASS_STARTS, size, side="right"))
    if "FIRE_SIZE_CLASS" in table:
        size_class = pc.coalesce(_coded(table, "FIRE_SIZE_CLASS", _size_class), size_class)
    asked = {
        "STATE": state,
        "FIRE_YEAR": pa.array(year),
        "FIRE_SIZE": pa.array(size),
        "FIRE_SIZE_CLASS": size_class,
        "DISCOVERY_DATE": _date_text(found),
        "DISCOVERY_DOY": pa.array(day),
        **_causes(table, notes),
    }
    sixth_edition = CAUSE in table
    del table
    read = asked | dict(_further_columns(file, notes))
    columns = {name: read[name] for name in COLUMNS if name in read}
    if absent := [name for name in COLUMNS if name not in columns]:
        notes.append(f"The source lacks {len(absent)} of the 6th edition's columns: {some(absent, most=3)}.")
    if "FOD_ID" in columns and (repeats := len(ids := columns["FOD_ID"].drop_null()) - len(pc.unique(ids))):
        notes.append(f"{repeats:,} rows repeat another's FOD_ID. Each row counts as a record.")

    def cells_of(rows: Array, years: Array) -> set[tuple[str, int]]:
        return set(zip(state.filter(rows).to_pylist(), years[rows].tolist(), strict=True))

    wrong = dated_year != year
    wrong_years = sorted(cells_of(wrong, year) | cells_of(wrong, dated_year))
    return Fires(columns, sixth_edition, wrong_years, sorted(cells_of(dated_day != day, year)), notes)


def _coded(table: Table, column: str, read: Callable[[str], str | None]) -> Any:
    return pa.array(table.convert(column, read), pa.string())


def _state(cell: str) -> str:
    if (key := " ".join(cell.casefold().replace(".", "").split())) not in STATE_CODES:
        raise ValueError("is not a US state, DC or PR, by code or by name" if cell else "is empty")
    return STATE_CODES[key]


def _size_class(cell: str) -> str | None:
    if cell.casefold() in cells.MISSING:
        return None
    if cell.upper() not in set(SIZE_CLASSES):
        raise ValueError("is not a size class from A to G")
    return cell.upper()


def _bounded(table: Table, column: str, low: float, high: float, *, whole: bool = False, blanks: bool = False) -> Array:
    values = table.numbers(column, blanks=blanks)
    if (bad := (values < low) | (values > high) | (whole & (values % 1 > 0))).any():
        raise table.fault(int(bad.argmax()), column, f"is not a {'whole ' * whole}number from {low:.0f} to {high:.0f}")
    return values


def _is_julian(cell: str) -> bool:
    with suppress(ValueError):
        return any(
            JULIAN_DAYS[0] <= cells.read_number(cell, mark) <= JULIAN_DAYS[1] for mark in cells.decimal_marks(cell)
        )
    return False


def _dates(table: Table, column: str, *, blanks: bool) -> Array:
    """Days, from the 4th edition's Julian numbers or any written date. The 6th edition puts the month first."""
    if not any(map(_is_julian, pc.unique(table.arrow(column))[:20].to_pylist())):
        return table.dates(column, blanks=blanks, day_first=False).astype("datetime64[D]")
    days: Array = np.floor(_bounded(table, column, *JULIAN_DAYS, blanks=blanks) - JULIAN_1970)
    return days.astype("datetime64[D]")


def _date_text(days: Array) -> Any:
    """As the 6th edition stores them: 6/1/2004."""
    distinct, index = np.unique(days, return_inverse=True)
    written = [day and f"{day.month}/{day.day}/{day.year}" for day in distinct.tolist()]
    return pa.array(written, pa.string()).take(index)


def _respelled(names: Mapping[str, str]) -> Callable[[str], str]:
    known = {**dict.fromkeys(cells.MISSING, MISSING_CAUSE), **{old.casefold(): new for old, new in names.items()}}
    return lambda cell: known.get(cell.casefold(), cell)


def _causes(table: Table, notes: list[str]) -> dict[str, Any]:
    cause = _respelled({name: name for name in CAUSES} | OLDER_CAUSES)
    columns = {}
    if CAUSE in table:
        columns[CAUSE] = _coded(table, CAUSE, cause)
    elif OLDER_CAUSE in table:

        def origin(cell: str) -> str:
            if cause(cell) not in CAUSES:
                raise ValueError("is not a cause of the 4th edition")
            return cause(cell) if cause(cell) in ("Natural", MISSING_CAUSE) else "Human"

        columns = {CAUSE: _coded(table, OLDER_CAUSE, cause), ORIGIN: _coded(table, OLDER_CAUSE, origin)}
        notes.append(
            "The 4th edition's causes were given their 6th-edition names. Miscellaneous and Structure became "
            "'Other causes', and every known cause but lightning counts as human."
        )
    if ORIGIN in table:
        columns[ORIGIN] = _coded(
            table, ORIGIN, _respelled({name: name for name in ("Human", "Natural", MISSING_CAUSE)})
        )
    return columns


def _further_columns(file: Path, notes: list[str]) -> Iterator[tuple[str, Any]]:
    """A large file is read a few columns at a time, so that it is never held both as text and typed."""
    names = [name for name in COLUMNS if name not in ASKED_ABOUT]
    passes = min(1 + file.stat().st_size // BYTES_PER_PASS, MOST_PASSES)
    for part in (names[start::passes] for start in range(passes)):
        table = read_table(file, REQUIRED, optional=part)
        yield from ((name, _further_column(table, name, notes)) for name in part if name in table)
        del table


def _further_column(table: Table, name: str, notes: list[str]) -> Any:
    """A column that no calculation rests on: one that cannot be typed is kept as it was written."""
    try:
        if name == "CONT_DATE":
            return _date_text(_dates(table, name, blanks=True))
        if COLUMNS[name].type != "TEXT":
            return pa.array(table.numbers(name), from_pandas=True)
    except InputError as error:
        notes.append(f"{name} is kept as written: {str(error).removeprefix(f'{table.path}, ')}")
    if name in CODE_WIDTHS or name == "COUNTY":
        return _coded(table, name, lambda cell: _code(cell, name))
    text = table.arrow(name)
    return pc.if_else(pc.is_in(text, pa.array(BLANKS)), None, text)


def _code(cell: str, column: str) -> str | None:
    """Exports drop a code's leading zeros and add `.0`."""
    if not (number := re.fullmatch(r"(\d+)(?:[.,]0+)?", cell)):
        return None if cell.casefold() in cells.MISSING else cell
    county_alone = column == "FIPS_CODE" and len(number[1]) <= 3  # as in the 4th edition
    return number[1].zfill(3 if county_alone else CODE_WIDTHS.get(column, 0))
