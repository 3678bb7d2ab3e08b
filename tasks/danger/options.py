"""Which samples are scored."""

import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from ai4fire.data.selecting import Years
from ai4fire.task import Options

FOLDS = 10


class DangerOptions(Options):
    fold: tuple[Annotated[int, Field(ge=0, lt=FOLDS)], ...] = Field(
        (0,), min_length=1, description="the tenths of the holdout to score: 0 to 9, a list of them, or `all`"
    )
    years: Years = Field(
        (2021, 2022), description="first and last year to score; the year before validates, and earlier years train"
    )

    @field_validator("fold", mode="before")
    @classmethod
    def _one_or_all(cls, fold: Any) -> Any:
        if fold is None or str(fold).lower() == "all":
            return range(FOLDS)
        if isinstance(fold, str) and not re.fullmatch(r"[\d, ]+", fold):
            raise ValueError("give a fold from 0 to 9, a list of them, or `all`")
        return str(fold).split(",") if isinstance(fold, int | str) else fold
