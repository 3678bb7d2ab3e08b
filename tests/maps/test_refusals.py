import shlex
import socket

import numpy as np
import pandas as pd
import pytest

import ai4fire
from ai4fire.errors import InputError

GOOD = "cube.nc --index good --fires fires"


@pytest.fixture
def refused(cli, cube, save, tmp_path, monkeypatch):
    save(cube)
    monkeypatch.chdir(tmp_path)

    def check(arguments, cause):
        outcome = cli("maps", *shlex.split(arguments), code=2)
        assert cause in outcome.err
        assert not outcome.out

    return check


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.nc --index good --fires fires", "no such file"),
        ("cube.nc --index god --fires fires", "Did you mean 'good'?"),
        ("cube.nc --fires fires", "name the variable"),
        ("cube.nc --index good", "--fires"),
        ("cube.nc --index good --fires absent.csv", "no such file"),
        ("cube.nc --index land --fires fires", "has no dates"),
        ("cube.nc --index fires --fires good", "marks 100% of all cells as fire"),
        (f"{GOOD} --index good", "a name of its own"),
        (f"{GOOD} --mask poor", "a mask is one map"),
        (f"{GOOD} --mask land --classes 5-9", "keeps nothing"),
        (f"{GOOD} --mask land --classes forest", "--classes"),
        (f"{GOOD} --classes 1", "needs --mask"),
        (f"{GOOD} --threshold 50", "--threshold"),
        (f"{GOOD} --threshold nan", "--threshold"),
        (f"{GOOD} --area-share 10", "Write 10% as 0.1"),
        (f"{GOOD} --scale 0", "above 0"),
        (f"{GOOD} --scale 1 --scale 2", "2 times for 1"),
        (f"{GOOD} --months 13", "outside 1 to 12"),
        (f"{GOOD} --start 01/08/2021", "YYYY-MM-DD"),
        (f"{GOOD} --start 2022-01-01", "no day of it is in the period"),
        (f"{GOOD} --block-days 0", "--block-days"),
        (f"{GOOD} --preset firecub", "Did you mean 'firecube'?"),
        (f"{GOOD} --out cube.nc", "is a file"),
    ],
)
def test_options(refused, arguments, cause):
    refused(arguments, cause)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda cube: cube.isel(x=slice(1, None)), "the grids differ"),
        (lambda cube: cube.assign_coords(x=cube.x + 0.125), "the cell centres differ"),
        (lambda cube: cube.assign_attrs(crs="EPSG:3035"), "the coordinate systems differ"),
        (lambda cube: cube.assign_attrs(crs="the usual"), "is not an EPSG code"),
        (lambda cube: cube.drop_isel(time=3), "no map for 2021-07-16"),
        (lambda cube: cube.isel(time=[0, *range(30)]), "more than one map for 2021-07-13"),
        (lambda cube: cube.assign_coords(time=range(30)), "does not hold a date"),
        (lambda cube: cube.expand_dims(member=[1, 2]), "has the dimensions"),
    ],
)
def test_layers_that_do_not_line_up(refused, cube, save, change, cause):
    save(change(cube), "other.nc")
    refused("cube.nc --index good --fires other.nc:fires", cause)
    refused(f"{GOOD} --index other.nc:poor", cause)


@pytest.mark.parametrize(("value", "cause"), [(4, "--scale"), (np.inf, "outside 0 to 1"), (-9999, "no-data value")])
def test_an_index_outside_its_scale_on_the_last_day(refused, cube, save, scheduler, value, cause):
    cube["good"][-1, 3, 3] = value
    save(cube, "wide.nc")
    refused("wide.nc --index good --fires fires", cause)
    refused(f"wide.nc --index good --fires fires --scheduler {scheduler}", "2021-08-11: the index runs")


def test_land_cover_needs_its_classes(refused, cube, save):
    save(cube.assign(land_cover=cube.land * 30 + 10), "cover.nc")
    refused(f"{GOOD} --mask cover.nc:land_cover", "Name those that can burn")


def test_one_stray_geotiff(refused, cube, tiffs):
    folder = tiffs(cube.good, "good")
    tiffs(cube.good[-1:], "good", west=20.125)
    refused("good --fires cube.nc:fires", "map_20210811.tif: does not line up")
    (folder / "map_20210811.tif").write_bytes(b"cut short")
    refused("good --fires cube.nc:fires", "cannot be read as a GeoTIFF")
    (folder / "latest.tif").touch()
    refused("good --fires cube.nc:fires", "its name holds 0 dates")


@pytest.mark.parametrize("kept", [0, 3, 4000])
def test_a_cube_cut_short(refused, tmp_path, kept):
    (tmp_path / "cut.nc").write_bytes((tmp_path / "cube.nc").read_bytes()[:kept])
    refused("cut.nc --index good --fires fires", "cannot be read")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.rename(columns={"lon": "lat", "lat": "lon"}), "not swapped"),
        (lambda table: table.drop(columns="lat"), "has no column 'lat'"),
        (lambda table: table.assign(lat=table.lat * 1e5), "is not in degrees"),
        (lambda table: table.assign(lon=table.lon.where(table.index != 2)), "line 4"),
        (lambda table: table.assign(date=table.date.str.replace("2021", "2020")), "no fire is on a day with a map"),
    ],
)
def test_points(refused, points, change, cause):
    change(points).to_csv("fires.csv", index=False)
    refused("cube.nc --index good --fires fires.csv", cause)


def test_a_list_that_stops_early_does_not_make_the_rest_free_of_fire(refused, cli, cube, save, points):
    save(cube.reindex(time=cube.time.values[0] + np.arange(70).astype("timedelta64[D]"), method="pad"), "long.nc")
    points.to_csv("fires.csv", index=False)
    command = "long.nc --index good --fires fires.csv"
    refused(command, "would count as free of fire")
    assert cli("maps", *command.split(), "--end", "2021-12-31", "--json").json[0]["days"] == 70


def test_a_scheduler_that_is_not_there(refused, monkeypatch):
    monkeypatch.setattr("ai4fire.data.grids.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        refused(f"{GOOD} --scheduler tcp://127.0.0.1:{held.getsockname()[1]}", "no Dask scheduler answers")


def test_a_map_past_the_size_limit(refused, xr, save):
    days, axis = np.array(["2021-07-13"], "datetime64[ns]"), np.arange(20_000)
    empty = pytest.importorskip("dask.array").zeros((1, 20_000, 20_000), dtype="uint8")
    save(
        xr.Dataset({"good": (("time", "y", "x"), empty)}, {"time": days, "y": axis, "x": axis}),
        "huge.zarr",
        compute=False,
    )
    refused("huge.zarr --fires good", "the limit is 200,000,000")


def test_a_list_of_fires_that_skips_a_year_is_refused_unless_stated_complete(xr, cube, save, points, tmp_path):
    years = [cube.assign_coords(time=cube.time + np.timedelta64(days, "D")) for days in (0, 365, 395, 730)]
    later = points.assign(date=points.date.str.replace("2021", "2023"))
    pd.concat([points, later]).to_csv(tmp_path / "fires.csv", index=False)
    file = save(xr.concat(years, "time", data_vars="minimal"))
    options = {"index": "good", "fires": tmp_path / "fires.csv"}
    with pytest.raises(InputError, match="has no fire in 2022"):
        ai4fire.maps(file, **options)
    assert ai4fire.maps(file, **options, start="2021-01-01", end="2023-12-31").days[0] == 120
