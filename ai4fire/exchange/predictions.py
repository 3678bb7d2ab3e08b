"""An outside system's answers, from a table of ids and answers."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ai4fire.data.cells import MISSING
from ai4fire.data.plugins import load_task
from ai4fire.data.table import Table, read_table
from ai4fire.errors import InputError, some
from ai4fire.exchange.blind import items_of_arm
from ai4fire.exchange.opaque import KEY_FILE, blind_id, read_keys
from ai4fire.scoring.review import ID_COLUMNS
from ai4fire.scoring.values import abstains
from ai4fire.store.reader import Run
from ai4fire.store.schema import Attempt, System, TaskRecord
from ai4fire.store.writer import RunWriter
from ai4fire.task import Inputs, Item, Task

log = logging.getLogger("ai4fire")
ANSWER_COLUMNS = ("answer", "prediction", "predicted", "forecast", "probability")


@dataclass
class Matched:
    values: dict[str, Any] = field(default_factory=dict)  # by item id; None for a blank
    unknown: list[str] = field(default_factory=list)
    duplicate: list[str] = field(default_factory=list)


def import_predictions(
    path: Path,
    folder: Path,
    *,
    task: str | None = None,
    name: str | None = None,
    column: str | None = None,
    arm: str = "bare",
    replace: bool = False,
) -> dict[str, Any]:
    """Returns what was stored, with the ids that were unknown, missing, blank or there twice."""
    name = (name or path.name.removesuffix(".gz").rpartition(".")[0] or path.name).strip()
    if not name or not name.isprintable():
        raise InputError(f"{name!r} cannot name a system. Give another --name.")
    with Run(folder):  # a writer would make a run where there is none
        table = read_table(path, [column] if column else [], optional=(*ID_COLUMNS, *ANSWER_COLUMNS))
    if not (id_column := next((each for each in ID_COLUMNS if each in table), None)):
        raise table.no_column(ID_COLUMNS[0])
    column = column or _answer_column(table)
    with RunWriter(folder) as run:
        record = run.task(task or _task_of(run, table, id_column))
        plugin = load_task(record.plugin, record.shared)
        items = items_of_arm(plugin, run.items(record.name), arm)
        found = _match(table, id_column, column, _spellings(run, record, items), plugin, record.shared)
        if not found.values:
            example = f"Its ids look like {items[0].id!r}; a blind test's need the {KEY_FILE} of the run that made it"
            raise InputError(f"{path}: no id, such as {found.unknown[0][:60]!r}, is in {record.name}. {example}.")
        if all(value is None for value in found.values.values()):
            raise InputError(f"{path}: the column '{table.name(column)}' holds no answer. Was it saved once filled in?")
        attempts = [Attempt(record.name, name, arm, item.id, value=found.values.get(item.id)) for item in items]
        _store(run, attempts, replace)
        run.log_invocation({"import": "predictions", "file": path.name, "task": record.name, "system": name})
    ids = {
        "unknown": found.unknown,
        "missing": [item.id for item in items if item.id not in found.values],
        "blank": [id for id, value in found.values.items() if value is None],
        "duplicate": found.duplicate,
    }
    _report(path, ids)
    answered = sum(attempt.value is not None for attempt in attempts)
    return {"task": record.name, "system": name, "arm": arm, "items": len(items), "answered": answered} | ids


def _answer_column(table: Table) -> str:
    """Beside a `prediction`, an `answer` may be the reference, which would score perfectly."""
    named = [name for name in ANSWER_COLUMNS if name in table]
    filled = [table.name(name) for name in named if any(table.text(name))] or named[:1]
    if len(filled) > 1:
        raise InputError(f"{table.path}: the answers could be in any of {some(filled)}. Name one with --column.")
    if not filled:
        raise InputError(f"{table.no_column(ANSWER_COLUMNS[0])} Name the column of answers with --column.")
    return filled[0]


def _spellings(run: Run, record: TaskRecord, items: list[Item]) -> dict[str, Item]:
    """Each item by its id, by that id as our CSV guards it, and by its ids in blind tests."""
    blind = {blind_id(key, record, item): item for key in read_keys(run.folder) for item in items}
    return {f"'{item.id}": item for item in items} | blind | {item.id: item for item in items}


def _task_of(run: Run, table: Table, column: str) -> str | None:
    """The one task that the ids belong to, if there is one."""
    ids = set(table.text(column))
    tasks = [name for name, each in run.tasks().items() if ids & _spellings(run, each, run.items(name)).keys()]
    return tasks[0] if len(tasks) == 1 else None


def _match(table: Table, id_column: str, column: str, known: dict[str, Item], task: Task, shared: Inputs) -> Matched:
    found, first_row = Matched(), dict[str, int]()
    for row, (id, cell) in enumerate(zip(table.text(id_column, blanks=False), table.answers(column), strict=True)):
        if not (item := known.get(id)):
            found.unknown.append(id)
            continue
        try:
            value = _value(task, cell, {**shared, **item.inputs})
        except ValueError as error:
            raise table.fault(row, column, f"{error}. Correct it, or leave it empty") from None
        if first_row.setdefault(item.id, row) != row:
            if found.values[item.id] != value:
                earlier = table.place(first_row[item.id]).removeprefix(f"{table.path}, ")
                raise table.fault(row, id_column, f"is a duplicate of {earlier}, with another answer. Keep one")
            found.duplicate.append(id)
        found.values[item.id] = value
    return found


def _value(task: Task, cell: str, inputs: Inputs) -> Any:
    """`None` and `NA` may be options or names, so they mean no answer only where the task cannot read them."""
    try:
        return task.answer.read(cell, inputs) if cell else None
    except ValueError:
        if cell.casefold() in MISSING or abstains(cell):
            return None
        raise


def _store(run: RunWriter, attempts: list[Attempt], replace: bool) -> None:
    task, name, arm = attempts[0][:3]
    before = run.systems(task).get(name)
    if before and (before.kind != "outside" or before.settings.get("built")):
        raise InputError(f"{run.folder}: already has a {task} system named '{name}'. Give another --name.")
    earlier = [attempt for attempt in run.attempts(task, name, retired=True) if attempt.arm == arm]
    values = {attempt.item_id: attempt.value for attempt in attempts}
    if not replace and any(each.value not in (None, values.get(each.item_id)) for each in earlier):
        raise InputError(f"{run.folder}: holds other {task} answers of '{name}'. Give another --name, or --replace.")
    run.drop_attempts(earlier)
    run.put_system(System(task, name, "outside"))
    run.put_attempts(attempts)


def _report(path: Path, ids: dict[str, list[str]]) -> None:
    meanings = {
        "unknown": "unknown ids, left out",
        "missing": "missing ids, scored as unanswered",
        "blank": "blank answers, scored as unanswered",
        "duplicate": "duplicate ids with the same answer, counted once",
    }
    for kind, listed in ids.items():
        if listed:
            log.warning("%s: %s (%s): %s.", path, meanings[kind], f"{len(listed):,}", some(listed, 3))
