"""The Greek panel against independent fits and the authors' released code."""

import json

import numpy as np
import pandas as pd
import pytest

import ai4fire

ATTICA = ["Z004", "Z005", "Z040", "Z059", "Z065", "Z077", "Z079", "Z080"]


@pytest.fixture(scope="module")
def expected(real):
    return json.loads((real / "reference/monotonic/expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def greek(real):
    frame = pd.read_csv(real / "data/risk-panel/panel.csv.gz", parse_dates=["date"])
    yesterday = frame[["zone"]].assign(date=frame["date"] + pd.Timedelta(days=1), persistence=frame["fires"].clip(0, 4))
    return frame.merge(yesterday, how="left")


def rows_of(greek, name):
    summer = greek[greek["date"].between("2023-07-07", "2023-09-25")]
    return {
        "summer_2023": lambda: summer,
        "attica_2023": lambda: summer[summer["zone"].isin(ATTICA)],
        "summer_2023_unbalanced": lambda: summer[(summer["zone"].str[1:].astype(int) + summer["date"].dt.day) % 3 > 0],
        "season_2022": lambda: greek[greek["date"].dt.year == 2022],
        "season_2025": lambda: greek[greek["date"].dt.year == 2025],
        "full": lambda: greek,
        "full_x10": lambda: pd.concat(greek.assign(zone=greek["zone"] + copy) for copy in "abcdefghij"),
    }[name]()


def scored(greek, folder, panel, signal, outcome, **options):
    rows_of(greek, panel)[["date", "zone", signal, outcome]].to_parquet(folder / "panel.parquet", index=False)
    result = ai4fire.signal(folder / "panel.parquet", level=signal, outcome=outcome, resamples=0, **options)
    return result[result["signal"] == signal].to_dict("records")


def close(values):
    return pytest.approx(np.array(values, float), abs=1e-5, nan_ok=True)


@pytest.mark.parametrize("number", range(17))
def test_independent_cases(expected, greek, tmp_path, number):
    case = expected["cases"][number]
    rows = scored(greek, tmp_path, case["panel"], case["signal"], case["outcome"])
    assert [row["k"] for row in rows] == [1, 2, 3, 4]
    for row in rows:
        terms = case["independent"]["k"][str(row["k"])]
        assert [row[name] for name in terms] == close(list(terms.values()))
        assert (row["rows"], row["days"], row["level_counts"]) == (case["rows"], case["dates"], case["level_counts"])
        assert [row["sigma"], *row["mu"]] == close([case["sigma"], *case["independent"]["mu"]])


@pytest.mark.parametrize("number", range(13))
def test_the_spline_is_the_authors_released_fit(expected, greek, tmp_path, number):
    case = expected["cases"][number]
    rows = scored(greek, tmp_path, case["panel"], case["signal"], case["outcome"], spline=True)
    theirs = case["authors_released"]
    assert [row["pairs"] for row in rows] == theirs["coverage"]
    assert [row["score"] for row in rows] == close(np.where(theirs["coverage"], theirs["score"], np.nan))


def test_classical_metrics(expected, greek, tmp_path):
    for case in expected["classical"]:
        row = scored(greek, tmp_path, case["panel"], case["signal"], "fires", cuts="1,2,3")[0]
        names = list(case.keys() - {"panel", "signal", "truth"})
        assert [row[name] for name in names] == close([case[name] for name in names])


def test_days_on_which_all_zones_share_a_level_are_not_informative(greek, tmp_path):
    row = scored(greek, tmp_path, "attica_2023", "danger", "fires")[0]
    assert (row["days"], row["informative_days"]) == (79, 79 - 38)
