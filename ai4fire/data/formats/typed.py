"""Parquet and SQLite, which state their own columns and types."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from ai4fire.data.cells import fold
from ai4fire.data.formats.records import BATCH_ROWS, MAX_BYTES, Records, Request, cell_text, check_size, column_names
from ai4fire.errors import InputError, suggest


def read_parquet(path: Path, request: Request) -> Records:
    import pyarrow.parquet

    check_size(path, path.stat().st_size, MAX_BYTES)
    names = column_names(path, pyarrow.parquet.read_schema(path).names, request)
    table = pyarrow.parquet.read_table(path).rename_columns(names)

    def text(column: Any) -> Any:
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            return pa.chunked_array([[cell_text(value) for value in column.to_pylist()]], pa.string())
        return column.cast(pa.string()).fill_null("")

    columns = {name: text(table[name]) for name in names if request.wanted(name)}
    return Records(columns, names, lambda record: f"row {record + 1}")


def read_sqlite(path: Path, request: Request) -> Records:
    def quoted(name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    check_size(path, path.stat().st_size, MAX_BYTES)
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%VIRTUAL%'")
        headers = {
            name: [column for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", [name])]
            for (name,) in listed.fetchall()
        }
        needed = {fold(name) for name in request.required}
        if request.sheet:
            fitting = [name for name in headers if fold(name) == fold(request.sheet)]
        else:
            fitting = [name for name in headers if len(headers) == 1 or needed <= set(map(fold, headers[name]))]
        if len(fitting) != 1:
            raise InputError(f"{path}: name the table to read. {suggest(request.sheet or '', fitting or headers)}")
        header = headers[fitting[0]]
        names = column_names(path, header, request)
        kept = {name: stored for name, stored in zip(names, header, strict=True) if request.wanted(name)}
        cursor = database.execute(f"SELECT {', '.join(map(quoted, kept.values())) or 'NULL'} FROM {quoted(fitting[0])}")
        batches = [[*map(_texts, zip(*rows, strict=True))] for rows in iter(lambda: cursor.fetchmany(BATCH_ROWS), [])]
    columns = {name: pa.chunked_array([batch[at] for batch in batches], pa.string()) for at, name in enumerate(kept)}
    return Records(columns, names, lambda record: f"row {record + 1}")


def _texts(values: Sequence[object]) -> Any:
    """Arrow converts a column ten times faster, unless it mixes types or holds blobs."""
    with suppress(pa.ArrowException):
        if not pa.types.is_binary((array := pa.array(values)).type):
            return array.cast(pa.string()).fill_null("")
    return pa.array(map(cell_text, values), pa.string())
