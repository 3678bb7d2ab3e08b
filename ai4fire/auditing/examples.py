"""A generated table with planted hazards, to try `audit table` on."""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

FIRES, DAYS = 80, 3


def write_fires(path: Path) -> None:
    """Planted: a leak, a hidden ceiling, a sentinel, a fire in both splits, and dates that sort wrongly."""
    random = np.random.default_rng(7)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["fire", "date", "split", "wind_kmh", "humidity", "peak_c", "final_acres", "escaped"])
        for fire in range(FIRES):
            wind = random.gamma(6, 3)
            escaped = random.random() < 1 / (1 + np.exp((20 - wind) / 6))
            acres = round(random.lognormal(7, 1)) if escaped else 0
            for day in range(DAYS):
                when = date(2023, 6, 1) + timedelta(days=6 * fire + day)
                peak = random.uniform(60, 600)
                table.writerow(
                    [
                        f"generated-{fire:02}",
                        f"{when.month}/{when.day}/{when.year}",
                        "test" if fire * DAYS + day > 0.75 * FIRES * DAYS else "train",
                        round(wind * random.uniform(0.8, 1.2), 1),
                        -999 if random.random() < 0.03 else round(random.uniform(8, 70), 1),
                        round(min(peak, 180.5) if random.random() < 0.15 else peak, 1),
                        acres,
                        "yes" if escaped else "no",
                    ]
                )
