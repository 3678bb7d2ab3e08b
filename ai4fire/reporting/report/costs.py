"""What a task's replies cost, and which models served them. Both are read from the stored calls."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from math import fsum

from ai4fire.store.schema import Attempt

Bills = Mapping[str, tuple[str | None, float | None]]


@dataclass(frozen=True)
class Spending:
    usd: float | None  # None where any part is unknown
    attempts: int
    served: frozenset[str]

    @property
    def per_thousand(self) -> float | None:
        return None if self.usd is None else 1000 * self.usd / self.attempts


def spending(attempts: Iterable[Attempt], bills: Bills) -> dict[tuple[str, str | None], Spending]:
    """By (system, arm). A call that several attempts share counts once. Comparators cost nothing, and are left out."""
    found: dict[tuple[str, str | None], Spending] = {}
    for (system, arm), group in groupby(attempts, lambda attempt: (attempt.system, attempt.arm)):
        calls = [attempt.calls for attempt in group if not attempt.error]
        if arm and calls:
            paid = [bills[key] for key in {key for keys in calls for key in keys}]
            costs = [cost for _, cost in paid if cost is not None]
            usd = fsum(costs) if all(calls) and len(costs) == len(paid) else None
            found[system, arm] = Spending(usd, len(calls), frozenset(model for model, _ in paid if model))
    return found
