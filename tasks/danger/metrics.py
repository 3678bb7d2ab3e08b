"""Metrics of the fire call: a probability of at least one half."""

import numpy as np

from ai4fire.scoring.metrics import UNIT, among, answered, called, f1_of, share
from ai4fire.task import Answers, Array, Metric, Ratio


def _stated_calls(answers: Answers) -> Array:
    """1, 0 or NaN. The paper asked for a call beside the probability; only imported rows hold one."""
    return np.array([(facts.get("released") or {}).get("call") for facts in answers.facts], float)


def _calls(answers: Answers) -> Array:
    """The paper lets a stated call stand even against its probability. Otherwise one rule serves every system."""
    if answers.protocol != "paper":
        return called(answers)
    stated = _stated_calls(answers)
    return np.where(np.isnan(stated), called(answers), stated == 1)


def _fires(answers: Answers) -> Array:
    fires: Array = answers.reference == 1
    return fires


def _f1_no_fire(answers: Answers) -> Ratio:
    return f1_of(~_calls(answers) & answered(answers), ~_fires(answers))


def _contradictions(answers: Answers) -> Ratio | None:
    stated = _stated_calls(answers)
    both = ~np.isnan(stated) & answered(answers)
    return among(both, (stated == 1) != called(answers)) if both.any() else None


CALLS = [
    Metric("f1", lambda a: f1_of(_calls(a), _fires(a)), about="F1 of the fire calls", bounds=UNIT, interval="logit"),
    Metric("f1_no_fire", _f1_no_fire, about="F1 of the no-fire calls", bounds=UNIT, interval="logit"),
    share("recall", lambda a: among(_fires(a), _calls(a)), "share of fires called"),
    share("false_positive_rate", lambda a: among(~_fires(a), _calls(a)), "share of negatives called fires", "lower"),
    share("call_rate", lambda a: Ratio(_calls(a)), "share of items called fires", None),
    share("call_contradiction_rate", _contradictions, "share of stated calls that go against their probability", None),
]
