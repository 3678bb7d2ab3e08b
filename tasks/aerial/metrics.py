"""Accuracy, and its split between the questions that a formula answers and the rest."""

import numpy as np

from ai4fire.scoring.metrics import accuracy, among, share
from ai4fire.task import Answers, Ratio


def _accuracy_on(part: str, answers: Answers) -> Ratio | None:
    counted = answers.column("closed_form") == part
    right = np.array([value == item.answer for value, item in zip(answers.values, answers.items, strict=True)])
    return among(counted, right) if counted.any() else None


METRICS = [
    accuracy,
    share("accuracy_closed_form", lambda a: _accuracy_on("closed-form", a), "accuracy where a formula gives the label"),
    share("accuracy_rest", lambda a: _accuracy_on("rest", a), "accuracy on the other questions"),
]
