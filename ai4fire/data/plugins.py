"""Finding tasks through their entry points."""

import logging
import sys
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from traceback import extract_tb

from ai4fire.data.guards import faults, guarded
from ai4fire.errors import InputError, some, suggest
from ai4fire.task import Inputs, Task

log = logging.getLogger("ai4fire")


@cache
def _entries() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group="ai4fire.tasks"):
        found.setdefault(entry.name, []).append(entry)
    return found


def task_names() -> list[str]:
    return sorted(_entries())


def task_file(name: str) -> Path:
    """The module that defines a loaded task."""
    return Path(sys.modules[_entries()[name][0].module].__file__ or "")


def load_task(name: str, shared: Inputs | None = None) -> Task:
    """The installed task; with an item set's shared inputs, as that item set needs it."""
    task = _installed(name)
    task = replace(task, prompts=task.prompts or task_file(name).with_name("prompts"))
    task = task.tailor(task, shared) if task.tailor and shared is not None else task
    if fault := next(faults(task), None):
        raise InputError(f"{task_file(name)}: {fault}")
    return guarded(task)


def working_tasks() -> list[Task]:
    """Every task that loads. One broken plugin does not take the others with it."""
    tasks = []
    for name in task_names():
        try:
            tasks.append(load_task(name))
        except InputError as error:
            log.error("%s", error)
    return tasks


def base_arm(task: Task, arm: str) -> str | None:
    """The task's arm that a name stands for: itself, or `grounded` for a user's own `grounded-mine`."""
    return max((name for name in task.arms if f"{arm}-".startswith(f"{name}-")), key=len, default=None)


def _installed(name: str) -> Task:
    if name not in _entries():
        hint = "If it comes from another package, install that here."
        raise InputError(f"No task named '{name}' is installed. {suggest(name, task_names())} {hint}")
    entry, *others = _entries()[name]
    if others:
        values = some(each.value for each in (entry, *others))
        raise InputError(f"Several installed tasks are named '{name}': {values}. Rename or uninstall one.")
    try:
        task = entry.load()
    except Exception as error:
        frames = [each for each in extract_tb(error.__traceback__) if each.name == "<module>"]
        place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"The task {name} ({entry.value}) failed to load{place}. {cause}") from error
    if not isinstance(task, Task):
        raise InputError(f"The entry point {name} = '{entry.value}' must lead to a `Task`, as 'module:task' does.")
    if task.name != name:
        raise InputError(f"The entry point of {entry.value} is named '{name}', its task '{task.name}'. Use one name.")
    return task
