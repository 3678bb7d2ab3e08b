"""`ai4fire signal` on the generated example files."""

import numpy as np
import pandas as pd
import pytest

import ai4fire
from ai4fire.api.signal import demo
from ai4fire.reporting.signal import print_signal

FIRES = ("--level", "danger", "--outcome", "fires")


def scores(file, name="danger", **options):
    result = ai4fire.signal(file, **{"level": "danger", "outcome": "fires", "resamples": 0} | options)
    return result[result["signal"] == name]


def same(one, other):
    return one["score"].notna().any() and np.allclose(one["score"], other["score"], equal_nan=True)


@pytest.fixture(scope="module")
def clean(examples):
    return scores(examples / "panel.csv")


@pytest.fixture
def incidents(examples):
    return pd.read_csv(examples / "incidents.csv")


def test_json_has_one_row_for_each_signal_outcome_and_k(cli, examples):
    rows = cli("signal", examples / "panel.csv", *FIRES, "--level", "old_index", "--outcome", "minutes", "--json").json
    by_key = {(row["signal"], row["outcome"], row["k"]): row for row in rows}
    assert len(by_key) == len(rows) == (4 + 5) * 2 * 4
    assert list(rows[0])[:8] == ["signal", "outcome", "k", "score", "low", "high", "pairs", "support"]
    good, poor, gap = (by_key[name, "fires", 2] for name in ("danger", "old_index", "danger minus old_index"))
    assert 0 < good["low"] < good["score"] < good["high"]
    assert gap["score"] == pytest.approx(good["score"] - poor["score"]) and gap["low"] > 0
    assert good["raw_score"] == pytest.approx(good["score"] * good["sigma"])
    assert "'danger' tracks fires" in good["verdict"] and "ahead of old_index" in good["verdict"]


def test_differences_are_paired_and_use_the_rows_that_both_have(panel, save):
    panel["copy"] = panel["danger"].where(panel["zone"] != "Ridge")
    gaps = scores(save(panel), "danger minus copy", level=["danger", "copy"], resamples=200)
    assert gaps[["score", "low", "high"]].abs().to_numpy().max() < 1e-9
    assert set(gaps["rows"]) == {panel["copy"].count()}


def test_a_reversed_signal_is_condemned(panel, save):
    verdict = scores(save(panel.assign(danger=4 - panel["danger"])), resamples=500)["verdict"].iloc[0]
    assert "does not track fires" in verdict and "behind persistence" in verdict


def test_the_rules_use_only_earlier_days_and_years(panel, save):
    when = pd.to_datetime(panel["date"])
    panel = panel.assign(load=panel["fires"].clip(0, 4), year=when.dt.year, week=when.dt.isocalendar().week)
    panel["yesterday"] = panel.groupby(["zone", "year"])["load"].shift()
    highest = panel.groupby(["zone", "week", "year"])["load"].max().groupby(["zone", "week"]).cummax()
    panel = panel.join(highest.groupby(["zone", "week"]).shift().rename("highest"), on=["zone", "week", "year"])
    result = ai4fire.signal(save(panel), level=["danger", "yesterday", "highest"], outcome="fires", cuts="1,2,3")
    by_name = dict(list(result.groupby("signal")))
    assert same(by_name["persistence"], by_name["yesterday"]) and same(by_name["week_max"], by_name["highest"])


def test_a_year_alone_equals_its_own_file(examples, panel, save):
    alone = scores(save(panel[panel["date"].str.startswith("2022")]))
    assert same(scores(examples / "panel.csv", by_year=True).query("year == 2022"), alone)
    assert same(scores(examples / "panel.csv", start="2022-01-01", end="2022-12-31"), alone)


@pytest.mark.parametrize(
    ("levels", "scale"),
    [
        ([1, 2, 3, 4, 5], ()),
        ([10, 20, 30, 40, 50], ()),
        ([0, 0.25, 0.5, 0.75, 1], ()),
        (["Low", "MEDIUM", "high", "Very-High", "Extreme"], ()),
        (["Faible", "Léger", "Modéré", "Sévère", "Très sévère"], ()),
        (["1 - Low", "2 - Moderate", "3 (High)", "4 very high", "5"], ()),
        (["I", "II", "III", "IV", "V"], ()),
        (["None", "calm", "watch", "warning", "alert"], "none,calm,watch,warning,alert"),
        ([5, 4, 3, 2, 1], "danger=5,4,3,2,1"),
        ([-2, -1, 0, 1, 2], "-2 to 2"),
    ],
)
def test_any_spelling_of_the_scale_gives_the_same_scores(clean, panel, save, levels, scale):
    result = scores(save(panel.assign(danger=np.array(levels)[panel["danger"]])), scale=scale)
    assert same(result, clean) and result["mae"].tolist() == clean["mae"].tolist()


def test_other_numbers_of_levels(panel, save):
    six = scores(save(panel.assign(danger=1 + panel["danger"] + (panel["temperature"] > 36) * (panel["danger"] == 4))))
    assert six["pairs"].tolist() == [5, 4, 3, 2, 1] and six["mae"].isna().all()
    three = scores(save(panel.assign(danger=panel["danger"].clip(0, 2))), scale="0-2")
    assert three["pairs"].tolist() == [2, 1]


def test_classical_metrics_wait_for_a_scale_whose_start_is_unclear(panel, save):
    file = save(panel.assign(danger=panel["danger"].clip(1, 4)))
    assert scores(file)["mae"].isna().all() and scores(file, scale="0-4")["mae"].notna().all()


def test_a_continuous_signal_gets_the_spline(panel, save):
    """A straight line costs the penalty nothing, so each step is a quarter of the range."""
    line = panel["temperature"] - panel["temperature"].min()
    row = scores(save(panel.assign(danger=panel["temperature"], fires=line))).iloc[0]
    assert row["fit"] == "spline"
    assert [step["raw"] for step in row["deltas"]] == pytest.approx([line.max() / 4] * 4, rel=0.05)


def test_a_spreadsheet_export_reads_like_the_clean_file(clean, panel, save):
    panel["date"] = pd.to_datetime(panel["date"]).dt.strftime("%d/%m/%Y")
    panel["zone"] = panel["zone"].where(panel.index % 3 > 0, panel["zone"].str.upper())
    messy = panel.astype({"danger": float}).rename(columns=str.title).sample(frac=1, random_state=0)
    assert same(scores(save(messy, sep=";", decimal=",")), clean)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda panel: panel.assign(danger=panel.groupby("date")["danger"].transform("first")), "all zones share"),
        (lambda panel: panel.assign(danger=panel.groupby("zone").ngroup() % 5), "cannot be told apart"),
        (lambda panel: panel.assign(danger=2), "no two levels"),
        (lambda panel: panel.assign(fires=0), "never varies"),
    ],
)
def test_what_cannot_be_estimated_is_null_with_its_cause(cli, panel, save, tmp_path, change, cause):
    file = save(change(panel))
    for row in cli("signal", file, *FIRES, "--json").json[:4]:
        assert (row["score"], row["low"], row["pairs"]) == (None, None, 0) and cause in row["note"]
    assert "cannot be estimated: " in cli("signal", file, *FIRES).out


def test_a_rare_level_shows_in_the_sensitivity_and_gets_no_interval(panel, save):
    panel.loc[panel.index[panel["danger"] == 4][7:], "danger"] = 3
    row = scores(save(panel), resamples=500).iloc[3]
    assert (row["pairs"], row["support"]) == (1, 7) and np.isnan(row["low"]) and "no interval" in row["note"]
    assert [case["pairs"] for case in row["sensitivity"]] == [1, 1, 0, 0, 0]
    assert scores(save(panel), min_count=8)["pairs"].tolist() == [3, 2, 1, 0]


def test_incidents_give_the_panel_with_its_zeros(examples, panel, incidents, save):
    outcomes = ["fires", "minutes", "resources"]
    typed = incidents.assign(date=incidents["date"] + " 23:40", zone=incidents["zone"].str.lower())
    listed = save(typed.rename(columns={"date": "Started", "zone": "District"}), "list.csv")
    names = {"incident_date": "started", "incident_zone": "district"}
    built = scores(save(panel[["date", "zone", "danger"]]), outcome=outcomes, incidents=listed, **names)
    assert same(built, scores(examples / "panel.csv", outcome=outcomes))


def test_days_that_the_list_does_not_cover_are_never_zeros(cli, examples, incidents, save):
    file, late = examples / "panel.csv", incidents[incidents["date"] >= "2022-08-01"]
    assert "--start" in cli("signal", file, "--level", "danger", "--incidents", save(late), code=2).err
    assert same(scores(file, incidents=save(late), start="2022-08-01"), scores(file, start="2022-08-01"))
    assert same(scores(file, incidents=save(late[late["date"] > "2023"])), scores(file, start="2023-01-01"))


def test_a_misspelt_zone_is_refused_and_a_foreign_one_left_out(cli, examples, clean, incidents, save):
    misspelt = save(incidents.replace({"zone": {"Ridge": "Rigde"}}))
    error = cli("signal", examples / "panel.csv", "--level", "danger", "--incidents", misspelt, code=2).err
    assert "'Rigde'" in error and "'Ridge'" in error
    wider = save(pd.concat([incidents, incidents.assign(zone="Abroad")]))
    assert same(scores(examples / "panel.csv", incidents=wider), clean)


def test_a_table_without_zeros_needs_confirming(cli, panel, save):
    busy = panel[panel["fires"] > 0]
    assert "'fires' is never 0" in cli("signal", save(busy), *FIRES, code=2).err
    assert cli("signal", save(busy), *FIRES, "--allow-no-zeros", "--json").json[0]["rows"] == len(busy)
    untimed = save(busy.assign(minutes=busy["minutes"] * (busy.index % 4 > 0)))
    assert "seldom 0" in cli("signal", untimed, "--level", "danger", "--outcome", "minutes", code=2).err


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("danger", "99", "stands apart"),
        ("danger", "-1", "stands apart"),
        ("danger", "closed", "is not a number"),
        ("fires", "-9", "is below 0"),
        ("zone", "Coast", "repeats zone 'Coast' on 2021-06-21 from line 2"),
        ("zone", "", "is empty"),
        ("date", "soon", "is not a date"),
    ],
)
def test_a_bad_cell_is_named(cli, panel, save, column, value, message):
    panel = panel.astype(str)
    panel.loc[3, column] = value
    error = cli("signal", save(panel), *FIRES, code=2).err
    assert "line 5" in error and message in error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--level", "zone"], "order is not known"),
        (["--level", "dangr"], "Did you mean 'danger'"),
        (["--level", "Fires"], "against itself"),
        (["--scale", "1-5"], "outside the scale"),
        (["--scale", "other=0-4"], "not a --level"),
        (["--cuts", "3,2,1"], "three rising"),
        (["--start", "01/02/2022"], "YYYY-MM-DD"),
        (["--start", "2030-01-01"], "in that period"),
        (["--resamples", "5"], "--resamples"),
        (["--block-days", "0"], "--block-days"),
    ],
)
def test_bad_options(cli, examples, options, message):
    assert message in cli("signal", examples / "panel.csv", *FIRES, *options, code=2).err


def test_the_page_keeps_names_as_text(cli, panel, save, tmp_path):
    name = "<script>$x^$</script>"
    cli(
        "signal", save(panel.rename(columns={"danger": name})), "--level", name, "--outcome", "fires", "--out", tmp_path
    )
    page = (tmp_path / "signal.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page and "partly circular" in page


def test_the_demo_is_labelled_as_generated(tmp_path, capsys):
    print_signal(demo(tmp_path), brief=True)
    printed, page = capsys.readouterr().out, (tmp_path / "signal.html").read_text(encoding="utf-8")
    for text in (printed, page):
        assert all(words in text for words in ("Generated sample data", "week_max", "persistence"))
    assert (tmp_path / "figures/signal-1.png").stat().st_size
