"""From runs of fire days to the items that are scored, and the past that analogues and the regressor may use."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ai4fire.errors import InputError, some
from ai4fire.task import Item, ItemSet

from .analogues import WIDENING, Archive
from .options import StaffingOptions
from .report import HISTORY_DAYS, SHOWN, Pair, moves
from .source import Run, read_runs

DAYS_PER_RUN = 6
NO_ANALOGUES = "no analogues"


def fire_days(source: Path, options: StaffingOptions) -> ItemSet:
    runs, notes = read_runs(source, options)
    try:
        long_runs = _long_runs(source, runs, options)
    except InputError as error:  # dropped reports may be the cause
        raise InputError(" ".join([str(error), *notes])) from None
    pool = [Pair(run, at) for run in long_runs for at in _positions(len(run), options)]
    targets = defaultdict(list)
    for pair in pool:
        targets[pair.today["incident_id"]].append(round(pair.tomorrow["personnel"]))
    items = [_item(pair, fmean(targets[pair.today["incident_id"]])) for pair in _draw(pool, options)]
    past = unscored_pairs(runs, items, options)
    ground(items, past, options)
    notes += [*_analogue_notes(items, past), *coverage_notes(items)]
    shared: dict[str, Any] = {}
    if options.columns is not None:
        shared["own_fields"] = [name for name in SHOWN if any(item.inputs[name] is not None for item in items)]
        if absent := [name for name in SHOWN if name not in shared["own_fields"]]:
            notes.append(f"Reported for no item: {', '.join(absent)}.")
    if all(NO_ANALOGUES in item.flags for item in items):
        shared["ungrounded"] = True
    return ItemSet(items, shared, notes, training=past)


def _in_scope(run: Run, options: StaffingOptions) -> bool:
    in_years = not options.years or options.years[0] <= run[0]["start_year"] <= options.years[1]
    return in_years and run[0]["state"] not in options.exclude_states


def _long_runs(source: Path, runs: Sequence[Run], options: StaffingOptions) -> list[Run]:
    years = sorted({run[0]["start_year"] for run in runs})
    if options.years and not any(options.years[0] <= year <= options.years[1] for year in years):
        raise InputError(
            f"{source}: no incident started in {options.years[0]}-{options.years[1]}. "
            f"For the years that it holds, set the option `years: [{years[0]}, {years[-1]}]`."
        )
    if not (in_scope := [run for run in runs if _in_scope(run, options)]):
        states = some(options.exclude_states)
        raise InputError(
            f"{source}: every incident of these years is in {states}. Set the option `exclude_states: []`."
        )
    if (longest := max(map(len, in_scope))) < options.min_run:
        advice = f"Set the option `min_run: {longest}`" if longest > 1 else "The task needs a report for each day"
        raise InputError(
            f"{source}: no incident has reports on {options.min_run} days in a row; the most is {longest}. {advice}."
        )
    return [run for run in in_scope if len(run) >= options.min_run]


def _positions(length: int, options: StaffingOptions) -> list[int]:
    """Evenly spaced, from the first day with a full history to the last that has a next day."""
    first, last, steps = min(HISTORY_DAYS - 1, length - 2), length - 2, max(DAYS_PER_RUN, options.per_incident) - 1
    steps = min(steps, max(last - first, 1))
    return sorted({first + step * (last - first) // steps for step in range(steps + 1)})


def _draw(pool: Sequence[Pair], options: StaffingOptions) -> list[Pair]:
    """One generator serves all years in turn, as in the paper."""
    generator, drawn = random.Random(options.seed), list[Pair]()
    for year in sorted({pair.today["start_year"] for pair in pool}):
        candidates = [pair for pair in pool if pair.today["start_year"] == year]
        generator.shuffle(candidates)
        seen: Counter[str] = Counter()
        allowed = []
        for pair in candidates:
            seen[pair.today["incident_id"]] += 1
            if seen[pair.today["incident_id"]] <= options.per_incident:
                allowed.append(pair)
        drawn += allowed[: options.per_year]
    return drawn


def _item(pair: Pair, fire_mean: float) -> Item:
    day = pair.today
    about = {name: day[name] for name in ("incident_name", "state", "cause")}
    about |= {"year": day["start_year"], "day_of_run": pair.position + 1, "run_length": len(pair.run)}
    item_id = f"alloc-{day['incident_id']}-{day['report_date']}"
    return staffing_item(item_id, day["incident_id"], pair.report, round(pair.tomorrow["personnel"]), fire_mean, about)


def staffing_item(
    item_id: str, incident: str, report: dict[str, Any], target: float, fire_mean: float, about: dict[str, Any]
) -> Item:
    today = report["personnel_today"]
    change = "stable" if not moves(today, target) else "rising" if target > today else "falling"
    doubts = {
        "personnel rounds to zero": min(today, target) == 0,
        "containment over 100%": (report.get("percent_contained") or 0) > 100,
    }
    meta = {**about, "fire_mean": max(fire_mean, 1.0), "change": change}
    return Item(item_id, incident, report, target, meta, [doubt for doubt, holds in doubts.items() if holds])


def unscored_pairs(runs: Sequence[Run], items: Sequence[Item], options: StaffingOptions) -> list[Pair]:
    """Every day pair of the unscored incidents; under the published options, of the earlier and Californian ones."""
    scored = {item.cluster for item in items}
    others = [run for run in runs if run[0]["incident_id"] not in scored]
    if options.published and options.years:
        first_year, states = options.years[0], options.exclude_states
        others = [run for run in others if run[0]["start_year"] < first_year or run[0]["state"] in states] or others
    return [Pair(run, at) for run in others for at in range(len(run) - 1)]


def ground(items: Sequence[Item], past: Sequence[Pair], options: StaffingOptions) -> None:
    archive = Archive(past, widen=not options.published, match_day_of_run=options.match_day_of_run)
    for item in items:
        archive.ground(item)
        if not all(found["days"] for found in item.inputs["retrieved"].values()):
            item.flags = [*item.flags, NO_ANALOGUES]


def _analogue_notes(items: Sequence[Item], past: Sequence[Pair]) -> list[str]:
    incidents = len({pair.today["incident_id"] for pair in past})
    notes = [f"Analogues come from {len(past):,} day pairs of {incidents:,} unscored incidents."]
    found = [item.inputs["retrieved"]["v1"] for item in items]
    if widened := sum(bool(each["days"]) and len(each["bands"]) < len(WIDENING["v1"][0]) for each in found):
        notes.append(f"Widened the bands for {widened:,} of {len(items):,} items, which had too few analogues.")
    if lacking := sum(NO_ANALOGUES in item.flags for item in items):
        notes.append(
            f"Flagged {lacking:,} of {len(items):,} items that have no analogue. "
            "They come from earlier, unscored fires: name only the later seasons in `years`, or lower `per_year`."
        )
    return notes


def coverage_notes(items: Sequence[Item]) -> list[str]:
    """The fields that most prompts go without, and two that may say one thing twice.

    The coverage audit warns of a field that is always empty or always a copy, so those get no note.
    """
    filled = {name: sum(item.inputs[name] is not None for item in items) for name in SHOWN}
    sparse = [f"{name} ({count:,})" for name, count in filled.items() if 0 < count < len(items) / 2]
    notes = [f"Reported for under half of the {len(items):,} items: {', '.join(sparse)}."] if sparse else []
    costs = [(item.inputs["cost_to_date"], item.inputs["projected_final_cost"]) for item in items]
    equal = sum(spent is not None and spent == projected for spent, projected in costs)
    if equal > len(items) / 2 and any(spent != projected for spent, projected in costs):
        notes.append(f"The projected final cost only repeats the cost to date in {equal:,} of {len(items):,} items.")
    return notes
