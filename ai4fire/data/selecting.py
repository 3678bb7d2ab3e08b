"""Ways of choosing items that several tasks share."""

import re
from collections import Counter
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from ai4fire.data.hashing import chance
from ai4fire.task import Item


def _first_and_last(years: Any) -> Any:
    years = re.split(r"\s*[-,]\s*", str(years)) if isinstance(years, int | str) else years
    if not isinstance(years, list | tuple):
        return years
    if len(years) not in (1, 2):
        raise ValueError("give the first and the last year, such as [2015, 2020]")
    return years[0], years[-1]


def _ascending(years: tuple[int, int]) -> tuple[int, int]:
    if years[0] > years[1]:
        raise ValueError(f"the first year comes first: [{years[1]}, {years[0]}]")
    return years


# An option's type: [2015, 2020], "2015-2020", or one year.
Years = Annotated[tuple[int, int], BeforeValidator(_first_and_last), AfterValidator(_ascending)]


def clusters_in_turn(items: list[Item], limit: int, seed: int) -> list[Item]:
    """A `Task.limit` for clusters that are kinds of question, whose mix decides the score: each in turn."""
    turns, taken = {}, Counter[str]()
    for item in sorted(items, key=lambda item: chance(seed, item.id)):
        turns[item.id] = taken[item.cluster]
        taken[item.cluster] += 1
    kept = set(sorted(turns, key=turns.__getitem__)[:limit])
    return [item for item in items if item.id in kept]
