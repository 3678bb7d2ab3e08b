"""Reading a run. It needs no source, key or network, and works while another process writes."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from sys import intern
from typing import Any, Self

from orjson import loads

from ai4fire.errors import InputError, suggest
from ai4fire.store.schema import APPLICATION_ID, FILE, FORMAT, Attempt, Call, System, TaskRecord
from ai4fire.task import Item


class Run:
    """Use as a context manager: `with Run(folder) as run`."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder).parent if Path(folder).name == FILE else Path(folder)
        self.file = self.folder / FILE
        try:
            self.db = self._connect()
            kind, version = (
                self.db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
            )
        except sqlite3.Error as error:
            raise InputError(f"{self.file}: cannot be opened: {error}.") from None
        if kind != APPLICATION_ID or version > FORMAT:
            self.db.close()
            newer = f"has format {version}, and this ai4fire reads up to {FORMAT}. Upgrade ai4fire"
            raise InputError(f"{self.file}: {newer if kind == APPLICATION_ID else 'is not an ai4fire run'}.")

    def _connect(self) -> sqlite3.Connection:
        if not self.file.is_file():
            raise InputError(f"{self.folder}: is not a run folder (it has no {FILE}).")
        # A WAL reader writes side files, which a read-only folder forbids.
        frozen = not os.access(self.folder, os.W_OK) and not self.file.with_name(f"{FILE}-wal").exists()
        db = sqlite3.connect(self.file.resolve().as_uri() + "?immutable=1" * frozen, uri=True, timeout=60)
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")  # one snapshot for all reads
        return db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.db.close()
        if isinstance(error, sqlite3.DatabaseError) and not isinstance(error, sqlite3.ProgrammingError):
            raise InputError(f"{self.file}: {error}.") from None

    def tasks(self) -> dict[str, TaskRecord]:
        rows = self.db.execute("SELECT name, record FROM tasks ORDER BY rowid")
        return {name: TaskRecord(**loads(record)) for name, record in rows}

    def task(self, name: str | None) -> TaskRecord:
        """The named task, or the only one."""
        tasks = self.tasks()
        if name is None and len(tasks) == 1:
            return next(iter(tasks.values()))
        if name not in tasks:
            problem = f"has no task '{name}'" if name else "name a task with --task"
            raise InputError(f"{self.folder}: {problem}. {suggest(name or '', tasks)}")
        return tasks[name]

    def items(self, task: str) -> list[Item]:
        rows = self.db.execute(
            "SELECT id, cluster, inputs, answer, meta, flags, arms FROM items"
            " WHERE task = ? AND position IS NOT NULL ORDER BY position",
            [task],
        )
        return [Item(id, cluster, *map(loads, fields)) for id, cluster, *fields in rows]

    def systems(self, task: str) -> dict[str, System]:
        rows = self.db.execute("SELECT name, record FROM systems WHERE task = ? ORDER BY rowid", [task])
        return {name: System(**loads(record)) for name, record in rows}

    def attempts(self, task: str, system: str | None = None, *, retired: bool = False) -> Iterator[Attempt]:
        """The attempts on the task's items, grouped by system and arm; `retired` adds items of earlier builds."""
        present = " AND +item_id NOT IN (SELECT id FROM items WHERE task = ?1 AND position IS NULL)"
        rows = self.db.execute(
            "SELECT system, arm, item_id, repeat, text, value, cut_off, error, facts, calls, prompt FROM attempts"
            f" WHERE task = ?1 {'AND system = ?2' if system else ''}"
            f"{'' if retired else present} ORDER BY system, arm, item_id, repeat",
            [task, system] if system else [task],
        )
        for name, arm, item_id, repeat, text, value, cut_off, error, facts, calls, prompt in rows:
            value, facts, calls = value and loads(value), facts and loads(facts), calls.split() if calls else ()
            name, arm = intern(name), intern(arm)
            yield Attempt(
                task, name, arm or None, item_id, repeat, text, value, bool(cut_off), error, facts, calls, prompt
            )

    def calls(self, keys: Sequence[str]) -> list[Call]:
        query = "SELECT system, body, reply FROM calls JOIN requests ON hash = request WHERE key = ?"
        rows = ((key, *self.db.execute(query, [key]).fetchone()) for key in keys)
        return [Call(key, system, loads(body), loads(reply)) for key, system, body, reply in rows]

    def reply(self, key: str) -> dict[str, Any] | None:
        row = self.db.execute("SELECT reply FROM calls WHERE key = ?", [key]).fetchone()
        return loads(row[0]) if row else None

    def call_keys(self) -> set[str]:
        return {key for (key,) in self.db.execute("SELECT key FROM calls")}

    def tool_result(self, key: str) -> str | None:
        row = self.db.execute("SELECT result FROM tool_results WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def bills(self) -> dict[str, tuple[str | None, float | None]]:
        """The served model and the cost of each call, by key."""
        return {
            key: (model, cost) for key, model, cost in self.db.execute("SELECT key, served_model, cost_usd FROM calls")
        }

    def spent_usd(self) -> float:
        """All that the run has cost, replies since set aside included."""
        query = "SELECT (SELECT total(cost_usd) FROM calls) + (SELECT total(unreported_usd) FROM invocations)"
        return float(self.db.execute(query).fetchone()[0])

    def invocations(self) -> list[dict[str, Any]]:
        """When the run was added to, from which manifest and with which versions."""
        rows = self.db.execute("SELECT started, manifest, versions FROM invocations ORDER BY id")
        return [{"started": at, "manifest": loads(text), "versions": loads(versions)} for at, text, versions in rows]
