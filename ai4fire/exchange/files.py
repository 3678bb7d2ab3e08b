"""An export, and its writing as CSV, JSONL or Parquet, a batch at a time."""

import csv
import filecmp
import io
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from ai4fire.data.disk import replacing
from ai4fire.data.hashing import to_json
from ai4fire.errors import InputError, suggest
from ai4fire.exchange.opaque import KEY_FILE
from ai4fire.store.schema import FILE
from ai4fire.task import Inputs

Columns = Mapping[str, type]  # bool, int, float or str
BATCH_ROWS = 5_000
ROW_FORMATS = ("jsonl", "csv", "parquet")
TABLE_FORMATS = ("markdown", "latex")
_ENDINGS = {"md": "markdown", "tex": "latex", "ndjson": "jsonl"}
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff1d\uff0b\uff0d\uff20](?!\d+(?:\.\d+)?\Z)")


class Export(NamedTuple):
    format: str
    rows: Iterable[Inputs]
    columns: Columns = {}
    text: str = ""  # what a table format holds in place of the rows
    images: Mapping[str, Path] = {}  # to copy beside the file, by their new names
    replaces: bool = True  # False if a file of that name may since have been filled in

    def write(self, out: Path) -> None:
        """The file appears only once it is whole."""
        with replacing(out) as scratch:
            with scratch.open("wb") as file:
                self.stream(file)
            if not self.replaces and out.exists() and not filecmp.cmp(out, scratch, shallow=False):
                raise InputError(f"{out}: exists and differs, so it may hold answers. Name another file.")
            for name in sorted(self.images):  # the files' times must not give their first order away
                (out.parent / name).parent.mkdir(exist_ok=True)
                shutil.copyfile(self.images[name], out.parent / name)

    def stream(self, file: IO[bytes]) -> None:
        if self.format in TABLE_FORMATS:
            file.write(self.text.encode())
            return
        remaining = iter(self.rows)
        with {"jsonl": _jsonl, "csv": _csv, "parquet": _parquet}[self.format](file, self.columns) as write:
            while batch := list(islice(remaining, BATCH_ROWS)):
                write(batch)


def chosen_format(named: str | None, out: Path | None) -> str:
    """As named, or else as the file ends."""
    word = (named or (out.suffix if out else "jsonl")).lower().lstrip(".")
    formats = (*ROW_FORMATS, *TABLE_FORMATS)
    if (found := _ENDINGS.get(word, word)) not in formats:
        problem = f"There is no format '{named}'" if named else f"{out}: its ending names no format, so give --format"
        raise InputError(f"{problem}. {suggest(word, formats)}")
    if out and (out.is_dir() or out.name.startswith((FILE, KEY_FILE))):
        raise InputError(f"{out}: is {'a folder' if out.is_dir() else 'the name of part of a run'}. Name another file.")
    return found


def spare_other_table(out: Path) -> None:
    """An export replaces an earlier one, but not a table of questions or predictions."""
    if not out.exists() or out.suffix.lower() in (".md", ".tex"):
        return
    from ai4fire.data.table import read_table

    try:
        table = read_table(out)
    except InputError:
        return
    if len(table.columns) > 1 and not all(name in table for name in ("task", "system", "arm")):
        raise InputError(f"{out}: holds a table that is no export, and this would replace it. Name another file.")


def column_type(values: Iterable[Any]) -> type:
    """The one type that holds them all. Whatever is mixed or nested is text."""
    kinds = {float if isinstance(value, float) else type(value) for value in values if value is not None}
    return float if kinds == {int, float} else kinds.pop() if kinds in ({bool}, {int}, {float}) else str


def columns_of(rows: Sequence[Inputs]) -> Columns:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: column_type(row.get(name) for row in rows) for name in names}


def inert(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front. A signed number needs none."""
    return f"'{text}" if _FORMULA.match(text) else text


Write = Callable[[Sequence[Inputs]], object]


@contextmanager
def _jsonl(file: IO[bytes], _: Columns) -> Iterator[Write]:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    yield lambda rows: file.write(b"".join([orjson.dumps(row, option=options) for row in rows]))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return inert(value)
    return to_json(value) if isinstance(value, dict | list | tuple) else value


@contextmanager
def _csv(file: IO[bytes], columns: Columns) -> Iterator[Write]:
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(map(inert, columns))
    try:
        yield lambda rows: writer.writerows(map(_cell, map(row.get, columns)) for row in rows)
    finally:
        text.detach()


def _typed(values: list[Any], kind: type) -> list[Any]:
    if kind is str:
        return [value if value is None or isinstance(value, str) else to_json(value) for value in values]
    return [kind(value) if isinstance(value, int | float) else None for value in values]


@contextmanager
def _parquet(file: IO[bytes], columns: Columns) -> Iterator[Write]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
    schema = pa.schema([(name, types[kind]) for name, kind in columns.items()])

    def write(rows: Sequence[Inputs]) -> None:
        cells = {name: _typed([row.get(name) for row in rows], kind) for name, kind in columns.items()}
        writer.write_table(pa.Table.from_pydict(cells, schema))

    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        yield write
