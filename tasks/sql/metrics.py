"""Accuracy under the published tolerances, and what the model did with the tool."""

from contextlib import suppress
from typing import Any

import numpy as np

from ai4fire.scoring.metrics import NOT_NEGATIVE, secondary, share
from ai4fire.task import Answers, Array, Inputs, Item, Metric, Ratio, Weighted

from .answers import NUMERIC, ROUNDING, correct
from .worker import CUT, ERROR, NO_ROWS, SEPARATOR


def right(answers: Answers) -> Array:
    slack = 0.0 if answers.protocol == "paper" else ROUNDING
    return np.array([correct(value, item, slack) for value, item in zip(answers.values, answers.items, strict=True)])


def _coverage(answers: Answers) -> Ratio | None:
    return Ratio(np.array([status == "answered" for status in answers.statuses])) if answers.arm else None


def _calls(answers: Answers) -> list[list[Inputs]] | None:
    """Each item's tool calls; None where there was no tool, or no record was kept."""
    calls = [(facts.get("released") or facts).get("tool_calls") for facts in answers.facts]
    unrecorded = all(made is None for made in calls)
    return None if unrecorded or answers.arm in (None, "bare") else [made or [] for made in calls]


def _calls_per_item(answers: Answers) -> Ratio | None:
    calls = _calls(answers)
    return Ratio(np.array([len(made) for made in calls], float)) if calls else None


def _tool_errors(answers: Answers) -> Ratio | None:
    calls = _calls(answers)
    if not calls or not any(calls):
        return None
    errors = [
        sum(bool(call.get("error")) or call.get("result", "").startswith(ERROR) for call in made) for made in calls
    ]
    return Ratio(np.array(errors, float), np.array([len(made) for made in calls], float))


def _shows_answer(result: str, item: Item) -> bool:
    """Whether a cell holds the answer. The header and errors only echo the model's own words."""
    rows = [] if result.startswith(ERROR) else [line for line in result.split("\n")[1:] if line not in (CUT, NO_ROWS)]
    for cell in (cell for row in rows for cell in row.split(SEPARATOR)):
        with suppress(ValueError):
            value: Any = float(cell.rstrip("% ").replace(",", "")) if item.inputs["answer_type"] in NUMERIC else cell
            if correct(value, item):
                return True
    return False


def _unsupported(answers: Answers) -> Weighted | None:
    calls = _calls(answers)
    if not calls or any("released" in facts for facts in answers.facts):  # the release kept no tool results
        return None
    shown = [
        any(_shows_answer(call["result"], item) for call in made)
        for made, item in zip(calls, answers.items, strict=True)
    ]
    per_cluster = np.bincount(answers.cluster, right(answers) & ~np.array(shown))
    return Weighted(lambda counts: per_cluster @ counts[: len(per_cluster)])


accuracy = share("accuracy", lambda answers: Ratio(right(answers)), "share of questions answered within tolerance")
coverage = share("coverage", _coverage, "share of questions given any value", None)
calls_per_item = Metric("calls_per_item", _calls_per_item, about="mean tool calls", better=None, bounds=NOT_NEGATIVE)
tool_error_rate = share("tool_error_rate", _tool_errors, "share of tool calls that ended in an error", None)
unsupported_answers = secondary(
    Metric(
        "unsupported_answers",
        _unsupported,
        about="count of right answers that appear in no tool result",
        better=None,
        bounds=NOT_NEGATIVE,
    )
)
