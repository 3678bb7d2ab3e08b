"""Writing a run. One process at a time holds it, and a paid reply is never deleted."""

import logging
import platform
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import filelock

import ai4fire
from ai4fire.data.disk import replacing
from ai4fire.data.hashing import digest, to_json
from ai4fire.errors import InputError, some
from ai4fire.store.reader import Run
from ai4fire.store.schema import APPLICATION_ID, FORMAT, TABLES, Attempt, System, TaskRecord
from ai4fire.task import Item

log = logging.getLogger("ai4fire")
LIBRARIES = ("litellm", "numpy", "scipy", "scikit-learn", "lightgbm", "pillow")
# Updating in place leaves the index alone, so a commit writes fewer pages.
PUT_ATTEMPT = """INSERT INTO attempts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) ON CONFLICT DO UPDATE
SET text = ?6, value = ?7, cut_off = ?8, error = ?9, facts = ?10, calls = ?11, prompt = ?12"""
DROP_ATTEMPT = "DELETE FROM attempts WHERE task = ? AND system = ? AND arm = ? AND item_id = ? AND repeat = ?"
PUT_SYSTEM = "INSERT INTO systems VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record"


def attempt_row(attempt: Attempt) -> tuple[Any, ...]:
    task, system, arm, item_id, repeat, text, value, cut_off, error, facts, calls, prompt = attempt
    value, stored_facts = None if value is None else to_json(value), to_json(facts) if facts else None
    return task, system, arm or "", item_id, repeat, text, value, cut_off, error, stored_facts, " ".join(calls), prompt


def items_digest(items: Iterable[Item]) -> str:
    return digest(sorted(digest(item.id, item.cluster, item.inputs, item.answer) for item in items))


class RunWriter(Run):
    """Creates the run if need be. Writes are kept by `commit` or by leaving the `with` block without an error."""

    def _connect(self) -> sqlite3.Connection:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = filelock.FileLock(self.folder / ".lock")
        try:
            self._lock.acquire(timeout=0)
        except filelock.Timeout:
            log.info("Another process is writing %s; waiting for it to finish.", self.folder)
            self._lock.acquire()
        if not self.file.exists():
            header = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
            with replacing(self.file) as scratch, closing(sqlite3.connect(scratch)) as empty:
                empty.executescript(f"BEGIN; {header} {TABLES} COMMIT; PRAGMA journal_mode = WAL;")
        db = sqlite3.connect(self.file, timeout=60, check_same_thread=False)
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 2000")
        return db

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is None:
                self.commit()
        except sqlite3.Error as failure:
            error = failure
        try:
            super().__exit__(kind, error, traceback)
        finally:
            self._lock.release()

    def commit(self) -> None:
        self.db.commit()

    def log_invocation(self, manifest: Mapping[str, Any]) -> int:
        versions = {"ai4fire": ai4fire.__version__, "python": platform.python_version()}
        versions |= {name: version(name) for name in LIBRARIES}
        row = (datetime.now(UTC).isoformat(timespec="seconds"), to_json(manifest), to_json(versions))
        return self.db.execute("INSERT INTO invocations VALUES (NULL, ?, ?, ?, 0)", row).lastrowid or 0

    def put_task(self, record: TaskRecord) -> None:
        upsert = "INSERT INTO tasks VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record"
        self.db.execute(upsert, [record.name, to_json(record)])

    def put_items(self, record: TaskRecord, items: Sequence[Item], *, restored: bool = False) -> None:
        """Make these the task's items. Attempts on an item whose inputs changed go, unless it was only `restored`."""
        if not restored:
            self._make_way(record.name, {item.id: item.inputs for item in items})
        rows = (
            (record.name, item.id, position, item.cluster, to_json(item.inputs), to_json(item.answer),
             to_json(item.meta), to_json(item.flags), to_json(item.arms))
            for position, item in enumerate(items)
        )  # fmt: skip
        record.items_sha256 = items_digest(items)
        self.put_task(record)
        self.db.execute("UPDATE items SET position = NULL WHERE task = ?", [record.name])
        self.db.executemany("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _make_way(self, task: str, inputs: Mapping[str, Any]) -> None:
        """For a new build: answers never leave the scores unsaid, nor at all if they could not be asked again."""
        changed, left_out = [], []
        for id, old, position in self.db.execute("SELECT id, inputs, position FROM items WHERE task = ?", [task]):
            if id in inputs and to_json(inputs[id]) != old:
                changed.append(id)
            elif id not in inputs and position is not None:
                left_out.append(id)
        where = "task = ? AND item_id IN (SELECT value FROM json_each(?))"
        systems = {name: each for name, each in self.systems(task).items() if not each.settings.get("built")}
        for ids, verb, irreplaceable, way_back in (
            (changed, "changes", ("imported", "outside"), "A model in the manifest is asked again"),
            (left_out, "leaves out", ("imported",), "They come back with the items"),
        ):
            query = f"SELECT DISTINCT system FROM attempts WHERE {where} AND error IS NULL ORDER BY system"
            names = [name for (name,) in self.db.execute(query, [task, to_json(ids)]) if name in systems] if ids else []
            what = f"this build {verb} {len(ids):,} {task} items"
            if lost := [name for name in names if systems[name].kind in irreplaceable]:
                raise InputError(
                    f"{self.folder}: {what} that '{lost[0]}' has answered, and imported answers cannot be asked again. "
                    "Use another --out, or keep the run's items with `items:`."
                )
            if names:
                log.warning("%s: %s, so answers of %s leave the scores. %s.", self.folder, what, some(names), way_back)
        if changed:
            self.db.execute(f"DELETE FROM attempts WHERE {where}", [task, to_json(changed)])

    def put_system(self, system: System) -> None:
        self.db.execute(PUT_SYSTEM, [system.task, system.name, to_json(system)])

    def drop_system(self, task: str, name: str) -> None:
        """Remove a system from the results. Its calls stay, and serve again if it comes back."""
        self.db.execute("DELETE FROM systems WHERE task = ? AND name = ?", [task, name])
        self.db.execute("DELETE FROM attempts WHERE task = ? AND system = ?", [task, name])

    def put_attempts(self, attempts: Iterable[Attempt]) -> None:
        self.db.executemany(PUT_ATTEMPT, map(attempt_row, attempts))

    def drop_attempts(self, attempts: Iterable[Attempt]) -> None:
        self.db.executemany(DROP_ATTEMPT, [attempt_row(attempt)[:5] for attempt in attempts])
