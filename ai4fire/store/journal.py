"""Durable writes while requests are in flight: grouped commits, and a way out when the disk fills."""

import asyncio
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson

from ai4fire.data.hashing import to_json
from ai4fire.store.schema import Attempt, System
from ai4fire.store.writer import DROP_ATTEMPT, PUT_ATTEMPT, PUT_SYSTEM, RunWriter, attempt_row

UNSAVED, RESERVE = "unsaved.jsonl", ".reserve"
RESERVE_BYTES_PER_REQUEST = 2**16
STATEMENTS = {
    "requests": "INSERT OR IGNORE INTO requests VALUES (?, ?)",
    "calls": "INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?)",
    "tool_results": "INSERT OR IGNORE INTO tool_results VALUES (?, ?)",
    "attempts": PUT_ATTEMPT,
    "dropped": DROP_ATTEMPT,
    "systems": PUT_SYSTEM,
    "unreported": "UPDATE invocations SET unreported_usd = ? WHERE id = ?",
}


def recover(run: RunWriter) -> None:
    """Take in the replies that a full disk kept out of the database."""
    if (unsaved := run.folder / UNSAVED).exists():
        for line in unsaved.read_bytes().splitlines():
            with suppress(orjson.JSONDecodeError):  # the disk may have cut a line
                table, row = orjson.loads(line)
                run.db.execute(STATEMENTS[table], row)
        run.commit()
        unsaved.unlink()


class Journal:
    """Commits once per turn of the event loop. A caller waits for its reply to be on disk before it asks again."""

    def __init__(self, run: RunWriter, invocation: int, in_flight: int, on_failure: Callable[[str], None]) -> None:
        self.run = run
        self.unreported_usd: Callable[[], float] | None = None
        self._invocation = invocation
        self._on_failure = on_failure
        self._rows: dict[str, list[Any]] = {table: [] for table in STATEMENTS}
        self._waiting: list[asyncio.Future[None]] = []
        self._requests: set[str] = set()
        self.failed: str | None = None
        # Room set aside now, and given back when the disk fills, for the replies then in flight.
        with suppress(OSError):
            (run.folder / RESERVE).write_bytes(os.urandom(RESERVE_BYTES_PER_REQUEST) * in_flight)

    def add_call(self, key: str, system: str, request_hash: str, request: object, reply: Any) -> None:
        if request_hash not in self._requests:
            self._requests.add(request_hash)
            self._rows["requests"].append((request_hash, to_json(request)))
        self._rows["calls"].append((key, system, request_hash, reply.served_model, reply.cost_usd, to_json(reply)))

    def add_tool_result(self, key: str, result: str) -> None:
        self._rows["tool_results"].append((key, result))

    def add_attempt(self, attempt: Attempt) -> None:
        """Goes out with the next commit: a lost attempt is rebuilt from its calls for nothing."""
        self._rows["attempts"].append(attempt_row(attempt))

    def drop_attempt(self, attempt: Attempt) -> None:
        self._rows["dropped"].append(attempt_row(attempt)[:5])

    def add_system(self, system: System) -> None:
        self._rows["systems"].append((system.task, system.name, to_json(system)))

    def saved(self) -> asyncio.Future[None]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self.flush)
        self._waiting.append(loop.create_future())
        return self._waiting[-1]

    def flush(self) -> None:
        if self.unreported_usd:
            self._rows["unreported"] = [(self.unreported_usd(), self._invocation)]
        try:
            if not self.failed:
                with self.run.db:
                    for table, rows in self._rows.items():
                        if rows:
                            self.run.db.executemany(STATEMENTS[table], rows)
        except sqlite3.Error as error:
            self.failed = f"{self.run.file} cannot be written ({error}). Free some disk space"
            (self.run.folder / RESERVE).unlink(missing_ok=True)
            self._on_failure(self.failed)
        if self.failed:
            self._set_aside()
        for rows in self._rows.values():
            rows.clear()
        for waiter in self._waiting:
            if not waiter.done():
                waiter.set_result(None)
        self._waiting.clear()

    def _set_aside(self) -> None:
        lines = (b"\n" + orjson.dumps([table, row]) for table, rows in self._rows.items() for row in rows)
        with suppress(OSError), (self.run.folder / UNSAVED).open("ab") as file:
            file.writelines(lines)

    def close(self) -> None:
        self.flush()
        (self.run.folder / RESERVE).unlink(missing_ok=True)
