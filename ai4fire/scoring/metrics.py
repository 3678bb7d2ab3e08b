"""Metrics that several tasks share, and the pieces to build more. Each is a function of cluster counts."""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Any, Literal

import numpy as np

from ai4fire.errors import InputError
from ai4fire.task import Answers, Array, Item, Metric, Ratio, Weighted

UNIT = (0.0, 1.0)
NOT_NEGATIVE = (0.0, inf)
SECONDARY_RESAMPLES = 2_000
CALIBRATION_BINS = 10

Better = Literal["higher", "lower"] | None


def share(name: str, measure: Callable[[Answers], Ratio | None], about: str, better: Better = "higher") -> Metric:
    """A proportion of items. Build its ratio with `among` to count only some of them."""
    return Metric(name, measure, about=about, better=better, bounds=UNIT, interval="proportion")


def loss(name: str, measure: Callable[[Answers], Ratio | Weighted | None], about: str) -> Metric:
    return Metric(name, measure, about=about, better="lower", bounds=NOT_NEGATIVE)


def secondary(metric: Metric) -> Metric:
    """The metric with fewer resamples, for one that is costly and no headline."""
    return replace(metric, resamples=SECONDARY_RESAMPLES)


def among(counted: Array, values: Array) -> Ratio:
    """The mean of `values` over the counted items."""
    return Ratio(np.where(counted, values, 0.0), counted)


def totals(answers: Answers, group: Array, groups: int, values: Array | float = 1.0) -> Callable[[Array], Array]:
    """counts -> the resampled sum of `values` in each group (groups x resamples). Items in group -1 are left out."""
    from scipy.sparse import csr_array

    kept = (group >= 0) & (values != 0)
    weights = np.broadcast_to(values, group.shape)[kept]
    # Small whole numbers are exact in float32, at half the cost.
    weights = weights.astype(np.float32 if np.all((weights % 1 == 0) & (np.abs(weights) < 2**8)) else np.float64)
    width = int(answers.cluster.max()) + 1
    matrix = csr_array((weights, (group[kept], answers.cluster[kept])), shape=(groups, width))
    return lambda counts: matrix @ counts[:width]


def _running_sum(rows: Array) -> Array:
    """In place. Adding whole rows is several times faster than `cumsum` down the columns."""
    if rows.shape[1] < 64:
        return np.cumsum(rows, axis=0, out=rows)
    for index in range(1, len(rows)):
        rows[index] += rows[index - 1]
    return rows


def median(answers: Answers, values: Array, *, items: Array | bool = True) -> Weighted | None:
    """The median over the items whose value is not NaN. `items` are those that the values were taken from."""
    known = ~np.isnan(values)
    levels = np.unique(values[known])
    if not len(levels):
        return None
    counted = totals(answers, np.where(known, np.searchsorted(levels, values), -1), len(levels))

    def compute(counts: Array) -> Array:
        seen = _running_sum(counted(counts))
        half = seen[-1] / 2
        below, above = (seen < half).sum(axis=0), np.minimum((seen <= half).sum(axis=0), len(levels) - 1)
        middle: Array = np.where(half > 0, (levels[below] + levels[above]) / 2, np.nan)
        return middle

    return Weighted(compute, items=items)


def accuracy_by(correct: Callable[[Any, Item], bool]) -> Metric:
    """Accuracy under a task's own test of (value, item). No answer is a wrong answer."""

    def measure(answers: Answers) -> Ratio:
        pairs = zip(answers.values, answers.items, strict=True)
        return Ratio(np.array([value is not None and correct(value, item) for value, item in pairs]))

    return share("accuracy", measure, "share of items answered correctly")


def _equals_reference(value: Any, item: Item) -> bool:
    if isinstance(value, str) != isinstance(item.answer, str):
        raise InputError(
            f"Item {item.id}: the answer is read as {value!r} but the reference is {item.answer!r}, and text never "
            "equals another type. The task must give both the same type."
        )
    return bool(value == item.answer)


accuracy = accuracy_by(_equals_reference)


def _abstentions(answers: Answers) -> Ratio | None:
    return Ratio(np.array([status == "abstained" for status in answers.statuses])) if answers.arm else None


abstention_rate = share("abstention_rate", _abstentions, "share of items that the model declined", None)

# Forecasts of a number

mae = loss("mae", lambda answers: Ratio(np.abs(answers.value - answers.reference)), "mean absolute error")

# Yes or no, said outright or as a probability of at least one half. No answer is never a yes.


def answered(answers: Answers) -> Array:
    """Which values are the system's own, and no fallback."""
    return np.array([status == "answered" for status in answers.statuses], bool)


def called(answers: Answers) -> Array:
    calls: Array = (answers.value >= 0.5) & answered(answers)
    return calls


def f1_of(calls: Array, positive: Array) -> Ratio:
    """2 TP / (2 TP + FP + FN)."""
    return Ratio(2.0 * (calls & positive), calls.astype(float) + positive)


recall = share("recall", lambda a: among(a.reference == 1, called(a)), "share of positives found")
false_positive_rate = share(
    "false_positive_rate", lambda a: among(a.reference == 0, called(a)), "share of negatives called positive", "lower"
)
f1 = Metric("f1", lambda a: f1_of(called(a), a.reference == 1), about="F1 of the calls", bounds=UNIT, interval="logit")

# Probabilities


def _average_precision(answers: Answers) -> Weighted | None:
    """sum over distinct scores, descending, of (recall gained) x precision. Ties enter together; no interpolation."""
    positive = answers.reference == 1
    cuts = np.unique(-answers.value[positive])  # recall changes only at a positive's score
    if not len(cuts):
        return None
    step = np.searchsorted(cuts, -answers.value)
    step[step == len(cuts)] = -1
    found, flagged = totals(answers, step, len(cuts), positive), totals(answers, step, len(cuts))

    def compute(counts: Array) -> Array:
        gained = found(counts)
        hits, calls = _running_sum(gained.copy()), _running_sum(flagged(counts))
        # Single precision is ample for a percentile; the estimate itself comes with float64 counts.
        precision = np.divide(hits, np.maximum(calls, 1, out=calls), out=calls)
        total: Array = np.einsum("ij,ij->j", gained, precision) / hits[-1]
        return total

    return Weighted(compute)


def calibration_bins(
    answers: Answers, forecast: Array, bins: Array | None = None
) -> Callable[[Array], tuple[Array, Array, Array]]:
    """counts -> the items, summed forecasts and positives in ten bins; by default [0, .1], (.1, .2], ..."""
    edges = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS
    bins = np.searchsorted(edges, forecast) if bins is None else bins
    size, said, seen = (totals(answers, bins, CALIBRATION_BINS, each) for each in (1.0, forecast, answers.reference))
    return lambda counts: (size(counts), said(counts), seen(counts))


def calibration_error(answers: Answers, forecast: Array, bins: Array | None = None) -> Weighted:
    """sum over bins of (share of items) x |mean forecast - share of positives|."""
    binned = calibration_bins(answers, forecast, bins)

    def compute(counts: Array) -> Array:
        size, said, seen = binned(counts)
        error: Array = np.abs(said - seen).sum(axis=0) / size.sum(axis=0)
        return error

    return Weighted(compute)


auprc = Metric("auprc", _average_precision, about="average precision of the ranking", bounds=UNIT, interval="logit")
brier = replace(
    loss("brier", lambda a: Ratio((a.value - a.reference) ** 2), "mean squared error of the probability"), bounds=UNIT
)
ece = secondary(
    replace(loss("ece", lambda a: calibration_error(a, a.value), "calibration error, ten bins"), bounds=UNIT)
)
