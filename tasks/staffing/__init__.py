"""Next-day staffing: how many people will work this fire tomorrow?"""

from dataclasses import replace

from ai4fire.scoring.answers import json_field
from ai4fire.scoring.metrics import mae
from ai4fire.task import Audit, Inputs, Prompt, Task

from . import metrics
from .analogues import banded_analogues, banded_analogues_without_median, nearest_analogues
from .answers import forecast
from .comparators import analogue_rule, analogue_rule_v2, boosted_ratio, no_change, persistence
from .figures import copying, error_by_kind_of_day, forecast_against_median
from .items import fire_days
from .options import StaffingOptions
from .release import PAPER, restore_analogues
from .report import SHOWN
from .sample import SAMPLE
from .source import ICS_209_PLUS, OWN_RECORDS

NO_FUTURE = Audit("future_evidence", {"dates": "analogue_dates", "before": "report_date"})
UNGROUNDED = "No item has an analogue, so grounding is not tested. Name only the later seasons in `years`."


def for_these_records(task: Task, shared: Inputs) -> Task:
    """An agency's records carry no public licence, and need not have every field."""
    if "own_fields" in shared:
        task = replace(
            task, source=OWN_RECORDS, audits=[NO_FUTURE, Audit("coverage", {"fields": shared["own_fields"]})]
        )
    return replace(task, flaws=[UNGROUNDED] * ("ungrounded" in shared))


task = Task(
    name="staffing",
    question="How many people will work this fire tomorrow?",
    source=ICS_209_PLUS,
    options=StaffingOptions,
    build=fire_days,
    arms={
        "bare": Prompt("report.jinja", about="today's situation report"),
        "grounded": Prompt("report.jinja", adds=banded_analogues, about="adds six like days of earlier fires"),
        "grounded-v2": Prompt("report.jinja", adds=nearest_analogues, about="adds the six nearest days instead"),
        "grounded-no-median": Prompt(
            "report.jinja", adds=banded_analogues_without_median, about="as grounded, with no median ratio to copy"
        ),
    },
    answer=json_field("personnel", forecast),
    fallback=no_change,
    metrics=[
        metrics.normalized_mae,
        mae,
        metrics.capped_relative_error,
        metrics.median_abs_log_ratio,
        metrics.within_25_percent,
        metrics.beats_persistence,
        metrics.normalized_mae_moving_days,
        metrics.normalized_mae_stable_days,
        metrics.false_move_rate,
        metrics.missed_move_rate,
        metrics.direction_accuracy,
        metrics.persistence_copy_rate,
        metrics.analogue_copy_rate,
    ],
    comparators=[persistence, analogue_rule, analogue_rule_v2, boosted_ratio],
    cluster_unit="incident",
    slices=["change", "year"],
    cautions=["The reference is the staffing that was assigned, which need not be the staffing that was needed."],
    figures=[forecast_against_median, error_by_kind_of_day, copying],
    audits=[NO_FUTURE, Audit("coverage", {"fields": list(SHOWN)})],
    sample=SAMPLE,
    paper=PAPER,
    tailor=for_these_records,
    restore=restore_analogues,
)
