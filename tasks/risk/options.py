from datetime import date as Day
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ai4fire.task import Options

USUAL_OUTCOMES = ("fires", "minutes", "resources")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


Names = Annotated[list[str], BeforeValidator(_listed)]
Years = Annotated[list[int], BeforeValidator(_listed), Field(min_length=1)]


class RiskOptions(Options):
    zone: str | None = Field(None, description="the column of zones; default: zone, and without it one zone")
    date: str = Field("date", description="the column of days")
    day_first: bool | None = Field(None, description="how to read 03/04/2024 where the file leaves it open")
    level: str | None = Field("danger", description="the column of the expert index; null if there is none")
    scale: str | None = Field(None, description="its levels, as 1-5 or low,moderate,high; default: inferred")
    outcomes: Annotated[Names, Field(min_length=1, max_length=4)] | None = Field(
        None, description="the columns of load; default: those of fires, minutes and resources that the panel has"
    )
    resources: str = Field("resources", description="the outcome that counts units deployed, for the ablations")
    features: Names | None = Field(
        None, description="columns known before their day starts; default: those named like weather"
    )
    allow_no_zeros: bool = Field(False, description="confirms that no day without a fire is missing")
    train: Years | None = Field(None, description="every year to fit on; default: the rest before the test")
    validation: Years | None = Field(None, description="every year to tune on; default: the last before the test")
    test: Years | None = Field(None, description="every year to score; default: the last")
    zones: Annotated[int, Field(ge=1)] | Annotated[list[str | int], Field(min_length=1)] = Field(
        8, description="the zones that language models are asked about: their names, or that many of the busiest"
    )
    days: int = Field(81, ge=1, description="how many consecutive dates they are asked about")
    first_day: Day | None = Field(None, description="the first of those; default: the start of the busiest stretch")
    block_days: int = Field(7, ge=1, description="dates resampled together")
    gru_units: int = Field(64, ge=2, le=512, description="the width of the GRU's two layers")
    gru_updates: int = Field(800, ge=1, le=100_000, description="its training batches")
    weight_steps: int = Field(4, ge=1, le=4, description="an aggregation weight is a multiple of 1 over this")
    seed: int = Field(0, ge=0, description="seeds the GRU and the attributions")
