"""Every raw reply, parsed again: which give no answer, and which were stored with another value than they state."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from math import isclose
from typing import TYPE_CHECKING, Any

from ai4fire.auditing.contract import MOST_ROW_IDS, Check, Data, Finding
from ai4fire.data.plugins import load_task

from .methods.plots import tally

if TYPE_CHECKING:
    from ai4fire.store.reader import Run
    from ai4fire.store.schema import TaskRecord


def find(data: Data) -> Iterator[Finding]:
    if run := data.run:
        for record in run.tasks().values():
            yield from _in_task(run, record)


def _in_task(run: Run, record: TaskRecord) -> Iterator[Finding]:
    from ai4fire.scoring.sheet import read_attempt

    task = load_task(record.plugin, record.shared)
    inputs = {item.id: {**record.shared, **item.inputs} for item in run.items(record.name)}
    statuses: Counter[str] = Counter()
    unread, differences = [], []
    for attempt in run.attempts(record.name):
        if attempt.text is None or not attempt.arm or attempt.error or attempt.item_id not in inputs:
            continue
        status, value = read_attempt(task, attempt, inputs[attempt.item_id])
        statuses[status] += 1
        where = {"system": attempt.system, "arm": attempt.arm, "item_id": attempt.item_id}
        if status in ("unparsed", "truncated"):
            unread.append(":".join(where.values()))
        if attempt.facts and "released" in attempt.facts:
            stored_status, stored = read_attempt(task, attempt, inputs[attempt.item_id], "paper")
            if not _same(stored, value) or (status == "abstained") != (stored_status == "abstained"):
                stored, value = stored_status if stored is None else stored, status if value is None else value
                differences.append(where | {"stored": stored, "parsed": value, "reply_ends": attempt.text[-120:]})
    if differences:
        yield _differing(record.name, differences, statuses.total())
    if statuses:
        listed = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        yield Finding(
            "note",
            record.name,
            f"The {statuses.total():,} replies of {record.name}, parsed again: {listed}.",
            "Read those without an answer with `ai4fire show`." if unread else "Nothing.",
            dict(statuses),
            ids=unread,
            detail="statuses",
        )


def _same(stored: Any, parsed: Any) -> bool:
    if isinstance(stored, dict) and isinstance(parsed, dict):
        return stored.keys() == parsed.keys() and all(_same(stored[key], parsed[key]) for key in stored)
    if isinstance(stored, int | float) and isinstance(parsed, int | float):
        return isclose(stored, parsed, rel_tol=1e-9)
    return bool(stored == parsed)


def _differing(task: str, differences: list[dict[str, Any]], replies: int) -> Finding:
    systems, first = dict(Counter(each["system"] for each in differences).most_common()), differences[0]
    return Finding(
        "warning",
        task,
        f"In {task}, {len(differences):,} of {replies:,} replies were stored with another value than they state. "
        f"For one, {first['system']} ({first['arm']}) on {first['item_id']} has {first['stored']!r} stored, "
        f"and parses as {first['parsed']!r}.",
        "`score` uses the parsed values, and `score --protocol paper` the stored ones. Compare the two.",
        {"count": len(differences), "of": replies, "by_system": systems, "differences": differences[:MOST_ROW_IDS]},
        ids=[f"{each['system']}:{each['arm']}:{each['item_id']}" for each in differences],
        plot=partial(tally, systems, "system", "replies that differ"),
    )


check = Check(find, always=["run"])
