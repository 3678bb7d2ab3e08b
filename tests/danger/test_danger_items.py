"""Reading Mesogeos, against pandas on the same files."""

import hashlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import haversine_distances

from ai4fire.errors import InputError
from ai4fire.task import Skipped
from ai4fire.tasks.danger import drivers, sample, task
from ai4fire.tasks.danger.download import FILE_IDS
from ai4fire.tasks.danger.source import read_samples

FILES = {"positives.csv": 1, "negatives.csv": 0}


def build(source, **options):
    return task.build(source, task.options(**{"fold": "all", **options}))


def predictions(built):
    return {each.name: each.predict([item.inputs for item in built.items], built.training) for each in task.comparators}


def rewritten(source, folder, change, **save):
    for name in FILES:
        change(pd.read_csv(source / name)).to_csv(folder / name, index=False, **save)
    return folder


def printed(values):
    return pytest.approx(list(values), rel=5.1e-4, abs=1e-12, nan_ok=True)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return task.sample.write(tmp_path_factory.mktemp("generated"))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return sample.write(tmp_path_factory.mktemp("small"), {(2019, 2019): 6, (2021, 2021): 6})


@pytest.fixture(scope="module")
def built(source):
    return build(source)


@pytest.fixture(scope="module")
def rows(source):
    rows = pd.concat([pd.read_csv(source / name, parse_dates=["time"]).assign(label=y) for name, y in FILES.items()])
    rows["end"] = rows.groupby(["label", "sample"])["time"].transform("max")
    target = (rows["end"] + pd.Timedelta(days=1)).dt.strftime("%Y-%m-%d")
    number = rows["sample"].astype(str).str.zfill(5)
    return rows.assign(id="mesogeos-" + rows["label"].map({1: "pos", 0: "neg"}) + "-" + number + "-" + target)


def test_items_hold_the_printed_numbers_of_the_holdout(built, rows):
    holdout = rows[rows["end"].dt.year >= 2021].sort_values(["end", "label", "sample"], ascending=[True, False, True])
    assert [item.id for item in built.items] == list(holdout["id"].unique())
    for item in built.items[::10]:
        window = rows[rows["id"] == item.id]
        assert (item.answer, item.cluster) == (window["label"].iloc[0], item.id[-10:-3])
        assert list(item.inputs["static"].values()) == printed(window[list(drivers.STATIC)].iloc[0])
        for name, series in item.inputs["daily"].items():
            expected = [*window[name][-6:], *window[name].agg(["mean", "min", "max"])]
            assert np.array([*series["last"], series["mean"], series["min"], series["max"]], float).tolist() == printed(
                expected
            )


def test_folds_divide_the_holdout_by_hash(source, built):
    def in_folds(*folds):
        return [item for item in built.items if int(hashlib.sha256(item.id.encode()).hexdigest(), 16) % 10 in folds]

    assert task.build(source, task.options()).items == in_folds(0)
    assert build(source, fold=[3, 7]).items == in_folds(3, 7)


def test_normals_and_rates_come_from_the_training_years(built, rows):
    training = rows[rows["end"].dt.year <= 2019]
    for month, days in training.groupby(training["time"].dt.month):
        for name in ("t2m", "tp", "lst_day"):
            assert built.shared["climatology"][f"{month:02d}"][name] == printed(days[name].agg(["mean", "std"]))
    item = next(item for item in built.items if item.inputs["window_end"][5:7] == "07")
    july = training[training["time"].dt.month == 7]
    places = july.groupby("id")[["y", "x"]].first()
    own = [[item.inputs["latitude"], item.inputs["longitude"]]]
    nearest = places.index[haversine_distances(np.radians(own), np.radians(places))[0].argsort()[:30]]
    assert item.inputs["nearby_normals"]["t2m"] == printed(july[july["id"].isin(nearest)]["t2m"].agg(["mean", "std"]))
    found, prior = predictions(built), training.groupby(training["end"].dt.month)["label"].mean()
    assert found["month_prior"] == pytest.approx([prior[int(item.inputs["window_end"][5:7])] for item in built.items])
    assert found["constant"] == pytest.approx([training["label"].mean()] * len(built.items))


def test_trained_comparators_learn_the_generated_signal(built):
    labels = [item.answer for item in built.items]
    score = {name: average_precision_score(labels, values) for name, values in predictions(built).items()}
    assert min(score["logistic"], score["lightgbm"]) > score["last_day_temperature"] > score["constant"]


def test_comparators_train_on_the_numbers_that_a_prompt_would_print(source, built):
    printed_rows = drivers.features([item.inputs for item in build(source, years=2020).items])
    assert printed_rows.shape[1] == 121
    np.testing.assert_array_equal(
        np.sort(printed_rows, axis=0), np.sort(built.training.splits["validation"][0], axis=0)
    )


def test_the_label_columns_reach_nothing(source, built, tmp_path):
    leaks = dict.fromkeys(["burned_area_has", "burned_areas", "ignition_points"], "unreadable")
    without = build(rewritten(source, tmp_path, lambda rows: rows.assign(**leaks)))
    assert (without.items, without.shared, predictions(without)) == (built.items, built.shared, predictions(built))


def test_the_scored_labels_reach_nothing(source, built, rows, tmp_path):
    label = np.where(rows["end"].dt.year >= 2021, 1 - rows["label"], rows["label"])
    for name, wanted in FILES.items():
        rows.assign(sample=pd.factorize(rows["id"])[0])[label == wanted].to_csv(tmp_path / name, index=False)
    swapped, original = build(tmp_path), predictions(built)
    assert swapped.shared == built.shared
    for name, values in predictions(swapped).items():
        assert sorted(values) == pytest.approx(sorted(original[name]))


def test_a_limit_keeps_the_share_of_fires(built):
    fires = [sum(item.answer for item in task.limit(built.items, limit, 0)) for limit in (2, 3, 30, 120)]
    assert fires == [1, 1, 10, 40]
    assert [len(task.limit(built.items, limit, 0)) for limit in (1, 2, 119)] == [1, 2, 119]


@given(st.floats(1e-12, 1e12), st.sampled_from([1, -1]))
def test_rounded_numbers_print_short(size, sign):
    rounded = float(drivers.significant(np.array(sign * size), 4))
    assert rounded == float(f"{rounded:.4g}") == pytest.approx(sign * size, rel=5.001e-4)


@pytest.mark.parametrize(
    ("change", "save"),
    [
        (lambda rows: rows.sample(frac=1, random_state=0), {}),
        (lambda rows: rows[rows.columns[::-1]].rename(columns=str.upper), {}),
        (
            lambda rows: rows.assign(time=pd.to_datetime(rows["time"])),
            {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"},
        ),
    ],
)
def test_files_saved_another_way_give_the_same_items(small, tmp_path, change, save):
    assert build(rewritten(small, tmp_path, change, **save)).items == build(small).items


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows[:-1], {}, "positives.csv, line 92: sample 3 has 29 rows, not 30"),
        (
            lambda rows: rows.assign(time=rows["time"].mask(rows.index == 29, "2030-01-01")),
            {},
            "line 31, column 'time'",
        ),
        (lambda rows: rows.assign(x=rows["x"] + (rows.index == 4)), {}, "line 6, column 'x'.*moves"),
        (lambda rows: rows.assign(t2m=rows["t2m"] - 273.15), {}, "line 2, column 't2m'.*not in kelvin"),
        (lambda rows: rows.assign(rh=rows["rh"] * 100), {}, "column 'rh'.*from 0 to 1"),
        (lambda rows: rows.drop(columns="smi"), {}, "has no column 'smi'"),
        (lambda rows: rows, {"years": 2030}, "they end in 2019-2021"),
    ],
)
def test_bad_files_name_their_cause(small, tmp_path, change, options, message):
    with pytest.raises(InputError, match=message):
        build(rewritten(small, tmp_path, change), **options)


def test_a_wrong_source_names_the_right_one(small, tmp_path):
    for path, message in ((small / "positives.csv", "Name the folder"), (tmp_path, "holds no positives.csv")):
        with pytest.raises(InputError, match=message):
            build(path)


def test_a_missing_series_stays_missing_and_few_samples_skip_training(small, tmp_path):
    built = build(rewritten(small, tmp_path, lambda rows: rows.assign(smi=None)))
    assert built.items[0].inputs["daily"]["smi"] == {"last": [None] * 6, "mean": None, "min": None, "max": None}
    with pytest.raises(Skipped, match="needs 20 fires"):
        predictions(built)


@pytest.mark.parametrize("quota_left", [True, False])
def test_the_download_confirms_drives_form(small, tmp_path, monkeypatch, quota_left):
    names = {file_id: name for name, file_id in FILE_IDS.items()}

    class Drive(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            fields = f'<input type="hidden" name="id" value="{query["id"]}"><input name="uuid" value="a&amp;b">'
            page = f'<form action="https://drive.usercontent.google.com/download">{fields}</form>'
            confirmed = quota_left and query.get("uuid") == "a&b"
            self.send_response(200)
            self.send_header("Content-Type", "application/octet-stream" if confirmed else "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write((small / names[query["id"]]).read_bytes() if confirmed else page.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Drive) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AI4FIRE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path))
        if quota_left:
            assert build(task.source.fetch(task.options())).items == build(small).items
        else:
            with pytest.raises(InputError, match="a web page, not the file"):
                task.source.fetch(task.options())
            assert not list(tmp_path.rglob("*.csv"))
        server.shutdown()


def test_the_four_real_samples(real):
    samples = read_samples(real / "data/mesogeos")
    assert samples.number.tolist() == [358, 669, 48, 549]
    assert samples.window_end.astype(str).tolist() == ["2015-04-04", "2022-06-13", "2006-06-06", "2007-04-26"]
    series = dict(zip(drivers.DAILY, samples.daily.swapaxes(0, 1), strict=True))
    assert series["t2m"].mean(axis=1) == pytest.approx([289.6391, 304.7349, 298.9795, 288.4838], abs=2e-4)
    gaps = [
        np.isnan(series[name][rows]).sum()
        for rows in (samples.fire, ~samples.fire)
        for name in ("lst_day", "lst_night")
    ]
    assert gaps == [18, 34, 24, 24]
    assert [item.id for item in build(real / "data/mesogeos").items] == ["mesogeos-pos-00669-2022-06-14"]


def test_years_in_the_wrong_order_are_named():
    with pytest.raises(ValueError, match=r"first year comes first: \[2021, 2022\]"):
        task.options(years="2022-2021")
