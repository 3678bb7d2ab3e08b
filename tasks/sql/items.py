"""From a source to questions whose answers come from the snapshot that the model will query."""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from math import isclose
from pathlib import Path
from typing import Any

from ai4fire.errors import InputError, some
from ai4fire.scoring.values import abstains
from ai4fire.task import Inputs, Item, ItemSet

from . import snapshot
from .answers import normal_name
from .candidates import Candidate
from .families import FAMILIES, Family
from .notes import Outcome, family_notes
from .options import SqlOptions
from .schema import COLUMNS, TABLE
from .selection import PUBLISHED_COUNT, Selector
from .tallies import Tallies, tally
from .wording import question

# Where the whole 6th edition has rows whose year and date disagree. An extract may not show it.
PUBLISHED_EXCLUSIONS = {("FL", year) for year in range(2003, 2010)} | {("OR", y) for y in (1993, 1994, 2009, 2010)}
WHOLE_EDITION = 1_880_000  # rows in the 4th, the smaller
NO_NAMES = ("", "UNNAMED", "NO NAME", "NONAME", "NONE", "NA", "UNK")


def make_item(item_id: str, family: Family, parameters: Inputs, answer: Any, options: Sequence[str] | None) -> Item:
    inputs = {
        "family": family.name,
        "parameters": parameters,
        "question": question(family.name, parameters),
        "answer_type": family.answer_type,
        "options": options,
    }
    meta = {
        "family": family.name,
        "tier": family.tier,
        "state": parameters.get("state", answer),
        "reference_query": family.reference_query(parameters),
    }
    return Item(item_id, family.name, inputs, answer, meta)


def shared_inputs(
    name: str | None, columns: Collection[str], years: Sequence[int], options: SqlOptions
) -> dict[str, Any]:
    return {
        "snapshot": name,
        "extract": False,
        "table": TABLE,
        "years": list(years),
        "columns": [{"name": column, **COLUMNS[column]._asdict()} for column in columns],
        "max_tool_calls": options.max_tool_calls,
        "query_seconds": options.query_seconds,
    }


def questions(source: Path, options: SqlOptions) -> ItemSet:
    frozen = snapshot.freeze(source)
    items: list[Item] = []
    outcomes = []
    with snapshot.connect(frozen.name) as database:
        tallies = tally(database, frozen.columns)
        years = sorted({year for _, year in tallies})
        excluded = set(map(tuple, frozen.wrong_years)) | (PUBLISHED_EXCLUSIONS if frozen.sixth_edition else set())
        records = sum(counted.records for counted in tallies.values())
        notes = [f"The snapshot holds {records:,} fires of {years[0]} to {years[-1]}.", *frozen.notes]
        if left_out := sorted(excluded & set(tallies)):
            places = some(f"{state} {year}" for state, year in left_out)
            notes.append(f"No question touches {places}: FIRE_YEAR and DISCOVERY_DATE can disagree there.")
        for family in FAMILIES.values():
            if family.needs and family.needs not in frozen.columns:
                outcomes.append(Outcome(family, absent=family.needs))
                continue
            selector = Selector(family, options.per_family, _answerer(database, family), options.seed)
            chosen, outcome = _choose(selector, tallies, excluded)
            if options.seed is not None:
                public, _ = _choose(replace(selector, count=PUBLISHED_COUNT, seed=None), tallies, excluded)
                outcome = replace(outcome, reused=sum(one in public for one in chosen))
            items += _family_items(database, selector, chosen, set(map(tuple, frozen.wrong_days)))
            outcomes.append(outcome)
    notes += family_notes(outcomes, options.per_family)
    if not items:
        raise InputError(f"{source}: its {records:,} fires are too few for any question. Give a larger extract.")
    shared = shared_inputs(frozen.name, frozen.columns, (years[0], years[-1]), options)
    return ItemSet(items, shared | {"extract": records < WHOLE_EDITION}, notes, training=items)


def _choose(selector: Selector, tallies: Tallies, excluded: set[tuple[str, int]]) -> tuple[list[Candidate], Outcome]:
    family = selector.family
    chosen, guards = selector.select(one for one in family.candidates(tallies) if not one.touches(excluded))
    if widened := len(chosen) < selector.count and family.wider:
        chosen, guards = selector.select(one for one in widened(tallies) if not one.touches(excluded))
    return chosen, Outcome(family, len(chosen), guards, widened=bool(widened))


def _answerer(database: sqlite3.Connection, family: Family) -> Callable[[Candidate], Any]:
    @cache
    def answer(candidate: Candidate) -> Any:
        (value,) = database.execute(family.reference_query(family.parameters(candidate))).fetchone()
        # A name like UNKNOWN reads as an abstention, and a count of 0 is also what a wrong date filter returns.
        if family.answer_type == "string" and (abstains(value) or normal_name(value) in NO_NAMES):
            return None
        return None if family.answer_type == "integer" and not value else value

    return answer


def _family_items(
    database: sqlite3.Connection, selector: Selector, chosen: Sequence[Candidate], wrong_days: set[tuple[str, int]]
) -> list[Item]:
    family, options = selector.family, None
    if family.options:
        options = [value for (value,) in database.execute(f"SELECT DISTINCT {family.options} FROM {TABLE} ORDER BY 1")]
    draw = "" if selector.seed is None else f"-seed{selector.seed}"
    items = []
    for number, candidate in enumerate(chosen, 1):
        item_id = f"tooluse-{family.name}-{number:02}{draw}"
        items.append(make_item(item_id, family, family.parameters(candidate), selector.answer(candidate), options))
        if family.detail == "season" and candidate.touches(wrong_days):
            items[-1].flags = ["DISCOVERY_DOY and DISCOVERY_DATE disagree on some rows"]
    return items


def restore_snapshot(stored: ItemSet, arms: Sequence[str], source: Callable[[], Path], _options: SqlOptions) -> None:
    """Put the snapshot back if a tool arm is to be asked, and never one that would give other answers."""
    name = stored.shared["snapshot"]
    if set(arms) <= {"bare"} or (name and snapshot.present(name)):
        return
    path = source()
    frozen = snapshot.freeze(path)
    advice = "Name the file that they were built from as the source."
    if name and frozen.name != name:
        raise InputError(f"{path}: is not the database that these questions were built on. {advice}")
    with snapshot.connect(frozen.name) as database:
        for item in stored.items:
            family = FAMILIES[item.inputs["family"]]
            able = not family.needs or family.needs in frozen.columns
            row = able and database.execute(family.reference_query(item.inputs["parameters"])).fetchone()
            if not _same(found := row[0] if row else None, item.answer):
                raise InputError(f"{path}: gives {found!r} for {item.id}, whose answer is {item.answer!r}. {advice}")
    stored.shared["snapshot"] = frozen.name
    stored.shared["columns"] = [column for column in stored.shared["columns"] if column["name"] in frozen.columns]


def _same(found: Any, answer: Any) -> bool:
    if isinstance(found, float):  # the last digit of a rounded sum depends on the order of the rows
        return isclose(found, answer, abs_tol=0.100001)
    return normal_name(str(found)) == normal_name(str(answer))
