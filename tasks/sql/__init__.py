"""SQL tool use: can a model get exact figures out of the US wildfire record?"""

from dataclasses import replace

from ai4fire.data.selecting import clusters_in_turn
from ai4fire.scoring.answers import final_line
from ai4fire.scoring.metrics import abstention_rate
from ai4fire.task import Audit, Task

from .answers import read
from .arms import arms
from .comparators import best_constant
from .figures import accuracy_by_family
from .items import questions, restore_snapshot
from .metrics import accuracy, calls_per_item, coverage, tool_error_rate, unsupported_answers
from .options import SqlOptions
from .release import PAPER
from .sample import SAMPLE
from .source import FPA_FOD

SOURCE_CHECKS = {
    "files": ["**/*.sqlite", "**/*.csv*"],
    "sheet": "Fires",
    "columns": ["STATE", "FIRE_YEAR", "DISCOVERY_DATE", "CONT_DATE", "FIRE_SIZE", "FIRE_NAME", "FIPS_NAME"],
    "checks": ["text_dates", "coverage", "malformed"],
}

task = Task(
    name="sql",
    question="Can a model get exact figures out of the US wildfire record, with and without a SQL tool?",
    source=FPA_FOD,
    options=SqlOptions,
    build=questions,
    arms=arms(SqlOptions().max_tool_calls),
    tailor=lambda task, shared: replace(task, arms={**task.arms, **arms(shared["max_tool_calls"])}),
    limit=clusters_in_turn,
    restore=restore_snapshot,
    answer=final_line(read),
    metrics=[accuracy, abstention_rate, coverage, calls_per_item, tool_error_rate, unsupported_answers],
    comparators=[best_constant],
    cluster_unit="question family",
    slices=["tier", "family"],
    cautions=[
        "Outside the p2 arm the questions spell out their filters, so a high score shows tool use, not analysis."
    ],
    figures=[accuracy_by_family],
    audits=[Audit("constant_answer", {"by": "family"}), Audit("source_table", SOURCE_CHECKS)],
    sample=SAMPLE,
    paper=PAPER,
)
