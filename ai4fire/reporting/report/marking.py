"""Whether each answer was right, and how far off, as the task's own metrics see it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ai4fire.scoring.estimates import Subset
from ai4fire.scoring.sheet import Entry, Sheet
from ai4fire.task import Answers, Array, Metric, Ratio


class Marking(NamedTuple):
    """Both are by repeat, then item, and None where the metrics do not say."""

    right: list[list[float | None]]
    error: list[list[float | None]]


class Marker:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        metrics = sheet.task.metrics
        self.shares = [each for each in metrics if each.interval == "proportion" and each.better][:1]
        if [each.name for each in self.shares] == ["recall"]:  # it judges only the positives
            self.shares += [each for each in metrics if each.name == "false_positive_rate"]
        losses = [each for each in metrics if each.interval == "bootstrap" and each.better == "lower"]
        self.loss = None if metrics[0].interval == "proportion" else next(iter(losses), None)

    def mark(self, entry: Entry) -> Marking:
        right, error = np.full((2, entry.repeats.max(), len(self._sheet.items)), np.nan)
        for repeat, (rows, answers) in enumerate(self._repeats(entry)):
            answered = np.array([status == "answered" for status in answers.statuses])
            for metric in self.shares:
                value = _by_item(metric, answers)
                good = answered & (value == (metric.better == "higher"))
                right[repeat, rows] = np.where(np.isnan(value), right[repeat, rows], good)
            if self.loss:
                error[repeat, rows] = _by_item(self.loss, answers)
        return Marking(
            *(np.where(np.isfinite(part), part.astype(object), np.array(None)).tolist() for part in (right, error))
        )

    def _repeats(self, entry: Entry) -> Iterator[tuple[Array, Answers]]:
        if entry.present.any():
            subset = Subset(self._sheet, entry.present)
            yield from ((subset.rows[held], answers) for held, answers in subset.answers(entry))


def _by_item(metric: Metric, answers: Answers) -> Array:
    with np.errstate(all="ignore"):
        measured = metric.measure(answers)
        if not isinstance(measured, Ratio):
            return np.full(len(answers.items), np.nan)
        return np.where(measured.bottom, np.divide(measured.top, measured.bottom, dtype=float), np.nan)
