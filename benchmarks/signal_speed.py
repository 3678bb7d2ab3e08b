"""The monotonic fit and its resamples, on the Greek panel if AI4FIRE_TEST_DATA is set, or a generated one its size."""

import os
import statistics
import timeit
from pathlib import Path

import numpy as np
from rig import check, run

from ai4fire.data.panel import read_panel
from ai4fire.data.table import read_table
from ai4fire.signals.intervals import date_blocks, draw_counts
from ai4fire.signals.monotonic import Response

ORDERS = (1, 2, 3, 4)
RISING = np.array([0.2, 0.3, 0.45, 0.7, 1.2])  # fires a day at each level


def spells(random, days, series):
    values = random.normal(size=(days, series))
    for day in range(1, days):
        values[day] = 0.7 * values[day - 1] + 0.71 * values[day]
    return values


def generated(days, zones, fires_by_level, seed=0):
    random = np.random.default_rng(seed)
    level = np.digitize(
        0.7 * spells(random, days, 1) + 0.7 * spells(random, days, zones), (-0.8, 0.1, 0.9, 1.7)
    ).ravel()
    fires = random.poisson(fires_by_level[level] * np.exp(0.6 * spells(random, days, zones).ravel() - 0.18))
    date = np.repeat(np.datetime64("2020-01-01") + np.arange(days).astype("timedelta64[D]"), zones)
    return level.astype(float), fires.astype(float), np.tile(np.arange(zones), days), date


def resampled(columns, resamples):
    response = Response(*columns, date_blocks(columns[3]))
    deltas = response.deltas(draw_counts(response.blocks, resamples, 0))
    return response, [response.score(k, deltas=deltas) for k in ORDERS]


def greek(real):
    table = read_table(Path(real, "data/risk-panel/panel.csv.gz"))
    panel = read_panel(table, zone="zone", date="date", levels={"danger": None}, outcomes=["fires"])
    return panel.signals["danger"].level, panel.outcomes["fires"], panel.zone, panel.date


def main(_):
    real = os.environ.get("AI4FIRE_TEST_DATA")
    columns = greek(real) if real else generated(945, 104, RISING)

    def fit():
        response = Response(*columns)
        return [response.score(k) for k in ORDERS]

    one = statistics.median(timeit.repeat(fit, number=1, repeat=9))
    many = statistics.median(timeit.repeat(lambda: resampled(columns, 1000), number=1, repeat=3))
    rows = f"{np.isfinite(columns[0]).sum():,} {'Greek' if real else 'generated'} rows"
    check(f"`signal`, one fit on {rows}: ms", "", 1000 * one, at_most=30)
    check("The same, 1,000 resamples: s", "", many, at_most=5)


if __name__ == "__main__":
    run(main)
