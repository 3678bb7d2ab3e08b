"""The AI4Fire release's `task-allocation` folder as items and values."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ai4fire.data.cells import YES_NO
from ai4fire.data.released import read_released
from ai4fire.errors import InputError, some
from ai4fire.task import Inputs, Item, ItemSet, Paper

from .analogues import WIDENING, analogue_id, attach
from .items import coverage_notes, ground, staffing_item, unscored_pairs
from .options import StaffingOptions
from .report import SHOWN, day_after
from .source import read_runs

_ID_PREFIX, _DATE_LENGTH = "alloc-", len("2015-08-19")


def _by_id(path: Path) -> dict[str, Inputs]:
    return dict(read_released(path, lambda row: (row["item_id"], row))) if path.is_file() else {}


def _report(context: Inputs) -> dict[str, Any]:
    report = {name: context.get(name) for name in (*SHOWN, "acres_last_days")}
    report |= {name: str(report[name]).lower() for name in ("growth_potential", "terrain") if report[name]}
    if (evacuating := YES_NO.get(str(report["evacuation_in_progress"]).lower())) is not None:
        report["evacuation_in_progress"] = "yes" if evacuating else "no"
    return report | {"personnel_last_days": [round(count) for count in context["personnel_last_days"]]}


def _item(scored: Inputs, released: Inputs | None) -> Item:
    """A response row holds all that scoring needs. The item file adds what prompts need."""
    item_id = scored["item_id"]
    incident, day = item_id[len(_ID_PREFIX) : -_DATE_LENGTH - 1], item_id[-_DATE_LENGTH:]
    report = {"report_date": day, "target_date": day_after(day), "personnel_today": round(scored["persistence"])}
    about: dict[str, Any] = {"year": int(incident[:4])}
    if released:
        report |= _report(released["context"])
        about |= {name: released[name] for name in ("incident_name", "state", "day_of_run", "run_length")}
        about["cause"] = released["context"].get("cause")
    return staffing_item(item_id, incident, report, round(scored["target"]), scored["fire_mean"], about)


def _items(folder: Path, responses: Sequence[Inputs]) -> ItemSet:
    released, draws = _by_id(folder / "items-v1.jsonl"), _by_id(folder / "rule-v2-draws.jsonl")
    scored = {row["item_id"]: row for row in responses if row.get("fire_mean") is not None}
    if not scored:
        raise InputError(f"{folder}: no response holds a fire_mean, so these are not staffing responses.")
    try:
        items = {name: _item(scored[name], released.get(name)) for name in released or scored if name in scored}
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: an item is not in the release's layout ({error!r}).") from None
    for row in (*responses, *draws.values()):
        if row.get("analogue_ids") and (item := items.get(row["item_id"])):
            nearest = draws.get(item.id, {}).get("analogue_ids")
            rule = "v2" if "v2" in str(row.get("rule")) or row["analogue_ids"] == nearest else "v1"
            item.meta.setdefault("analogue_ids", {})[rule] = row["analogue_ids"]
            if row.get("median_ratio_displayed") is not None:
                item.inputs["retrieved"] = {"v2": {"median_ratio": float(row["median_ratio_displayed"])}}
    return ItemSet(list(items.values()), notes=coverage_notes(list(items.values())) if released else [])


def restore_analogues(
    stored: ItemSet, arms: Sequence[str], source: Callable[[], Path], options: StaffingOptions
) -> None:
    """The release names its analogues but leaves their numbers in ICS-209-PLUS."""
    if arms and any("personnel_last_days" not in item.inputs for item in stored.items):
        raise InputError("These staffing items were imported without items-v1.jsonl, so there is no report to show.")
    lacking = [item for item in stored.items if "days" not in item.inputs.get("retrieved", {}).get("v1", {})]
    if not lacking or not any(arm.startswith("grounded") for arm in arms):
        return
    path = source()
    past = unscored_pairs(read_runs(path, options)[0], stored.items, options)
    known = {analogue_id(pair): pair for pair in past}
    named = {item.id: dict(item.meta.get("analogue_ids", {})) for item in lacking}
    if absent := [name for rules in named.values() for names in rules.values() for name in names if name not in known]:
        raise InputError(
            f"{path}: lacks the release's analogues {some(absent, most=2)}. Use the whole ICS-209-PLUS table."
        )
    ground(lacking, past, options)
    for item in lacking:
        for rule, names in named[item.id].items():
            attach(item, rule, [known[name] for name in names], WIDENING[rule][0])


PAPER = Paper("task-allocation", _items, lambda row: row.get("prediction"))
