"""Generated cubes, and an oracle that scores them whole with scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

DIMS = ("time", "y", "x")


@pytest.fixture(scope="session")
def xr():
    return pytest.importorskip("xarray", reason="needs the maps extra")


@pytest.fixture
def cube(xr):
    """Thirty days of two forecasts, `good` and `poor`. Every third day has no fire."""
    random = np.random.default_rng(1)
    truth = random.beta(2, 3, (30, 9, 12))
    fires = random.random(truth.shape) < 0.5 * truth**3
    fires[::3] = False
    return xr.Dataset(
        {
            "good": (DIMS, truth.astype("float32")),
            "poor": (DIMS, random.beta(2, 3, truth.shape).astype("float32")),
            "fires": (DIMS, fires.astype("uint8")),
            "land": (DIMS[1:], (random.random((9, 12)) < 0.8).astype("uint8")),
        },
        {
            "time": pd.date_range("2021-07-13 10:00", periods=30),
            "y": 40 - np.arange(9) / 4,
            "x": 20 + np.arange(12) / 4,
        },
    )


@pytest.fixture
def save(tmp_path):
    def write(data, name="cube.nc", **options):
        if name.endswith(".zarr"):
            data.to_zarr(tmp_path / name, consolidated=False, **options)
        else:
            data.to_netcdf(tmp_path / name, **{"engine": "h5netcdf"} | options)
        return tmp_path / name

    return write


@pytest.fixture
def tiffs(tmp_path):
    """Write a variable of `cube` as one GeoTIFF, or as a folder of them if it has days."""
    rasterio = pytest.importorskip("rasterio", reason="needs the maps extra")

    def one(path, values, *, crs="EPSG:4326", west=19.875, north=40.125, cell=0.25, nodata=None):
        path.parent.mkdir(exist_ok=True)
        where = {"crs": crs, "transform": rasterio.Affine(cell, 0, west, 0, -cell, north), "nodata": nodata}
        with rasterio.open(path, "w", "GTiff", *values.shape[::-1], 1, dtype=values.dtype, **where) as tiff:
            tiff.write(values, 1)
        return path

    def write(array, name, **options):
        if "time" not in array.dims:
            return one(tmp_path / name, array.values, **options)
        for day, values in zip(array.indexes["time"], array.values, strict=True):
            one(tmp_path / name / f"map_{day:%Y%m%d}.tif", values, **options)
        return tmp_path / name

    return write


@pytest.fixture
def points(cube):
    """The cube's fires as a table, each a little off its cell's centre."""
    table = cube.fires.to_dataframe().query("fires > 0").reset_index()
    return pd.DataFrame({"date": table.time.dt.strftime("%Y-%m-%d"), "lon": table.x + 0.12, "lat": table.y - 0.12})


@pytest.fixture(scope="session")
def agrees():
    def check(row, index, fires, mask=True, threshold=0.5):
        index, fires = np.asarray(index, float), np.asarray(fires) > 0
        counted = (np.asarray(mask) > 0) & ~np.isnan(index)
        days = [(values[keep], burned[keep]) for values, burned, keep in zip(index, fires, counted, strict=True)]
        recalls = [(values[burned] > threshold).mean() for values, burned in days if burned.any()]
        quiet = [values for values, burned in days if len(values) and not burned.any()]
        truth, flagged = fires[counted], index[counted] > threshold
        precision, recall, f1, _ = precision_recall_fscore_support(truth, flagged, average="binary")
        expected = dict(zip(("fp", "fn", "tp"), confusion_matrix(truth, flagged).ravel()[1:], strict=True)) | {
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "area_flagged": flagged.mean(),
            "mean_daily_recall": np.mean(recalls),
            "min_daily_recall": min(recalls),
            "share_of_fire_days_with_zero_recall": np.equal(recalls, 0).mean(),
            "daily_recall_at_most": np.percentile(recalls, [40, 50, 60, 70, 80, 90]),
            "daily_recall_at_least": np.percentile(recalls, [60, 50, 40, 30, 20, 10]),
            "mean_daily_skewness_no_fire_days": np.mean([skew(values) for values in quiet]),
            "pooled_skewness_no_fire_days": skew(np.concatenate(quiet)),
        }
        for name, value in expected.items():
            assert row[name] == pytest.approx(value, abs=1e-6), name

    return check


@pytest.fixture(scope="session")
def scheduler():
    """The address of a two-process cluster on the loopback interface."""
    distributed = pytest.importorskip("distributed", reason="needs the maps extra")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address
