"""The SQL tool: worker processes in two lanes, so that slow queries never stand in the way of quick ones."""

import asyncio
import json
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress

from ai4fire.errors import InputError
from ai4fire.task import Inputs, Tool

from . import snapshot, worker
from .schema import TABLE
from .worker import ERROR, MAX_CHARACTERS, MAX_QUERY_CHARACTERS, MAX_ROWS

QUICK_SECONDS = 0.1
QUICK_WORKERS = 4
SLOW_WORKERS = 8
CRASHED = f"{ERROR}the query crashed the database engine."


class Lane:
    """Up to `size` workers with one time limit, each started when first needed and served by a thread.

    Threads and pipes work under every event loop; asyncio's own subprocesses fail in a notebook on Windows.
    """

    def __init__(self, name: str, seconds: float, size: int) -> None:
        self._name = name
        self._command = [sys.executable, "-I", "-S", worker.__file__, snapshot.address(name), TABLE, str(seconds)]
        self._threads = ThreadPoolExecutor(size, "ai4fire-sql")
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._changing = threading.Lock()
        self._closed = False

    async def ask(self, query: str) -> str | None:
        """The result as text, or None if time ran out."""
        return await asyncio.wrap_future(self._threads.submit(self._exchange, query))

    def _worker(self) -> subprocess.Popen[bytes]:
        with self._changing:
            if self._closed:
                raise RuntimeError("the SQL tool is closed")
            if (thread := threading.get_ident()) not in self._workers:
                # Its own session keeps Ctrl-C for the parent to handle.
                self._workers[thread] = subprocess.Popen(
                    self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
                )
            return self._workers[thread]

    def _exchange(self, query: str, *, again: bool = True) -> str | None:
        process = self._worker()
        assert process.stdin and process.stdout
        with suppress(OSError):  # a worker that has died is dealt with below
            process.stdin.write(json.dumps(query).encode() + b"\n")
            process.stdin.flush()
        if (line := process.stdout.readline()).endswith(b"\n"):
            reply = json.loads(line)
            if "fault" in reply:
                raise _unreadable(self._name, reply["fault"])
            return str(reply["text"])
        with self._changing:
            del self._workers[threading.get_ident()]
        process.communicate()
        if process.returncode == worker.OUT_OF_TIME:
            return None
        if again:  # it may have been ended from outside, through no fault of the query
            return self._exchange(query, again=False)
        return CRASHED

    def close(self) -> None:
        with self._changing:
            self._closed = True
            for process in self._workers.values():
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._workers.values():
            process.communicate()


def _unreadable(name: str, cause: str) -> InputError:
    return InputError(
        f"{snapshot.location(name)}: the database snapshot cannot be read: {cause}. "
        "Delete it if it is there, and run again to rebuild it from the source."
    )


@asynccontextmanager
async def open_database(shared: Inputs) -> AsyncIterator[Callable[[Inputs], Awaitable[str]]]:
    name, seconds = shared["snapshot"], shared["query_seconds"]
    if not snapshot.present(name):
        raise _unreadable(name, "it is missing or cut short")
    with (
        closing(Lane(name, min(QUICK_SECONDS, seconds), QUICK_WORKERS)) as quick,
        closing(Lane(name, seconds, SLOW_WORKERS)) as slow,
    ):
        if await quick.ask("SELECT 1") == CRASHED:
            raise InputError(f"{sys.executable}: cannot start the SQL worker, {worker.__file__}.")

        async def use(arguments: Inputs) -> str:
            query = arguments.get("sql")
            if not isinstance(query, str):
                return f'{ERROR}give the query as one string, like this: {{"sql": "SELECT ..."}}.'
            if len(query) > MAX_QUERY_CHARACTERS:
                return f"{ERROR}the query is longer than {MAX_QUERY_CHARACTERS:,} characters."
            stopped = f"{ERROR}the query was stopped at the time limit of {seconds:g} s."
            return await quick.ask(query) or await slow.ask(query) or stopped

        yield use


query_fpafod = Tool(
    name="query_fpafod",
    description=(
        f"Run one read-only SQLite query on the table {TABLE}. "
        f"The result is cut off after {MAX_ROWS} rows or {MAX_CHARACTERS:,} characters."
    ),
    parameters={
        "type": "object",
        "properties": {"sql": {"type": "string", "description": "One SELECT statement, which may begin with WITH."}},
        "required": ["sql"],
    },
    open=open_database,
)
