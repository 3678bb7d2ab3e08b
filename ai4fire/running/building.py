"""A manifest's task entry -> its items, from the source or from a run that already holds them."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from ai4fire.data.hashing import digest, to_json
from ai4fire.data.images import image_path, image_references
from ai4fire.data.plugins import base_arm, load_task
from ai4fire.errors import InputError, some
from ai4fire.running.arms import chosen_arms
from ai4fire.running.comparators import Answered, answer_items, store_answers
from ai4fire.running.manifest import Manifest, TaskEntry
from ai4fire.running.sources import Origin
from ai4fire.store.reader import Run
from ai4fire.store.schema import TaskRecord
from ai4fire.store.writer import RunWriter
from ai4fire.task import Arm, Item, ItemSet, Options, Task

log = logging.getLogger("ai4fire")


@dataclass
class Built:
    task: Task
    record: TaskRecord
    items: list[Item]
    arms: dict[str, Arm]  # those to ask
    asked: list[Item]  # fewer than `items` where a limit is put on a run's own items
    answered: Answered | None  # None where the run already holds these items and their comparators

    def store(self, run: RunWriter) -> None:
        if self.answered is not None:
            run.put_items(self.record, self.items)
            store_answers(run, self.record.name, self.answered)
        elif self.task.restore:
            run.put_items(self.record, self.items, restored=True)


def build_entry(manifest: Manifest, entry: TaskEntry, run: Run | None, *, comparators: bool = True) -> Built:
    """`run` is the run to be added to, if it exists."""
    if entry.items:
        return _borrow(manifest, entry, run)
    task = load_task(entry.task)
    generated = manifest.generated(entry)
    options = task.options.model_validate(
        {**(task.sample.options if generated and task.sample else {}), **entry.options}
    )
    with _origin(manifest, entry, task, options, generated) as origin:
        chosen = options.model_dump(mode="json", exclude_unset=True)
        recipe = digest(origin.stamp(), task.version, chosen, entry.limit, manifest.seed)
        stored = run.tasks().get(entry.label) if run else None
        if stored and stored.plugin != entry.task:
            raise manifest.fault(entry, ("name",), f"the run already has a {stored.plugin} task of this name")
        if run and stored and stored.recipe == recipe and task.source.self_contained:
            item_set = ItemSet(run.items(stored.name), stored.shared)
            if not _missing_images(item_set.items):
                return _reuse(manifest, entry, stored, item_set, origin)
        item_set = settled(task.build(origin.path, origin.options), entry.label)
        task = load_task(entry.task, item_set.shared)
        item_set.items = _limited(task, item_set.items, entry.limit, manifest.seed)
        arms = chosen_arms(manifest, entry, task)
        answered = answer_items(task, entry.label, item_set) if comparators else []
        skipped = [f"{system.name} {note}." for system, _ in answered for note in system.notes]
        record = TaskRecord(entry.label, task.name, task.version, chosen, item_set.shared, item_set.notes)
        record.source, record.generated = origin.describe(), generated
        record.recipe = "" if skipped else recipe  # what was missing may be installed by the next run
    for note in (*record.notes, *skipped):
        log.info("%s: %s", entry.label, note)
    return Built(task, record, item_set.items, arms, item_set.items, answered)


def settled(item_set: ItemSet, label: str) -> ItemSet:
    """Checked, and just as it will be read back, so that a resumed run renders the same prompts."""
    if not item_set.items:
        raise InputError(" ".join([f"{label}: the source gives no items with these options.", *item_set.notes]))
    try:
        item_set.shared = orjson.loads(to_json(item_set.shared))
        for item in item_set.items:
            item.id, item.cluster = str(item.id), str(item.cluster)
            item.inputs, item.answer, item.meta = orjson.loads(to_json([item.inputs, item.answer, item.meta]))
    except TypeError as error:
        raise InputError(f"{label}: the task's items must be JSON. {error}.") from None
    if twice := [id for id, count in Counter(item.id for item in item_set.items).items() if count > 1]:
        raise InputError(f"{label}: several items have the id {some(twice)}.")
    return item_set


def _origin(manifest: Manifest, entry: TaskEntry, task: Task, options: Options, generated: bool) -> Origin:
    given = manifest.path(entry.source) if entry.source and not generated else None
    paths = {name: manifest.path(str(value)) for name, value in options if isinstance(value, Path)}
    return Origin(task, options.model_copy(update=paths), given, generated=generated)


def _limited(task: Task, items: list[Item], limit: int | None, seed: int) -> list[Item]:
    """A seeded sample. A larger limit keeps the items of a smaller one, so their replies serve again."""
    if limit is None:
        return items
    if task.limit:
        return task.limit(items, limit, seed)
    kept = set(sorted((item.id for item in items), key=lambda id: digest(seed, id))[:limit])
    return [item for item in items if item.id in kept]


def _missing_images(items: list[Item]) -> list[str]:
    return [item.id for item in items if not all(image_path(each).exists() for each in image_references(item.inputs))]


def _reuse(manifest: Manifest, entry: TaskEntry, record: TaskRecord, item_set: ItemSet, origin: Origin) -> Built:
    task = load_task(record.plugin, item_set.shared)
    if task.restore and manifest.models:
        arms = [base_arm(task, name) or name for name in chosen_arms(manifest, entry, task)]
        task.restore(item_set, arms, lambda: origin.path, origin.options)
        record.shared = settled(item_set, record.name).shared
        record.notes += [note for note in item_set.notes if note not in record.notes]
        task = load_task(record.plugin, item_set.shared)
    return Built(task, record, item_set.items, chosen_arms(manifest, entry, task), item_set.items, None)


def _borrow(manifest: Manifest, entry: TaskEntry, run: Run | None) -> Built:
    """The exact items of a built folder or another run, with the comparators' answers."""
    with Run(manifest.path(entry.items or "")) as lender:
        tasks = lender.tasks()
        record = lender.task(entry.label if entry.label in tasks else entry.task)
        if record.plugin != entry.task:
            raise manifest.fault(entry, ("items",), f"its '{record.name}' holds {record.plugin} items")
        item_set = ItemSet(lender.items(record.name), record.shared)
        lent = [
            each
            for each in lender.systems(record.name).values()
            if each.kind == "comparator" or each.settings.get("built")
        ]
        answered = [(system, list(lender.attempts(record.name, system.name))) for system in lent]
    own = run is not None and run.file.samefile(lender.file) and record.name == entry.label
    task = load_task(entry.task, record.shared)
    asked = _limited(task, item_set.items, entry.limit, manifest.seed)
    if not own:
        item_set.items, record = asked, replace(record, name=entry.label, recipe="")
    options = task.options.model_validate(record.options)
    with _origin(manifest, entry, task, options, record.generated) as origin:
        built = _reuse(manifest, entry, record, item_set, origin)
    ids = {item.id for item in asked}
    built.asked = [item for item in built.items if item.id in ids]
    if not own:
        built.answered = [
            (
                replace(system, task=entry.label, settings=system.settings | {"built": True}),
                [attempt._replace(task=entry.label) for attempt in attempts if attempt.item_id in ids],
            )
            for system, attempts in answered
        ]
    return built
