"""What is known of a fire on one day: all that a prompt or a comparator sees of it."""

from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np

from .source import Day, Run

HISTORY_DAYS = 4
MOVE = 0.1  # a larger change, as a share of today's count, is a move
AMOUNTS = (
    "new_acres",
    "percent_contained",
    "aerial_resources",
    "cost_to_date",
    "projected_final_cost",
    "structures_destroyed",
)
GRADED = ("growth_potential", "terrain", "evacuation_in_progress")
SHOWN = ("acres", *AMOUNTS, *GRADED, "fuel_model", "weather_concerns")


class Pair(NamedTuple):
    """A day of a run, and the day after it."""

    run: Run
    position: int

    @property
    def today(self) -> Day:
        return self.run[self.position]

    @property
    def tomorrow(self) -> Day:
        return self.run[self.position + 1]

    @property
    def report(self) -> dict[str, Any]:
        today, recent = self.today, self.run[max(0, self.position + 1 - HISTORY_DAYS) : self.position + 1]
        return {
            "report_date": today["report_date"],
            "target_date": day_after(today["report_date"]),
            "personnel_today": round(today["personnel"]),
            "personnel_last_days": [round(day["personnel"]) for day in recent],
            "acres_last_days": [day["acres"] for day in recent],
            **{field: today[field] for field in SHOWN},
        }


def day_after(day: str) -> str:
    return (date.fromisoformat(day) + timedelta(days=1)).isoformat()


def moves(today: Any, tomorrow: Any) -> Any:
    """Whether the count changes by more than a tenth. For numbers or arrays."""
    return abs(tomorrow - today) / np.maximum(today, 1) > MOVE
