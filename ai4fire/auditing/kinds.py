"""Telling numbers, dates and text apart. DuckDB casts the cells; those it cannot are read as people write them."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any
from unicodedata import normalize

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ai4fire.auditing.columns import Column, Kind
from ai4fire.data import cells
from ai4fire.data.table import Table
from ai4fire.task import Array

SAMPLE, VOTES = 400, 15
MOST_STRAYS = 0.05  # of a column's cells may be of another kind
BLANK_TEXT = pa.array(["", "n/a", "#n/a", "nan", "null"])  # `None` and `NA` can be answers or places
_UNIT = re.compile(r"\d(?:\s|(?=°|[a-z]{2}))((?:[^\W\d_]|°)\D{0,11}[23]?)$")  # 7A is a code
_DATE_LIKE = re.compile(r"\d[-/.] ?\d+[-/.] ?\d|^(?=.{6,40}$)(?=.*\d)(?=.*\b[A-Za-z]{3,9}\b).*\d\d")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_EPOCH = datetime(1970, 1, 1)


def read_column(database: duckdb.DuckDBPyConnection, tables: Sequence[Table], name: str, kind: Kind | None) -> Column:
    """One column over all the files. A file without it leaves blanks."""
    parts = [table.arrow(name) if name in table else pa.chunked_array([pa.repeat("", len(table))]) for table in tables]
    text = pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
    kind = kind or _kind(_sample(text))
    if kind == "text":
        return _text_column(name, text)
    read = _numbers if kind == "number" else _dates
    readings = [read(database, part, table, name) for part, table in zip(parts, tables, strict=True)]
    column = Column.of_numbers(name, np.concatenate([values for values, _ in readings]), kind)
    gaps = np.flatnonzero(column.codes < 0)
    strays = gaps[~np.array(pc.is_in(pc.utf8_lower(text.take(gaps)), pa.array(cells.MISSING)), bool)]
    column.unreadable = dict(zip(strays.tolist(), text.take(strays).to_pylist(), strict=True))
    if kind == "date" and not pc.all(pc.match_substring_regex(text, r"^(\d{4}-\d\d-\d\d.*|\D*)$")).as_py():
        codes, first = np.unique(column.codes, return_index=True)
        column.spellings = text.take(first[codes >= 0]).to_pylist()
    return replace(column, doubt=max(doubt for _, doubt in readings))


def _sample(text: Any) -> list[str]:
    filled = np.flatnonzero(np.array(pc.not_equal(text, "")))
    rows = np.sort(np.random.default_rng(0).choice(filled, min(SAMPLE, len(filled)), replace=False))
    return [cell for cell in text.take(rows).to_pylist() if cell.casefold() not in cells.MISSING]


def _reads(read: Callable[..., object], *arguments: Any) -> bool:
    with suppress(ValueError):
        return read(*arguments) is not None
    return False


def _units(sample: Sequence[str]) -> dict[str, float]:
    """Percent, and the one unit that most cells carry. With two units, the numbers could not be compared."""
    endings = Counter(normalize("NFKC", found[1]).casefold() for found in map(_UNIT.search, sample) if found)
    return {"%": 1.0} | {unit: 1.0 for unit, count in endings.most_common(1) if count > len(sample) / 2}


def _is_number(units: Mapping[str, float], cell: str) -> bool:
    if _PLAIN_NUMBER.fullmatch(cell):
        return not cell.isdigit() or len(cell) <= 15  # longer is an id, which a float would round
    return any(_reads(cells.read_number, cell, mark, units) for mark in ".,")


def _is_date(cell: str) -> bool:
    return bool(_DATE_LIKE.search(cell)) and any(_reads(cells.read_date, cell, order) for order in (False, True))


def _kind(sample: Sequence[str]) -> Kind:
    def mostly(fits: Callable[[str], bool]) -> bool:
        spare = int(MOST_STRAYS * len(sample))
        for cell in sample:
            if (spare := spare - (not fits(cell))) < 0:
                return False
        return bool(sample)

    return "date" if mostly(_is_date) else "number" if mostly(partial(_is_number, _units(sample))) else "text"


def _distinct(text: Any) -> Any:
    distinct = pc.unique(text)
    return distinct.filter(pc.invert(pc.is_in(distinct, BLANK_TEXT)))


def _text_column(name: str, text: Any) -> Column:
    """Letter case, an accent's encoding or Y for yes makes no new value; the first spelling stands for all."""
    folded = pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    distinct = _distinct(folded)
    if 2 < len(distinct) <= len(cells.YES_NO) and cells.YES_NO.keys() >= set(words := distinct.to_pylist()):
        meanings = pa.array([str(cells.YES_NO[word]) for word in words])
        distinct = _distinct(folded := pc.take(meanings, pc.index_in(folded, distinct)).fill_null(""))
    levels = text.take(pc.index_in(distinct, folded.combine_chunks())).to_pylist()
    codes = np.array(pc.index_in(folded, distinct).fill_null(-1), np.int32)
    return Column(name, "text", np.array(levels, np.dtypes.StringDType()), codes)


def _cast(database: duckdb.DuckDBPyConnection, text: Any, cast: str, read: Callable[[str], float]) -> Array:
    cast_cells = database.from_arrow(pa.table({"cell": text})).project(f"coalesce({cast}, 'NaN'::DOUBLE) AS value")
    values = np.array(cast_cells.fetchnumpy()["value"], float)
    left = np.flatnonzero(np.isnan(values))
    distinct = pc.unique(leftovers := text.take(left))
    readings = np.full(len(distinct), np.nan)
    for place, cell in enumerate(distinct.to_pylist()):
        with suppress(ValueError):
            readings[place] = read(cell)
    values[left] = readings[np.array(pc.index_in(leftovers, distinct), int)]
    return values


def _numbers(database: duckdb.DuckDBPyConnection, text: Any, table: Table, name: str) -> tuple[Array, str]:
    units = _units(sample := _sample(text))
    marked = [cell for cell in sample if "," in cell or "." in cell]
    votes = list(islice((marks.pop() for marks in map(cells.decimal_marks, marked) if len(marks) == 1), VOTES))
    if marked and not votes and all(_is_number(units, cell) for cell in pc.unique(text).to_pylist()[:SAMPLE]):
        return table.numbers(name, units=units), ""  # 1.234 or 1,234: the rest of the file settles it
    mark = max(".,", key=votes.count)
    cell = "cell" if mark == "." else "CASE WHEN NOT contains(cell, '.') THEN replace(cell, ',', '.') END"
    return _cast(database, text, f"TRY_CAST({cell} AS DOUBLE)", lambda cell: cells.read_number(cell, mark, units)), ""


def _dates(database: duckdb.DuckDBPyConnection, text: Any, table: Table, name: str) -> tuple[Array, str]:
    short_first = pc.unique(text.filter(pc.match_substring_regex(text, cells.YEAR_LAST)))
    days = pc.unique(pc.replace_substring_regex(short_first, r"[ T]\d+:.*", "")).to_pylist()
    votes = [orders.pop() for orders in map(cells.date_orders, days) if len(orders) == 1]
    day_first = votes.count(True) > votes.count(False)

    def read(cell: str) -> float:
        moment = cells.read_date(cell, day_first)
        return (moment - _EPOCH).total_seconds() if moment else np.nan

    iso = r"CASE WHEN regexp_matches(cell, '^\d{4}-\d\d-\d\d') THEN epoch(TRY_CAST(cell[:19] AS TIMESTAMP)) END"
    doubt = "its dates may be day-first or month-first, and were read month-first" if days and not votes else ""
    return _cast(database, text, iso, read), doubt
