"""The answers that come with an item set: the comparators', and predictions found in the source."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from ai4fire.errors import InputError
from ai4fire.store.schema import Attempt, System
from ai4fire.store.writer import RunWriter
from ai4fire.task import ItemSet, Skipped, Task

Answered = list[tuple[System, list[Attempt]]]


def answer_items(task: Task, label: str, item_set: ItemSet) -> Answered:
    """A comparator that cannot run is kept, with its reason and no attempts."""
    ids = [item.id for item in item_set.items]
    inputs = [{**item_set.shared, **item.inputs} for item in item_set.items]
    answered: Answered = []
    for comparator in task.comparators:
        system = System(label, comparator.name, "comparator", {"built": True, "about": comparator.about})
        try:
            values = dict(zip(ids, comparator.predict(inputs, item_set.training), strict=True))
        except Skipped as reason:
            values, system.notes = {}, [f"was skipped: {str(reason).rstrip('.')}"]
        answered.append((system, _attempts(system, ids, values)))
    for given in item_set.predictions:
        if any(system.name == given.system for system, _ in answered):
            raise InputError(f"{label}: two systems are named '{given.system}'. Rename one.")
        system = System(label, given.system, "comparator" if given.comparator else "outside", {"built": True})
        answered.append((system, _attempts(system, ids, given.values)))
    return answered


def _attempts(system: System, ids: list[str], values: Mapping[str, Any]) -> list[Attempt]:
    arm = None if system.kind == "comparator" else "bare"
    known = {id: value for id, value in values.items() if not isinstance(value, float) or isfinite(value)}
    return [
        Attempt(system.task, system.name, arm, id, value=known.get(id))
        for id in ids
        if arm or known.get(id) is not None
    ]


def store_answers(run: RunWriter, label: str, answered: Answered) -> None:
    """They replace those of the last build."""
    names = {system.name for system, _ in answered}
    for name, system in run.systems(label).items():
        if system.settings.get("built"):
            run.drop_system(label, name)
        elif name in names:
            raise InputError(f"{run.folder}: already has another {label} system named '{name}'. Rename one.")
    for system, attempts in answered:
        run.put_system(system)
        run.put_attempts(attempts)
