"""Which questions are drawn, and what a model may spend on one."""

from pydantic import Field

from ai4fire.task import Options

from .selection import PUBLISHED_COUNT


class SqlOptions(Options):
    seed: int | None = Field(default=None, ge=0, lt=2**63, description="Draw a fresh set of questions.")
    per_family: int = Field(default=PUBLISHED_COUNT, ge=1, le=200, description="Questions in each of the 12 families.")
    max_tool_calls: int = Field(default=8, ge=1, le=100, description="Queries that a model may send for one question.")
    query_seconds: float = Field(default=15, ge=0.1, le=600, description="Processor time that one query may take.")
