"""What a build says of each family: its items, the guards that they meet, and why any falls short."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .families import Family


@dataclass(frozen=True)
class Outcome:
    family: Family
    items: int = 0
    guards: Mapping[str, float] = field(default_factory=dict)
    widened: bool = False  # the published candidates were too few
    absent: str | None = None  # the column that the source lacks
    reused: int = 0  # of a seeded draw, the questions that the unseeded set has too

    @property
    def published(self) -> bool:
        return self.guards == self.family.guards and not self.widened


def family_notes(outcomes: Sequence[Outcome], wanted: int) -> list[str]:
    filled = [each for each in outcomes if each.items == wanted]
    groups = {
        f"{wanted} items each under the published guards": [_met(each) for each in filled if each.published],
        f"{wanted} items each under looser guards": [_met(each) for each in filled if not each.published],
        "Cannot be filled": [_shortfall(each, wanted) for each in outcomes if each.items < wanted],
        "Too few others, so these are also unseeded questions": [
            f"{each.reused} of {each.family.name}" for each in outcomes if each.reused
        ],
    }
    return [f"{title}: {'; '.join(parts)}." for title, parts in groups.items() if parts]


def _guards(outcome: Outcome) -> str:
    published = outcome.family.guards
    said = [
        f"{name} >= {least:g}" + (f" instead of {published[name]:g}" if least != published[name] else "")
        for name, least in outcome.guards.items()
    ]
    return " and ".join(said + [outcome.family.wider_about] * outcome.widened)


def _met(outcome: Outcome) -> str:
    return f"{outcome.family.name} ({_guards(outcome)})"


def _shortfall(outcome: Outcome, wanted: int) -> str:
    need = f"the column {outcome.absent}" if outcome.absent else outcome.family.shape or "more fires in a state's year"
    name = _met(outcome) if outcome.items else outcome.family.name
    return f"{name} has {outcome.items} of {wanted}, and needs {need}"
