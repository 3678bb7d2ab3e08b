"""The tool, on a generated snapshot. Every file that a query names is in the test's own folder."""

import asyncio
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ai4fire.data.disk import sha256
from ai4fire.errors import InputError
from ai4fire.tasks.sql import snapshot, task

(TOOL,) = task.arms["grounded"].tools
COUNT = "SELECT COUNT(*) FROM Fires"
COUNTED = "COUNT(*)\n20000"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT COUNT(*) FROM n"


@pytest.fixture
def ask(sql_items):
    """From a thread that is not the main one, as the engine does."""

    async def session(queries, shared):
        async with TOOL.open(sql_items.shared | shared) as use:
            return [await use({"sql": query}) for query in queries]

    with ThreadPoolExecutor(1) as thread:
        yield lambda *queries, **shared: thread.submit(asyncio.run, session(queries, shared)).result()


def test_every_reference_query_gives_its_answer_through_the_tool(ask, sql_items):
    results = ask(*(item.meta["reference_query"] for item in sql_items.items))
    assert [result.splitlines()[1:] for result in results] == [[str(item.answer)] for item in sql_items.items]


def test_harmless_queries_run_whatever_words_they_hold(ask):
    queries = {
        "SELECT replace('a drop', 'drop', 'b') AS x, NULL AS y; -- DELETE": "x | y\na b | NULL",
        "/* first */ WITH t AS MATERIALIZED (SELECT * FROM fires) SELECT COUNT(*) FROM t": COUNTED,
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 5) SELECT COUNT(*) FROM n": "COUNT(*)\n5",
        "SELECT RANK() OVER (ORDER BY FIRE_SIZE) AS r FROM Fires LIMIT 1": "r\n1",
        "SELECT STATE FROM Fires WHERE FIRE_YEAR = 1066": "STATE\n(no rows)",
        "SELECT x'00ff' b, CAST(x'ff' AS TEXT) t, 'é' || char(10) || 'x' n": "b | t | n\nx'00ff' | \ufffd | é x",
    }
    assert ask(*queries) == list(queries.values())


def test_nothing_is_written_attached_or_read_outside_the_table(ask, sql_items, tmp_path):
    other = tmp_path / "other.sqlite"
    with closing(sqlite3.connect(other)) as database:
        database.execute("CREATE TABLE notes AS SELECT 'private' AS note")
    file = snapshot.location(sql_items.shared["snapshot"])
    before = sha256(file), sha256(other), sorted(file.parent.iterdir())
    refused = [
        "DELETE FROM Fires",
        "WITH t AS (SELECT 1) UPDATE Fires SET FIRE_SIZE = 0",
        "INSERT INTO Fires (STATE) VALUES ('XX') RETURNING *",
        "DROP TABLE Fires",
        "CREATE TEMP VIEW Fires AS SELECT 1",
        "CREATE TEMP TABLE t AS SELECT 1",
        f"ATTACH '{other}' AS other",
        f"ATTACH '{tmp_path / 'new.sqlite'}' AS new",
        "SELECT * FROM other.notes",
        f"VACUUM INTO '{tmp_path / 'copy.sqlite'}'",
        f"SELECT load_extension('{tmp_path / 'absent'}')",
        "PRAGMA query_only = OFF",
        "SELECT * FROM pragma_database_list",
        "SELECT COUNT(*) FROM pragma_database_list",
        "SELECT sql FROM sqlite_master",
        "SELECT COUNT(*) FROM SQLITE_MASTER",
        "SELECT COUNT(*) FROM dbstat",
        "SELECT sql FROM sqlite_stmt",
        "BEGIN",
        "ANALYZE",
        "SELECT 1; DELETE FROM Fires",
    ]
    *results, count = ask(*refused, COUNT)
    assert [query for query, result in zip(refused, results, strict=True) if not result.startswith("Error: ")] == []
    assert "Only SELECT from Fires is allowed" in results[0]
    assert count == COUNTED
    assert (sha256(file), sha256(other), sorted(file.parent.iterdir())) == before
    assert list(tmp_path.iterdir()) == [other]


def test_mistakes_come_back_as_text(ask):
    mistakes = {
        "SELECT YEAR FROM Fires": "no such column: YEAR",
        "SELEC 1": "syntax error",
        "": "no statement",
        "SELECT ?": "bindings",
        "SELECT '\0'": "null character",
        "SELECT '\ud800'": "surrogates",
        "SELECT " + "1 + " * 9_000 + "1": "longer than 20,000",
        "SELECT zeroblob(1000000000)": "too big",
    }
    for cause, result in zip(mistakes.values(), ask(*mistakes), strict=True):
        assert result.startswith("Error: ")
        assert cause in result
    assert all("as one string" in result for result in ask(None, {"query": COUNT}, 7))


def test_results_are_cut_at_50_rows_or_4000_characters_and_say_so(ask):
    ids = "SELECT FOD_ID FROM Fires ORDER BY 1 LIMIT "
    whole, long, wide, huge = ask(ids + "50", ids + "51", "SELECT * FROM Fires", "SELECT hex(zeroblob(9000)) AS x")
    assert whole.splitlines() == ["FOD_ID", *map(str, range(1, 51))]
    assert long.splitlines()[:-1] == whole.splitlines()
    for result in (long, wide, huge):
        shown, _, notice = result.rpartition("\n")
        assert len(shown) <= 4000
        assert notice.startswith("(cut off")
    assert {line.count(" | ") for line in wide.splitlines()[:-1]} == {36}


def test_time_and_memory_limits_end_a_query_and_not_the_tool(ask):
    one_long_step = "SELECT instr(hex(zeroblob(490000)), hex(zeroblob(245000)) || '1') FROM Fires"
    stopped = "Error: the query was stopped at the time limit of 0.2 s."
    assert ask(ENDLESS, one_long_step, COUNT, query_seconds=0.2) == [stopped, stopped, COUNTED]
    hungry = "SELECT zeroblob(900000) || FOD_ID AS big FROM Fires ORDER BY FIRE_SIZE"
    assert ask(hungry, COUNT) == ["Error: the query needs more than 512 MB of memory.", COUNTED]


def test_a_query_too_slow_for_the_quick_lane_is_still_answered(ask):
    assert ask(ENDLESS.replace("FROM n)", "FROM n WHERE i < 2000000)")) == ["COUNT(*)\n2000000"]


def test_endless_queries_hold_up_no_others_and_end_with_the_tool(sql_items):
    async def session():
        async with TOOL.open(sql_items.shared | {"query_seconds": 600}) as use:
            endless = [asyncio.create_task(use({"sql": ENDLESS})) for _ in range(10)]
            for _ in range(3):
                assert await asyncio.gather(*(use({"sql": COUNT}) for _ in range(20))) == [COUNTED] * 20
            assert not any(query.done() for query in endless)
            for query in endless:
                query.cancel()

    asyncio.run(session())


def test_workers_start_from_an_unguarded_script_and_die_with_it(sql_items, tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        f"""
import asyncio, os
from ai4fire.tasks.sql import task

async def session():
    async with task.arms["grounded"].tools[0].open({sql_items.shared | {"query_seconds": 60}!r}) as use:
        endless = asyncio.create_task(use({{"sql": {ENDLESS!r}}}))
        print(await use({{"sql": {COUNT!r}}}), flush=True)
        await asyncio.sleep(1)
        os._exit(0)

asyncio.run(session())
"""
    )
    # The workers inherit stderr, so this returns only once each of them has ended.
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=50, check=True)
    assert (done.stdout.strip(), done.stderr) == (COUNTED, "")


def test_a_missing_or_damaged_snapshot_stops_the_run(ask, sql_items, tmp_path, monkeypatch):
    name = sql_items.shared["snapshot"]
    content = snapshot.location(name).read_bytes()
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="snapshot cannot be read"):
        ask(COUNT)
    snapshot.location(name).parent.mkdir()
    snapshot.location(name).write_bytes(content[:2_000_000] + bytes(200_000) + content[2_200_000:])
    with pytest.raises(InputError, match="malformed"):
        ask("SELECT SUM(FIRE_SIZE) FROM Fires")
    with pytest.raises(InputError, match="not the hash"):
        ask(COUNT, snapshot="../other")
