"""One signal's scores in plain words. Only an interval that excludes 0 counts as a finding."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ai4fire.reporting.terminal import number

Rows = Sequence[Mapping[str, Any]]


def verdict(signal: str, rows: Rows) -> str:
    """`rows` are those of one outcome and period, with the paired differences."""
    own = [row for row in rows if row["signal"] == signal]
    outcome = own[0]["outcome"]
    if all(math.isnan(row["score"]) for row in own):
        return f"Whether '{signal}' tracks {outcome} cannot be estimated: {own[0]['note']}."
    rivals = dict.fromkeys(row["versus_signal"] for row in rows if row.get("of_signal") == signal)
    compared = [
        _against(rival, [row for row in rows if (row.get("of_signal"), row.get("versus_signal")) == (signal, rival)])
        for rival in rivals
    ]
    return " ".join([_trend(signal, outcome, own), *_steps(outcome, own), f"It is {'; '.join(compared)}."])


def _trend(signal: str, outcome: str, own: Rows) -> str:
    rises, falls = [row for row in own if row["low"] > 0], [row for row in own if row["high"] < 0]
    unclear = [row for row in own if not (row["low"] > 0 or row["high"] < 0 or math.isnan(row["score"]))]
    if rises and falls:
        return f"'{signal}' is mixed on {outcome}: load rises over {_apart(rises)}, but not over {_apart(falls)}."
    if falls:
        return f"'{signal}' does not track {outcome}: over {_apart(falls)}, a higher level can bring less load."
    if rises and unclear:
        return f"'{signal}' partly tracks {outcome}: load rises over {_apart(rises)}, unclear over {_apart(unclear)}."
    if rises:
        return f"'{signal}' tracks {outcome}: load rises over {_apart(rises)}."
    if all(math.isnan(row["low"]) for row in own):
        return f"There is no interval by which to judge whether '{signal}' tracks {outcome}."
    return f"These data do not show that '{signal}' tracks {outcome} throughout: no score is clear of 0."


def _steps(outcome: str, own: Rows) -> list[str]:
    """The widest clear change in the outcome's own units (or else the widest), and any clear drop at one step."""
    deltas = [delta for row in own for delta in row["deltas"] if not math.isnan(delta["raw_low"])]
    clear = [delta for delta in deltas if delta["raw_low"] * delta["raw_high"] > 0]
    lines = [
        f"From level {delta['from']} to {delta['to']}, the change in {outcome} per zone and day is "
        f"{number(delta['raw'], signed=True)} ({number(delta['raw_low'])} to {number(delta['raw_high'])})."
        for delta in (clear or deltas)[-1:]
    ]
    drops = [f"from {delta['from']} to {delta['to']}" for delta in own[0]["deltas"] if delta["high"] < 0]
    return [*lines, f"Load drops {' and '.join(drops)}."] if drops else lines


def _against(rival: str, differences: Rows) -> str:
    ahead, behind = [row for row in differences if row["low"] > 0], [row for row in differences if row["high"] < 0]
    found = [
        f"{side} {rival} at k = {_orders(rows)}" for side, rows in (("ahead of", ahead), ("behind", behind)) if rows
    ]
    if found:
        return " and ".join(found)
    judged = any(not math.isnan(row["low"]) for row in differences)
    return f"not clearly different from {rival}" if judged else f"not comparable with {rival} on these data"


def _orders(rows: Rows) -> str:
    return ", ".join(str(row["k"]) for row in rows)


def _apart(rows: Rows) -> str:
    orders = " and ".join(_orders(rows).rsplit(", ", 1))
    return f"steps of {orders} level{'' if orders == '1' else 's'}"
