"""`audit table` on a generated table of 1 million rows and 35 columns."""

import sys
from pathlib import Path

from rig import AI4FIRE, HERE, check, measure, run

ROWS = 1_000_000
ROLES = ("--label", "label", "--group", "group", "--split", "split", "--time", "day")


def write_table(path, rows):
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    random = np.random.default_rng(0)
    group = np.arange(rows) // 25
    label = (random.random(rows) < 0.3)[group]
    columns = {
        "id": [f"row-{number}" for number in range(rows)],
        "group": group,
        "day": np.datetime64("2000-01-01") + (group // 5).astype("timedelta64[D]"),
        "split": np.where(group < 0.8 * group.max(), "train", "test"),
        "fuel": random.choice(["grass", "brush", "timber"], rows),
        "leak": label * random.lognormal(5, 1, rows).round(),
        "clipped": random.normal(300, 100, rows).clip(max=500).round(3),
        **{f"count_{n}": random.poisson(3, rows) for n in range(3)},
        **{f"x_{n}": pa.array(random.normal(n, 9, rows).round(5), mask=random.random(rows) < 0.05) for n in range(24)},
        "label": label.astype(int),
    }
    (pyarrow.csv.write_csv if Path(path).suffix == ".csv" else pyarrow.parquet.write_table)(pa.table(columns), path)


def main(folder):
    for kind in ("CSV", "Parquet"):
        file = folder / f"table.{kind.lower()}"
        # In a process of its own: a child's peak memory starts from its parent's.
        write = f"import audit_speed; audit_speed.write_table({file.name!r}, {ROWS})"
        measure(folder, sys.executable, "-c", write, PYTHONPATH=str(HERE))
        cost = measure(folder, AI4FIRE, "audit", "table", file, *ROLES, codes=(1,))  # it must find the planted leak
        figures = f"a file of {file.stat().st_size >> 20} MB; {cost.cpu_s:.1f} s of CPU"
        check(f"`audit table`, {ROWS:,} rows by 35 columns of {kind}: s", figures, cost.wall_s, at_most=20)
        check("The same: MB", "", cost.megabytes, at_most=2048)


if __name__ == "__main__":
    run(main)
