"""An xlsx workbook: the sheet that holds the table, with cells as their author sees them."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from ai4fire.data.formats.records import (
    HEADER_SEARCH_ROWS,
    Records,
    Request,
    Row,
    cell_text,
    check_size,
    collect,
    filled_cells,
    find_header,
)
from ai4fire.errors import InputError, some, suggest

MAX_WORKBOOK_BYTES = 2**29
_LITERAL = re.compile(r'"[^"]*"|\\.')  # in a number format


def read_workbook(path: Path, request: Request) -> Records:
    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES)
    with closing(_open(path, values=True)) as book:
        name, skip = _find_table(path, book, request)
        valueless: set[tuple[int, int]] = set()
        body = islice(_rows(book[name], valueless), skip, None)
        top, header = next(body, (0, []))
        if not filled_cells(header):
            raise InputError(f"{path}: is empty.")
        # A workbook leaves out trailing empty cells, and a remark beside the table shifts nothing.
        even = ((line, (cells + [""] * len(header))[: len(header)]) for line, cells in body)
        records = collect(path, header, even, request, f"sheet '{name}', row")
    read = {number for number, column in enumerate(records.header, 1) if column in records.columns}
    _refuse_formulas(path, name, {(line, column) for line, column in valueless if line > top and column in read})
    return records


def _open(path: Path, *, values: bool) -> Any:
    import openpyxl

    try:
        return openpyxl.load_workbook(path, read_only=True, data_only=values)
    except (KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: is not an xlsx workbook: {error}.") from None


def _find_table(path: Path, book: Any, request: Request) -> tuple[str, int]:
    """The sheet, and the rows above its header. A hidden sheet is read only if it is named."""
    if request.sheet and request.sheet not in book.sheetnames:
        raise InputError(f"{path}: has no sheet '{request.sheet}'. {suggest(request.sheet, book.sheetnames)}")
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"] or book.worksheets
    fits = {
        sheet.title: find_header(
            [*islice(_rows(sheet, set()), HEADER_SEARCH_ROWS)], [*request.required, *request.optional]
        )
        for sheet in ([book[request.sheet]] if request.sheet else visible)
    }
    name = max(fits, key=lambda sheet: fits[sheet][0])
    alike = [sheet for sheet in fits if fits[sheet][0] == fits[name][0]]
    if len(alike) > 1 and fits[name][0][0] >= len(request.required):
        raise InputError(f"{path}: the sheets {some(alike)} each hold such a table. Keep one, or save it as CSV.")
    return name, fits[name][1]


def _cells(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # writers often record a wrong size
    return enumerate(sheet.iter_rows(), 1)


def _rows(sheet: Any, valueless: set[tuple[int, int]]) -> Iterator[Row]:
    """Notes in `valueless` each cell that is stored without a value."""
    for line, row in _cells(sheet):
        empty = (cell for cell in row if cell.value is None and cell.data_type == "n" and hasattr(cell, "column"))
        valueless.update((line, cell.column) for cell in empty)
        if row:
            yield line, [_shown(cell) for cell in row]


def _shown(cell: Any) -> str:
    """Zero padding and percent signs are formats, yet part of what the author sees and means."""
    if type(cell.value) in (int, float):
        if re.fullmatch("00+", cell.number_format) and cell.value % 1 == 0:
            return str(int(cell.value)).zfill(len(cell.number_format))
        if "%" in cell.number_format and "%" in _LITERAL.sub("", cell.number_format):
            return f"{cell.value * 100:.12g}%"
    return cell_text(cell.value)


def _refuse_formulas(path: Path, name: str, valueless: set[tuple[int, int]]) -> None:
    """A script saves formulas without their results, and they would read as blanks."""
    if not valueless:
        return
    with closing(_open(path, values=False)) as book:
        for cell in (cell for _, row in _cells(book[name]) for cell in row if cell.data_type == "f"):
            if (cell.row, cell.column) in valueless:
                raise InputError(
                    f"{path}, sheet '{name}', cell {cell.coordinate}: is a formula with no stored result. "
                    "Open the workbook in a spreadsheet and save it."
                )
