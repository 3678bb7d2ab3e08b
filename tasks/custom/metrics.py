"""The metrics for each kind of answer."""

import numpy as np

from ai4fire.scoring import metrics
from ai4fire.scoring.metrics import among, answered, called, loss, share, totals
from ai4fire.task import Answers, Metric, Ratio, Weighted

from .matching import matches, within


def _root_mean_square(answers: Answers) -> Weighted:
    one_group = np.zeros(len(answers.items), int)
    squares, items = (
        totals(answers, one_group, 1, (answers.value - answers.reference) ** 2),
        totals(answers, one_group, 1),
    )
    return Weighted(lambda counts: np.sqrt(squares(counts)[0] / items(counts)[0]))


def _within_tolerance(answers: Answers) -> Ratio:
    close = np.array([*map(within, answers.value, answers.reference, answers.items, strict=True)])
    return among(
        np.array([item.meta.get("tolerance") is not None for item in answers.items]), close & answered(answers)
    )


TEXT = [metrics.accuracy_by(matches), metrics.abstention_rate]
NUMBER = [
    metrics.mae,
    loss("rmse", _root_mean_square, "root mean squared error"),
    Metric("bias", lambda a: Ratio(a.value - a.reference), about="mean of forecast minus reference", better=None),
    share("accuracy", _within_tolerance, "share of answers within the row's tolerance"),
]
CHANCE = [
    *(metrics.brier, metrics.auprc, metrics.ece, metrics.f1, metrics.recall, metrics.false_positive_rate),
    share("accuracy", lambda a: Ratio(answered(a) & (called(a) == a.reference)), "share of right calls, at one half"),
]
