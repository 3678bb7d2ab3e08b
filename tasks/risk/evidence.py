"""The figures that the agents analyse. Those about a zone come from before the test period only.

Each finding names the `outcomes` it involves and whether it involves the `expert` index, so an ablation can drop it.
"""

import calendar
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ai4fire.signals.effects import Floats, Ints

from .attribution import shapley_values
from .learners import agreement
from .source import Mask
from .systems import Systems

Finding = dict[str, Any]
TOP_DRIVERS = 3
ROWS_PER_LEVEL = 20


def zone_evidence(systems: Systems, codes: Ints, seed: int) -> dict[str, dict[str, list[Finding]]]:
    history, importances = systems.history, list(_importances(systems, codes, seed))
    evidence = {}
    for code in codes:
        inside = history.panel.zone == code
        evidence[history.panel.zones[code]] = {
            "correlation": list(_correlations(systems, inside & (history.train | history.validation))),
            "seasonality": list(_seasons(systems, inside)),
            "diagnostic": list(_diagnostics(systems, inside & history.validation)),
            "feature": [finding for zone, finding in importances if zone == code],
        }
    return evidence


def day_drivers(systems: Systems, rows: Ints, seed: int) -> list[dict[str, list[tuple[str, float]]]]:
    """For each row and outcome, what moved the model's expected level most."""
    values = {name: _attributions(systems, name, rows, seed) for name in systems.forecasts}
    return [{name: _top(systems, each[row], each[row]) for name, each in values.items()} for row in range(len(rows))]


def _correlations(systems: Systems, rows: Mask) -> Iterator[Finding]:
    history = systems.history
    columns: dict[str | None, Floats] = {name: load[rows] for name, load in history.panel.outcomes.items()}
    columns |= {} if history.expert is None else {None: history.expert[rows]}
    table = pd.DataFrame(dict(enumerate(columns.values()))).corr("spearman").to_numpy()
    for (first, one), (second, other) in combinations(enumerate(columns), 2):
        outcomes = [name for name in (one, other) if name is not None]
        yield {"outcomes": outcomes, "expert": other is None, "rho": _rounded(table[first, second])}


def _forecasts(systems: Systems) -> Iterator[tuple[Finding, Floats, Floats]]:
    """Each model with its outcome's classes, and the expert index with those of every outcome."""
    for name, truth in systems.history.classes.items():
        yield {"outcomes": [name], "expert": False}, systems.forecasts[name].levels, truth
        if systems.history.expert is not None:
            yield {"outcomes": [name], "expert": True}, systems.history.expert, truth


def _seasons(systems: Systems, inside: Mask) -> Iterator[Finding]:
    month = systems.history.panel.date.astype("datetime64[M]").astype(int) % 12 + 1
    for finding, level, truth in _forecasts(systems):
        known = systems.history.validation & ~np.isnan(level + truth)
        if (here := known & inside).any():
            periods = {calendar.month_name[each]: here & (month == each) for each in np.unique(month[here])}
            periods |= {"all months": here, "all months, all zones": known}
            means = [
                (name, _rounded(level[rows].mean()), _rounded(truth[rows].mean())) for name, rows in periods.items()
            ]
            yield finding | {"means": means}


def _diagnostics(systems: Systems, rows: Mask) -> Iterator[Finding]:
    for finding, level, truth in _forecasts(systems):
        if (known := rows & ~np.isnan(level + truth)).any():
            said, seen = level[known], truth[known]
            errors, counts = np.unique(np.column_stack([said, seen])[said != seen], axis=0, return_counts=True)
            usual = [(*errors[index].astype(int).tolist(), int(counts[index])) for index in np.argsort(-counts)[:2]]
            scores = {name: _rounded(value) for name, value in agreement(said, seen).items()}
            yield finding | scores | {"days": len(said), "bias": _rounded((said - seen).mean()), "confusions": usual}


def _importances(systems: Systems, codes: Ints, seed: int) -> Iterator[tuple[int, Finding]]:
    """Mean attributions by zone and predicted level, over a sample of the validation days."""
    zone = systems.history.panel.zone
    candidates = np.flatnonzero(systems.history.validation & np.isin(zone, codes))
    candidates = np.random.default_rng(seed).permutation(candidates)
    for name, model in systems.forecasts.items():
        days = pd.DataFrame({"row": candidates, "zone": zone[candidates], "level": model.levels[candidates]})
        days = days.groupby(["zone", "level"]).head(ROWS_PER_LEVEL).reset_index(drop=True)
        values = _attributions(systems, name, days["row"].to_numpy(), seed)
        for _, group in days.groupby(["zone", "level"]):
            own = values[group.index]
            finding = {"outcomes": [name], "expert": False, "level": int(group["level"].iloc[0]), "days": len(own)}
            yield int(group["zone"].iloc[0]), finding | {"drivers": _top(systems, own.mean(0), np.abs(own).mean(0))}


def _attributions(systems: Systems, outcome: str, rows: Ints, seed: int) -> Floats:
    groups = list(systems.features.groups.values())
    return shapley_values(systems.forecasts[outcome].expected_level, systems.features.windows(rows), groups, seed)


def _top(systems: Systems, values: Floats, sizes: Floats) -> list[tuple[str, float]]:
    names = list(systems.features.groups)
    return [(names[index], round(float(values[index]), 2)) for index in np.argsort(-np.abs(sizes))[:TOP_DRIVERS]]


def _rounded(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 2)
