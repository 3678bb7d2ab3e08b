"""Reading a stated value by its type, and the published tolerances."""

import re
from typing import Any

from ai4fire.scoring.values import free_text, number, option
from ai4fire.task import Inputs, Item

from .schema import STATE_CODES

NUMERIC = ("integer", "acres", "percent")
ROUNDING = 1e-9  # 0.8 - 0.7 exceeds 0.1 in floating point

_QUERY = re.compile(r"(select|with)\b.*\bfrom\b", re.I)
_number = number()


def read(stated: str, inputs: Inputs) -> float | str:
    kind = inputs["answer_type"]
    if kind in NUMERIC:
        return round(_number(stated, inputs)) if kind == "integer" else _number(stated, inputs)
    if _QUERY.match(stated):
        raise ValueError("is a query, not an answer")
    if kind == "string":
        return free_text(stated, inputs)
    # A state's name is as good as its code, unless the two are given and disagree.
    named = {STATE_CODES.get(part.strip().casefold()) for part in re.split(r"[(),]", stated) if part.strip()}
    if len(named) > 1 and None not in named:
        raise ValueError("names more than one state")
    return option(code if len(named) == 1 and (code := named.pop()) else stated, inputs)


def normal_name(name: str) -> str:
    return " ".join(re.findall("[A-Z0-9]+", name.upper()))


def tolerance(item: Item) -> float:
    """How far a number may lie from the item's answer."""
    kind = item.inputs["answer_type"]
    return max(0.005 * float(item.answer), 1.0) if kind == "acres" else 0.1 if kind == "percent" else 0.0


def correct(value: Any, item: Item, slack: float = ROUNDING) -> bool:
    kind = item.inputs["answer_type"]
    if kind in NUMERIC:
        return isinstance(value, int | float) and bool(abs(value - item.answer) <= tolerance(item) + slack)
    same = normal_name if kind == "string" else str.casefold
    return isinstance(value, str) and same(value) == same(item.answer)
