"""The published table, its download, and an agency's own records as people save them."""

import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pandas as pd
import pytest

from ai4fire.errors import InputError
from ai4fire.tasks.staffing import task
from ai4fire.tasks.staffing.source import read_runs

COLUMNS = {"incident_id": "Fire", "report_date": "Day", "personnel": "Crew", "acres": "Size", "containment": "Held"}
RECORDS = pd.DataFrame(
    [
        (fire, day, 900 + 70 * at * scale, 1500.5 + 100 * at, 10 * at + 5)
        for scale, fire in enumerate(["007", "Bear Creek", "Río #2"], 1)
        for at, day in enumerate(pd.date_range(f"2023-0{4 + scale}-09", periods=10))
    ],
    columns=list(COLUMNS.values()),
)


def build(source, **options):
    return task.build(source, task.options(**options))


def own(tmp_path, records, save=None, **options):
    records.to_csv(tmp_path / "records.csv", **{"index": False, **(save or {})})
    return build(tmp_path / "records.csv", **{"columns": COLUMNS, "per_year": 3, **options})


@pytest.mark.parametrize(
    ("records", "save"),
    [
        (RECORDS, {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}),
        (RECORDS, {"sep": "\t", "date_format": "%m/%d/%y 18:30", "encoding": "utf-8-sig"}),
        (RECORDS, {"date_format": "%d %b %Y", "index": True}),
        (RECORDS.rename(columns=str.upper), {}),
        (RECORDS.assign(Fire=RECORDS["Fire"].mask(RECORDS.index % 10 == 5, RECORDS["Fire"].str.lower())), {}),
        (RECORDS.sample(frac=1, random_state=0), {}),
        (RECORDS.assign(Crew=RECORDS["Crew"].map("{:,}".format), Size=RECORDS["Size"].map("{:,} acres".format)), {}),
        (RECORDS.assign(Held=RECORDS["Held"].map("{}%".format)), {}),
        (pd.concat([RECORDS.assign(Crew=5), RECORDS]).sort_values("Day", kind="stable"), {}),
        (pd.concat([RECORDS.assign(Crew=5), RECORDS]).sort_values("Day", kind="stable")[::-1], {}),
        (pd.concat([RECORDS.assign(Day=RECORDS["Day"] + pd.Timedelta(hours=9)), RECORDS.assign(Crew=5)]), {}),
        (pd.concat([RECORDS, RECORDS.assign(Crew=0), RECORDS.assign(Size=None)]), {}),
    ],
)
def test_records_saved_another_way_give_the_same_items(tmp_path, records, save):
    assert own(tmp_path, records, save).items == own(tmp_path, RECORDS).items


def test_a_time_column_orders_the_reports_of_a_day(tmp_path):
    records = pd.concat(
        [RECORDS.assign(At="2400"), RECORDS.assign(Crew=5, At="6:30 PM"), RECORDS.assign(Crew=6, At="0")]
    )
    assert own(tmp_path, records, columns=COLUMNS | {"time": "At"}).items == own(tmp_path, RECORDS).items


def test_hectares_and_shares_are_converted(tmp_path):
    columns = {field.replace("acres", "hectares"): name for field, name in COLUMNS.items()}
    metric = own(tmp_path, RECORDS.assign(Held=RECORDS["Held"] / 100), columns=columns)
    for item, plain in zip(metric.items, own(tmp_path, RECORDS).items, strict=True):
        assert item.inputs["acres"] == pytest.approx(plain.inputs["acres"] * 10_000 / 4046.8564224)
        assert item.inputs["percent_contained"] == pytest.approx(plain.inputs["percent_contained"])


def test_a_name_used_again_next_year_is_another_fire(tmp_path):
    again = RECORDS.assign(Day=RECORDS["Day"] + pd.DateOffset(years=1))
    items = own(tmp_path, pd.concat([RECORDS, again]), per_year=50).items
    assert len({item.cluster for item in items}) == 6
    assert {item.meta["year"] for item in items} == {2023, 2024}
    assert len(own(tmp_path, pd.concat([RECORDS, again]), per_year=50, years=2024).items) == 6


def test_counts_round_to_even_and_a_zero_is_flagged(tmp_path):
    (item,) = own(tmp_path, RECORDS[:5].assign(Crew=[1.5, 2.5, 3.5, 4.5, 0.4]), min_run=5).items
    assert (item.inputs["personnel_last_days"], item.answer, item.meta["fire_mean"]) == ([2, 2, 4, 4], 0, 1)
    assert "personnel rounds to zero" in item.flags


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (RECORDS, {"columns": None}, "has no column 'INCIDENT_ID'.*set the option `columns`"),
        (RECORDS, {"columns": COLUMNS | {"personnel": "Crews"}}, "no column 'Crews'. Did you mean 'Crew'"),
        (RECORDS, {"columns": {"incident_id": "Fire", "date": "Day"}}, "which column holds the personnel"),
        (RECORDS, {"exclude_states": ["CA"]}, "which column holds the state"),
        (RECORDS, {"years": [2015, 2020]}, r"years: \[2023, 2023\]"),
        (RECORDS, {"min_run": 11}, "min_run: 10"),
        (RECORDS.assign(Crew=0), {}, "no report has"),
        (RECORDS.assign(Fire=RECORDS["Fire"].mask(RECORDS.index % 10 > 0, '"')), {}, "27 reports with no incident id"),
        (RECORDS.assign(Crew="2 crews"), {}, "line 2, column 'Crew': '2 crews'"),
        (RECORDS.assign(Day="03/04/2023"), {}, "day-first or month-first"),
    ],
)
def test_bad_records_name_their_cause(tmp_path, records, options, message):
    with pytest.raises(InputError, match=message):
        own(tmp_path, records, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"personel": "Crew"}}, "Did you mean 'personnel'"),
        ({"columns": {"date": "Day", "REPORT_TO_DATE": "When"}}, "repeats"),
        ({"years": [2020, 2015]}, "first year comes first"),
        ({"years": [2015, 2016, 2017]}, "first and the last"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        task.options(**options)


def test_the_archive_is_downloaded_and_read(tmp_path, monkeypatch):
    table = task.sample.write(tmp_path)
    archive = tmp_path / "ndownloader.figshare.com/files/38766504"
    archive.parent.mkdir(parents=True)
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.write(table, "ics209plus-wildfire/ics209-plus-wf_sitreps_1999to2020.csv")
        zipped.writestr("ics209plus-wildfire/ics209-plus-wf_incidents_1999to2020.csv", "another table")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AI4FIRE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "cache"))
        fetched = task.source.fetch(task.options())
        server.shutdown()
    assert build(fetched).items == build(archive.rename(tmp_path / "copy.zip")).items == build(table).items


def test_the_real_2004_season(real):
    runs, _ = read_runs(real / "data/ics209/plus_layout_2004.csv", task.options(years=2004))
    long = [run for run in runs if len(run) >= 10]
    assert (sum(map(len, runs)), sum(len(run) - 1 for run in runs), len(long)) == (2573, 1863, 51)
    assert len({run[0]["incident_id"] for run in long if run[0]["state"] != "CA"}) == 35


def test_the_raw_2004_reports_read_as_their_cleaned_copy(real):
    columns = {"incident_id": "IncidentNum", "report_date": "Date", "report_time": "Time", "personnel": "total pers"}
    columns |= {"acres": "Size", "percent_contained": "Containment", "cost_to_date": "CTD"}
    raw, _ = read_runs(real / "data/ics209/ics209_raw_2004.csv.gz", task.options(columns=columns))
    clean, _ = read_runs(real / "data/ics209/plus_layout_2004.csv", task.options(years=2004))
    fields = ("report_date", "personnel", "acres", "percent_contained", "cost_to_date")
    raw, clean = ([[[day[name] for name in fields] for day in run] for run in runs] for runs in (raw, clean))
    assert raw == clean


def test_the_real_152_column_layout(real):
    runs, _ = read_runs(real / "data/ics209/plus_2018_54_reports.csv", task.options())
    days = pd.DataFrame([day for run in runs for day in run])
    # Of the 54 reports, one of 400 acres has no personnel.
    assert (len(days), days["state"].nunique(), days["acres"].sum()) == (53, 12, 59_703 - 400)
    assert days["personnel"].sum() == pytest.approx(2036.61, abs=0.005)
    assert read_runs(real / "data/ics209/plus_cedar_2003_first_2_reports.csv", task.options())[0][0][0]["state"] == "CA"


def test_own_records_get_no_public_licence_and_no_warning_for_fields_they_lack(cli, tmp_path):
    RECORDS.rename(columns={name: field for field, name in COLUMNS.items()}).to_csv(source := tmp_path / "own.csv")
    keys = ["--task", "staffing", "--source", source, "--option", "columns={}", "--model", "simulated"]
    said = cli("run", *keys, "--out", run := tmp_path / "run")
    assert (
        "Reported for no item: percent_contained, aerial_resources" in said.err
        and "is empty on all" not in said.out + said.err
    )
    assert "! No item has an analogue, so grounding is not tested" in said.out
    blind = cli("export", run, "--blind", "--out", tmp_path / "test.csv").err
    shown = cli("export", run, "--format", "markdown").out + blind + (run / "report.html").read_text("utf-8")
    assert "Your own daily records" in shown and "CC BY" not in shown and "ICS-209" not in shown
