"""One task's stored attempts, read into values under a protocol's rules."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np

from ai4fire.data.plugins import base_arm, load_task
from ai4fire.scoring.answers import parse
from ai4fire.store.reader import Run
from ai4fire.store.schema import Attempt, System, TaskRecord
from ai4fire.task import Array, Inputs, Item, Status, Task

MOST_FALLBACKS = 0.05
NO_FACTS: Inputs = {}
Protocol = Literal["default", "paper"]


@dataclass(frozen=True)
class Rules:
    """How to score. The defaults are those of `ai4fire score`."""

    protocol: Protocol = "default"
    seed: int = 0
    metrics: Sequence[str] = ()  # none: all
    by: Sequence[str] = ()
    cluster: str | None = None
    pooled: bool = False
    without_flagged: bool = False
    exclude: Mapping[str, Collection[str]] = field(default_factory=dict)  # task -> item ids
    answers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # task -> item id -> corrected answer


class Mark(NamedTuple):
    """One scored attempt."""

    status: Status
    value: Any  # without an answer: the task's fallback, or None
    facts: Inputs


@dataclass(eq=False)
class Entry:
    """One system in one arm."""

    system: System
    arm: str | None
    marks: list[list[Mark]]  # by item, then by repeat; failed calls have none
    failed: int = 0
    prompts: dict[int, str] = field(default_factory=dict)  # by item, a hash of how it was asked
    published: Entry | None = None  # an imported system under the paper's rules
    falls_back: bool = False

    @property
    def name(self) -> str:
        return f"{self.system.name} ({self.arm})" if self.arm else self.system.name

    @cached_property
    def repeats(self) -> Array:
        return np.fromiter(map(len, self.marks), int, len(self.marks))

    @cached_property
    def present(self) -> Array:
        return self.repeats > 0

    @cached_property
    def answered(self) -> Array:
        return np.array([{mark.status for mark in marks} == {"answered"} for marks in self.marks])

    @cached_property
    def statuses(self) -> Counter[str]:
        return Counter(mark.status for marks in self.marks for mark in marks)

    @property
    def fallbacks(self) -> int:
        return (self.statuses.total() - self.statuses["answered"]) * self.falls_back

    @property
    def listed_apart(self) -> bool:
        return self.fallbacks > MOST_FALLBACKS * self.statuses.total()


@dataclass
class Sheet:
    task: Task
    record: TaskRecord
    rules: Rules
    items: list[Item]  # by id, so that no result depends on the order of rows
    systems: dict[str, System]
    entries: list[Entry] = field(default_factory=list)
    excluded: int = 0

    def inputs(self, row: int) -> Inputs:
        return self.record.shared | self.items[row].inputs

    @cached_property
    def flagged(self) -> Array:
        doubted = flagged_ids(self.record, self.items)
        return np.array([item.id in doubted for item in self.items], bool)

    def fields(self) -> set[str]:
        names = {name for item in self.items for name, value in (item.inputs | item.meta).items() if value is not None}
        return names | {"item", "cluster", "flagged"}

    def field(self, name: str) -> list[Any] | None:
        """Each item's value for `--by` or `--cluster`; None if no item has the field."""
        own = {"item": [item.id for item in self.items], "cluster": [item.cluster for item in self.items]}
        values = [item.meta.get(name, item.inputs.get(name)) for item in self.items]
        if any(value is not None for value in values):
            return values
        return self.flagged.tolist() if name == "flagged" else own.get(name)

    @cached_property
    def cluster_field(self) -> str | None:
        published = self.task.paper.cluster if self.rules.protocol == "paper" and self.task.paper else None
        return next((name for name in (self.rules.cluster, published) if name and self.field(name)), None)

    @property
    def cluster_unit(self) -> str:
        return (self.cluster_field or self.task.cluster_unit).replace("_", " ")

    @cached_property
    def clusters(self) -> Array:
        """Each item's cluster, numbered in the order of their names. One that lacks the field keeps its own."""
        names = [item.cluster for item in self.items]
        if self.cluster_field and (given := self.field(self.cluster_field)):
            names = [f"\t{own}" if value in (None, "") else str(value) for own, value in zip(names, given, strict=True)]
        numbers: Array = np.unique(names, return_inverse=True)[1]
        return numbers

    @property
    def cluster_count(self) -> str:
        return f"{self.clusters.max() + 1:,}" + f" by {self.cluster_unit}" * (self.cluster_unit != "cluster")

    def asked(self, arm: str | None) -> Array:
        """The items that an arm is meant to cover."""
        base = arm and (base_arm(self.task, arm) or arm)
        return np.array([not base or item.arms is None or base in item.arms for item in self.items], bool)


def flagged_ids(record: TaskRecord, items: Iterable[Item]) -> set[str]:
    found = {id for finding in record.findings if finding.get("flags_items") for id in finding["ids"]}
    return found | {item.id for item in items if item.flags}


def read_attempt(task: Task, attempt: Attempt, inputs: Inputs, protocol: Protocol = "default") -> tuple[Status, Any]:
    """An attempt's status and value. The paper's protocol trusts the value that an imported row stored."""
    if attempt.error:
        return "failed", None
    released = bool(attempt.facts and "released" in attempt.facts)
    if attempt.text is not None and attempt.arm and not (released and protocol == "paper"):
        return parse(task.answer, attempt.text, inputs, cut_off=attempt.cut_off)
    if attempt.value is None:
        return "abstained" if attempt.text is None else "truncated" if attempt.cut_off else "unparsed", None
    return ("abstained", None) if released and attempt.value == "abstained" else ("answered", attempt.value)


def load_sheet(run: Run, name: str | None, rules: Rules) -> Sheet:
    record = run.task(name)
    stored = sorted(run.items(record.name), key=lambda item: item.id)
    left_out = {*rules.exclude.get(record.name, ()), *(flagged_ids(record, stored) if rules.without_flagged else ())}
    items = [item for item in stored if item.id not in left_out]
    corrected = rules.answers.get(record.name, {})
    for item in items:
        item.answer = corrected.get(item.id, item.answer)
    sheet = Sheet(load_task(record.plugin, record.shared), record, rules, items, run.systems(record.name))
    sheet.excluded = len(stored) - len(items)
    rows = {item.id: row for row, item in enumerate(items)}
    for (system, arm), group in groupby(run.attempts(record.name), lambda attempt: (attempt.system, attempt.arm)):
        attempts = [(rows[attempt.item_id], attempt) for attempt in group if attempt.item_id in rows]
        if attempts:
            sheet.entries.append(entry := _entry(sheet, sheet.systems[system], arm, attempts, rules.protocol))
            if entry.system.kind == "imported" and rules.protocol == "default":
                entry.published = _entry(sheet, entry.system, arm, attempts, "paper")
    systems, arms = list(sheet.systems), {arm: index for index, arm in enumerate(sheet.task.arms)}
    order = {name: index for index, name in enumerate(systems)}
    sheet.entries.sort(key=lambda each: (not each.arm, order[each.system.name], arms.get(each.arm or "", len(arms))))
    return sheet


def _entry(
    sheet: Sheet, system: System, arm: str | None, attempts: list[tuple[int, Attempt]], protocol: Protocol
) -> Entry:
    task, inputs = sheet.task, sheet.inputs
    paper = task.paper if protocol == "paper" else None
    fallback = None if paper else task.fallback
    entry = Entry(system, arm, [[] for _ in sheet.items], falls_back=bool(fallback))
    for row, attempt in attempts:
        if paper and system.kind == "imported" and attempt.repeat:
            continue  # the paper's tables rest on its main run alone
        status, value = read_attempt(task, attempt, inputs(row), protocol)
        # The paper scored its failed calls. Ours are asked again.
        if status == "failed" and not (paper and system.kind == "imported"):
            entry.failed += 1
        elif status == "answered" or not (paper and paper.drops_unanswered):
            value = fallback(inputs(row)) if fallback and status != "answered" else value
            entry.marks[row].append(Mark(status, value, attempt.facts or NO_FACTS))
            if attempt.prompt:
                entry.prompts[row] = attempt.prompt.partition(":")[0]
    return entry
