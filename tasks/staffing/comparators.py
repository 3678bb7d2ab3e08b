"""Simple rules and a regressor, each limited to what a prompt shows."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

import numpy as np

from ai4fire.data.boosting import REPRODUCIBLE, load_lightgbm
from ai4fire.task import Array, Comparator, Inputs, Skipped

from .analogues import rule_forecast
from .report import AMOUNTS, GRADED, HISTORY_DAYS, Pair

FEWEST_PAIRS = 200
REFIT_GROWTH = 1.25
ROUNDS = 100
BOOSTING = {
    "objective": "l1",
    "learning_rate": 0.05,
    "num_leaves": 31,
    "min_data_in_leaf": 50,
    "seed": 42,
    **REPRODUCIBLE,
}
_GRADES = {"no": 0, "yes": 1, "low": 1, "medium": 2, "moderate": 2, "high": 3, "extreme": 4}


def no_change(inputs: Inputs) -> float:
    return float(inputs["personnel_today"])


def _by_analogues(rule: str, inputs: Sequence[Inputs], _: object) -> list[float]:
    forecasts = [rule_forecast(report, rule) for report in inputs]
    if all(forecast is None for forecast in forecasts):
        raise Skipped("no item has an analogue")
    return [no_change(report) if value is None else value for report, value in zip(inputs, forecasts, strict=True)]


def _features(reports: Sequence[Inputs]) -> Array:
    def history(name: str) -> Array:
        return np.array([[None] * (HISTORY_DAYS - len(report[name])) + report[name] for report in reports], float)

    staff, acres = history("personnel_last_days"), history("acres_last_days")
    rest = [
        [
            *(report[name] for name in AMOUNTS),
            *(_GRADES.get(report[name]) for name in GRADED),
            int(report["report_date"][5:7]),
        ]
        for report in reports
    ]
    # Trees cannot divide, and the target is a ratio, so they are given the earlier days as ratios too.
    ratios = staff[:, :-1] / np.maximum(staff[:, -1:], 1)
    return np.hstack([staff, np.diff(staff), ratios, acres[:, -1:], np.diff(acres), np.array(rest, float)])


def _training_size(available: int) -> int:
    """The regressor is refitted each time the past has grown by a quarter, whichever items are asked."""
    size, larger = 0, FEWEST_PAIRS
    while larger <= available:
        size, larger = larger, int(larger * REFIT_GROWTH)
    return size


def _boosted(inputs: Sequence[Inputs], past: Sequence[Pair] | None) -> list[float]:
    ordered = sorted(past or (), key=lambda pair: pair.tomorrow["report_date"])
    ends = [pair.tomorrow["report_date"] for pair in ordered]
    sizes = np.array([_training_size(bisect_left(ends, report["report_date"])) for report in inputs])
    if (early := int((sizes == 0).sum())) > len(inputs) / 4:
        raise Skipped(
            f"it needs {FEWEST_PAIRS} day pairs of unscored incidents from before the report day, "
            f"and {early:,} of {len(inputs):,} items have fewer"
        )
    lightgbm = load_lightgbm()

    known = ordered[: sizes.max()]
    reports = [pair.report for pair in known]
    features, asked = _features(reports), _features(inputs)
    ratio = np.array([round(pair.tomorrow["personnel"]) for pair in known]) / np.maximum(_today(reports), 1)
    forecast = np.ones(len(inputs))
    for size in np.unique(sizes[sizes > 0]):
        model = lightgbm.train(BOOSTING, lightgbm.Dataset(features[:size], ratio[:size]), ROUNDS)
        forecast[sizes == size] = model.predict(asked[sizes == size])
    return [float(value) for value in np.maximum(forecast, 0) * _today(inputs)]


def _today(reports: Sequence[Inputs]) -> Array:
    return np.array([no_change(report) for report in reports])


persistence = Comparator("persistence", lambda inputs, _: _today(inputs).tolist(), "tomorrow is as today")
analogue_rule = Comparator(
    "analogue_rule", partial(_by_analogues, "v1"), "today's count times the median ratio that `grounded` prints"
)
analogue_rule_v2 = Comparator(
    "analogue_rule_v2", partial(_by_analogues, "v2"), "today's count times the median ratio that `grounded-v2` prints"
)
boosted_ratio = Comparator(
    "lightgbm",
    _boosted,
    f"boosted trees on the report's numbers, fitted on earlier unscored fires; persistence until {FEWEST_PAIRS} "
    "of their days are known",
)
