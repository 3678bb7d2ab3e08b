"""The checks that this source is known to need."""

from ai4fire.task import Audit

from .labels import FIRE_CELSIUS, NOTHING_BURNING, RADIOMETRIC

_PEAK = "temperatures.max"

AUDITS = [
    Audit("constant_answer", {"by": "question_type"}),
    Audit("choices", {"options": "options", "question": "question"}),
    Audit("threshold_rule", {"by": "question_group", "known": "rule_answer"}),
    Audit(
        "clipping",
        {
            "fields": [_PEAK, "temperatures.min"],
            "thresholds": {_PEAK: [FIRE_CELSIUS]},
            "unit": "frame",
            "where": {"question_type": list(RADIOMETRIC)},
        },
    ),
    *(
        Audit(
            "label_conflict",
            {"field": _PEAK, "at_least": FIRE_CELSIUS, "answers": [answer], "where": {"question_type": [kind]}},
        )
        for kind, answer in NOTHING_BURNING.items()
    ),
    Audit("clipped_rasters", {"files": ["**/*.tif*"], "thresholds": [FIRE_CELSIUS]}),
]
