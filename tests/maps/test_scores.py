import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ai4fire
from ai4fire.signals.maps.day import reduce_day
from ai4fire.signals.maps.metrics import Season
from ai4fire.signals.maps.scores import score_rows


def tally(index, fires, share=0.1):
    return reduce_day(np.float32(index), np.array(fires, np.intp), threshold=0.5, area_share=share)


@pytest.fixture
def strip(xr, save):
    """Score maps of one row, given as a list of cells for each day."""

    def score(index, fires, **options):
        dims, days = ("time", "y", "x"), pd.date_range("2021-07-01", periods=len(index))
        layers = {"index": (dims, np.float32(index)[:, None]), "fires": (dims, np.uint8(fires)[:, None])}
        return ai4fire.maps(save(xr.Dataset(layers, {"time": days})), index="index", fires="fires", **options).iloc[0]

    return score


@pytest.mark.parametrize("case", range(4))
def test_the_greek_maps_score_as_expected_here_and_on_a_cluster(real, cli, scheduler, case):
    folder = real / "data" / "danger-maps"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["cases"][case]
    command = [
        "maps",
        folder / "greece_jas_2020_2021.nc",
        "--index",
        "danger",
        "--scale",
        4,
        "--mask",
        "zone",
        "--json",
    ]
    command += ["--fires", expected.pop("labels"), "--threshold", expected["threshold"]]
    (row,) = cli(*command).json
    assert row["valid_cells"] == 207_056
    for name, value in expected.items():
        assert row[name] == pytest.approx(value, rel=1e-5, abs=1e-6 if name not in ("precision", "f1") else 0), name
    assert cli(*command, "--scheduler", scheduler).json == [row]


def test_the_greek_list_of_fires_gives_the_counts_of_its_raster(real, xr):
    folder = real / "data" / "danger-maps"
    cube = folder / "greece_jas_2020_2021.nc"
    row = ai4fire.maps(cube, index="danger", scale=4, mask="zone", fires=folder / "fires.csv").iloc[0]
    assert (row.tp, row.fp, row.fn, row.fire_cells_masked_out) == (486, 2_332_157, 5049, 39)


def test_the_greek_geotiff_lines_up_with_the_cube(real, xr):
    folder = real / "data" / "danger-maps"
    cube, day = folder / "greece_jas_2020_2021.nc", "2021-08-03"
    options = {"scale": 4, "mask": f"{cube}:zone", "fires": f"{cube}:ignition_points", "start": day, "end": day}
    tiff = ai4fire.maps(folder / f"danger_{day}.tif", **options).drop(columns="system")
    pd.testing.assert_frame_equal(tiff, ai4fire.maps(cube, index="danger", **options).drop(columns="system"))


@pytest.mark.parametrize("threshold", [0.25, 0.5])
def test_scores_agree_with_scikit_learn_and_scipy(cli, cube, save, agrees, threshold):
    options = ["--index", "good", "--fires", "fires", "--mask", "land", "--threshold", threshold, "--json"]
    (row,) = cli("maps", save(cube), *options).json
    agrees(row, cube.good, cube.fires, cube.land, threshold)
    assert row["fire_cells_masked_out"] == cube.fires.where(cube.land == 0).sum() > 0


def test_every_unflagged_fire_is_a_miss(strip):
    row = strip([[0.9, 0.4, 0.2, 0.1]], [[1, 1, 1, 0]])
    assert (row.recall, row.recall_if_misses_counted_only_at_zero) == (1 / 3, 1)


def test_a_cell_at_the_threshold_is_not_flagged(strip):
    assert strip([[0.3, 0.31]], [[1, 1]], threshold=0.3).tp == 1


def test_what_cannot_be_estimated_is_not_zero(strip):
    row = strip([[0.1, 0.1, 0.1]] * 3, [[0, 0, 0]] * 3)
    undefined = ["recall", "precision", "f1", "mean_daily_skewness_no_fire_days", "pooled_skewness_no_fire_days"]
    assert row[undefined].isna().all()
    assert row.no_fire_days_with_constant_map == 3


def test_flagging_everything_wins_recall_but_not_at_equal_area(strip):
    row = strip([[1] * 10], [[1] + [0] * 9], area_share=0.2)
    assert (row.recall, row.area_flagged, row.recall_at_area_share) == (1, 1, pytest.approx(0.2))


def test_no_interval_claims_certainty(strip):
    assert np.isnan(strip([[0.1, 0.9]] * 20, [[1, 0]] * 20).recall_high)
    assert np.isnan(strip([[0.1, 0.9]] * 4, [[1, 0], [0, 1]] * 2).recall_high)


def test_cells_and_days_without_an_index_are_counted_apart(cube, save, agrees):
    cube["good"][:, :2] = cube["good"][4] = np.nan
    row = ai4fire.maps(save(cube), index="good", fires="fires").iloc[0]
    agrees(row, cube.good, cube.fires)
    assert (row.days, row.days_without_index, row.cells_without_index) == (29, 1, cube.good.isnull().sum())
    assert row.fire_cells_without_index == cube.fires.where(cube.good.isnull()).sum()


def test_several_indexes_add_their_ensemble_and_differences_on_the_same_cells(cube, save, agrees):
    cube["poor"][:, 0] = np.nan
    result = ai4fire.maps(save(cube), index=["good", "poor"], fires="fires")
    levels = result[result.versus_system.isna()].set_index("system")
    agrees(levels.loc["good"], cube.good, cube.fires, cube.poor.notnull())
    agrees(levels.loc["ensemble"], (cube.good + cube.poor) / 2, cube.fires)
    assert levels.recall["mean of members"] == pytest.approx(levels.recall[["good", "poor"]].mean())
    difference = result.query("system == 'poor' and versus_system == 'good'").iloc[0]
    assert difference.recall == pytest.approx(levels.recall["poor"] - levels.recall["good"])
    assert difference.recall_low < difference.recall < difference.recall_high < 0


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=2, max_size=30), st.floats(0.01, 0.99))
def test_recall_at_an_area_share_is_the_gain_curve_with_ties_shared(cells, share):
    table = pd.DataFrame(cells, columns=["level", "fire"])
    gain = table.groupby("level").fire.agg(["size", "sum"])[::-1].cumsum()
    expected = np.interp(share * len(table), [0, *gain["size"]], [0, *gain["sum"]])
    assert tally(table.level / 4, np.flatnonzero(table.fire), share).hits_at_share == pytest.approx(expected)


def test_a_resample_scores_as_its_days_written_out():
    random = np.random.default_rng(0)
    days = [tally(random.random(40) ** 2, range(random.integers(4))) for _ in range(25)]
    repeats = random.integers(0, 4, 25)
    weighted = Season(days).scores(repeats[None].astype(float))
    written_out = Season(np.repeat(days, repeats).tolist()).scores(np.ones((1, repeats.sum())))
    for name, value in written_out.items():
        assert weighted[name] == pytest.approx(value), name


def test_intervals_cover_the_true_recall_when_good_and_bad_days_come_in_spells():
    random, covered = np.random.default_rng(0), 0
    dates = np.datetime64("2021-07-01") + np.arange(91).astype("timedelta64[D]")
    for trial in range(60):
        skill = np.repeat(random.beta(2, 2, 19), 5)[2:93]
        season = Season([tally(random.random(8) < chance, range(8)) for chance in skill])
        (row,) = score_rows({"index": season}, dates, block_days=7, seed=trial)
        covered += row["recall_low"] <= 0.5 <= row["recall_high"]
        assert row["recall_high"] - row["recall_low"] < 0.5
    assert covered >= 53
