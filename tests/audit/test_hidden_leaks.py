"""Faults that come from how files were gathered and saved, on generated tables."""

import numpy as np
import pandas as pd
import pytest

import ai4fire

ROWS = 400


@pytest.fixture
def random():
    return np.random.default_rng(3)


@pytest.fixture
def table(random):
    columns = {name: random.normal(30, 9, ROWS).round(2) for name in ("heat", "wind", "slope")}
    return pd.DataFrame(columns | {"y": random.integers(2, size=ROWS)})


def hazards(found):
    return {key for key, finding in found.items() if finding["severity"] == "hazard"}


def paths(random, marks):
    return [f"frames/{'fire' if mark else 'nofire'}/{random.integers(1 << 40):x}.jpg" for mark in marks]


def decimals(random, marks):
    return [round(random.uniform(0, 2000), 1 if mark else 9) for mark in marks]


def clock_times(random, marks):
    minutes = 1440 * random.integers(900, size=ROWS) + np.array(marks) * random.integers(1, 1440, ROWS)
    return np.datetime64("2020-01-01T00:00") + minutes.astype("timedelta64[m]")


@pytest.mark.parametrize("write", [paths, decimals, clock_times])
def test_a_class_that_is_written_differently_is_a_leak_and_other_differences_are_not(audit, table, random, write):
    found = audit(table.assign(leak=write(random, table.y), fair=write(random, random.permutation(table.y))), "y")
    assert hazards(found) == {"leakage:leak"}
    assert "leakage:fair" not in found


def test_a_size_class_leaks_an_amount(audit, table, random):
    acres = random.lognormal(2, 2, ROWS).round(1)
    size = pd.cut(acres, [-1, 1, 10, 100, np.inf], labels=list("DBAC"))
    found = audit(table.assign(acres=acres, size=size, shuffled=random.permutation(size)), "acres")
    assert hazards(found) == {"leakage:size:bands"}
    bands = found["leakage:size:bands"]["evidence"]["bands"]
    assert list(bands) == list("DBAC") and float(bands["B"][1]) == acres[acres <= 10].max()


def test_categories_that_predict_nothing_do_not_separate_a_rare_class(audit, random):
    crew = ["one", "other", *(f"crew {number}" for number in random.integers(50, size=3000))]
    rare = np.arange(len(crew)) < 2
    crew[2:20] = "abcdefghijklmnopqr"
    assert "leakage:crew" not in audit({"crew": crew, "y": rare}, "y")


def test_row_numbers_that_restart_in_each_file_hide_no_copies(table, tmp_path):
    table[:300].to_csv(tmp_path / "train.csv")
    pd.concat([table[300:], table[:7]], ignore_index=True).to_csv(tmp_path / "test.csv")
    found = ai4fire.audit([tmp_path / "train.csv", tmp_path / "test.csv"], "y").set_index("key")
    assert found.loc["duplicates:splits", ["severity", "count"]].tolist() == ["hazard", 14]


def test_a_column_of_split_names_needs_no_option(audit, table):
    rows = pd.concat([table[:300].assign(part="Train"), table[295:].assign(part="test")])
    assert hazards(audit(rows, "y")) == {"duplicates:splits"}
    assert not hazards(audit(rows.replace({"Train": "train station", "test": "forest"}), "y"))


def test_a_group_is_one_however_its_accent_is_encoded(audit, table):
    fire = ["Ca\u00f1on", *(f"fire {number}" for number in range(ROWS - 2)), "Can\u0303on"]
    found = audit(table.assign(fire=fire, split=np.repeat(["train", "test"], ROWS // 2)), "y", group="fire")
    assert found["splits:fire:groups"]["count"] == 2


@pytest.mark.parametrize(
    "write",
    ["{:.1f} ha".format, "{:.1f} km²".format, "{:,.0f}km".format, lambda size: f"{size:.1f} °C".replace(".", ",")],
)
def test_numbers_that_carry_a_unit_are_numbers(audit, table, random, write):
    sizes = random.uniform(0, 900, ROWS) + 1000 * table.y
    found = audit(table.assign(leak=sizes.map(write), fair=[*map(write, random.permutation(sizes))]), "y")
    assert "leakage:leak" in hazards(found) and "leakage:fair" not in found


def test_two_spellings_of_yes_are_one_label(audit, table, random):
    words = [random.choice(["yes", "Y"] if mark else ["no", "N"]) for mark in table.y]
    assert "leakage:leak" in hazards(audit(table.assign(leak=table.wind + 99 * table.y, y=words), "y"))


def test_rows_without_a_group_are_counted(audit, table):
    found = audit(table.assign(fire=[None if row % 4 else f"f{row}" for row in range(ROWS)]), "y", group="fire")
    assert "missing on 300 of 400 rows" in found["malformed:fire:missing"]["message"]


def test_codes_that_end_in_a_letter_are_no_numbers(audit, table, random):
    codes = [f"{2 * random.integers(4) + mark}{'B' if random.random() < 0.02 else 'A'}" for mark in table.y]
    found = audit(table.assign(district=codes), "y")
    assert "leakage:district" in hazards(found) and "malformed:district" not in found
