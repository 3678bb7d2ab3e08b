"""One task's items from several runs, which must agree."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ai4fire.data.hashing import to_json
from ai4fire.errors import InputError, some
from ai4fire.store.reader import Run
from ai4fire.store.schema import TaskRecord
from ai4fire.task import Item

log = logging.getLogger("ai4fire")
ADVICE = "Merge runs of the same items (set `items:` to one built folder), or give the tasks different names."


class Held(NamedTuple):
    run: Run
    record: TaskRecord
    items: list[Item]


def joined_items(runs: Sequence[Run], label: str) -> Held:
    """Those of the run with the most. Another may have only some of them, as `limit` leaves it."""
    every = [Held(run, run.task(label), run.items(label)) for run in runs]
    base = max(every, key=lambda held: (len(held.items), sum(item.arms is None for item in held.items)))
    record, items = replace(base.record), {item.id: item for item in base.items}
    for other in (held for held in every if held is not base):
        if cause := _difference(base.record, items, other):
            raise InputError(f"{base.run.folder} and {other.run.folder}: {label} differs in {cause}. {ADVICE}")
        if len(other.items) < len(items):
            counts = f"{len(other.items):,} of the {len(items):,}"
            log.warning("%s has only %s %s items, so its systems may go unranked.", other.run.folder, counts, label)
        if _both_released(record, other.record):
            items |= {item.id: max(items[item.id], item, key=lambda each: _fill(each.inputs)) for item in other.items}
            record.shared = max(record.shared, other.record.shared, key=_fill)
            record.source = record.source | {"release": _both(record.source["release"], other.record.source["release"])}
    return Held(base.run, record, list(items.values()))


def _both_released(one: TaskRecord, other: TaskRecord) -> bool:
    """The release fixes its items. One run may since have restored frames or analogues that the other lacks."""
    return "release" in one.source and "release" in other.source


def _fill(inputs: dict[str, Any]) -> tuple[int, int]:
    return sum(value is not None for value in inputs.values()), len(to_json(inputs))


def _both(one: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    return one | {
        key: one[key] + [each for each in other[key] if each not in one[key]] for key in ("files", "published")
    }


def _difference(record: TaskRecord, items: dict[str, Item], other: Held) -> str | None:
    for name, words in (("plugin", "its kind"), ("version", "its version"), ("generated", "being sample data")):
        if getattr(record, name) != getattr(other.record, name):
            return words
    if absent := [item.id for item in other.items if item.id not in items]:
        return f"its items: only the second has {some(absent, 2)}"
    released = _both_released(record, other.record)
    for name in ("answer", "cluster") if released else ("answer", "cluster", "inputs"):
        if changed := [item.id for item in other.items if getattr(item, name) != getattr(items[item.id], name)]:
            return f"the {name} of the items {some(changed, 2)}"
    shared = record.shared | other.record.shared
    changed = [name for name in shared if record.shared.get(name) != other.record.shared.get(name)]
    return f"what its items share: {some(changed)}" if changed and not released else None
