from pathlib import Path

from pydantic import Field

from ai4fire.task import Options


class AerialOptions(Options):
    questions: Path | None = Field(
        None,
        description="A WildFireVQA question file, or a folder of them. "
        "Default: the vqa_response_*.json files in the source, else the three Sycan files, downloaded.",
    )
    per_type: int = Field(12, ge=1, le=1_000_000, description="Items to take from each question type.")
