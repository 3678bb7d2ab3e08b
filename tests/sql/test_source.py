"""Sources as people have them, and the snapshot made from them."""

import hashlib
import sqlite3
import threading
import zipfile
from contextlib import closing
from copy import deepcopy
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

from ai4fire.errors import InputError
from ai4fire.tasks.sql import editions, snapshot, task
from ai4fire.tasks.sql import source as fpa_fod

KEPT = ["FOD_ID", "FIRE_NAME", "FIRE_YEAR", "DISCOVERY_DATE", "DISCOVERY_DOY", "NWCG_GENERAL_CAUSE"]
KEPT += ["FIRE_SIZE", "FIRE_SIZE_CLASS", "STATE", "FIPS_NAME"]


@pytest.fixture(scope="module")
def small(sql_frame):
    return sql_frame[KEPT].head(600)


def saved(frame, path, **options):
    frame.to_csv(path, index=False, **options)
    return path


def rows(built, query):
    with snapshot.connect(built.shared["snapshot"]) as database:
        return database.execute(query).fetchall()


def dates(frame):
    return pd.to_datetime(frame.DISCOVERY_DATE)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda f: f, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}),
        (lambda f: f.sample(frac=1, random_state=0)[KEPT[::-1]].rename(columns=str.lower), {}),
        (lambda f: f.assign(STATE=f.STATE.str.lower(), NWCG_GENERAL_CAUSE=f.NWCG_GENERAL_CAUSE.str.upper()), {}),
        (lambda f: f.assign(DISCOVERY_DATE=dates(f), FIRE_YEAR=f.FIRE_YEAR * 1.0), {}),
        (lambda f: f.assign(DISCOVERY_DATE=dates(f).dt.strftime("%d/%m/%Y")), {}),
        (lambda f: f.assign(DISCOVERY_DATE=pd.DatetimeIndex(dates(f)).to_julian_date()), {"sep": ";", "decimal": ","}),
        (lambda f: f.drop(columns=["DISCOVERY_DOY", "FIRE_SIZE_CLASS"]).assign(Shape="x"), {}),
    ],
)
def test_every_spelling_of_an_export_gives_one_snapshot(sql_build, small, tmp_path, change, options):
    clean = sql_build(saved(small, tmp_path / "clean.csv"))
    other = sql_build(saved(change(small), tmp_path / "other.csv", **options))
    assert (other.shared, other.items) == (clean.shared, clean.items)


def test_a_fourth_edition_database_is_converted_and_left_untouched(sql_build, small, tmp_path):
    older = small.drop(columns="NWCG_GENERAL_CAUSE").assign(
        DISCOVERY_DATE=pd.DatetimeIndex(dates(small)).to_julian_date(),
        STAT_CAUSE_DESCR=["Lightning", "Campfire", "Missing/Undefined"] * 200,
        CONT_DATE=[2453403.5, None] * 300,
        DISCOVERY_TIME=845.0,
        Shape=b"\x00\x01",
    )
    path = tmp_path / "a fire #1.sqlite"
    with closing(sqlite3.connect(path)) as database:
        older.to_sql("Fires", database, index=False)
        database.execute("CREATE TABLE private_notes (note TEXT)")
    before = path.read_bytes()
    built = sql_build(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)
    assert rows(built, "SELECT name FROM sqlite_master WHERE type = 'table'") == [("Fires",)]
    columns = "DISCOVERY_DATE, NWCG_GENERAL_CAUSE, NWCG_CAUSE_CLASSIFICATION, CONT_DATE, DISCOVERY_TIME"
    assert rows(built, f"SELECT {columns} FROM Fires ORDER BY FOD_ID LIMIT 2") == [
        (small.DISCOVERY_DATE[0], "Natural", "Natural", "2/2/2005", "0845"),
        (small.DISCOVERY_DATE[1], "Recreation and ceremony", "Human", None, "0845"),
    ]


def test_a_quote_in_the_data_stays_text(sql_build, small, tmp_path):
    built = sql_build(saved(small.assign(FIPS_NAME="O'Brien {year}' OR '1'='1"), tmp_path / "quoted.csv"))
    item = next(item for item in built.items if item.cluster == "count_county_year")
    asked = item.inputs["parameters"]
    assert item.answer == len(small.query(f"STATE == '{asked['state']}' and FIRE_YEAR == {asked['year']}"))


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("STATE", "Narnia", "is not a US state"),
        ("FIRE_SIZE", "-4", "is not a number from 0"),
        ("FIRE_SIZE", "", "holds no number"),
        ("FIRE_YEAR", "2001.5", "is not a whole number"),
        ("DISCOVERY_DATE", "soon", "is not a date"),
        ("FIRE_SIZE_CLASS", "AB", "is not a size class"),
    ],
)
def test_a_bad_cell_is_named(sql_build, small, tmp_path, column, value, cause):
    frame = small.astype(str)
    frame.loc[30, column] = value
    with pytest.raises(InputError, match=f"bad.csv, line 32, column '{column}': .*{cause}"):
        sql_build(saved(frame, tmp_path / "bad.csv"))


def test_a_missing_column_or_file_is_named(sql_build, small, tmp_path):
    with pytest.raises(InputError, match="has no column 'STATE'"):
        sql_build(saved(small.drop(columns="STATE"), tmp_path / "bad.csv"))
    with pytest.raises(InputError, match="no such file"):
        sql_build(tmp_path / "absent.sqlite")


def test_restore_rebuilds_the_snapshot_only_for_a_tool_arm(sql_build, small, tmp_path, monkeypatch):
    source, other = saved(small, tmp_path / "fires.csv"), saved(small[1:], tmp_path / "other.csv")
    built = sql_build(source)
    assert str(tmp_path) not in repr(built.shared)
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "elsewhere"))
    task.restore(built, ["bare"], pytest.fail, task.options())
    with pytest.raises(InputError, match="is not the database that these questions were built on"):
        task.restore(deepcopy(built), ["grounded"], lambda: other, task.options())
    task.restore(built, ["grounded"], lambda: source, task.options())
    task.restore(built, ["grounded"], pytest.fail, task.options())
    file = snapshot.location(built.shared["snapshot"])
    file.write_bytes(file.read_bytes()[:20_000])
    task.restore(built, ["grounded"], lambda: source, task.options())
    assert rows(built, "SELECT COUNT(*) FROM Fires") == [(600,)]


def test_the_download_is_checked_and_unpacked(sql_build, small, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "generated.sqlite")) as database:
        small.to_sql("Fires", database, index=False)
    archive = tmp_path / fpa_fod.URL.removeprefix("https://")
    archive.parent.mkdir(parents=True)
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.write(tmp_path / "generated.sqlite", "Data/FPA_FOD_20221014.sqlite")
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "cache"))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AI4FIRE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(InputError, match="479596de101bd52a"):
            task.source.fetch(task.options())
        monkeypatch.setattr(fpa_fod, "CHECKSUM", hashlib.sha256(archive.read_bytes()).hexdigest())
        fetched = task.source.fetch(task.options())
        server.shutdown()
    assert sql_build(fetched).items == sql_build(saved(small, tmp_path / "same.csv")).items


def test_a_file_read_in_several_passes_gives_the_same_snapshot(sql_build, sql_frame, tmp_path, monkeypatch):
    fires = sql_frame.head(2000)
    whole = sql_build(saved(fires, tmp_path / "whole.csv"))
    monkeypatch.setattr(editions, "BYTES_PER_PASS", 1)
    assert sql_build(saved(fires, tmp_path / "parts.csv", sep="|")).shared == whole.shared
