"""Which fire days are asked about, and what the source calls its columns."""

import re
from typing import Any

from pydantic import Field, field_validator, model_validator

from ai4fire.data.selecting import Years
from ai4fire.errors import suggest
from ai4fire.task import Options

# Our name for each field -> its column in ICS-209-PLUS.
FIELDS = {
    "incident_id": "INCIDENT_ID",
    "report_date": "REPORT_TO_DATE",
    "personnel": "TOTAL_PERSONNEL",
    "incident_name": "INCIDENT_NAME",
    "state": "POO_STATE",
    "start_year": "START_YEAR",
    "cause": "CAUSE",
    "acres": "ACRES",
    "new_acres": "NEW_ACRES",
    "percent_contained": "PCT_CONTAINED_COMPLETED",
    "aerial_resources": "TOTAL_AERIAL",
    "cost_to_date": "EST_IM_COST_TO_DATE",
    "projected_final_cost": "PROJECTED_FINAL_IM_COST",
    "structures_destroyed": "STR_DESTROYED",
    "growth_potential": "GROWTH_POTENTIAL",
    "terrain": "TERRAIN",
    "fuel_model": "FUEL_MODEL",
    "evacuation_in_progress": "EVACUATION_IN_PROGRESS",
    "weather_concerns": "WEATHER_CONCERNS_NARR",
}
AGENCY_FIELDS = ("report_time", "hectares")
_SPELLINGS = {
    **{column.lower(): field for field, column in FIELDS.items()},
    **{field: field for field in (*FIELDS, *AGENCY_FIELDS)},
    "incident": "incident_id",
    "date": "report_date",
    "time": "report_time",
    "personnel_today": "personnel",
    "containment": "percent_contained",
}
_SAMPLING = ("years", "exclude_states", "min_run", "per_year", "per_incident", "seed", "columns")


class StaffingOptions(Options):
    years: Years | None = Field((2015, 2020), description="first and last start year to score; null for all")
    exclude_states: tuple[str, ...] = Field(("CA",), description="states whose fires are not scored")
    min_run: int = Field(10, ge=2, description="fewest consecutive days of reports that a scored fire needs")
    per_year: int = Field(50, ge=1, description="most items from one start year")
    per_incident: int = Field(2, ge=1, description="most items from one incident")
    seed: int = Field(20260915, description="seed of the draw of items")
    columns: dict[str, str] | None = Field(
        None,
        description="for your own records, field: column, such as {incident_id: Fire, report_date: Date, personnel: "
        "Staff}; every year and state is then scored",
    )
    day_first: bool | None = Field(None, description="whether 03/04/2020 is 3 April, if the file leaves that open")
    match_day_of_run: bool = Field(
        False, description="let grounded-v2 also match on the fire's age, which no prompt shows, as the paper did"
    )

    @property
    def published(self) -> bool:
        """Whether the items are drawn as the paper drew them."""
        return all(getattr(self, name) == StaffingOptions.model_fields[name].default for name in _SAMPLING)

    @model_validator(mode="before")
    @classmethod
    def _own_records_are_not_filtered(cls, given: Any) -> Any:
        own = isinstance(given, dict) and given.get("columns") is not None
        return {"years": None, "exclude_states": (), **given} if own else given

    @field_validator("exclude_states", mode="before")
    @classmethod
    def _states_in_capitals(cls, states: Any) -> Any:
        states = states.split(",") if isinstance(states, str) else states or ()
        listed = isinstance(states, list | tuple)
        return [state.strip().upper() if isinstance(state, str) else state for state in states] if listed else states

    @field_validator("columns")
    @classmethod
    def _known_fields(cls, columns: dict[str, str] | None) -> dict[str, str] | None:
        if columns is None:
            return None
        mapped: dict[str, str] = {}
        for key, column in columns.items():
            field = _SPELLINGS.get(re.sub(r"[ -]", "_", key.strip().lower()))
            if field is None:
                hint = suggest(key, (*FIELDS, *AGENCY_FIELDS))
                raise ValueError(f"'{key}' is not a field; write each entry as field: your column. {hint}")
            if field in mapped or column in mapped.values():
                raise ValueError(f"'{key}: {column}' repeats a field or a column")
            mapped[field] = column
        return mapped
