"""The AI4Fire release's `task-tooluse` folder, as our items and values."""

from collections.abc import Sequence
from math import isfinite
from pathlib import Path
from typing import Any

from ai4fire.data.released import read_released
from ai4fire.task import Inputs, Item, ItemSet, Paper

from .candidates import Candidate
from .families import FAMILIES
from .items import make_item, shared_inputs
from .options import SqlOptions
from .schema import COLUMNS, SEASONS

YEARS = (1992, 2020)


def _item(row: Inputs) -> Item:
    """Its parameters are those of its reference query: a state and a detail, years, then days of the year."""
    family = FAMILIES[row["family"]]
    words = [value for value in row["reference_params"] if isinstance(value, str)]
    numbers = [value for value in row["reference_params"] if not isinstance(value, str)]
    detail = words[-1] if family.detail else None
    if family.detail == "season":
        numbers, days = numbers[:-2], tuple(numbers[-2:])
        detail = {season.days(numbers[0]): name for name, season in SEASONS.items()}[days]
    parameters = family.parameters(Candidate(words[0], numbers[0], numbers[-1], detail))
    return make_item(row["item_id"], family, parameters, row["answer"], row["prompt"]["options"])


def _items(folder: Path, responses: Sequence[Inputs]) -> ItemSet:
    scored = {row["item_id"] for row in responses}
    items = read_released(folder / "items.jsonl", lambda row: _item(row) if row["item_id"] in scored else None)
    return ItemSet(items, shared_inputs(None, COLUMNS, YEARS, SqlOptions()), training=items)


def _value(row: Inputs) -> Any:
    if row.get("abstained"):
        return "abstained"
    value = row.get("prediction")
    return None if isinstance(value, float) and not isfinite(value) else value


PAPER = Paper("task-tooluse", _items, _value, drops_unanswered=False)
