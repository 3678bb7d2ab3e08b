"""A small generated panel and its incidents. They describe no real place, fire or forecast."""

from pathlib import Path

import numpy as np
import pandas as pd

from ai4fire.data.disk import replacing

ZONES = ("Coast", "Delta", "Forest", "Hills", "Islands", "Lakes", "Plain", "Ridge")
YEARS, DAYS = (2021, 2022, 2023), 91


def sample_tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fires follow a hidden dryness. `danger` (0 to 4) reads it well, and `old_index` (words) poorly."""
    random = np.random.default_rng(0)
    dates = np.concatenate(
        [np.datetime64(f"{year}-06-21") + np.arange(DAYS).astype("timedelta64[D]") for year in YEARS]
    )
    season = np.tile(np.sin(np.linspace(0, np.pi, DAYS)) - 0.6, len(YEARS))[:, None]
    dryness = (season + 0.6 * _spells(random, len(dates), 1) + 0.9 * _spells(random, len(dates), len(ZONES))).ravel()
    proneness = np.tile(np.linspace(-0.5, 0.3, len(ZONES)), len(dates))
    noise = random.normal(size=(3, len(dryness)))
    words = np.array(["low", "moderate", "high", "very high", "extreme"])
    cuts = (-0.8, 0.1, 0.9, 1.7)
    panel = pd.DataFrame(
        {
            "date": np.repeat(dates, len(ZONES)),
            "zone": np.tile(ZONES, len(dates)),
            "danger": np.digitize(dryness + 0.4 * noise[0], cuts),
            "old_index": words[np.digitize(0.25 * dryness + 1.1 * noise[1], cuts)],
            "temperature": (29 + 3 * dryness + 1.5 * noise[2]).round(1),
            "fires": random.poisson(np.exp(0.75 * dryness + proneness - 0.5)),
        }
    )
    row = np.repeat(panel.index, panel["fires"])
    size = np.exp(0.25 * dryness[row] + 0.5 * random.normal(size=len(row)))
    load = {"minutes": np.ceil(70 * size).astype(int), "resources": 1 + random.poisson(2 * size)}
    for name, values in load.items():
        panel[name] = np.bincount(row, values, len(panel)).astype(int)
    incidents = panel.loc[row, ["date", "zone"]].assign(**load)
    return panel.assign(generated="yes"), incidents.assign(generated="yes")


def write_csv(table: pd.DataFrame, path: Path) -> Path:
    with replacing(path) as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n", encoding="utf-8")
    return path


def _spells(random: np.random.Generator, days: int, series: int) -> np.ndarray:
    """Noise that lasts a few days, as weather does."""
    values = random.normal(size=(days, series))
    for day in range(1, days):
        values[day] = 0.7 * values[day - 1] + 0.71 * values[day]
    return values
