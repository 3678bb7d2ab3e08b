"""Every question that a family could ask of a database, with the sizes that its guards test."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .schema import LARGE_CLASSES, MISSING_CAUSE, SEASONS
from .tallies import Tallies, Tally

COUNTY_COVERAGE = 0.95
CLASS_SPANS = [(first, first + 4) for first in range(1995, 2016, 5)]
SEASON_SPANS = [(first, first + 2) for first in range(1993, 2018, 4)]  # none holds a leap year
DECADES = [(1992, 2001), (2002, 2011), (2011, 2020)]


@dataclass(frozen=True)
class Candidate:
    state: str  # for a question that asks for the state, the answer
    first: int
    last: int
    detail: str | None = None  # a cause, county, season or size class
    sizes: dict[str, float] = field(default_factory=dict, compare=False)

    def touches(self, state_years: set[tuple[str, int]]) -> bool:
        return any((self.state, year) in state_years for year in range(self.first, self.last + 1))


def _clear_winner(counts: Counter[Any], margin: float) -> Any:
    (winner, most), (_, second) = [*counts.most_common(2), (None, 0), (None, 0)][:2]
    return winner if most >= margin * second - 1e-9 else None


def _spans(tallies: Tallies, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[str, int, int, dict[int, Tally]]]:
    """Each state's tallies in each span that lies within the database's years."""
    years = [year for _, year in tallies]
    covered = [(first, last) for first, last in spans if min(years) <= first and last <= max(years)]
    for state in sorted({state for state, _ in tallies}):
        for first, last in covered:
            if found := {year: tallies[state, year] for year in range(first, last + 1) if (state, year) in tallies}:
                yield state, first, last, found


def state_years(tallies: Tallies) -> Iterator[Candidate]:
    for (state, year), tally in tallies.items():
        yield Candidate(state, year, year, sizes={"records": tally.records, "acres": tally.acres})


def causes(tallies: Tallies) -> Iterator[Candidate]:
    for (state, year), tally in tallies.items():
        for cause, records in tally.causes.items():
            if cause != MISSING_CAUSE:
                yield Candidate(state, year, year, cause, {"records": records})


def counties(tallies: Tallies) -> Iterator[Candidate]:
    """Only in states where nearly every record names its county: elsewhere the count would be far too low."""
    spare: dict[str, float] = defaultdict(float)
    for (state, _), tally in tallies.items():
        spare[state] += tally.counties.total() - COUNTY_COVERAGE * tally.records
    for (state, year), tally in tallies.items():
        if spare[state] >= -1e-9:
            for county, records in tally.counties.items():
                yield Candidate(state, year, year, county, {"records": records})


def counties_by_year(tallies: Tallies) -> Iterator[Candidate]:
    """Also single years that are as complete."""
    years = (one for key, tally in tallies.items() for one in counties({key: tally}))
    yield from {*counties(tallies), *years}


def seasons(tallies: Tallies) -> Iterator[Candidate]:
    for (state, year), tally in tallies.items():
        for season in SEASONS:
            yield Candidate(state, year, year, season, {"records": tally.records})


def size_classes(tallies: Tallies) -> Iterator[Candidate]:
    for state, first, last, years in _spans(tallies, CLASS_SPANS):
        for size_class in LARGE_CLASSES:
            records = sum(tally.classes[size_class] for tally in years.values())
            yield Candidate(state, first, last, size_class, {"records": records})


def named_largest(tallies: Tallies) -> Iterator[Candidate]:
    for (state, year), tally in tallies.items():
        if tally.largest_is_named:
            yield Candidate(state, year, year, sizes={"acres": tally.largest})


def seasonal_largest(tallies: Tallies) -> Iterator[Candidate]:
    for state, first, last, years in _spans(tallies, SEASON_SPANS):
        for season in SEASONS:
            largest = max(tally.largest_in[season] for tally in years.values())
            yield Candidate(state, first, last, season, {"acres": largest})


def top_causes(tallies: Tallies) -> Iterator[Candidate]:
    for (state, year), tally in tallies.items():
        if _clear_winner(tally.causes, 1.1) not in (None, MISSING_CAUSE):
            yield Candidate(state, year, year, sizes={"records": tally.records})


def peak_years(tallies: Tallies) -> Iterator[Candidate]:
    for state, first, last, years in _spans(tallies, DECADES):
        counts = Counter({year: tally.records for year, tally in years.items()})
        if len(counts) == 10 and _clear_winner(counts, 1.05):
            yield Candidate(state, first, last, sizes={"records": counts.total()})


def top_states(tallies: Tallies) -> Iterator[Candidate]:
    by_cause: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    for (state, year), tally in tallies.items():
        for cause, records in tally.causes.items():
            by_cause[cause, year][state] = records
    for (cause, year), counts in by_cause.items():
        if cause != MISSING_CAUSE and (winner := _clear_winner(counts, 1.1)):
            yield Candidate(winner, year, year, cause, {"records": counts.total(), "states": len(counts)})
