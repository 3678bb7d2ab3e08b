"""A reviewer's files: items to leave out, and corrected reference answers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ai4fire.data.cells import YES_NO, fold
from ai4fire.data.formats import READERS
from ai4fire.data.plugins import load_task
from ai4fire.data.table import Table, read_table
from ai4fire.errors import InputError, some
from ai4fire.store.reader import Run
from ai4fire.task import Item

ID_COLUMNS = ("item_id", "id", "item")
MAX_LIST_BYTES = 2**26


def _located(run: Run, table: Table) -> Iterator[tuple[int, str, Item]]:
    """Each row's task and item. An id that the run lacks is an error: a typo would silently change nothing."""
    items = {task: {item.id: item for item in run.items(task)} for task in run.tasks()}
    if not (column := next((name for name in ID_COLUMNS if name in table), None)):
        raise table.no_column(ID_COLUMNS[0])
    tasks = table.text("task") if "task" in table else [""] * len(table)
    for row, (named, id) in enumerate(zip(tasks, table.text(column, blanks=False), strict=True)):
        holders = [task for task in items if id in items[task] and fold(named) in ("", fold(task))]
        if len(holders) != 1:
            cause = f"is an item of {some(holders)}. Add a `task` column" if holders else f"is no item of {run.folder}"
            raise table.fault(row, column, cause)
        yield row, holders[0], items[holders[0]][id]


def read_exclusions(run: Run, path: Path) -> dict[str, set[str]]:
    """From a table with an `item_id` column, or a plain list with an id on each line."""
    if path.is_file() and path.suffix.lower() not in (*READERS, ".gz") and path.stat().st_size < MAX_LIST_BYTES:
        with suppress(UnicodeDecodeError):  # the table reader names that cause
            lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
            listed = {line for line in lines if line and not line.startswith("# ")}
            found = {task: listed & {item.id for item in run.items(task)} for task in run.tasks()}
            if not (unknown := listed.difference(*found.values())):
                return found
            if not {fold(cell) for line in unknown for cell in re.split(r"[,;\t|]", line)} & {*map(fold, ID_COLUMNS)}:
                line = next(number for number, text in enumerate(lines) if text in unknown)
                raise InputError(
                    f"{path}, line {line + 1}: {lines[line][:60]!r} is no item of {run.folder}. "
                    "Write an id on each line, or a table with the column item_id."
                )
    excluded: dict[str, set[str]] = {}
    for _, task, item in _located(run, read_table(path, optional=(*ID_COLUMNS, "task"))):
        excluded.setdefault(task, set()).add(item.id)
    return excluded


def read_corrections(run: Run, path: Path) -> dict[str, dict[str, Any]]:
    table = read_table(path, ["answer"], optional=(*ID_COLUMNS, "task"))
    records = run.tasks()
    readers = {name: load_task(record.plugin, record.shared).answer.read for name, record in records.items()}
    binary = {name: all(item.answer in (0, 1) for item in run.items(name)) for name in records}
    cells = table.answers("answer")
    corrected: dict[str, dict[str, Any]] = {}
    for row, task, item in _located(run, table):
        try:
            if binary[task] and cells[row].casefold() not in YES_NO:
                raise ValueError("is not 0 or 1, or yes or no")
            if binary[task]:
                answer = type(item.answer)(YES_NO[cells[row].casefold()])
            elif cells[row]:
                answer = readers[task](cells[row], {**records[task].shared, **item.inputs})
            else:
                raise ValueError("is empty")
        except ValueError as error:
            raise table.fault(row, "answer", str(error)) from None
        if corrected.setdefault(task, {}).setdefault(item.id, answer) != answer:
            raise table.fault(row, "answer", f"differs from an earlier row for {item.id}")
    return corrected
