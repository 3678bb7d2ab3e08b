"""An item set as `Data`: a field is a key of `meta` or `inputs`, with dots for nesting, and the label is `answer`."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Data, Finding
from ai4fire.auditing.loader import SKIPPED, as_record, load_check, run_checks, with_defaults
from ai4fire.errors import InputError
from ai4fire.task import Inputs, Item, ItemSet, Task

Render = Callable[[Item, str], str]


def audit_items(
    task: Task, item_set: ItemSet, render: Render, arms: Sequence[str] | None = None
) -> list[dict[str, Any]]:
    """The checks that precede a run. `render(item, arm)` gives a prompt's text; `arms` defaults to all."""
    return [as_record(finding) for finding in item_findings(task, item_set, render, arms)]


def item_findings(
    task: Task, item_set: ItemSet, render: Render, arms: Sequence[str] | None = None, source: Path | None = None
) -> list[Finding]:
    """With `source`, also the checks that read it, and every image in place of a sample."""
    items = item_set.items

    @cache
    def values(name: str) -> list[Any]:
        return [_field(item, name) for item in items]

    @cache
    def column(name: str) -> Column:
        return Column.of_values(name, values(name))

    data = Data(
        size=len(items),
        inputs=list(dict.fromkeys(name for item in items for name in _scalars(item.inputs))),
        column=column,
        values=values,
        row_id=lambda row: items[row].id,
        label="answer",
        groups=Column.of_values("cluster", [f"#{item.cluster}" for item in items]).codes,
        group=task.cluster_unit,
        source=source,
        items=items,
        arms=list(task.arms if arms is None else arms),
        render=render,
    )
    return run_checks(data, with_defaults("items", task.audits)) if items else []


def source_findings(task: Task, source: Path, unbuilt: InputError) -> list[Finding]:
    """What can be said of a source that gives no items. If nothing can, the build's error stands."""
    audits = [audit for audit in task.audits if load_check(audit.check).reads_source]
    findings = run_checks(Data(source=source), audits)
    if sum(finding.detail == SKIPPED for finding in findings) >= len(audits):
        raise unbuilt
    message = f"Only the source was checked, since no items could be built. {unbuilt}"
    return [Finding("hazard", None, message, "Complete the source, and audit it again.", check="build"), *findings]


def _field(item: Item, name: str) -> Any:
    if name == "answer":
        return item.answer
    value = _reach(item.meta, name)
    return _reach(item.inputs, name) if value is None else value


def _reach(fields: Any, name: str) -> Any:
    if not isinstance(fields, dict):
        return None
    if name in fields or "." not in name:
        return fields.get(name)
    outer, inner = name.split(".", 1)
    return _reach(fields.get(outer), inner)


def _scalars(inputs: Inputs, prefix: str = "") -> Iterator[str]:
    for name, value in inputs.items():
        if isinstance(value, dict):
            yield from _scalars(value, f"{prefix}{name}.")
        elif not isinstance(value, list | tuple):
            yield f"{prefix}{name}"
