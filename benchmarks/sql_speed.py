"""The `sql` task's reference queries through its tool, on a generated table the size of FPA-FOD."""

import asyncio
import os
import statistics
import time

from rig import check, run

from ai4fire.tasks.sql import task
from ai4fire.tasks.sql.sample import write_database
from ai4fire.tasks.sql.sandbox import query_fpafod

ROWS = 2_303_566
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT COUNT(*) FROM n"


async def milliseconds(built, endless):
    """Each reference query's time, while some queries that never end are running."""
    spent = []
    async with query_fpafod.open(built.shared) as use:
        others = [asyncio.create_task(use({"sql": ENDLESS})) for _ in range(endless)]
        await asyncio.sleep(1)
        for item in built.items:
            start = time.perf_counter()
            result = await use({"sql": item.meta["reference_query"]})
            spent.append(1000 * (time.perf_counter() - start))
            assert result.splitlines()[1] == str(item.answer), (item.id, result)
        for query in others:
            query.cancel()
    return spent


def main(folder):
    os.environ["AI4FIRE_CACHE"] = str(folder)
    built = task.build(write_database(folder / "generated.sqlite", ROWS), task.options())
    alone, crowded = (asyncio.run(milliseconds(built, endless)) for endless in (0, 4))
    figures = f"slowest {max(alone):.0f} ms; median {statistics.median(crowded):.1f} ms beside four endless queries"
    check(f"`sql`, median reference query on {ROWS:,} rows: ms", figures, statistics.median(alone), at_most=20)


if __name__ == "__main__":
    run(main)
