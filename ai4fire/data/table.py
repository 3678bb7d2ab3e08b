"""The one table reader. Every cell is text until the caller asks for a type, so `007` and `None` survive."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ai4fire.data import cells
from ai4fire.data.arrays import as_mask, equals
from ai4fire.data.cells import fold
from ai4fire.data.formats import read_records
from ai4fire.data.formats.records import Records, Request
from ai4fire.errors import InputError, some, suggest

_TOTAL = re.compile(r"(totals?|sum|grand ?total)(?: \(.*\))? ?:?", re.I)


def read_table(
    path: Path | str, required: Sequence[str] = (), *, optional: Iterable[str] | None = None, sheet: str | None = None
) -> Table:
    """Read CSV (any usual separator, plain or gzipped), xlsx, JSONL, Parquet or SQLite.

    Columns are found whatever their case, spacing and punctuation. Titles above the header, empty rows, repeated
    headers and a closing total are passed over. With `optional`, only those columns and the required ones are loaded.
    `sheet` names a workbook's sheet or a database's table.
    """
    others = list(optional or ())
    named = {fold(name) for name in (*required, *others)}
    request = Request(required, lambda name: optional is None or fold(name) in named, sheet, others)
    table = Table(Path(path), read_records(Path(path), request), required)
    if missing := [name for name in required if name not in table]:
        raise table.no_column(*missing)
    if not len(table):
        raise InputError(f"{path}: has a header but no rows.")
    return table


class Table:
    """Columns of trimmed text. Rows count from 0; `place` turns one into the file's own line."""

    def __init__(self, path: Path, records: Records, required: Sequence[str] = ()) -> None:
        self.path = path
        self._records = records
        self._columns = records.columns
        for name, column in self._columns.items():
            self._columns[name] = pc.utf8_trim_whitespace(column, memory_pool=pa.system_memory_pool())
        keep = _data_rows(self._columns)
        if remarks := _remarks(self._columns, keep, records.short, required):
            keep[remarks] = False
            where = f"{path}, {records.place(remarks[0])}" + f" and {len(remarks) - 1:,} more" * (len(remarks) > 1)
            logging.getLogger("ai4fire").warning("%s: passed over as a comment or total.", where)
        self._origin = np.flatnonzero(keep)
        if not keep.all():
            for name, column in self._columns.items():
                self._columns[name] = column.filter(keep)

    def __len__(self) -> int:
        return len(self._origin)

    def __contains__(self, column: str) -> bool:
        return any(fold(name) == fold(column) for name in self._columns)

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    @property
    def short_rows(self) -> list[int]:
        """Rows that had fewer cells than the header, and were filled with blanks."""
        return np.flatnonzero(np.isin(self._origin, self._records.short)).tolist()

    def name(self, column: str) -> str:
        """The column's name as the file spells it."""
        if column in self._columns:
            return column
        matches = [name for name in self._columns if fold(name) == fold(column)]
        if len(matches) > 1:
            raise InputError(f"{self.path}: '{column}' could be any of the columns {some(matches)}. Rename one.")
        if not matches:
            raise self.no_column(column)
        return matches[0]

    def no_column(self, *columns: str) -> InputError:
        names = some((f"'{name}'" for name in columns), most=8)
        hint = suggest(columns[0], self._records.header).replace("Choose from", "Its columns are")
        return InputError(f"{self.path}: has no column {names}. {hint}")

    def place(self, row: int) -> str:
        return f"{self.path}, {self._records.place(int(self._origin[row]))}"

    def fault(self, row: int, column: str, cause: str) -> InputError:
        """The error for one cell: file, line, column, value, cause."""
        value = self.arrow(column)[int(row)].as_py()
        shown = repr(value if len(value) <= 60 else value[:57] + "...") if value else "the cell"
        return InputError(f"{self.place(row)}, column '{self.name(column)}': {shown} {cause}.")

    def arrow(self, column: str) -> Any:
        """The column as Arrow text, which DuckDB and pandas take without a copy."""
        return self._columns[self.name(column)]

    def text(self, column: str, *, blanks: bool = True) -> list[str]:
        values: list[str] = self.arrow(column).to_pylist()
        if not blanks and "" in values:
            raise self.fault(values.index(""), column, "is empty")
        return values

    def answers(self, column: str) -> list[str]:
        """Text as a model would write it: where the file has decimal commas, its numbers get a decimal point."""
        if self._records.separator is None or self._decimal_mark(column, r"^\W{0,3}\d[\d., ]*[.,]\d+ ?%?$") == ".":
            return self.text(column)
        swap = str.maketrans({",": ".", ".": ""})
        return [
            cell.translate(swap) if "," in cells.decimal_marks(cell) and cell[-1] in "0123456789%" else cell
            for cell in self.text(column)
        ]

    def numbers(
        self, column: str, *, blanks: bool = True, units: Mapping[str, float] | None = None
    ) -> NDArray[np.float64]:
        """Floats, NaN where blank. `units` maps each lower-case unit that may follow a number to its factor."""
        values = self._plain_numbers(column)
        if values is None:
            mark = self._decimal_mark(column)
            values = self.convert(column, lambda cell: cells.read_number(cell, mark, units), np.float64)
        if not blanks and np.isnan(values).any():
            raise self.fault(int(np.isnan(values).argmax()), column, "holds no number")
        return values

    def dates(self, column: str, *, blanks: bool = True, day_first: bool | None = None) -> NDArray[np.datetime64]:
        """Dates with their clock time, to the second; NaT where blank.

        `day_first` settles only a column whose own dates leave it open.
        """
        order = self._day_first(column, day_first)
        values = self.convert(column, lambda cell: cells.read_date(cell, order), "datetime64[s]")
        if not blanks and np.isnat(values).any():
            raise self.fault(int(np.isnat(values).argmax()), column, "holds no date")
        return values

    def convert(self, column: str, read: Callable[[str], object], dtype: Any = object) -> NDArray[Any]:
        """Apply `read` once to each distinct cell. A ValueError from it becomes that cell's fault."""
        distinct = pc.unique(self.arrow(column))
        values = []
        for cell in distinct.to_pylist():
            try:
                values.append(read(cell))
            except ValueError as error:
                raise self._fault_at(column, cell, str(error)) from None
        converted: NDArray[Any] = np.array(values, dtype)[pc.index_in(self.arrow(column), distinct).to_numpy()]
        return converted

    def _fault_at(self, column: str, cell: str, cause: str) -> InputError:
        return self.fault(pc.index(self.arrow(column), cell).as_py(), column, cause)

    def _plain_numbers(self, column: str) -> NDArray[np.float64] | None:
        if self._records.separator in (None, ","):  # elsewhere 1.234 may be a thousand
            text = self.arrow(column)
            with suppress(pa.ArrowInvalid):
                values = np.array(pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64()), np.float64)
                return None if np.isinf(values).any() else values
        return None

    def _votes[T](self, column: str, allowed: Callable[[str], set[T]], pattern: str) -> tuple[set[T], list[str]]:
        """The conventions that cells matching the pattern insist on, and the cells that allow either."""
        distinct = pc.unique(self.arrow(column))
        first: dict[T, str] = {}
        undecided = []
        for cell in distinct.filter(pc.match_substring_regex(distinct, pattern)).to_pylist():
            if len(choices := allowed(cell)) == 1:
                first.setdefault(choices.pop(), cell)
            elif choices:
                undecided.append(cell)
        if len(first) > 1:
            one, other = first.values()
            raise self._fault_at(column, other, f"is written another way than '{one}' in the same column")
        return set(first), undecided

    def _decimal_mark(self, column: str, pattern: str = "[.,]") -> str:
        marks, undecided = self._votes(column, cells.decimal_marks, pattern)
        separator, commas = self._records.separator, any("," in cell for cell in undecided)
        # A typed number, as in JSON or a workbook, has a point whatever the text cells around it have.
        typed = [cell for cell in undecided if "." in cell] if separator is None else []
        if typed and marks == {","}:
            raise self._fault_at(column, typed[0], "has a point, but others in the column have a decimal comma")
        if marks or not undecided:
            return marks.pop() if marks else "."
        if separator in (None, ","):
            if not commas or self._marks_in_file != {","}:
                return "."
        elif len(self._marks_in_file) == 1:
            return next(iter(self._marks_in_file))
        elif separator != ";" and not commas:
            return "."
        advice = "Save the file as xlsx, or with commas between cells, decimal points and no thousands marks"
        raise self._fault_at(column, undecided[0], f"may hold a decimal mark or a thousands mark. {advice}")

    @cached_property
    def _marks_in_file(self) -> set[str]:
        samples = (cell for column in self._columns.values() for cell in pc.unique(column)[:1000].to_pylist())
        votes = (cells.decimal_marks(cell) for cell in samples if cell[-1:].isdigit())
        return {marks.pop() for marks in votes if len(marks) == 1}

    def _day_first(self, column: str, stated: bool | None) -> bool:
        orders, undecided = self._votes(column, cells.date_orders, cells.YEAR_LAST)
        if orders or stated is not None:
            return orders.pop() if orders else bool(stated)
        for cell in undecided:
            with suppress(ValueError):
                if cells.read_date(cell, True) != cells.read_date(cell, False):
                    break
        else:
            return False
        raise self._fault_at(column, cell, "may be day-first or month-first. Write the dates as YYYY-MM-DD")


def _data_rows(columns: Mapping[str, Any]) -> NDArray[np.bool_]:
    """False for empty rows, rules, and a repeated header with its title."""
    if not columns:
        return np.zeros(0, bool)
    first = next(iter(columns.values()))
    filled = sum((~equals(column, "")).astype(np.int16) for column in columns.values())
    keep = np.array(filled > 0)
    if len(columns) == 1 or not keep.any():
        return keep
    named = [equals(column, name) for name, column in columns.items() if not name.startswith("unnamed ")]
    header = np.logical_and.reduce(named) if named else ~keep
    keep &= ~header & ~((filled == 1) & np.roll(header, -1))
    for row in np.flatnonzero(as_mask(pc.match_substring_regex(first, "^[-=_]{3,}$"))).tolist():
        keep[row] &= any(column[row].as_py().strip("-=_") for column in columns.values())
    return keep


def _remarks(
    columns: Mapping[str, Any], keep: NDArray[np.bool_], short: Sequence[int], required: Sequence[str]
) -> list[int]:
    """Comments and a closing total. A whole row is data, such as the question `# of crews?` or the id `Total`."""
    if len(columns) < 2 or not keep.any():
        return []
    first = next(iter(columns.values()))
    needed = [name for name in columns if fold(name) in map(fold, required)] or list(columns)

    def filled(row: int) -> list[str]:
        return [cell for column in columns.values() if (cell := column[row].as_py())]

    def whole(row: int) -> bool:
        return all(columns[name][row].as_py() for name in needed)

    marked, shorter = np.flatnonzero(keep & as_mask(pc.starts_with(first, "# "))).tolist(), set(short)
    found = [row for row in marked if len(filled(row)) == 1 or (row in shorter and not whole(row))]
    last = int(np.setdiff1d(np.flatnonzero(keep)[-len(found) - 1 :], found).max(initial=0))
    label, *rest = filled(last) or [""]
    unique = _TOTAL.fullmatch(label) and equals(first, label).sum() <= 1  # a zone named Total has more rows
    return found + [last] * bool(unique and not (whole(last) and any(map(str.isalpha, "".join(rest)))))
