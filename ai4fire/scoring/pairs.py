"""Which entries are contrasted, and in which family of tests."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from ai4fire.data.plugins import base_arm
from ai4fire.scoring.sheet import Entry, Sheet
from ai4fire.store.schema import System

POOLED = "(all models)"
POOLED_FROM = 0.9  # of the items that the fullest model of an arm has
AGAINST_COMPARATORS = "against comparators"


class Pair(NamedTuple):
    this: Entry
    that: Entry
    family: str


def versus_arm(sheet: Sheet, arm: str, arms: set[str | None]) -> str | None:
    """The arm that another is measured from. A user's `grounded-mine` goes with `bare-mine` if there is one."""
    base = base_arm(sheet.task, arm)
    versus = sheet.task.arms[base].versus if base else "bare"
    choices = [versus] if base in (arm, None) else [versus + arm.removeprefix(base or ""), base]
    return next((choice for choice in choices if choice in arms and choice != arm), None)


def usual_pairs(sheet: Sheet) -> list[Pair]:
    models = [entry for entry in sheet.entries if entry.arm]
    comparators = [entry for entry in sheet.entries if not entry.arm]
    by_system: dict[str, dict[str | None, Entry]] = {}
    for entry in models:
        by_system.setdefault(entry.system.name, {})[entry.arm] = entry
    arms = [
        Pair(entry, own[versus], f"{entry.arm} minus {versus}")
        for entry in models
        for own in [by_system[entry.system.name]]
        if (versus := versus_arm(sheet, entry.arm or "", set(own)))
    ]
    against = [Pair(entry, comparator, AGAINST_COMPARATORS) for entry in models for comparator in comparators]
    among = [] if models else [Pair(this, that, "among comparators") for that, this in combinations(comparators, 2)]
    return [*arms, *against, *among, *(_pooled(sheet, arms + against) if sheet.rules.pooled else ())]


def too_unfinished_to_pool(sheet: Sheet, entry: Entry) -> bool:
    """One model that stopped early would cut all the others down to its few items."""
    most = max(each.present.sum() for each in sheet.entries if each.arm == entry.arm)
    return bool(entry.arm and entry.failed and entry.present.sum() < POOLED_FROM * most)


def _pooled(sheet: Sheet, pairs: list[Pair]) -> Iterator[Pair]:
    """The mean over models, on the items that all of them have. Models are averaged within an item, like repeats."""
    groups: dict[tuple[str | None, ...], list[Pair]] = {}
    apart = {each for each in sheet.entries if each.listed_apart or too_unfinished_to_pool(sheet, each)}
    for pair in pairs:
        this, that, _ = pair
        scored = (this.present & that.present).any()
        if scored and this.system.kind != "outside" and apart.isdisjoint((this, that)):
            groups.setdefault((this.arm, that.arm, None if that.arm else that.name), []).append(pair)
    for group in groups.values():
        if len(group) > 1:
            these, those = [pair.this for pair in group], [pair.that for pair in group]
            yield Pair(_together(sheet, these), _together(sheet, those) if those[0].arm else those[0], "pooled")


def _together(sheet: Sheet, entries: list[Entry]) -> Entry:
    # Repeat by repeat, so that a failed call never puts two models' answers into one ranking.
    marks = [
        [mark for repeat in zip(*own, strict=False) for mark in repeat]
        for own in zip(*(entry.marks for entry in entries), strict=True)
    ]
    system = System(sheet.record.name, POOLED, "model", {"models": len(entries)})
    return Entry(system, entries[0].arm, marks, failed=sum(entry.failed for entry in entries))
