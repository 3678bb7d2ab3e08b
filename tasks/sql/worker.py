"""The process that runs a model's SQL: a JSON query per line in, a JSON reply per line out.

It is run as a script and needs only the standard library. SQLite's heap limit holds for a whole process, and ending
the process is the one sure way to stop a query, so each connection has a process to itself.
"""

import json
import os
import sqlite3
import sys
import threading
import time
from contextlib import closing
from math import inf
from queue import SimpleQueue

MAX_ROWS = 50
MAX_CHARACTERS = 4_000
MAX_QUERY_CHARACTERS = 20_000
MAX_VALUE_BYTES = 1_000_000
MAX_HEAP_BYTES = 512 * 2**20
OUT_OF_TIME = 77  # an exit code

ERROR = "Error: "
SEPARATOR = " | "
NO_ROWS = "(no rows)"
CUT = f"(cut off: a result shows at most {MAX_ROWS} rows and {MAX_CHARACTERS:,} characters)"

_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_BROKEN_FILE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


def guarded_connection(address: str, table: str) -> sqlite3.Connection:
    database = sqlite3.connect(address, uri=True, isolation_level=None, cached_statements=0)
    database.text_factory = lambda text: text.decode(errors="replace")
    database.executescript(
        f"PRAGMA hard_heap_limit = {MAX_HEAP_BYTES}; PRAGMA temp_store = MEMORY; PRAGMA query_only = ON"
    )
    modules = {name.lower() for (name,) in database.execute("PRAGMA module_list")}
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    database.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 200)
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)

    def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        name = (first or "").lower()
        if action == sqlite3.SQLITE_READ:
            # Counting the rows of a WITH table is reported as a read of no column.
            with_table = not second and name not in modules and not name.startswith(("sqlite_", "pragma_"))
            allowed = name == table.lower() or with_table
        elif action == sqlite3.SQLITE_FUNCTION:
            allowed = second not in _UNSAFE_FUNCTIONS
        else:
            allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    database.set_authorizer(authorize)
    return database


def _shown(value: object) -> str:
    if isinstance(value, bytes):
        return f"x'{value[:MAX_CHARACTERS].hex()}'"
    return "NULL" if value is None else " ".join(str(value)[:MAX_CHARACTERS].splitlines())


def _result(cursor: sqlite3.Cursor) -> str:
    if not cursor.description:
        return f"{ERROR}there is no statement to run."
    lines = [SEPARATOR.join(_shown(column[0]) for column in cursor.description)]
    length = len(lines[0])
    for row in cursor:
        if len(lines) > MAX_ROWS or length > MAX_CHARACTERS:
            break
        line = SEPARATOR.join(map(_shown, row))
        length += len(line) + 1
        if length > MAX_CHARACTERS and len(lines) > 1:  # half a row could pass for a smaller number
            break
        lines.append(line)
    else:
        if length <= MAX_CHARACTERS:
            return "\n".join(lines if len(lines) > 1 else [*lines, NO_ROWS])
    return "\n".join(lines)[:MAX_CHARACTERS] + f"\n{CUT}"


def reply(database: sqlite3.Connection, table: str, query: str) -> dict[str, str]:
    """`text` goes to the model. A `fault` of the file is not the model's mistake, and must stop the run."""
    try:
        with closing(database.execute(query)) as cursor:
            return {"text": _result(cursor)}
    except MemoryError:
        return {"text": f"{ERROR}the query needs more than {MAX_HEAP_BYTES >> 20} MB of memory."}
    except (sqlite3.Error, sqlite3.Warning, ValueError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _BROKEN_FILE:
            return {"fault": str(error)}
        rule = f" Only SELECT from {table} is allowed." if code == sqlite3.SQLITE_AUTH else ""
        return {"text": f"{ERROR}{str(error)[:500].rstrip('.')}.{rule}"}


def serve(address: str, table: str, seconds: float) -> None:
    queries: SimpleQueue[str] = SimpleQueue()
    deadline, setting_deadline = inf, threading.Lock()

    def listen() -> None:
        for line in sys.stdin.buffer:
            queries.put(json.loads(line))
        os._exit(0)  # the pipe closes however the parent ends, even in the middle of a query

    def keep_time() -> None:
        # Processor time, so that a busy machine fails no query that an idle one would answer.
        while True:
            time.sleep(0.02)
            with setting_deadline:
                if time.process_time() > deadline:
                    os._exit(OUT_OF_TIME)

    database = guarded_connection(address, table)
    for job in (listen, keep_time):
        threading.Thread(target=job, daemon=True).start()
    while True:
        query = queries.get()
        deadline = time.process_time() + seconds
        answer = reply(database, table, query)
        with setting_deadline:
            deadline = inf
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], float(sys.argv[3]))
