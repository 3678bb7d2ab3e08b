"""What a run holds after an import or a merge."""

from collections.abc import Iterable
from typing import Any

from ai4fire.store.reader import Run

_COUNTS = """
    SELECT system, arm, count(DISTINCT item_id), max(repeat) + 1, count(*), count(error)
    FROM attempts WHERE task = ?1 AND +item_id IN (SELECT id FROM items WHERE task = ?1 AND position IS NOT NULL)
    GROUP BY system, arm
"""


def run_summary(run: Run, tasks: Iterable[str]) -> list[dict[str, Any]]:
    """A row for each system and arm."""
    return [
        {"task": task, "system": system, "arm": arm or None, "kind": systems[system].kind}
        | dict(zip(("items", "repeats", "answers", "failed"), counts, strict=True))
        for task in tasks
        for systems in [run.systems(task)]
        for system, arm, *counts in run.db.execute(_COUNTS, [task])
    ]
