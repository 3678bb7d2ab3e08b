import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ai4fire
from ai4fire.api.audit import write_examples
from support.audit_tables import clean_table

EXAMPLE = ("--label", "escaped", "--group", "fire", "--split", "split", "--time", "date")


@pytest.fixture
def fires(tmp_path):
    return write_examples(tmp_path)[0]


def test_the_example_shows_what_was_planted(cli, fires):
    found = cli("audit", "table", fires, *EXAMPLE, "--threshold", "peak_c=100,200", "--json", code=1).json
    assert {each["key"]: each["severity"] for each in found} == {
        "clipping:peak_c:180.5": "hazard",
        "leakage:final_acres": "hazard",
        "splits:fire:groups": "hazard",
        "clipping:humidity:-999": "warning",
        "text_dates:date": "warning",
        "threshold_rule:final_acres": "warning",
    }
    assert found[0]["evidence"]["thresholds_crossed"] == [200]
    assert found[0]["ids"] == [f"row {row + 1}" for row in np.flatnonzero(pd.read_csv(fires).peak_c == 180.5)]


def _to_sqlite(table, path):
    with closing(sqlite3.connect(path)) as database:
        table.to_sql("fires", database, index=False)


def _as_typed(table, path):
    table = table.assign(escaped=table.escaped.mask(table.index % 7 == 3, table.escaped.str.upper()))
    text = table.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    path.write_text("Generated fires\r\n\r\n" + text + ";;;\r\n", encoding="utf-8-sig", newline="")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.parquet", lambda table, path: table.to_parquet(path)),
        ("t.xlsx", lambda table, path: table.to_excel(path, index=False)),
        ("t.jsonl", lambda table, path: table.to_json(path, orient="records", lines=True)),
        ("t.sqlite", _to_sqlite),
        ("t.csv", _as_typed),
    ],
)
def test_every_format_gives_the_same_findings(cli, fires, name, save):
    save(pd.read_csv(fires), Path(name))
    assert (
        cli("audit", "table", name, *EXAMPLE, "--json", code=1).json
        == cli("audit", "table", fires, *EXAMPLE, "--json", code=1).json
    )


def test_an_accepted_hazard_stays_listed_and_passes_the_gate_for_that_file_only(cli, fires):
    cli("audit", "table", fires, *EXAMPLE, "--accept", "leakage:final_acres", code=1)
    cli("audit", "table", fires, *EXAMPLE, "--accept", "splits")
    assert "HAZARD (accepted)  leakage:final_acres" in cli("audit", "table", fires, *EXAMPLE).out
    cli("audit", "table", fires, *EXAMPLE, "--accepted", "elsewhere.json", code=1)
    cli("audit", "table", fires.rename("other.csv"), *EXAMPLE, code=1)


def test_an_accepted_warning_does_not_cover_the_hazard_that_it_becomes(cli, fires):
    cli("audit", "table", fires, "--accept", "peak_c")
    cli("audit", "table", fires, "--threshold", "peak_c=200", code=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--label", "escapd"], "Did you mean 'escaped'"),
        (["--ignore", "nothing"], "has no column 'nothing'"),
        (["--threshold", "200"], "COLUMN=VALUE"),
        (["--threshold", "peak_c=nan"], "finite"),
        (["--threshold", "fire=2"], "needs numbers"),
        (["--task", "sql"], "label thresholds"),
        (["--time", "fire"], "line 2, column 'fire'"),
        (["--check", "leakge"], "Did you mean 'leakage'"),
        (["--check", "caption"], "does not run on this table"),
        (["--accept", "leakage"], "no finding 'leakage'"),
        (["--accepted", "fires.csv", "--accept", "peak_c"], "not a list of accepted findings"),
        (["--reported", "high"], "not an accuracy"),
        (["--out", "fires.csv"], ".html"),
        (["fires.csv"], "named twice"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, fires, tmp_path, arguments, cause):
    before = fires.read_bytes()
    assert cause in cli("audit", "table", fires, *arguments, code=2).err
    assert (list(tmp_path.iterdir()), fires.read_bytes()) == ([fires], before)


def test_dates_that_could_be_read_two_ways_never_decide_an_order(audit):
    table = {"day": ["1/2/2020", "3/1/2020", "2/5/2020"], "split": ["train", "train", "test"]}
    assert "read month-first" in audit(table)["text_dates:day"]["message"]
    with pytest.raises(ai4fire.InputError, match="day-first or month-first"):
        audit(table, split="split", time="day")


@pytest.mark.parametrize(
    ("spelling", "wrong"), [("%d.%m.%Y", True), ("%b %d, %Y", True), ("%Y/%m/%d", False), ("%Y-%m-%d", False)]
)
def test_only_dates_that_sort_wrongly_are_reported(audit, spelling, wrong):
    assert bool(audit({"day": pd.date_range("2020-01-01", periods=400).strftime(spelling)})) == wrong


def test_the_page_plots_the_evidence_and_keeps_names_as_text(cli, fires):
    pd.read_csv(fires).rename(columns={"final_acres": "<script>$x$\x1b[2J"}).to_csv(fires, index=False)
    outcome = cli("audit", "table", fires, *EXAMPLE, "--out", "audit.html", code=1)
    page = Path("audit.html").read_text(encoding="utf-8")
    assert page.count("<img") == page.count("<h2") == 6
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "\x1b" not in outcome.out


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1], "y": [1]},
        {"y": ["a", "b"]},
        {"x": [None] * 3, "y": [0, 1, 1]},
        {"x": [1e308, -1e308, 0, 1e-300] * 5, "y": [0, 1] * 10},
    ],
)
def test_tiny_and_odd_tables_get_no_hazard(audit, columns):
    assert all(
        each["severity"] != "hazard"
        for each in audit(columns, "y", checks=["leakage", "clipping", "duplicates"]).values()
    )


def test_files_named_like_splits_are_splits():
    table = clean_table(3, 200).drop(columns="split")
    table[:150].to_csv("fires_train.csv", index=False)
    table[147:].assign(row_id=[f"new{row}" for row in range(53)]).to_csv("fires_test.csv", index=False)
    found = ai4fire.audit(["fires_train.csv", "fires_test.csv"], "label").iloc[0]
    assert (found.key, found.severity, found["count"]) == ("duplicates:splits", "hazard", 6)


def test_rows_that_are_equal_by_luck_are_no_duplicates(audit):
    random = np.random.default_rng(0)
    table = {name: random.integers(0, 4, 500) for name in "abcy"} | {"split": random.choice(["train", "test"], 500)}
    assert not audit(table, "y", split="split")


def test_rounding_by_habit_and_values_carried_down_a_group_are_not_clipping(audit):
    random = np.random.default_rng(0)
    acres = random.lognormal(5, 1, 3000)
    site = np.sort(random.geometric(0.03, 3000))
    table = {
        "acres": np.where(random.random(3000) < 0.5, acres.round(-1), acres.round(1)),
        "height": random.random(999)[site],
    }
    assert not audit(table, checks="clipping")


def _questions(keys):
    return [
        {
            "id": f"q{n}",
            "prompt": f"What does tool {n} do?",
            "options": [f"{verb} {n}" for verb in ("cut", "dig", "wet", "lift")],
            "key": key,
        }
        for n, key in enumerate(keys)
    ]


@pytest.mark.parametrize(
    "spell",
    [
        lambda n, place: "ABCD"[place],
        lambda n, place: place,
        lambda n, place: _questions(range(50))[n]["options"][place],
    ],
)
def test_the_fire360_checks_on_a_generated_set_of_its_shape(cli, spell):
    questions = _questions([spell(n, place) for n, place in enumerate([0] * 25 + [1] * 15 + [2] * 10)])
    questions[1]["prompt"] = "what does  TOOL 0 do"
    Path("set.json").write_text(json.dumps({"templates": {"vqa": {"choice": questions, "free": [{"a": 1}]}}}, indent=1))
    assert "templates.vqa.choice" in cli("audit", "table", "set.json", code=2).err
    scores = ("--reported", "53.8", "--reported", "0.54")
    found = cli(
        "audit", "table", "set.json", "--table", "templates.vqa.choice", "--label", "key", *scores, "--json", code=1
    ).json
    found = {each["key"]: each for each in found}
    assert found["choices:key:position"]["evidence"]["counts"] == [25, 15, 10, 0]
    assert found["choices:prompt:repeated"]["ids"] == ["q0", "q1"]
    assert found["media:untied"]["count"] == 50
    assert [found[f"choices:{score}"]["evidence"]["possible"] for score in ("53.8", "0.54")] == [False, True]


def test_a_fair_set_with_a_column_per_option_and_its_media(audit):
    questions = pd.DataFrame(_questions("ABCD" * 10)).assign(clip=[f"{n}.mp4" for n in range(40)])
    questions[[f"option_{letter}" for letter in "abcd"]] = questions.pop("options").tolist()
    for name in questions["clip"]:
        Path(name).write_bytes(b"generated")
    assert not audit(questions, "key", media="clip")
    questions.loc[3, "key"], questions.loc[4, "clip"], questions.loc[5, "clip"] = "E", "gone.mp4", "https:/typo"
    found = audit(questions, "key", media="clip")
    assert (found["choices:key:key"]["ids"], found["media:clip"]["ids"]) == (["q3"], ["q4", "q5"])
