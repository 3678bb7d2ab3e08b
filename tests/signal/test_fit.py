"""The fit and its resamples against dense least squares, on generated data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import ai4fire
from ai4fire.signals.baselines import week_of_year
from ai4fire.signals.intervals import date_blocks, draw_counts, interval
from ai4fire.signals.monotonic import Response, score_terms

START = np.datetime64("2020-06-01")


def dense_deltas(level, outcome, *factors):
    """f(b) - f(a) from explicit indicators; NaN where the contrast is outside the design's row space."""
    design = np.hstack([level[:, None] == np.arange(5), *(pd.get_dummies(each) for each in factors)]).astype(float)
    inverse = np.linalg.pinv(design, 1e-10)
    contrasts = np.eye(design.shape[1])[None, :5] - np.eye(design.shape[1])[:5, None]
    estimable = np.abs(contrasts @ inverse @ design - contrasts).max(2) < 1e-7
    return np.where(estimable, contrasts @ inverse @ outcome, np.nan)[np.triu_indices(5, 1)]


def test_the_worked_example():
    assert score_terms(np.array([0.2, 0.4, -0.1, 0.3]))["score"] == pytest.approx(0.04375)


@given(st.integers(0, 10**6), st.integers(3, 9), st.integers(4, 25), st.floats(0.35, 1))
def test_a_resample_equals_a_refit_on_the_repeated_rows(seed, zones, days, filled):
    random = np.random.default_rng(seed)
    day, zone = np.nonzero((random.random((days, zones)) < filled) | (np.arange(days) == 0)[:, None])
    level, outcome = random.binomial(4, 0.4, len(day)).astype(float), random.gamma(1, 50, len(day))
    block = date_blocks(START + day.astype("timedelta64[D]"), 3)
    counts = draw_counts(block.max() + 1, 3, seed)
    deltas = Response(level, outcome, zone, START + day.astype("timedelta64[D]"), block).deltas(counts)
    for draw, count in enumerate(counts.T):
        rows = np.repeat(np.arange(len(day)), count[block])
        expected = dense_deltas(level[rows], outcome[rows], zone[rows], day[rows])
        assert deltas.raw[..., draw][np.triu_indices(5, 1)] == pytest.approx(expected, abs=1e-6, nan_ok=True)
        if np.isfinite(expected).any():
            assert deltas.sigma[draw] == pytest.approx(outcome[rows].std(ddof=1))


def test_one_zone_has_week_and_year_effects(panel, save):
    ridge = panel[panel["zone"] == "Ridge"].drop(columns="zone")
    result = ai4fire.signal(save(ridge), level="danger", outcome="fires", resamples=0).query("signal == 'danger'")
    when = pd.to_datetime(ridge["date"]).dt
    expected = dense_deltas(ridge["danger"].to_numpy(), ridge["fires"].to_numpy(), when.isocalendar().week, when.year)
    steps = sorted((step["from"], step["to"], step["raw"]) for deltas in result["deltas"] for step in deltas)
    assert [step[2] for step in steps] == pytest.approx(expected)
    assert set(result["effects"]) == {"seasonal"}


def test_weeks_are_iso_weeks():
    days = pd.date_range("1968-12-01", "2029-01-31")
    assert (week_of_year(days.to_numpy()) + 1 == days.isocalendar().week).all()


def test_intervals_seldom_condemn_or_praise_a_useless_signal():
    random = np.random.default_rng(0)
    zone, date = np.tile(np.arange(10), 100), np.repeat(START + np.arange(100).astype("timedelta64[D]"), 10)
    held = []
    for seed in range(120):
        level, fires = random.integers(0, 5, (20, 10)).repeat(5, 0), random.gamma(1, 1, (20, 10)).repeat(5, 0)
        response = Response(level.ravel() * 1.0, random.poisson(fires).ravel() * 1.0, zone, date, date_blocks(date))
        draws = response.score(1, deltas=response.deltas(draw_counts(response.blocks, 200, seed)))
        low, high = interval(response.score(1)[0], draws, response.blocks)
        held.append(low <= 0 <= high)
    assert np.mean(held) >= 0.92


def test_no_interval_when_over_five_percent_of_resamples_are_undefined():
    draws = np.linspace(0, 1, 100)
    assert np.isfinite(interval(0.5, np.where(np.arange(100) < 5, np.nan, draws), 10)).all()
    assert np.isnan(interval(0.5, np.where(np.arange(100) < 6, np.nan, draws), 10)).all()


def test_classical_metrics_match_scikit_learn(examples, panel):
    row = ai4fire.signal(examples / "panel.csv", level="danger", outcome="minutes", resamples=0).iloc[0]
    cuts = panel.query("minutes > 0")["minutes"].quantile([0.5, 0.75, 0.95])
    truth, level = pd.cut(panel["minutes"], [-1, 0, *cuts, np.inf], labels=False), panel["danger"]
    expected = {
        "mae": metrics.mean_absolute_error(truth, level),
        "iou_macro": metrics.jaccard_score(truth, level, average="macro"),
        "f1_macro": metrics.f1_score(truth, level, average="macro"),
        "f1_binary": metrics.f1_score(truth > 0, level > 0),
        "recall": metrics.recall_score(truth > 0, level > 0),
        "precision": metrics.precision_score(truth > 0, level > 0),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)
