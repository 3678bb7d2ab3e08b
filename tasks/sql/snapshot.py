"""The frozen database that references and models both query. It lives in the cache, named by its content."""

import hashlib
import json
import logging
import sqlite3
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ai4fire.data.disk import cache, replacing, sha256
from ai4fire.data.hashing import digest
from ai4fire.errors import InputError

from .schema import CAUSE, COLUMNS, TABLE

LAYOUT = 1  # raise it when the reading, row order or indexes change: each can change a query's result
ROW_ORDER = ("STATE", "FIRE_YEAR", "FOD_ID")  # so that a state's year is one stretch of the file
INDEXES = (("STATE", "FIRE_YEAR"), (CAUSE, "FIRE_YEAR", "STATE"), ("FIRE_YEAR", "STATE"))
BATCH_ROWS = 20_000
SLOW_BYTES = 50 * 2**20

log = logging.getLogger("ai4fire")


@dataclass(frozen=True)
class Snapshot:
    name: str
    columns: list[str]
    sixth_edition: bool
    wrong_years: list[Any]
    wrong_days: list[Any]
    notes: list[str]


def location(name: str) -> Path:
    if not (name.isascii() and name.isalnum()):  # a stored run names it, and may come from anyone
        raise InputError(f"{name!r} is not the hash of a database snapshot. Build the items again.")
    return cache("sql", f"{name}.sqlite").absolute()


def address(name: str) -> str:
    return f"{location(name).as_uri()}?mode=ro&immutable=1"


def connect(name: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(address(name), uri=True))


def present(name: str) -> bool:
    """False also for a file that was cut short."""
    try:
        with connect(name) as database:
            return bool(database.execute(f"SELECT 1 FROM {TABLE} LIMIT 1").fetchone())
    except sqlite3.Error:
        return False


def freeze(source: Path) -> Snapshot:
    """The source's snapshot, made unless the cache has it. The source is only read."""
    if not source.is_file():
        cause = "is a folder. Name the SQLite, zip or CSV file itself" if source.is_dir() else "no such file"
        raise InputError(f"{source}: {cause}.")
    record = cache("sql", "sources", f"{sha256(source)}-{LAYOUT}.json")
    if record.exists():
        known = Snapshot(**json.loads(record.read_bytes()))
        if present(known.name):
            return known
    if source.stat().st_size > SLOW_BYTES:
        log.info("%s: making the database snapshot. This is done once, and may take a few minutes.", source)

    from .editions import read_fires

    fires = read_fires(source)
    name = _write(fires.columns)
    made = Snapshot(name, list(fires.columns), fires.sixth_edition, fires.wrong_years, fires.wrong_days, fires.notes)
    with replacing(record) as scratch:
        scratch.write_text(json.dumps(asdict(made)), encoding="utf-8")
    return made


def _write(columns: dict[str, Any]) -> str:
    """Store the columns, sorted, under a hash of their values. The source's file format does not affect it."""
    import pyarrow as pa
    import pyarrow.compute as pc

    order = pc.sort_indices(pa.table(columns), [(name, "ascending") for name in ROW_ORDER if name in columns])
    for name in columns:  # one at a time, so that the table is never held twice
        columns[name] = columns[name].take(order)
    declared = ", ".join(f"{name} {COLUMNS[name].type}" for name in columns)
    content = hashlib.sha256(f"{LAYOUT} {declared}".encode())
    cache("sql").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache("sql")) as folder:
        scratch = Path(folder, "snapshot")
        with closing(sqlite3.connect(scratch)) as database:
            database.executescript(f"PRAGMA journal_mode = OFF; CREATE TABLE {TABLE} ({declared})")
            insert = f"INSERT INTO {TABLE} VALUES ({', '.join('?' * len(columns))})"
            for start in range(0, len(order), BATCH_ROWS):
                batch = [column[start : start + BATCH_ROWS].to_pylist() for column in columns.values()]
                content.update(digest(batch).encode())
                database.executemany(insert, zip(*batch, strict=True))
            for number, index in enumerate(INDEXES):
                if set(index) <= set(columns):
                    database.execute(f"CREATE INDEX index_{number} ON {TABLE} ({', '.join(index)})")
            database.commit()
        name = content.hexdigest()[:32]
        if not present(name):  # a run may have it open
            scratch.replace(location(name))
    return name
