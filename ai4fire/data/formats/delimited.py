"""CSV and its kin, with the separator found from the first rows."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from ai4fire.data.formats.records import (
    HEADER_SEARCH_ROWS,
    Records,
    Request,
    Row,
    collect,
    column_names,
    filled_cells,
    find_header,
)
from ai4fire.data.formats.text import MAX_LINE_CHARACTERS, check_text_size, open_bytes, text_lines
from ai4fire.errors import InputError

SEPARATORS = ",;\t|"


def read_delimited(path: Path, request: Request) -> Records:
    check_text_size(path)
    heads: dict[str, list[Row]] = {separator: [] for separator in SEPARATORS}
    for separator, head in heads.items():
        with suppress(InputError):  # a wrong separator can unbalance quotes; a real fault recurs below
            head.extend(islice(_csv_rows(path, separator), HEADER_SEARCH_ROWS))
    fits = {separator: find_header(head, [*request.required, *request.optional]) for separator, head in heads.items()}
    separator = max(fits, key=lambda candidate: fits[candidate][0])
    skip = fits[separator][1]
    rows = islice(_csv_rows(path, separator), skip, None)
    line, header = next(rows, (0, []))
    if not filled_cells(header):
        raise InputError(f"{path}: is empty.")
    if line == skip + 1 and (records := _regular_csv(path, separator, skip, header, request)):
        return records
    records = collect(path, header, rows, request, "line")
    records.separator = separator
    return records


def _csv_rows(path: Path, separator: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    # The empty last line is swallowed only by a quote that was never closed.
    reader = csv.reader(chain(text_lines(path), ["\n"]), delimiter=separator, skipinitialspace=separator != "\t")
    line, cells = 1, list[str]()
    start = line
    try:
        for cells in reader:
            start = line
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Is a quote left open?") from None
    if cells:
        raise InputError(f"{path}, line {start}: a quote is opened and never closed.")


def _regular_csv(path: Path, separator: str, skip: int, header: list[str], request: Request) -> Records | None:
    """A large file through Arrow, ten times faster. None leaves it to the reader that can name a line."""
    if path.stat().st_size < 2**20 or any("\n" in cell for cell in header):
        return None
    names = column_names(path, header, request)
    kept = [name for name in names if request.wanted(name)]
    with open_bytes(path) as file:
        try:
            table = pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip + 1),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(include_columns=kept, column_types=dict.fromkeys(kept, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
    # Arrow keeps a quote that follows a space, and closes an open one at the end of the file.
    edges = (cell for column in table.columns for cell in (*column[:50].to_pylist(), *column[-1:].to_pylist()))
    if any(cell.startswith(' "') or cell.endswith("\n") for cell in edges):
        return None

    def place(record: int) -> str:
        return f"line {next(islice(_csv_rows(path, separator), skip + 1 + record, None))[0]}"

    return Records({name: table[name] for name in kept}, names, place, separator)
