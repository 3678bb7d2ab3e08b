"""Why probabilities are off, and how good they would be once corrected. p is a probability and y its label."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ai4fire.scoring.metrics import (
    CALIBRATION_BINS,
    SECONDARY_RESAMPLES,
    UNIT,
    Better,
    calibration_bins,
    calibration_error,
)
from ai4fire.task import Answers, Array, Metric, Ratio, Weighted

WIDEST_SHIFT = 40.0
RECALIBRATION_FOLDS = 5
RECALIBRATION_SEED = 7

Correction = Callable[[Answers], Array | None]


def _murphy(term: str, answers: Answers) -> Weighted:
    """Over bins of share w: reliability = sum w (mean p - mean y)^2; resolution = sum w (mean y - overall y)^2."""
    binned = calibration_bins(answers, answers.value)

    def compute(counts: Array) -> Array:
        size, said, seen = (each.astype(float) for each in binned(counts))
        items, rate = size.sum(axis=0), seen.sum(axis=0) / size.sum(axis=0)
        reliability = ((said - seen) ** 2 / np.maximum(size, 1)).sum(axis=0) / items
        resolution = ((seen - size * rate) ** 2 / np.maximum(size, 1)).sum(axis=0) / items
        uncertainty = rate * (1 - rate)
        terms = {"reliability": reliability, "resolution": resolution, "uncertainty": uncertainty}
        value: Array = (terms | {"refinement": uncertainty - resolution})[term]
        return value

    return Weighted(compute)


def _equal_count_error(answers: Answers) -> Weighted | None:
    """The paper's variant splits tied probabilities by item order, so only its protocol reports it."""
    if answers.protocol != "paper":
        return None
    # The paper's order: by date, fires first, then by sample.
    ids = np.array([item.id for item in answers.items])
    order = np.lexsort((ids, -answers.reference, answers.column("target_date"), answers.value))
    bins = np.empty(len(order), int)
    for number, rows in enumerate(np.array_split(order, CALIBRATION_BINS)):
        bins[rows] = number
    return calibration_error(answers, answers.value, bins)


def _shifted_by(probability: Array, shift: Array | float) -> Array:
    """`shift` added to each logit. 0 and 1 stay."""
    inside = np.clip(probability, 0, 1)
    odds = inside * np.exp(shift)
    shifted: Array = odds / (odds + (1 - inside))
    return shifted


def _shift(answers: Answers) -> float | None:
    """The one shift of every logit that makes mean p equal mean y, by bisection; None if none does."""
    low, high, fires = -WIDEST_SHIFT, WIDEST_SHIFT, answers.reference.sum()
    if not _shifted_by(answers.value, low).sum() < fires < _shifted_by(answers.value, high).sum():
        return None
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _shifted_by(answers.value, middle).sum() < fires else (low, middle)
    return low


def _resampled_shift(answers: Answers) -> Weighted | None:
    """Each resample's shift is read off a grid around the estimate, so all of them cost one matrix product."""
    if (shift := _shift(answers)) is None:
        return None
    grid = shift + np.sinh(np.arange(-40, 41) / 10) / 2
    excess = np.array([np.bincount(answers.cluster, _shifted_by(answers.value, at) - answers.reference) for at in grid])

    def compute(counts: Array) -> Array:
        curves = excess @ counts[: excess.shape[1]]
        return np.array([np.interp(0, curve, grid) if curve.any() else np.nan for curve in curves.T])

    return Weighted(compute)


def prior_shifted(answers: Answers) -> Array | None:
    return None if (shift := _shift(answers)) is None else _shifted_by(answers.value, shift)


def recalibrated(answers: Answers) -> Array | None:
    """Isotonic regression, cross-fitted: each item is corrected by a fit that saw no item of its cluster."""
    from scipy.optimize import isotonic_regression

    units = answers.column("block") if answers.protocol == "paper" else [item.cluster for item in answers.items]
    names, cluster = np.unique(units, return_inverse=True)
    if len(names) < RECALIBRATION_FOLDS:
        return None
    fold = np.random.default_rng(RECALIBRATION_SEED).permutation(len(names))[cluster] % RECALIBRATION_FOLDS
    corrected = np.empty(len(fold))
    for held in (fold == number for number in range(RECALIBRATION_FOLDS)):
        levels, level, size = np.unique(answers.value[~held], return_inverse=True, return_counts=True)
        fitted = isotonic_regression(np.bincount(level, answers.reference[~held]) / size, weights=size).x
        corrected[held] = np.interp(answers.value[held], levels, fitted)
    return corrected


def _brier_after(correct: Correction, answers: Answers) -> Ratio | None:
    return None if (forecast := correct(answers)) is None else Ratio((forecast - answers.reference) ** 2)


def _error_after(correct: Correction, answers: Answers) -> Weighted | None:
    return None if (forecast := correct(answers)) is None else calibration_error(answers, forecast)


def _metric(name: str, measure: Callable[[Answers], Ratio | Weighted | None], about: str, better: Better) -> Metric:
    return Metric(name, measure, about=about, better=better, bounds=UNIT, resamples=SECONDARY_RESAMPLES)


MURPHY_TERMS = [
    _metric("reliability", partial(_murphy, "reliability"), "the part of Brier due to miscalibration", "lower"),
    _metric("resolution", partial(_murphy, "resolution"), "what telling cases apart takes off Brier", "higher"),
    _metric("uncertainty", partial(_murphy, "uncertainty"), "the Brier of always saying the sample's rate", None),
    _metric("refinement", partial(_murphy, "refinement"), "uncertainty minus resolution", None),
    _metric("ece_equal_count", _equal_count_error, "calibration error, ten bins of equal count", "lower"),
]
CORRECTIONS = [
    Metric(
        "prior_shift",
        _resampled_shift,
        about="what each logit lacks for the mean probability to equal the sample's rate",
        better=None,
        resamples=SECONDARY_RESAMPLES,
    ),
    _metric("brier_prior_shifted", partial(_brier_after, prior_shifted), "Brier after the prior shift", "lower"),
    _metric("ece_prior_shifted", partial(_error_after, prior_shifted), "ECE after the prior shift", "lower"),
    _metric("brier_recalibrated", partial(_brier_after, recalibrated), "Brier after isotonic recalibration", "lower"),
    _metric("ece_recalibrated", partial(_error_after, recalibrated), "ECE after isotonic recalibration", "lower"),
]
