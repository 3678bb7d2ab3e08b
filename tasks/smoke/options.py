from datetime import date
from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from ai4fire.task import Options

from .names import Frame, Sequence

PUBLISHED_WIDTH = 1568


class SmokeOptions(Options):
    design: Literal["matched", "first"] = Field(
        "matched",
        description="matched: equal time gaps for smoke and clear frames, timestamps masked. "
        "first: the paper's first design, in which both give the label away.",
    )
    width: int = Field(PUBLISHED_WIDTH, ge=64, le=8192, description="Wider frames are scaled down to this many pixels.")
    since: date | None = Field(
        None, description="The first day of fires to use. Default: 2026-01-01 for a download, any day for a folder."
    )
    until: date | None = Field(None, description="The last day of fires to use.")
    exclude: tuple[str, ...] = Field((), description="Sequences, or frames as sequence/file, to leave out.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since ({self.since}) is later than until ({self.until})")
        return self

    @cached_property
    def excluded(self) -> frozenset[str]:
        return frozenset(name.removesuffix(".jpg") for name in self.exclude)

    def covers(self, sequence: Sequence) -> bool:
        in_range = (self.since or date.min) <= sequence.day <= (self.until or date.max)
        return in_range and sequence.name not in self.excluded

    def keeps(self, frame: Frame) -> bool:
        return self.covers(frame.sequence) and frame.file.removesuffix(".jpg") not in self.excluded
