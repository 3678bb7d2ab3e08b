"""A small generated cube. It describes no real place, fire or model."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ai4fire.data.disk import replacing
from ai4fire.data.grids.cubes import GENERATED
from ai4fire.data.grids.grid import DEGREES

DAYS, ROWS, COLUMNS = 92, 40, 56


def write_sample(folder: Path) -> Path:
    """Write a cube with two imperfect forecasts of the danger that its fires follow, and the fires as points."""
    random = np.random.default_rng(0)
    y, x = np.linspace(1.95, 0, ROWS), np.linspace(0, 2.75, COLUMNS)
    dates = pd.date_range("2021-07-01", periods=DAYS)
    land = ((y[:, None] - 1) ** 2 + ((x - 1.4) / 1.4) ** 2 + 0.1 * _fields(random, 1)[0]) < 0.8
    cover = np.where(land, np.where(_fields(random, 1)[0] > 1.6, 2, 24), 44)
    spell = 0.9 * np.sin(np.arange(DAYS) / 4)[:, None, None]
    danger = 0.6 * _fields(random, 1) + 0.8 * _fields(random, DAYS) + spell - 1
    burned = (random.random(danger.shape) < 0.004 * np.exp(1.4 * danger).clip(max=20)) & land
    daily = {
        "sharp": _probability(danger + 0.6 * _fields(random, DAYS)),
        "rough": _probability(0.7 * danger + 1.1 * _fields(random, DAYS)),
        "fires": burned.astype(np.uint8),
    }
    cube = xr.Dataset(
        {name: (("time", "y", "x"), values) for name, values in daily.items()}
        | {"corine": (("y", "x"), cover.astype(np.uint8))},
        {"time": dates, "y": y, "x": x},
        {"crs": DEGREES, GENERATED: "Generated sample data: no real place, fire or model."},
    )
    with replacing(folder / "generated.nc") as scratch:
        cube.to_netcdf(scratch, engine="h5netcdf")
    day, row, column = np.nonzero(burned)
    points = pd.DataFrame({"date": dates[day], "lon": x[column].round(4), "lat": y[row].round(4)})
    points.to_csv(folder / "generated-fires.csv", index=False)
    return folder / "generated.nc"


def _fields(random: np.random.Generator, count: int) -> np.typing.NDArray[np.float64]:
    """Smooth random maps of unit variance."""
    frequency = np.fft.fftfreq(ROWS)[:, None] ** 2 + np.fft.rfftfreq(COLUMNS) ** 2
    fields = np.fft.irfft2(np.fft.rfft2(random.normal(size=(count, ROWS, COLUMNS))) * np.exp(-200 * frequency))
    return np.asarray(fields / fields.std())


def _probability(logit: np.typing.NDArray[np.float64]) -> np.typing.NDArray[np.float32]:
    return np.asarray(1 / (1 + np.exp(-logit)), np.float32)
