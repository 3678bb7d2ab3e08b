"""Fire danger: will a fire of 30 hectares or more start in this square kilometre tomorrow?"""

from ai4fire.scoring.answers import json_field
from ai4fire.scoring.metrics import auprc, brier, ece
from ai4fire.scoring.values import probability
from ai4fire.task import Audit, Prompt, Task

from . import calibration, metrics
from .climatology import regional_and_nearby_normals, regional_normals
from .comparators import boosted_trees, constant, last_day_temperature, logistic, month_prior, training_rate
from .drivers import LEAKS
from .figures import precision_recall, reliability
from .items import both_labels, cell_days, masked, stated_rate
from .options import DangerOptions
from .release import PAPER, restore_drivers
from .sample import SAMPLE
from .source import MESOGEOS

task = Task(
    name="danger",
    question="Will a fire of 30 hectares or more start in this 1 km cell tomorrow?",
    source=MESOGEOS,
    options=DangerOptions,
    build=cell_days,
    arms={
        "bare": Prompt("cell.jinja", about="the cell and its last 30 days"),
        "grounded": Prompt(
            "cell.jinja", adds=regional_and_nearby_normals, about="adds the month's normals, region-wide and nearby"
        ),
        "grounded-regional": Prompt(
            "cell.jinja", adds=regional_normals, about="region-wide normals only, as published"
        ),
        "bare-p1": Prompt("analyst.jinja", rewording=True, about="an analyst's brief, the land first"),
        "bare-p2": Prompt("table.jinja", rewording=True, about="the question first, a table row per day"),
        "bare-baserate": Prompt("cell.jinja", adds=stated_rate, about="states how often such cases are fires"),
        "grounded-baserate": Prompt(
            "cell.jinja",
            adds=lambda inputs: regional_and_nearby_normals(inputs) | stated_rate(inputs),
            versus="bare-baserate",
            about="as grounded, and states that rate",
        ),
        "masked": Prompt("cell.jinja", adds=masked, about="no coordinates or year, so no real fire can be recalled"),
    },
    answer=json_field("probability", probability),
    fallback=training_rate,
    metrics=[auprc, *metrics.CALLS, brier, ece, *calibration.MURPHY_TERMS, *calibration.CORRECTIONS],
    comparators=[constant, month_prior, last_day_temperature, logistic, boosted_trees],
    cluster_unit="month",
    slices=["season", "year"],
    cautions=[
        "Mesogeos samples fires far more often than they occur, and draws its negatives far from any fire and by "
        "season. Probabilities and precision hold for that sample, not for the landscape."
    ],
    figures=[precision_recall, reliability],
    audits=[
        Audit("leakage"),
        Audit("coverage"),
        Audit(
            "source_table",
            {
                "files": ["**/positives.csv", "**/negatives.csv"],
                "label_by_file": True,
                "group": "sample",
                "time": "time",
                "withheld": list(LEAKS),
            },
        ),
    ],
    sample=SAMPLE,
    paper=PAPER,
    limit=both_labels,
    restore=restore_drivers,
)
