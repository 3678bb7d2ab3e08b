"""The AI4Fire release's `task-mesogeos` folder as items and values."""

import json
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from ai4fire.data.released import read_released
from ai4fire.errors import InputError, some
from ai4fire.task import Inputs, Item, ItemSet, Paper

from .climatology import rounded
from .comparators import Training
from .drivers import DAILY, STATIC, as_inputs, summarize
from .items import PUBLISHED_TRAINING_RATE, cell_days, danger_item, fold_of, place_and_day, shared_inputs
from .options import DangerOptions

# The share of fires among the 2006-2019 samples whose window ends in each month. The release holds no training rows.
PUBLISHED_MONTH_RATES = (
    *(2 / 31, 70 / 363, 185 / 1668, 67 / 1487, 73 / 1586, 399 / 1838),
    *(274 / 487, 2678 / 4171, 716 / 2185, 91 / 592, 26 / 323, 8 / 119),
)
_INDEX_COLUMNS = ("item_id", "label", "target_date", "longitude", "latitude")


def _scored_item(row: Inputs) -> Item | None:
    """The paper scored fold 0."""
    if fold_of(row["item_id"]):
        return None
    inputs = place_and_day(float(row["longitude"]), float(row["latitude"]), date.fromisoformat(row["target_date"]))
    if "daily" in row:
        daily = np.array([[row["daily"][name] for name in DAILY]], float)
        inputs |= as_inputs(summarize(daily)[0], np.array([row["static"].get(name) for name in STATIC], float))
    return danger_item(row["item_id"], int(row["label"]), inputs)


def _indexed(path: Path) -> list[Item]:
    """The index lists the same items without their drivers."""
    from ai4fire.data.table import read_table

    if not path.is_file():
        raise InputError(f"{path.parent}: holds neither items.jsonl nor {path.name}.")
    table, items = read_table(path, _INDEX_COLUMNS, optional=()), []
    for number, cells in enumerate(zip(*(table.text(name, blanks=False) for name in _INDEX_COLUMNS), strict=True)):
        try:
            items.append(_scored_item(dict(zip(_INDEX_COLUMNS, cells, strict=True))))
        except ValueError as error:
            raise InputError(f"{table.place(number)}: is not in the release's layout ({error}).") from None
    return [item for item in items if item]


def _climatology(path: Path) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    try:
        months = json.loads(path.read_bytes())
        return {key: rounded(np.array([table[name] for name in DAILY], float)) for key, table in months.items()}
    except ValueError, LookupError, TypeError, AttributeError:
        raise InputError(f"{path}: does not hold a mean and a deviation for each month and driver.") from None


def _items(folder: Path, _: Sequence[Inputs]) -> ItemSet:
    if (path := folder / "items.jsonl").is_file():
        items = read_released(path, lambda row: _scored_item({**row["context"], **row}))
    else:
        items = _indexed(folder / "items-index.csv")
    if not items:
        raise InputError(f"{folder}: holds no item of fold 0, which the paper scored.")
    shared = shared_inputs(PUBLISHED_TRAINING_RATE, _climatology(folder / "climatology.json"))
    return ItemSet(
        items, shared, training=Training(PUBLISHED_TRAINING_RATE, dict(enumerate(PUBLISHED_MONTH_RATES, 1)), {})
    )


def _value(row: Inputs) -> float | None:
    """The paper scores a call as 1 or 0 where the probability is missing."""
    stored = row.get("call") if row.get("probability") is None else row["probability"]
    return None if stored is None else float(stored)


def restore_drivers(stored: ItemSet, arms: Sequence[str], source: Callable[[], Path], options: DangerOptions) -> None:
    """A release without items.jsonl lacks the drivers, and one without climatology.json the normals."""
    lacking = [item for item in stored.items if "daily" not in item.inputs] if arms else []
    no_normals = stored.shared["climatology"] is None and any(arm.startswith("grounded") for arm in arms)
    if not lacking and not no_normals:
        return
    path = source()
    built = cell_days(path, options)
    known = {item.id: item.inputs for item in built.items}
    if absent := [item.id for item in lacking if item.id not in known]:
        raise InputError(f"{path}: lacks the release's items {some(absent, most=2)}. Use the whole of Track A.")
    for item in lacking:
        item.inputs |= {name: known[item.id][name] for name in ("daily", "static")}
    stored.shared["climatology"] = stored.shared["climatology"] or built.shared["climatology"]


PAPER = Paper("task-mesogeos", _items, _value, reruns=["task-mesogeos-baserate"], cluster="block")
