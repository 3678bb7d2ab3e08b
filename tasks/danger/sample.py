"""Generated samples in the Mesogeos Track A layout, and a simulated forecaster."""

import re
from collections.abc import Mapping
from math import exp
from pathlib import Path

import numpy as np

from ai4fire.task import Array, Sample, Seen

from .drivers import STATIC, WINDOW_DAYS

# (first year, last year) -> samples, of which a third are fires
SAMPLES = {(2016, 2019): 720, (2020, 2020): 90, (2021, 2022): 120}


def _share(logit: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-logit)))


def _columns(generator: np.random.Generator, ends: Array, *, fire: bool) -> dict[str, Array]:
    """Each broadcasts to samples x days. Fires follow a hot, dry, windy spell, more often in wild land."""
    count, day = len(ends), np.arange(WINDOW_DAYS)
    time = ends[:, None] + (day + 1 - WINDOW_DAYS).astype("timedelta64[D]")

    def noise(scale: float, days: int = WINDOW_DAYS) -> Array:
        return generator.normal(0, scale, (count, days))

    summer = -np.cos(2 * np.pi * ((time - time.astype("datetime64[Y]")).astype(int) - 20) / 365)
    spell = (noise(1, 1) + 1.1 * fire) * np.linspace(0.3, 1, WINDOW_DAYS)
    north, height = generator.uniform(35, 45, (count, 1)), generator.uniform(0, 1500, (count, 1))
    t2m = 294 + 10 * summer + 2.5 * spell - 0.5 * (north - 40) - height / 400 + noise(2)
    cover = generator.dirichlet([2, 2 + fire, 0.5, 0.2, 1 + fire, 0.3, 0.1, 0.1], count)
    green = _share(noise(0.6, 1) - 0.4 * summer)
    hectares = generator.integers(30, 3000, (count, 1)) * float(fire)
    return {
        "time": time,
        "burned_areas": np.zeros(1),
        "d2m": t2m - 11 - 2 * spell + noise(2),
        "dem": height,
        "ignition_points": hectares * (day == WINDOW_DAYS - 1) * (noise(1, 1) > 0),
        "lai": 3 * green,
        "lst_day": np.where(noise(1) > 0.5, np.nan, t2m + 4 + noise(2)),
        "lst_night": np.where(noise(1) > 0.3, np.nan, t2m - 12 + noise(2)),
        "ndvi": green,
        "rh": _share(-0.3 - 0.5 * summer - 0.3 * spell + noise(0.3)),
        "roads_distance": np.abs(noise(2, 1)),
        "slope": 1.57 - np.abs(noise(0.03, 1)),
        "smi": _share(-0.2 - summer - 0.2 * spell + noise(0.4, 1)),
        "sp": 101_300 - 11 * height + noise(400),
        "ssrd": 1.1e7 + 5e6 * summer + noise(8e5),
        "t2m": t2m,
        "tp": np.maximum(noise(0.004) - 0.002 * (1 + summer + spell), 0),
        "wind_speed": np.abs(3.2 + 0.15 * fire + noise(1.2)),
        "x": generator.uniform(-9, 30, (count, 1)),
        "y": north,
        **dict(zip((name for name in STATIC if name.startswith("lc_")), cover.T[:, :, None], strict=True)),
        "population": np.exp(3 + noise(1.5, 1)),
        "burned_area_has": hectares,
        "time_idx": day,
        "sample": np.arange(count)[:, None],
    }


def write(folder: Path, samples: Mapping[tuple[int, int], int] = SAMPLES) -> Path:
    import pyarrow as pa
    import pyarrow.csv

    generator = np.random.default_rng(30)
    for name, fire in (("positives.csv", True), ("negatives.csv", False)):
        ends = []
        for (first, last), total in samples.items():
            count = total // 3 if fire else total - total // 3
            years = generator.integers(first - 1970, last - 1969, count).astype("datetime64[Y]")
            day_of_year = generator.normal(210, 60 if fire else 95, count).astype(int) % 364
            ends.append(years.astype("datetime64[D]") + day_of_year.astype("timedelta64[D]"))
        shape = (sum(map(len, ends)), WINDOW_DAYS)
        columns = {
            column: np.broadcast_to(values.round(6) if values.dtype == float else values, shape).ravel()
            for column, values in _columns(generator, np.concatenate(ends), fire=fire).items()
        }
        table = pa.table({column: pa.array(values, from_pandas=True) for column, values in columns.items()})
        pyarrow.csv.write_csv(table, folder / name)
    return folder


def reply(seen: Seen) -> str:
    """Like real models, it goes by heat and dryness, and guesses too low unless it is told the base rate."""
    heat, humidity = (re.search(rf"^.*\b{name}\b.*\bmean ([\d.]+)", seen.text, re.M) for name in ("t2m", "rh"))
    if not heat or not humidity:
        return "I cannot estimate this without temperature and humidity."
    logit = 0.06 * (float(heat[1]) - 296) - 6 * (float(humidity[1]) - 0.36) + 2 * (seen.chance - 0.5)
    if normal := re.search(r"^- t2m: region ([\d.]+)", seen.text, re.M):
        logit += 0.12 * (float(heat[1]) - float(normal[1]))
    logit -= 0.8 if "% were followed by a fire" in seen.text else 1.8
    return f'{{"probability": {1 / (1 + exp(-max(logit, -20))):.2f}, "reasoning": "Judged by heat and humidity."}}'


SAMPLE = Sample(write, reply, options={"fold": "all"})
