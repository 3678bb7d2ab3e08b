"""Selection and reference answers, against pandas and the published items."""

import re
from collections import Counter

import pandas as pd
import pytest

from ai4fire.errors import InputError
from ai4fire.tasks.sql.sample import write_database
from ai4fire.tasks.sql.schema import STATES
from support.building import built_table

MONTHS = {"spring": [3, 4, 5], "summer": [6, 7, 8], "autumn": [9, 10, 11]}
FOURTH_TO_SIXTH = {
    "Arson": "Arson/incendiarism",
    "Campfire": "Recreation and ceremony",
    "Children": "Misuse of fire by a minor",
    "Debris Burning": "Debris and open burning",
    "Equipment Use": "Equipment and vehicle use",
    "Lightning": "Natural",
    "Miscellaneous": "Other causes",
    "Missing/Undefined": "Missing data/not specified/undetermined",
    "Powerline": "Power generation/transmission/distribution",
    "Railroad": "Railroad operations and maintenance",
    "Structure": "Other causes",
}


def prepared(frame):
    julian = pd.api.types.is_float_dtype(frame.DISCOVERY_DATE)
    dates = pd.to_datetime(frame.DISCOVERY_DATE, **({"unit": "D", "origin": "julian"} if julian else {}))
    if "STAT_CAUSE_DESCR" not in frame:
        return frame.assign(
            date=dates, cause=frame.NWCG_GENERAL_CAUSE, human=frame.NWCG_CAUSE_CLASSIFICATION == "Human"
        )
    old = frame.STAT_CAUSE_DESCR
    return frame.assign(
        date=dates, cause=old.replace(FOURTH_TO_SIXTH), human=~old.isin(["Lightning", "Missing/Undefined"])
    )


def by_pandas(frame, family, asked):
    """From calendar dates, where the reference query uses FIRE_YEAR and DISCOVERY_DOY."""
    keep = frame.date.dt.year.between(*(asked.get("year") or asked[end] for end in ("first_year", "last_year")))
    for name, column in {
        "state": "STATE",
        "cause": "cause",
        "county": "FIPS_NAME",
        "size_class": "FIRE_SIZE_CLASS",
    }.items():
        if name in asked:
            keep &= frame[column] == asked[name]
    rows = frame[keep]
    if "season" in asked:
        rows = rows[rows.date.dt.month.isin(MONTHS[asked["season"]])]
    if family.startswith("count"):
        return len(rows)
    if family == "largest_fire_name":
        (name,) = rows.FIRE_NAME[rows.FIRE_SIZE.max() == rows.FIRE_SIZE]
        return name.strip()
    if ranked := {"top_cause_state_year": "cause", "peak_year_state": "FIRE_YEAR", "top_state_for_cause": "STATE"}.get(
        family
    ):
        counts = rows[ranked].value_counts()
        assert len(counts) == 1 or counts.iloc[0] / counts.iloc[1] >= (1.05 if ranked == "FIRE_YEAR" else 1.1)
        return counts.index[0]
    return {
        "acres_state_year": pytest.approx(rows.FIRE_SIZE.sum(), abs=0.0501),
        "largest_fire_size_span": rows.FIRE_SIZE.max(),
        "human_share_state_year": pytest.approx(100 * rows.human.mean(), abs=0.00501),
    }[family]


def confirm(built, frame):
    frame = prepared(frame)
    for item in built.items:
        assert item.answer == by_pandas(frame, item.inputs["family"], item.inputs["parameters"]), item.id
    assert len(questions(built)) == len({item.id for item in built.items}) == len(built.items)


def questions(built):
    return {item.inputs["question"] for item in built.items}


def families(built):
    return Counter(item.cluster for item in built.items)


def test_generated_answers_agree_with_pandas(sql_items, sql_frame):
    assert list(families(sql_items).values()) == [13] * 12
    confirm(sql_items, sql_frame)


@pytest.mark.parametrize(
    ("name", "count"), [("ed6_class_G_1992_2020", 156), ("ed4_alaska_1992_2015", 112), ("ed4_first_2000_rows", 50)]
)
def test_real_answers_agree_with_pandas(real, sql_build, name, count):
    path = real / "data" / "fpa-fod" / f"{name}.csv.gz"
    built = sql_build(path)
    assert len(built.items) == count
    confirm(built, pd.read_csv(path, low_memory=False))


def test_a_reshaped_export_with_state_names_builds(real, sql_build):
    path = real / "data" / "fpa-fod" / "ed4_1997_with_county.csv.gz"
    frame = pd.read_csv(path, low_memory=False)
    counts = {
        i.inputs["parameters"]["state"]: i.answer for i in sql_build(path).items if i.cluster == "count_state_year"
    }
    assert len(counts) == 13
    assert counts == {code: (STATES[code] == frame.STATE_NAME).sum() for code in counts}


def test_the_published_selection_is_reproduced_where_the_class_g_file_determines_it(real, sql_build):
    """A fire of 5,000 acres or more is class G, so this family has the same candidates as on the whole database."""
    published = pd.read_csv(real / "reference" / "sql" / "scored-156.csv").query("family == 'largest_fire_size_span'")
    built = sql_build(real / "data" / "fpa-fod" / "ed6_class_G_1992_2020.csv.gz")
    ours = [
        (item.id, "|".join(re.findall(r"(?<=')[A-Z]{2}(?=')|\d+", item.meta["reference_query"])), item.answer)
        for item in built.items
        if item.cluster == "largest_fire_size_span"
    ]
    assert ours == list(zip(published.item_id, published.params, published.answer.astype(float), strict=True))


def test_a_large_database_keeps_the_published_guards_and_rule(sql_build, tmp_path, sql_frame):
    frame = pd.concat([sql_frame[["STATE", "FIRE_YEAR", "DISCOVERY_DATE", "FIRE_SIZE"]]] * 4)
    frame.to_csv(tmp_path / "large.csv", index=False)
    built = sql_build(tmp_path / "large.csv")
    sizes = frame.groupby(["STATE", "FIRE_YEAR"]).size()
    eligible = sizes[sizes >= 100].reset_index().groupby("STATE").FIRE_YEAR.agg(list)
    pool = [
        {"state": state, "year": years[7 * rank % len(years)]} for rank, (state, years) in enumerate(eligible.items())
    ]
    expected = [pool[index * len(pool) // 13] for index in range(13)]
    assert [item.inputs["parameters"] for item in built.items[:13]] == expected
    assert "13 items each under the published guards: count_state_year (records >= 100)" in " ".join(built.notes)
    assert "top_cause_state_year has 0 of 13, and needs the column NWCG_GENERAL_CAUSE" in built.notes[-1]


def test_notes_give_each_familys_guards_and_the_items_meet_them(sql_items, sql_frame):
    notes = " ".join(note for note in sql_items.notes if note.startswith("13 items each under"))
    assert len(sql_items.notes) <= 5 and all(f"{family} (" in notes for family in families(sql_items))
    least = int(re.search(r"human_share_state_year \(records >= (\d+) instead of 200\)", notes)[1])
    sizes = sql_frame.groupby(["STATE", "FIRE_YEAR"]).size()
    asked = [item.inputs["parameters"] for item in sql_items.items if item.cluster == "human_share_state_year"]
    assert all(sizes[one["state"], one["year"]] >= least for one in asked)


def test_one_state_gives_further_draws_and_names_the_family_it_cannot_fill(sql_build, tmp_path):
    built = sql_build(write_database(tmp_path / "one.sqlite", 4000, states=1))
    assert families(built)["count_state_year"] == 13
    assert "top_state_for_cause" not in families(built)
    assert re.match("Cannot be filled: .*top_state_for_cause has 0 of 13, and needs several states", built.notes[-1])


def test_no_categorical_answer_is_used_more_than_four_times(sql_items):
    uses = Counter((item.cluster, item.answer) for item in sql_items.items if item.inputs["options"])
    assert max(uses.values()) <= 4
    assert all(item.answer in item.inputs["options"] for item in sql_items.items if item.inputs["options"])


def test_a_seed_draws_other_questions_and_draws_them_again(sql_build, sql_source, sql_items, sql_frame):
    first, again, other = (sql_build(sql_source, seed=seed) for seed in (0, 0, 1))
    assert first.items == again.items
    assert questions(first) != questions(other)
    roomy = {item.inputs["question"] for item in first.items if item.cluster == "count_county_year"}
    assert len(roomy) == 13
    assert not roomy & questions(sql_items)
    assert not {item.id for item in first.items} & {item.id for item in sql_items.items}
    reused = Counter(item.cluster for item in first.items if item.inputs["question"] in questions(sql_items))
    assert reused and first.notes[-1].endswith("; ".join(f"{n} of {family}" for family, n in reused.items()) + ".")
    confirm(first, sql_frame)


def test_per_family_sets_the_size(sql_build, sql_source):
    assert set(families(sql_build(sql_source, per_family=20)).values()) == {20}


@pytest.fixture
def three_years(tmp_path):
    def write(*extra, name="ALDER"):
        rows = [
            f"MT,{year},7/{day}/{year},{181 + day},{day}00,{name}" for year in (2001, 2002, 2003) for day in range(1, 9)
        ]
        path = tmp_path / "fires.csv"
        path.write_text("\n".join(["STATE,FIRE_YEAR,DISCOVERY_DATE,DISCOVERY_DOY,FIRE_SIZE,FIRE_NAME", *rows, *extra]))
        return path

    return write


def test_no_question_touches_a_year_that_disagrees_with_its_dates(sql_build, three_years):
    built = sql_build(three_years("MT,2001,1/2/2002,2,1,"))
    assert {item.inputs["parameters"].get("year") for item in built.items} == {2003}
    assert any("MT 2001, MT 2002" in note for note in built.notes)


def test_a_season_is_flagged_where_the_day_of_the_year_disagrees_with_the_date(sql_build, three_years):
    built = sql_build(three_years("MT,2001,7/2/2001,20,1,"))
    flagged = {(item.cluster, item.inputs["parameters"].get("year")) for item in built.items if item.flags}
    assert flagged == {("count_season_window", 2001), ("largest_fire_size_span", None)}


def test_answers_that_look_like_failures_are_not_asked(sql_build, three_years):
    assert families(sql_build(three_years()))["largest_fire_name"] == 3
    built = sql_build(three_years(name="UNKNOWN"))
    assert "largest_fire_name" not in families(built)
    assert {item.inputs["parameters"].get("season") for item in built.items} == {None, "summer"}


def test_too_few_fires_for_any_question(sql_build, tmp_path):
    (tmp_path / "few.csv").write_text("STATE,FIRE_YEAR,DISCOVERY_DATE,FIRE_SIZE\nMT,2001,7/1/2001,1\n")
    with pytest.raises(InputError, match="too few for any question"):
        sql_build(tmp_path / "few.csv")


def test_a_limit_keeps_the_mix_of_families(tmp_path, sql_source):
    assert set(built_table("sql", tmp_path, sql_source, limit=24).family.value_counts()) == {2}
