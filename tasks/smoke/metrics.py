"""Scores over the frames that every arm is asked about, so that arms compare like with like.

The first design's reference frames, which only `bare` sees, count in the two `_all_frames` scores alone.
"""

import numpy as np

from ai4fire.scoring.metrics import NOT_NEGATIVE, UNIT, among, median, secondary, share, totals
from ai4fire.task import Answers, Array, Metric, Ratio, Weighted


def _right(answers: Answers) -> Array:
    return np.asarray(answers.value == answers.reference)


def _called(answers: Answers) -> Array:
    return np.asarray(answers.value == 1)


def _paired(answers: Answers, smoke: bool) -> Array:
    return np.asarray(answers.column("paired") & (answers.reference == smoke))


def _balanced_accuracy(answers: Answers) -> Weighted:
    label = np.where(answers.column("paired"), answers.reference, -1).astype(int)
    right, size = totals(answers, label, 2, _right(answers).astype(float)), totals(answers, label, 2)
    return Weighted(lambda counts: (right(counts) / size(counts)).mean(axis=0), items=label >= 0)


def _first_detections(answers: Answers) -> tuple[Array, Array]:
    """One row stands for each sequence with smoke frames: which rows do, and the earliest offset called smoke."""
    sequence, offset = answers.column("sequence"), answers.column("offset_seconds")
    smoke = np.flatnonzero(_paired(answers, True))
    _, first, group = np.unique(sequence[smoke], return_index=True, return_inverse=True)
    stands_for, seconds = np.zeros(len(sequence), bool), np.full(len(sequence), np.nan)
    stands_for[smoke[first]] = True
    np.fmin.at(seconds, smoke[first][group], np.where(_called(answers), offset, np.nan)[smoke])
    return stands_for, seconds


def _sequences_detected(answers: Answers) -> Ratio:
    stands_for, seconds = _first_detections(answers)
    return among(stands_for, ~np.isnan(seconds))


def _accuracy_all_frames(answers: Answers) -> Ratio | None:
    return None if answers.column("paired").all() else Ratio(_right(answers))


def _false_alarms_all_frames(answers: Answers) -> Ratio | None:
    return None if answers.column("paired").all() else among(answers.reference == 0, _called(answers))


METRICS = [
    share("accuracy", lambda a: among(a.column("paired"), _right(a)), "share of frames answered correctly"),
    share("recall", lambda a: among(_paired(a, True), _called(a)), "share of smoke frames found"),
    share(
        "false_positive_rate",
        lambda a: among(_paired(a, False), _called(a)),
        "share of clear frames called smoke",
        "lower",
    ),
    Metric(
        "balanced_accuracy",
        _balanced_accuracy,
        about="mean of the accuracies on smoke and on clear frames",
        bounds=UNIT,
        interval="logit",
    ),
    share("sequences_detected", _sequences_detected, "share of sequences with a smoke frame found"),
    secondary(
        Metric(
            "detection_seconds",
            lambda a: median(a, _first_detections(a)[1], items=a.column("paired")),
            about="median time from the plume to the first frame found, over the sequences detected",
            better=None,  # finding one more faint plume, late, would count against a system
            bounds=NOT_NEGATIVE,
        )
    ),
    share("accuracy_all_frames", _accuracy_all_frames, "accuracy with the first design's reference frames", None),
    share("false_positive_rate_all_frames", _false_alarms_all_frames, "false alarms with those frames", None),
]
