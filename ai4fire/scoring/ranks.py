"""Ranks, and the range of ranks that the data allow (Mogstad, Romano, Shaikh and Wilhelm 2024)."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from ai4fire.scoring.estimates import Estimate, resample
from ai4fire.scoring.intervals import ALPHA, FEWEST_CLUSTERS, effective_clusters, holm
from ai4fire.task import Array


def rank_fields(estimates: Sequence[Estimate]) -> list[dict[str, int | None]]:
    """A system ranks below all that beat it in paired tests, and above all that it beats, with Holm's correction."""
    first = estimates[0]
    values = np.array([each.value for each in estimates]) * (1 if first.metric.better == "higher" else -1)
    lead = values[:, None] - values
    lead[np.isclose(lead, 0, atol=1e-12)] = 0
    ranks = 1 + (lead < 0).sum(axis=1)
    if min(each.informative for each in estimates) < FEWEST_CLUSTERS or len(values) < 2:
        return [{"rank": int(rank), "rank_low": None, "rank_high": None} for rank in ranks]
    clusters, covariance = effective_clusters(first.sizes), _covariance(estimates)
    variance = np.maximum(covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance, 1e-30)
    others = ~np.eye(len(values), dtype=bool)
    t = (lead / np.sqrt(variance * clusters / (clusters - 1)))[others].reshape(len(values), -1)
    apart = holm(np.nan_to_num(2 * stdtr(clusters - 1, -np.abs(t)), nan=1)) < ALPHA
    beaten, beats = (apart & (t < 0)).sum(axis=1), (apart & (t > 0)).sum(axis=1)
    return [
        {"rank": int(rank), "rank_low": 1 + int(above), "rank_high": len(values) - int(below)}
        for rank, above, below in zip(ranks, beaten, beats, strict=True)
    ]


def _covariance(estimates: Sequence[Estimate]) -> Array:
    influence = [
        each.subset.totals(each.ratio[0] - each.value * each.ratio[1]) / each.ratio[1].sum()
        for each in estimates
        if each.ratio
    ]
    if len(influence) == len(estimates):
        return np.inner(influence, influence)  # type: ignore[no-any-return]
    resample(estimates)
    draws = np.array([each.draws for each in estimates])
    defined = np.isfinite(draws).all(axis=0)
    return np.cov(draws[:, defined]) if defined.mean() > 0.5 else np.full((len(draws), len(draws)), np.nan)
