"""Runs and manifests made for a test, from generated data."""

import csv
import json

from ai4fire.data.plugins import load_task
from ai4fire.store.schema import Attempt, System, TaskRecord
from ai4fire.store.writer import RunWriter


def stored_run(folder, task, items, replies, shared=None):
    """`replies` maps (system, arm) to a reply per item: its text, a dict of `Attempt` fields, a list of those for
    repeats, or None for no attempt. With the arm None they are a comparator's values."""
    with RunWriter(folder) as run:
        run.put_items(TaskRecord(task, task, load_task(task).version, shared=shared or {}), items)
        for (system, arm), said in replies.items():
            run.put_system(System(task, system, "model" if arm else "comparator"))
            run.put_attempts(
                Attempt(task, system, arm, item.id, repeat, **_fields(each, arm))
                for item, reply in zip(items, said, strict=True)
                if reply is not None
                for repeat, each in enumerate(reply if isinstance(reply, list) else [reply])
            )
    return folder


def _fields(reply, arm):
    return {"value": reply} if not arm else reply if isinstance(reply, dict) else {"text": reply}


def write_csv(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_manifest(path, models, tasks, **keys):
    """JSON is YAML."""
    path.write_text(json.dumps({"models": models, "tasks": tasks, **keys}, default=str, indent=1), encoding="utf-8")
    return path


def row(rows, metric, system, arm=None, versus=None, **fields):
    """The one score row so described. `versus` is (system, arm) for a contrast."""
    wanted = {"metric": metric, "system": system, "arm": arm, "by": None}
    wanted |= dict(zip(("versus_system", "versus_arm"), versus or (None, None), strict=True)) | fields
    (found,) = (each for each in rows if all(each.get(key) == value for key, value in wanted.items()))
    return found
