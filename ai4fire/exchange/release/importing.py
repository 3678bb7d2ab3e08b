"""A checkout of the release -> a run. Everything is read and checked before anything is written."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ai4fire.data.hashing import digest
from ai4fire.errors import InputError, some
from ai4fire.exchange.release.checkout import checkout
from ai4fire.exchange.release.layout import Part, find_parts
from ai4fire.exchange.release.published import Manifest, published_scores
from ai4fire.exchange.summary import run_summary
from ai4fire.running.building import settled
from ai4fire.running.comparators import Answered, answer_items, store_answers
from ai4fire.store.schema import Attempt, System, TaskRecord
from ai4fire.store.writer import RunWriter
from ai4fire.task import Item, ItemSet

log = logging.getLogger("ai4fire")


@dataclass
class Imported:
    record: TaskRecord
    items: list[Item]
    comparators: Answered
    systems: Answered


def import_release(given: Path | None, out: Path) -> list[dict[str, Any]]:
    if out.is_file():
        raise InputError(f"{out}: is a file, and a run is a folder.")
    manifest, parts = find_parts(checkout(given))
    tasks, lacking = [], []
    for part in parts:
        responses = [row for file in part.files for row in file.lines]
        try:
            item_set = part.paper.items(part.folder, responses)
        except InputError as error:
            if any(part.folder.glob("items*")):
                raise
            lacking.append(f"{part.label} is left out, for want of its items. {error}")
        else:
            tasks.append(_read(part, settled(item_set, part.label), manifest))
    if not tasks:
        raise InputError(" ".join(lacking))
    for warning in lacking:
        log.warning("%s", warning)
    with RunWriter(out) as run:
        for task in tasks:
            _store(run, task)
        run.log_invocation({"import": "release"})
        return run_summary(run, [task.record.name for task in tasks])


def _read(part: Part, item_set: ItemSet, manifest: Manifest) -> Imported:
    task, label = part.task, part.label
    ids = {item.id for item in item_set.items}
    systems: dict[str, tuple[System, list[Attempt]]] = {}
    strays: Counter[str] = Counter()
    for file in part.files:
        strays.update(file.rows.keys() - ids)
        if attempts := [attempt for attempt in file.attempts(label, part.paper) if attempt.item_id in ids]:
            new = System(label, file.system, "imported" if file.arm else "comparator")
            system, known = systems.setdefault(file.system, (new, []))
            system.identity = digest(system.identity, file.lines)
            known += attempts
    for name in [name for name, (_, attempts) in systems.items() if all(attempt.error for attempt in attempts)]:
        item_set.notes.append(f"Left out {name}: every one of its calls failed.")
        del systems[name]
    if not systems:
        raise InputError(f"{part.folder}: no response answers any of its items.")
    if strays:
        item_set.notes.append(
            f"Left out {strays.total():,} responses to items that it does not list: {some(strays, 2)}."
        )
    for note in item_set.notes:
        log.info("%s: %s", label, note)
    files = [manifest.describe(file) for file in part.files]
    if uneven := [each["path"] for each in files if each["manifest_rows"] not in (None, each["rows"])]:
        log.warning("%s: more or fewer rows than the release's manifest lists: %s.", label, some(uneven, 3))
    published = list(published_scores(part.folder, task, part.files))
    release = {"folder": str(manifest.root.resolve()), "files": files, "published": published}
    record = TaskRecord(label, task.name, task.version, shared=item_set.shared, notes=item_set.notes)
    record.source = {"name": f"AI4Fire release, {part.folder.name}", "release": release}
    return Imported(record, item_set.items, answer_items(task, label, item_set), list(systems.values()))


def _store(run: RunWriter, task: Imported) -> None:
    label = task.record.name
    if label in run.tasks():
        held = {name: system.identity for name, system in run.systems(label).items()}
        if any(held.get(system.name) != system.identity for system, _ in task.systems):
            raise InputError(f"{run.folder}: already has a {label} task with other answers. Use another --out.")
        return
    run.put_items(task.record, task.items)
    store_answers(run, label, task.comparators)
    for system, attempts in task.systems:
        run.put_system(system)
        run.put_attempts(attempts)
