"""The twelve question families, as published: what each asks, its guards and its reference query."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass

from ai4fire.task import Inputs

from . import candidates
from .candidates import Candidate
from .schema import CAUSE, ORIGIN, SEASONS, TABLE, literal
from .tallies import Tallies

LOOKUP, FILTERED, MULTI_STEP = "single lookup", "filtered aggregate", "multi-step"


@dataclass(frozen=True)
class Family:
    name: str
    tier: str
    answer_type: str
    query: str
    candidates: Callable[[Tallies], Iterable[Candidate]]
    guards: Mapping[str, float]  # the least of each size, on the whole database
    _: KW_ONLY
    offset: int | None  # where the draw from each state starts; None where the state is the answer
    detail: str | None = None  # what a candidate's detail is
    draws: int = 1  # from each state
    needs: str | None = None  # a column that a source may lack
    options: str | None = None  # the column whose values are the options
    wider: Callable[[Tallies], Iterable[Candidate]] | None = None  # candidates to try if the published are too few
    wider_about: str = ""
    shape: str = ""  # what a candidate needs besides size, to explain a shortfall

    def parameters(self, candidate: Candidate) -> dict[str, object]:
        named: dict[str, object] = {} if self.offset is None else {"state": candidate.state}
        if candidate.first == candidate.last:
            named["year"] = candidate.first
        else:
            named |= {"first_year": candidate.first, "last_year": candidate.last}
        return named | ({self.detail: candidate.detail} if self.detail else {})

    def reference_query(self, parameters: Inputs) -> str:
        values = {name: literal(value) for name, value in parameters.items()}
        if "season" in parameters:
            days = SEASONS[parameters["season"]].days(parameters.get("year") or parameters["first_year"])
            values["days"] = "{} AND {}".format(*days)
        return self.query.format_map(values)


_YEAR = f"FROM {TABLE} WHERE STATE = {{state}} AND FIRE_YEAR = {{year}}"
_SPAN = f"FROM {TABLE} WHERE STATE = {{state}} AND FIRE_YEAR BETWEEN {{first_year}} AND {{last_year}}"
_SEASON = "AND DISCOVERY_DOY BETWEEN {days}"
_COMMONEST = "GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT 1"

# fmt: off
_FAMILIES = (
    Family(
        "count_state_year", LOOKUP, "integer", f"SELECT COUNT(*) {_YEAR}",
        candidates.state_years, {"records": 100}, offset=0,
    ),
    Family(
        "count_cause_state_year", FILTERED, "integer", f"SELECT COUNT(*) {_YEAR} AND {CAUSE} = {{cause}}",
        candidates.causes, {"records": 25}, offset=3, detail="cause", needs=CAUSE, shape="a known cause",
    ),
    Family(
        "count_county_year", FILTERED, "integer", f"SELECT COUNT(*) {_YEAR} AND FIPS_NAME = {{county}}",
        candidates.counties, {"records": 20}, offset=5, detail="county", draws=2, needs="FIPS_NAME",
        wider=candidates.counties_by_year, wider_about="coverage judged by year",
        shape="a state and year where 95% of the records name their county",
    ),
    Family(
        "count_season_window", FILTERED, "integer", f"SELECT COUNT(*) {_YEAR} {_SEASON}",
        candidates.seasons, {"records": 200}, offset=8, detail="season", shape="a fire in the season",
    ),
    Family(
        "acres_state_year", FILTERED, "acres", f"SELECT ROUND(SUM(FIRE_SIZE), 1) {_YEAR}",
        candidates.state_years, {"records": 100, "acres": 5000}, offset=11,
    ),
    Family(
        "count_size_class_span", FILTERED, "integer", f"SELECT COUNT(*) {_SPAN} AND FIRE_SIZE_CLASS = {{size_class}}",
        candidates.size_classes, {"records": 20}, offset=2, detail="size_class",
        shape="fires of class E, F or G in five whole years from 1995, 2000 ... 2015",
    ),
    Family(
        "largest_fire_name", FILTERED, "string", f"SELECT FIRE_NAME {_YEAR} ORDER BY FIRE_SIZE DESC LIMIT 1",
        candidates.named_largest, {"acres": 1000}, offset=6, needs="FIRE_NAME", shape="one largest fire, with a name",
    ),
    Family(
        "largest_fire_size_span", MULTI_STEP, "acres", f"SELECT MAX(FIRE_SIZE) {_SPAN} {_SEASON}",
        candidates.seasonal_largest, {"acres": 5000}, offset=9, detail="season",
        shape="three whole years from 1993, 1997 ... 2017",
    ),
    Family(
        "top_cause_state_year", MULTI_STEP, "categorical", f"SELECT {CAUSE} {_YEAR} {_COMMONEST}",
        candidates.top_causes, {"records": 200}, offset=4, needs=CAUSE, options=CAUSE,
        shape="a known cause 10% ahead of the next, and varied answers",
    ),
    Family(
        "human_share_state_year", MULTI_STEP, "percent",
        f"SELECT ROUND(100.0 * SUM({ORIGIN} = 'Human') / COUNT(*), 2) {_YEAR}",
        candidates.state_years, {"records": 200}, offset=1, needs=ORIGIN,
    ),
    Family(
        "peak_year_state", MULTI_STEP, "integer", f"SELECT FIRE_YEAR {_SPAN} {_COMMONEST}",
        candidates.peak_years, {"records": 500}, offset=10,
        shape="a state with fires in every year of 1992-2001, 2002-2011 or 2011-2020, one year 5% ahead",
    ),
    Family(
        "top_state_for_cause", MULTI_STEP, "categorical",
        f"SELECT STATE FROM {TABLE} WHERE {CAUSE} = {{cause}} AND FIRE_YEAR = {{year}} {_COMMONEST}",
        candidates.top_states, {"records": 500, "states": 5}, offset=None, detail="cause", needs=CAUSE, options="STATE",
        shape="several states, one 10% ahead of the next, and varied answers",
    ),
)
# fmt: on
FAMILIES = {family.name: family for family in _FAMILIES}
