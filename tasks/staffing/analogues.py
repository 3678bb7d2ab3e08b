"""Days of other, earlier fires that resemble an item's day: the grounding of this task."""

import hashlib
import random
from bisect import bisect_right
from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np

from ai4fire.task import Array, Inputs, Item

from .report import Pair

ANALOGUES = 6
EDGES = {
    "personnel": (25, 75, 200, 500),
    "acres": (100, 1_000, 5_000, 20_000, 100_000),
    "percent_contained": (10, 30, 60, 90),
}
# The bands that an analogue must share, loosened in this order until there are six.
WIDENING = {
    "v1": (("personnel", "acres", "percent_contained"), ("personnel", "acres"), ("personnel",), ()),
    "v2": (("personnel",), ()),
}
# Rule v2's published weight, mean and standard deviation for each column of `_traits`.
_WEIGHT, _MEAN, _SD = np.array(
    [
        (1, 4.459552956369162, 1.6915935949259853),
        (1, 7.719649026904257, 2.278452695999453),
        (1, 57.57960644363811, 37.062179309403895),
        (4, -0.010460832132363974, 0.5975415055083753),
        (3, 2.964719267591804, 3.2612461128744967),
        (1, 0.8929925162487845, 0.8108717543963248),
        (1, 1.4281117228618445, 1.1346823628445981),
    ]
).T


class Archive:
    """The day pairs that may serve as analogues. An item is only ever given pairs that ended before its report day."""

    def __init__(self, pairs: Sequence[Pair], *, widen: bool, match_day_of_run: bool) -> None:
        self._pairs, self._widen, self._match_day_of_run = pairs, widen, match_day_of_run
        self._ids = np.array([analogue_id(pair) for pair in pairs], object)
        self._ends = np.array([pair.tomorrow["report_date"] for pair in pairs], "datetime64[D]")
        self._bands = {name: np.array([_band(name, pair.today[name]) for pair in pairs]) for name in EDGES}
        rows = [(pair.today, pair.run[pair.position - 1]["personnel"] if pair.position else None) for pair in pairs]
        self._traits = np.nan_to_num(_traits(rows, [pair.position + 1 for pair in pairs]))

    def ground(self, item: Item) -> None:
        """Give the item its analogues under both rules."""
        day = {**item.inputs, "personnel": item.inputs["personnel_today"]}
        for rule in WIDENING:
            eligible, shared = self._eligible(day, rule)
            drawn = _draw(item.id, eligible) if rule == "v1" else self._nearest(day, item.meta["day_of_run"], eligible)
            attach(item, rule, [self._pairs[index] for index in drawn], shared)

    def _eligible(self, day: Inputs, rule: str) -> tuple[Array, Sequence[str]]:
        earlier = self._ends < np.datetime64(day["report_date"])
        for shared in WIDENING[rule]:
            alike = (self._bands[name] == _band(name, day[name]) for name in shared)
            eligible = np.flatnonzero(np.logical_and.reduce([earlier, *alike]))
            if len(eligible) >= ANALOGUES or not self._widen:
                break
        return eligible, shared

    def _nearest(self, day: Inputs, day_of_run: int, eligible: Array) -> list[int]:
        yesterday = [None, *day["personnel_last_days"]][-2]
        own = _traits([(day, yesterday)], [day_of_run if self._match_day_of_run else None])[0]
        known = ~np.isnan(own)
        distance = ((self._traits[eligible][:, known] - own[known]) ** 2 * _WEIGHT[known]).sum(axis=1)
        distance = distance.round(10)  # so that the id settles a tie, and not a machine's last digit
        reach = np.partition(distance, ANALOGUES - 1)[ANALOGUES - 1] if len(distance) > ANALOGUES else np.inf
        close = eligible[distance <= reach]
        ranked = sorted(zip(distance[distance <= reach], self._ids[close], close.tolist(), strict=True))
        return [index for *_, index in ranked[:ANALOGUES]]


def analogue_id(pair: Pair) -> str:
    return f"{pair.today['incident_id']}@{pair.today['report_date']}"


def attach(item: Item, rule: str, pairs: Sequence[Pair], shared: Sequence[str]) -> None:
    """Numbers go to the inputs. Ids and dates, which would let a model recall the fires, go to the meta."""
    ratios = [pair.tomorrow["personnel"] / max(pair.today["personnel"], 1) for pair in pairs]
    own = {**item.inputs, "personnel": item.inputs["personnel_today"]}
    item.inputs.setdefault("retrieved", {})[rule] = {
        "bands": {name: _band_in_words(name, own[name]) for name in shared},
        "median_ratio": round(median(ratios), 2) if ratios else None,
        "days": [
            {
                "personnel": int(pair.today["personnel"]),
                "next_personnel": int(pair.tomorrow["personnel"]),
                "ratio": round(ratio, 2),
                "acres": pair.today["acres"],
                "percent_contained": pair.today["percent_contained"],
            }
            for pair, ratio in zip(pairs, ratios, strict=True)
        ],
    }
    item.meta.setdefault("analogue_ids", {})[rule] = [analogue_id(pair) for pair in pairs]
    for name, values in (
        ("analogue_incidents", {pair.today["incident_id"] for pair in pairs}),
        ("analogue_dates", {pair.tomorrow["report_date"] for pair in pairs}),
    ):
        item.meta[name] = sorted(values.union(item.meta.get(name, ())))


def _draw(item_id: str, eligible: Array) -> list[int]:
    seed = int.from_bytes(hashlib.blake2b(item_id.encode(), digest_size=8).digest(), "big")
    return [int(eligible[at]) for at in random.Random(seed).sample(range(len(eligible)), min(ANALOGUES, len(eligible)))]


def _band(name: str, value: float | None) -> int:
    return -1 if value is None else bisect_right(EDGES[name], value)


def _band_in_words(name: str, value: float | None) -> str:
    band, edges = _band(name, value), EDGES[name]
    if band <= 0:
        return "not reported" if band else f"under {edges[0]}"
    return f"{edges[-1]} or more" if band == len(edges) else f"{edges[band - 1]} to under {edges[band]}"


def _traits(days: Sequence[tuple[Inputs, float | None]], day_of_run: Sequence[int | None]) -> Array:
    """Standard scores of (day, yesterday's personnel), NaN where a field is missing."""
    names = ("personnel", "acres", "percent_contained", "new_acres", "aerial_resources")
    table = np.array([(*(day[name] for name in names), yesterday) for day, yesterday in days], float).reshape(-1, 6)
    today, acres, contained, new_acres, aerial, yesterday = np.maximum(table, 0).T
    today, yesterday = np.maximum(today, 1), np.maximum(yesterday, 1)
    traits = (
        np.log(today),
        np.log1p(acres),
        np.minimum(contained, 100),
        np.log(today / yesterday),
        np.log1p(new_acres),
        np.log1p(aerial),
        np.log(np.array(day_of_run, float)),
    )
    scores: Array = (np.column_stack(traits) - _MEAN) / _SD
    return scores


def rule_forecast(inputs: Inputs, rule: str) -> float | None:
    """Today's count times the printed median ratio; None if no median is known."""
    ratio = inputs.get("retrieved", {}).get(rule, {}).get("median_ratio")
    return None if ratio is None else float(round(inputs["personnel_today"] * ratio))


# What each grounded arm adds to the prompt


def banded_analogues(inputs: Inputs) -> dict[str, Any]:
    return {"analogues": inputs["retrieved"]["v1"]}


def nearest_analogues(inputs: Inputs) -> dict[str, Any]:
    return {"analogues": inputs["retrieved"]["v2"]}


def banded_analogues_without_median(inputs: Inputs) -> dict[str, Any]:
    return {"analogues": {**inputs["retrieved"]["v1"], "median_ratio": None}}
