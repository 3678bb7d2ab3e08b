"""In the formulas, y is tomorrow's count, p the forecast, b today's count and s the fire's mean count."""

from dataclasses import replace

import numpy as np

from ai4fire.scoring.metrics import UNIT, among, answered, loss, median, secondary, share
from ai4fire.task import Answers, Array, Ratio, Weighted

from .analogues import rule_forecast
from .report import moves


def _today(answers: Answers) -> Array:
    return answers.column("personnel_today").astype(float)


def _error(answers: Answers) -> Array:
    error: Array = np.abs(answers.value - answers.reference)
    return error


def _normalized(answers: Answers) -> Array:
    """|y - p| / s"""
    error: Array = _error(answers) / answers.column("fire_mean")
    return error


def _capped(answers: Answers) -> Ratio:
    """min(|y - p| / max(b, 1), 1): its scale is known on the report day, and one wild forecast cannot rule it."""
    return Ratio(np.minimum(_error(answers) / np.maximum(_today(answers), 1), 1))


def _log_ratio(answers: Answers) -> Weighted | None:
    """median |ln((p + 1) / (y + 1))|"""
    return median(answers, np.abs(np.log((np.maximum(answers.value, 0) + 1) / (answers.reference + 1))))


def _moving(answers: Answers) -> Array:
    moving: Array = moves(_today(answers), answers.reference)
    return moving


def _right_direction(answers: Answers) -> Ratio:
    today = _today(answers)
    return among(_moving(answers), np.sign(answers.value - today) == np.sign(answers.reference - today))


def _copies(answers: Answers, original: Array) -> Ratio | None:
    """Among a model's own forecasts, so that a fallback never counts as a copy."""
    counted = answered(answers) & ~np.isnan(original)
    return among(counted, answers.value == original) if answers.arm and counted.any() else None


def _copies_analogue_rule(answers: Answers) -> Ratio | None:
    arm = f"{answers.arm}-"  # a user's own wording of an arm adds to its name: grounded-v2-mine
    if not arm.startswith("grounded-"):
        return None
    rule = "v2" if arm.startswith("grounded-v2-") else "v1"
    return _copies(answers, np.array([rule_forecast(item.inputs, rule) for item in answers.items], float))


normalized_mae = loss(
    "normalized_mae", lambda a: Ratio(_normalized(a)), "absolute error as a share of the fire's mean staffing"
)
normalized_mae_moving_days = loss(
    "normalized_mae_moving_days", lambda a: among(_moving(a), _normalized(a)), "error on days that change by over 10%"
)
normalized_mae_stable_days = loss(
    "normalized_mae_stable_days", lambda a: among(~_moving(a), _normalized(a)), "error on days that change by up to 10%"
)
capped_relative_error = replace(
    loss("capped_relative_error", _capped, "absolute error as a share of today's count, at most 1"), bounds=UNIT
)
median_abs_log_ratio = secondary(loss("median_abs_log_ratio", _log_ratio, "median error on a log scale"))
within_25_percent = share(
    "within_25_percent",
    lambda a: Ratio(_error(a) / np.maximum(a.reference, 1) <= 0.25),
    "share of forecasts within 25% of the count",
)
beats_persistence = share(
    "beats_persistence",
    lambda a: Ratio(_error(a) < np.abs(a.reference - _today(a))),
    "share of forecasts that are closer than today's count",
    None,  # persistence itself scores 0, so any noise would "beat" it
)
false_move_rate = share(
    "false_move_rate",
    lambda a: among(~_moving(a), moves(_today(a), a.value)),
    "share of stable days on which a move was forecast",
    "lower",
)
missed_move_rate = share(
    "missed_move_rate",
    lambda a: among(_moving(a), ~moves(_today(a), a.value)),
    "share of moving days on which none was forecast",
    "lower",
)
direction_accuracy = share(
    "direction_accuracy", _right_direction, "share of moving days forecast in the right direction"
)
persistence_copy_rate = share(
    "persistence_copy_rate", lambda a: _copies(a, _today(a)), "share of forecasts that repeat today's count", None
)
analogue_copy_rate = share(
    "analogue_copy_rate", _copies_analogue_rule, "share of forecasts that equal the analogue rule's", None
)
