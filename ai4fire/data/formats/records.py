"""What every format has in common: finding the header, and gathering the rows under it as text."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from math import isnan
from pathlib import Path
from typing import Any

import pyarrow as pa

from ai4fire.data.arrays import text_array
from ai4fire.data.cells import fold
from ai4fire.errors import InputError, some

MAX_BYTES = 2 * 2**30
MAX_COLUMNS = 2_000
HEADER_SEARCH_ROWS = 60
BATCH_ROWS = 2_000

Row = tuple[int, list[str]]  # line number, cells


@dataclass(frozen=True)
class Request:
    """What the caller knows about the table it wants."""

    required: Sequence[str]
    wanted: Callable[[str], bool]
    sheet: str | None
    optional: Sequence[str] = ()


@dataclass
class Records:
    columns: dict[str, Any]  # name -> Arrow text array
    header: list[str]
    place: Callable[[int], str]  # record number -> "line 12"
    separator: str | None = None
    short: Sequence[int] = ()  # records with fewer cells than the header


def check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path}: holds more than {limit / 2**30:g} GB, the limit for this format. Split it.")


def cell_text(value: object) -> str:
    match value:
        case str():
            return value
        case None | bytes():
            return ""
        case float():
            return "" if isnan(value) else repr(value).removesuffix(".0")
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case list() | dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)


def filled_cells(cells: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell.strip()]


def find_header(rows: Sequence[Row], required: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How much these rows look like the wanted table, and which of them is its header."""
    needed = {fold(name) for name in required}
    reach = Counter(filled[-1] for _, cells in rows if (filled := filled_cells(cells)))
    if not reach:
        return (-1, 0), 0
    usual = max(reach, key=lambda last: (reach[last], last))
    found = [len(needed & {fold(cell) for cell in cells}) for _, cells in rows]
    if max(found):
        return (max(found), usual), found.index(max(found))
    # Titles and notes fill fewer cells than the table below them.
    whole = (
        index
        for index, (_, cells) in enumerate(rows)
        if (filled := filled_cells(cells)) and filled[-1] >= usual and len(filled) > usual / 2
    )
    return (0, usual), next(whole, 0)


def column_names(path: Path, cells: Sequence[str], request: Request) -> list[str]:
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"{path}: has {len(cells):,} columns; the limit is {MAX_COLUMNS:,}.")
    names = [cell.strip() or f"unnamed {index}" for index, cell in enumerate(cells, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1 and request.wanted(name)]:
        raise InputError(f"{path}: the header names {some(twice)} twice. Rename one.")
    return names


def collect(path: Path, header: list[str], rows: Iterable[Row], request: Request, unit: str) -> Records:
    names = column_names(path, header, request)
    kept = {name: index for index, name in enumerate(names) if request.wanted(name)}
    parts: dict[str, list[Any]] = {name: [] for name in kept}
    lines: list[int] = []
    short: list[int] = []
    remaining = iter(rows)
    while batch := list(islice(remaining, BATCH_ROWS)):
        for line, cells in batch:
            if len(cells) < len(names):
                short.append(len(lines))
                cells += [""] * (len(names) - len(cells))
            elif filled_cells(cells[len(names) :]):
                raise InputError(
                    f"{path}, {unit} {line}: has {len(cells)} cells, but the header has {len(names)}. "
                    "Put quotes around text that holds the separator."
                )
            lines.append(line)
        for name, index in kept.items():
            parts[name].append(text_array([cells[index] for _, cells in batch]))
    columns = {name: pa.chunked_array(part, pa.string()) for name, part in parts.items()}
    return Records(columns, names, lambda record: f"{unit} {lines[record]}", short=short)
