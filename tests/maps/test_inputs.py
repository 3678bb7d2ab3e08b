"""However the same maps are stored, they score the same."""

import numpy as np
import pandas as pd
import pytest

import ai4fire


def score(file, **options):
    return ai4fire.maps(file, **{"index": "good", "fires": "fires", "mask": "land"} | options).iloc[0]


@pytest.mark.parametrize(
    ("name", "change", "options"),
    [
        ("classic.nc", lambda cube: cube, {"engine": "scipy"}),
        ("chunked.nc", lambda cube: cube, {"encoding": {"good": {"chunksizes": (7, 3, 4), "zlib": True}}}),
        ("two.zarr", lambda cube: cube, {"zarr_format": 2}),
        ("three.zarr", lambda cube: cube, {"encoding": {"good": {"chunks": (4, 9, 12)}}}),
        ("turned.nc", lambda cube: cube.transpose("x", "y", "time"), {}),
        ("renamed.nc", lambda cube: cube.rename(x="longitude", y="latitude", time="valid_time", good="GOOD"), {}),
        ("shuffled.nc", lambda cube: cube.isel(time=np.random.default_rng(0).permutation(30)), {}),
        ("banded.nc", lambda cube: cube.expand_dims(band=[1]), {}),
        ("sparse.nc", lambda cube: cube.assign(fires=cube.fires.where(cube.fires > 0)), {}),
        ("boolean.nc", lambda cube: cube.assign(fires=cube.fires > 0, land=cube.land > 0), {}),
    ],
)
def test_cube_layouts(cube, save, agrees, name, change, options):
    agrees(score(save(change(cube), name, **options)), cube.good, cube.fires, cube.land)


@pytest.mark.parametrize("name", ["packed.nc", "packed.zarr"])
def test_packed_values_and_their_fill_value(cube, save, agrees, name):
    cube["good"] = cube.good.astype(float).round(2).where(cube.x > 20)
    packing = {"dtype": "int16", "scale_factor": np.float32(0.01), "_FillValue": -999}
    row = score(save(cube, name, encoding={"good": packing}), threshold=0.3)
    agrees(row, cube.good, cube.fires, cube.land, 0.3)


def test_folders_of_geotiffs(cube, tiffs, agrees):
    good = cube.good.where(cube.x > 20)
    folder = tiffs(good.fillna(-9999), "good", nodata=-9999)
    row = score(folder, index=(), fires=tiffs(cube.fires, "fires"), mask=tiffs(cube.land, "land.tif"))
    agrees(row, good, cube.fires, cube.land)


def test_layers_from_other_files_may_be_upside_down_and_stamped_at_another_hour(cube, save, tiffs, agrees):
    other = cube[["fires", "land"]].sortby("y").assign_coords(time=cube.time.dt.floor("D"))
    path = save(other.assign_coords(x=other.x.astype("float32")), "other.nc")
    row = score(tiffs(cube.good, "good"), index=(), fires=f"{path}:fires", mask=f"{path}:land")
    agrees(row, cube.good, cube.fires, cube.land)


def test_each_index_has_its_own_name_and_scale(cli, cube, save, agrees):
    percent = save((100 * cube.poor).to_dataset(name="good"), "percent.nc")
    indexes = ["--index", "good", "--index", f"theirs={percent}", "--scale", 1, "--scale", 100]
    rows = cli("maps", save(cube), *indexes, "--fires", "fires", "--json").json
    assert [row["system"] for row in rows[:3]] == ["good", "theirs", "ensemble"]
    agrees(rows[1], cube.poor, cube.fires)


def test_the_firecube_preset_keeps_what_can_burn(cube, save, agrees):
    cover = np.resize(np.float32([1, 11, 12, 25, 32, 33, 44, np.nan]), (9, 12))
    path = save(cube.rename(fires="burned_areas").assign(CLC_2018=(("y", "x"), cover)))
    agrees(score(path, preset="firecube", fires=None, mask=None), cube.good, cube.fires, np.isin(cover, [12, 25, 32]))
    row = score(path, fires="burned_areas", mask="CLC_2018", classes="1-11,44")
    agrees(row, cube.good, cube.fires, np.isin(cover, [1, 11, 44]))


@pytest.mark.parametrize("period", [{"months": "8"}, {"start": "2021-08-01", "end": "2021-08-11"}])
def test_a_period_picks_days(cube, save, agrees, period):
    august = cube.sel(time="2021-08")
    agrees(score(save(cube), **period), august.good, august.fires, cube.land)


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ",", "header": ["ACQ_DATE", "Longitude", "Latitude"]}])
def test_points_count_once_a_cell_and_strays_are_reported(cube, save, points, agrees, tmp_path, dialect):
    strays = pd.DataFrame([("2021-07-14", 22.9, 39), ("2021-06-01", 21, 39)], columns=points.columns)
    pd.concat([points, points[:5], strays]).to_csv(tmp_path / "fires.csv", index=False, **dialect)
    row = score(save(cube), fires=tmp_path / "fires.csv")
    agrees(row, cube.good, cube.fires, cube.land)
    assert (row.fire_points_off_grid, row.fire_points_on_days_without_map) == (1, 1)


def test_points_west_of_greenwich_land_on_a_grid_that_runs_to_360(cube, save, points, agrees, tmp_path):
    points.assign(lon=points.lon - 140).to_csv(tmp_path / "fires.csv", index=False)
    row = score(save(cube.assign_coords(x=cube.x + 220)), fires=tmp_path / "fires.csv")
    agrees(row, cube.good, cube.fires, cube.land)


def test_points_in_degrees_land_on_a_projected_grid(cube, tiffs, points, agrees, tmp_path):
    """The spherical Mercator's inverse is short enough to serve as the oracle."""
    x, y = 2e6 + (points.lon - 19.875) * 4000, 5e6 + (points.lat - 40.125) * 4000
    lon, lat = np.degrees(x / 6378137), np.degrees(np.arctan(np.sinh(y / 6378137)))
    folder = tiffs(cube.good, "good", crs="EPSG:3857", west=2e6, north=5e6, cell=1000)
    for table in (points.assign(lon=lon, lat=lat), points[["date"]].assign(x=x, y=y)):
        table.to_csv(tmp_path / "fires.csv", index=False)
        agrees(score(folder, index=(), mask=None, fires=tmp_path / "fires.csv"), cube.good, cube.fires)


def test_a_cluster_gives_the_same_for_every_format(cli, cube, save, tiffs, points, scheduler, tmp_path, monkeypatch):
    save(cube), save(cube.poor.to_dataset(name="stored"), "cube.zarr"), tiffs(cube.poor, "tiffs")
    points.to_csv(tmp_path / "fires.csv", index=False)
    monkeypatch.chdir(tmp_path)  # the workers started elsewhere
    command = "maps cube.nc --index good --index cube.zarr --index tiffs --fires fires.csv --mask land --json"
    assert cli(*command.split(), "--scheduler", scheduler).json == cli(*command.split()).json


def test_points_with_compass_letters(cube, save, points, agrees, tmp_path):
    west = points.assign(lon=(140 - points.lon).map("{}° W".format), lat=points.lat.map("{}N".format))
    west.to_csv(tmp_path / "fires.csv", index=False)
    row = score(save(cube.assign_coords(x=cube.x - 140)), fires=tmp_path / "fires.csv")
    agrees(row, cube.good, cube.fires, cube.land)
