"""An item for each zone and day of the test years. Those that language models are asked carry the forecasts."""

import calendar
from collections import Counter
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ai4fire.data.hashing import digest
from ai4fire.task import Array, Item, ItemSet

from .options import RiskOptions

if TYPE_CHECKING:
    from .source import History
    from .systems import Systems


def zone_days(source: Path, options: RiskOptions) -> ItemSet:
    from .evidence import zone_evidence
    from .selection import asked_rows
    from .source import read_history
    from .systems import Systems

    history = read_history(source, options)
    panel, asked, systems = history.panel, asked_rows(history, options), Systems(history, options)
    zones, dates = np.unique(panel.zone[asked]), panel.date[asked]
    span = f"{len(zones)} zones from {dates.min()} to {dates.max()}"
    panel.notes.append(f"Before any limit, the FARS sample is {len(asked):,} zone-days: {span}.")
    if panel.generated:
        panel.notes.append("The panel is generated sample data: no real place, fire or forecast.")
    items = _items(history, options.block_days)
    _brief([items[row] for row in asked], asked, systems, options.seed)
    shared = {
        "outcomes": list(panel.outcomes),
        "resources": options.resources,
        "has_expert": history.expert is not None,
        "forecaster": systems.forecaster,
        "cuts": {name: cuts.tolist() for name, cuts in history.cuts.items()},
        "evidence": zone_evidence(systems, zones, options.seed),
    }
    return ItemSet(list(items.values()), shared, panel.notes, systems)


def _items(history: History, block_days: int) -> dict[int, Item]:
    from ai4fire.signals.intervals import date_blocks

    panel, rows = history.panel, np.flatnonzero(history.test)
    rows = rows[np.lexsort((panel.zone[rows], panel.date[rows]))]
    starts: dict[int, str] = {}
    items = {}
    for row, block in zip(rows.tolist(), date_blocks(panel.date[rows], block_days).tolist(), strict=True):
        zone, date = panel.zones[panel.zone[row]], str(panel.date[row])
        load = {name: None if isnan(values[row]) else float(values[row]) for name, values in panel.outcomes.items()}
        meta = {"zone": zone, "year": int(date[:4]), "month": date[:7], "fars_sample": False}
        items[row] = Item(
            f"{zone}@{date}", starts.setdefault(block, date), {"zone": zone, "date": date}, load, meta, arms=()
        )
    return items


def _brief(items: list[Item], rows: Array, systems: Systems, seed: int) -> None:
    from .evidence import day_drivers

    history = systems.history
    until = str(history.panel.date[history.train | history.validation].max())
    for item, row, drivers in zip(items, rows, day_drivers(systems, rows, seed), strict=True):
        item.arms = None
        item.meta |= {"fars_sample": True, "evidence_until": until}
        item.inputs |= {
            "month_name": calendar.month_name[int(item.inputs["date"][5:7])],
            "levels": {name: int(model.levels[row]) for name, model in systems.forecasts.items()},
            "expert_level": None if history.expert is None else int(history.expert[row]),
            "drivers": drivers,
        }


def whole_dates(items: list[Item], limit: int, seed: int) -> list[Item]:
    """Ask about fewer dates, but each in all its zones: date effects compare zones. Comparators keep every item."""
    sizes = Counter(item.inputs["date"] for item in items if item.arms is None)
    dates = sorted(sizes, key=lambda date: digest(seed, date))
    fitting = int(np.searchsorted(np.cumsum([sizes[date] for date in dates]), limit, "right"))
    dropped = set(dates[max(1, fitting) :])
    for item in items:
        if item.inputs["date"] in dropped:
            item.arms, item.meta["fars_sample"] = (), False
    return items
