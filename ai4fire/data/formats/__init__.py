"""A file's header and records as text, whatever its format. `table.py` tidies and types them."""

import sqlite3
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from ai4fire.data.formats.delimited import read_delimited
from ai4fire.data.formats.objects import read_json
from ai4fire.data.formats.records import Records, Request
from ai4fire.data.formats.typed import read_parquet, read_sqlite
from ai4fire.data.formats.workbook import read_workbook
from ai4fire.errors import InputError


def read_records(path: Path, request: Request) -> Records:
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a table' if path.is_dir() else 'no such file'}.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        return READERS.get(suffix, read_delimited)(path, request)
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8' or xlsx.") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, sqlite3.Error, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read: {error}.") from None


def _unsupported(path: Path, _: Request) -> Records:
    raise InputError(f"{path}: {path.suffix} files are not read. Unpack it, or save it as xlsx or CSV.")


READERS: dict[str, Callable[[Path, Request], Records]] = {
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys((".sqlite", ".sqlite3", ".db"), read_sqlite),
    **dict.fromkeys((".xls", ".ods", ".numbers", ".zip"), _unsupported),
    ".parquet": read_parquet,
}
