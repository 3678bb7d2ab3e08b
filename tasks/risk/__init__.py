"""Daily risk level: does a zone's load rise with the level, 0 to 4, that a system gave it?"""

from dataclasses import replace

from ai4fire.scoring.answers import json_field
from ai4fire.scoring.values import number
from ai4fire.task import Audit, Inputs, Source, Task

from .agents import fars_arms
from .comparators import comparators
from .figures import pareto, response
from .items import whole_dates, zone_days
from .metrics import metrics_for
from .options import USUAL_OUTCOMES, RiskOptions
from .sample import SAMPLE


def for_panel(task: Task, shared: Inputs) -> Task:
    """Each outcome has its own metrics, and an ablation needs the input that it removes."""
    return replace(
        task,
        arms=fars_arms(shared["outcomes"], shared["resources"], expert=shared["has_expert"]),
        metrics=metrics_for(shared["outcomes"]),
        comparators=comparators(shared["forecaster"]),
    )


task = Task(
    name="risk",
    question="What is today's wildfire risk level in this zone, from 0 to 4?",
    source=Source(
        "Your own zone-by-day panel",
        how="Name as `source` a table of date, zone, danger and fires, with every zone and day of three years or more.",
    ),
    options=RiskOptions,
    build=zone_days,
    arms=fars_arms(USUAL_OUTCOMES, "resources", expert=True),
    answer=json_field("level", number(0, 4, whole=True)),
    fallback=lambda _: 0,
    metrics=metrics_for(USUAL_OUTCOMES),
    comparators=comparators("gru"),
    cluster_unit="block of dates",
    slices=["fars_sample"],
    cautions=[
        "Comparators cover the whole test period and language models a sample of it. Ranks and contrasts use "
        "the rows that they share, so they may differ from the order of the scores.",
        "Deployments often follow the expert index, so a good score on resources or time is partly circular. A system "
        "that uses few levels avoids penalties: read `pairs` beside its score.",
    ],
    figures=[pareto, response],
    audits=[Audit("future_evidence", {"dates": "evidence_until", "before": "date"})],
    sample=SAMPLE,
    limit=whole_dates,
    tailor=for_panel,
)
