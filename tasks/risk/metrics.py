"""The `signal` scores as metrics: SCORE_1 to SCORE_4 and the classical table, for each outcome."""

from collections.abc import Sequence
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

from ai4fire.errors import InputError
from ai4fire.scoring.metrics import NOT_NEGATIVE, UNIT
from ai4fire.task import Answers, Array, Metric, Weighted

RESAMPLES = 1_000
ORDERS = (1, 2, 3, 4)
CLASSICAL = {
    "mae": "mean distance from the load's class",
    "iou_macro": "mean Jaccard index of the classes",
    "iou_ordinal": "sum(min) / sum(max) of level and class",
    "f1_macro": "mean F1 of the classes",
    "f1_binary": "F1 of a level above 0 for any load",
    "recall": "share of days with load given a level above 0",
    "precision": "share of days above level 0 that had load",
}


class Fit:
    """One system's levels against one outcome. Eleven metrics read it, so `of` keeps it with the answers."""

    def __init__(self, answers: Answers, outcome: str) -> None:
        from ai4fire.signals.baselines import classes
        from ai4fire.signals.classical import confusion_by_block
        from ai4fire.signals.monotonic import Response

        level = np.array([each.get(outcome) if isinstance(each, dict) else each for each in answers.values], float)
        load = np.array([item.answer[outcome] for item in answers.items], float)
        date, block = answers.column("date").astype("datetime64[D]"), answers.cluster.astype(np.int64)
        if len(np.unique(date.view(np.int64) * (block.max() + 1) + block)) > len(np.unique(date)):
            raise InputError("The risk task resamples whole dates, so it can be clustered only by date, month or year.")
        self.response = Response(level, load, answers.column("zone"), date, block)
        self._confusion = confusion_by_block(level, classes(load, np.array(answers.shared["cuts"][outcome])), block)
        self._values: dict[bytes, dict[int | str, Array]] = {}

    @classmethod
    def of(cls, answers: Answers, outcome: str) -> Fit:
        fits: dict[str, Fit] = vars(answers).setdefault("risk_fits", {})
        if outcome not in fits:
            fits[outcome] = cls(answers, outcome)
        return fits[outcome]

    def value(self, key: int | str, counts: Array) -> Array:
        """SCORE_k or a classical metric, in each resample. All of them come from one pass over these counts."""
        from ai4fire.signals.classical import classical_metrics

        if (drawn := blake2b(counts.tobytes()).digest()) not in self._values:
            deltas = self.response.deltas(counts)
            scores = {k: self.response.score(k, deltas=deltas) for k in ORDERS}
            self._values[drawn] = scores | classical_metrics(self._confusion, counts)
        return self._values[drawn][key]


def _monotonic(outcome: str, k: int, answers: Answers) -> Weighted:
    fit = Fit.of(answers, outcome)
    pairs = fit.response.pairs(k)
    coverage = {"pairs": len(pairs), "support": fit.response.support(pairs)}
    return Weighted(partial(fit.value, k), coverage, clusters=fit.response.blocks_behind(pairs))


def _classical(outcome: str, name: str, answers: Answers) -> Weighted:
    return Weighted(partial(Fit.of(answers, outcome).value, name))


def metrics_for(outcomes: Sequence[str]) -> list[Metric]:
    error: dict[str, Any] = {"better": "lower", "bounds": NOT_NEGATIVE}
    monotonic = [
        Metric(
            "monotonic_score",
            partial(_monotonic, outcome, k),
            about="the rise in load between levels k apart, in standard deviations, less a penalty for drops",
            interval="mirrored",
            resamples=RESAMPLES,
            fields={"outcome": outcome, "k": k},
        )
        for outcome in outcomes
        for k in ORDERS
    ]
    classical = [
        Metric(
            name,
            partial(_classical, outcome, name),
            about=about,
            resamples=RESAMPLES,
            fields={"outcome": outcome},
            **(error if name == "mae" else {"bounds": UNIT}),
        )
        for outcome in outcomes
        for name, about in CLASSICAL.items()
    ]
    return [*monotonic, *classical]
