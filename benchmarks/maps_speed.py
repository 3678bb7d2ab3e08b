"""`maps` on a generated cube with FireCube's grid and, if AI4FIRE_TEST_DATA is set, on the Greek maps."""

import math
import os
import sys
import zlib
from itertools import product
from pathlib import Path

from rig import AI4FIRE, HERE, check, measure, run

SHAPE = (2400, 983, 1253)


def write_cube(path, days, rows, columns, days_per_chunk):
    """Two chunks, with fires and without, are packed once and repeated, so that writing is quick."""
    import h5netcdf
    import h5py
    import numpy as np

    random = np.random.default_rng(0)
    chunk = (days_per_chunk, rows, columns // days_per_chunk)
    index = np.repeat(random.random((*chunk[:2], 1), np.float32), chunk[2], axis=2)
    fires = (random.random(chunk, np.float32) < 1e-4).astype(np.float32)
    fires[1::2] = 0
    with h5netcdf.File(path, "w") as cube:
        cube.dimensions = {"time": days, "y": rows, "x": columns}
        cube.create_variable("time", ("time",), data=np.arange(days)).attrs["units"] = "days since 2009-03-06"
        for name in ("index", "fires"):
            cube.create_variable(name, ("time", "y", "x"), "f4", chunks=chunk, compression="gzip")
    with h5py.File(path, "a") as cube:
        for name, blocks in (("index", (index, index)), ("fires", (fires, 0 * fires))):
            packed = [zlib.compress(block.tobytes()) for block in blocks]
            for day in range(0, days, days_per_chunk):
                for column in range(0, columns, chunk[2]):
                    cube[name].id.write_direct_chunk((day, 0, column), packed[day % 2])


def greek_maps(folder, cube):
    options = "--index danger --scale 4 --mask zone --fires {} --threshold {} --json"
    cases = product(("ignition_points", "ignition_points_30ha"), (0.5, 0.25))
    seconds = [measure(folder, AI4FIRE, "maps", cube, *options.format(*case).split()).wall_s for case in cases]
    figures = ", ".join(f"{each:.1f}" for each in seconds) + " s"
    check("`maps`, 165 Greek days, slowest of four cases: s", figures, max(seconds), at_most=5)


def main(folder):
    if real := os.environ.get("AI4FIRE_TEST_DATA"):
        greek_maps(folder, Path(real, "data/danger-maps/greece_jas_2020_2021.nc").resolve())
    # In a process of its own: a child's peak memory starts from its parent's.
    write = f"import maps_speed; maps_speed.write_cube('cube.nc', *{SHAPE}, 1)"
    measure(folder, sys.executable, "-c", write, PYTHONPATH=str(HERE))
    cost = measure(folder, AI4FIRE, "maps", "cube.nc", "--index", "index", "--fires", "fires", "--json")
    gigabytes = 2 * 4 * math.prod(SHAPE) / 1e9
    check(f"`maps`, a cube of {gigabytes:.1f} GB unpacked: MB", f"{cost.wall_s:.0f} s", cost.megabytes, at_most=1024)


if __name__ == "__main__":
    run(main)
