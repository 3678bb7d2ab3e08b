"""Items, analogues and comparators, against pandas on the same file."""

import hashlib
import random

import numpy as np
import pandas as pd
import pytest

from ai4fire.task import Skipped
from ai4fire.tasks.staffing import task

BANDS = {
    "TOTAL_PERSONNEL": [25, 75, 200, 500],
    "ACRES": [100, 1000, 5000, 20000, 100000],
    "PCT_CONTAINED_COMPLETED": [10, 30, 60, 90],
}


def build(source, **options):
    return task.build(source, task.options(**options))


def forecasts(name, built, items=None):
    comparator = next(each for each in task.comparators if each.name == name)
    return comparator.predict([item.inputs for item in items or built.items], built.training)


def days_of(source):
    reports = pd.read_csv(source).query("TOTAL_PERSONNEL > 0")
    reports["day"] = pd.to_datetime(reports["REPORT_TO_DATE"]).dt.normalize()
    days = reports.groupby(["INCIDENT_ID", "day"]).last().reset_index()
    runs = days.groupby((days.groupby("INCIDENT_ID")["day"].diff().dt.days != 1).cumsum())
    staff = runs["TOTAL_PERSONNEL"]
    days = days.assign(t=runs.cumcount(), length=staff.transform("size"), next=staff.shift(-1), before=staff.shift(1))
    return days.set_index(days["INCIDENT_ID"] + "@" + days["day"].dt.strftime("%Y-%m-%d"))


def own_day(days, item):
    return days.loc[f"{item.cluster}@{item.inputs['report_date']}"]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return task.sample.write(tmp_path_factory.mktemp("generated"))


@pytest.fixture(scope="module", params=["generated", "2004"])
def case(request, generated):
    """(items, days, years): generated data under the published options, and real data off them."""
    if request.param == "generated":
        return build(generated), days_of(generated), (2015, 2020)
    source = request.getfixturevalue("real") / "data/ics209/plus_layout_2004.csv"
    return build(source, years=[2004, 2004]), days_of(source), (2004, 2004)


def test_the_published_sampling(case):
    built, days, years = case
    pool = days[days["START_YEAR"].between(*years) & (days["POO_STATE"] != "CA") & (days["length"] >= 10)]
    pool = pool[
        [t in np.linspace(3, length - 2, 6).astype(int) for t, length in zip(pool["t"], pool["length"], strict=True)]
    ]
    generator, expected = random.Random(20260915), []
    for _, year in pool.groupby("START_YEAR"):
        order = list(year.index)
        generator.shuffle(order)
        expected += list(year.loc[order].groupby("INCIDENT_ID").head(2).index[:50])
    assert [item.id for item in built.items] == ["alloc-" + name.replace("@", "-") for name in expected]
    means = pool["next"].round().groupby(pool["INCIDENT_ID"]).mean()
    for item in built.items:
        day = own_day(days, item)
        assert (item.answer, item.meta["fire_mean"]) == (round(day["next"]), pytest.approx(means[item.cluster]))
        assert item.inputs["personnel_last_days"][-2:] == [round(day["before"]), round(day["TOTAL_PERSONNEL"])]


def test_no_analogue_is_from_a_scored_fire_or_the_future(case):
    built, days, _ = case
    for item in built.items:
        for rule, names in item.meta["analogue_ids"].items():
            found, shown = days.loc[names], item.inputs["retrieved"][rule]
            assert not found["INCIDENT_ID"].isin({each.cluster for each in built.items}).any()
            assert (found["day"] + pd.Timedelta(days=1) < item.inputs["report_date"]).all()
            assert [day["next_personnel"] for day in shown["days"]] == found["next"].astype(int).tolist()
            if names:
                assert shown["median_ratio"] == round(float((found["next"] / found["TOTAL_PERSONNEL"]).median()), 2)
            else:
                assert "no analogues" in item.flags


def eligible(built, days, item, years, columns):
    pairs = days[days["next"].notna() & ~days["INCIDENT_ID"].isin({each.cluster for each in built.items})]
    if years == (2015, 2020):
        pairs = pairs[(pairs["START_YEAR"] < 2015) | (pairs["POO_STATE"] == "CA")]
    pairs = pairs[pairs["day"] + pd.Timedelta(days=1) < item.inputs["report_date"]]
    for column in columns:
        edges = [0, *BANDS[column]]
        theirs, own = (np.digitize(np.nan_to_num(rows[column], nan=-1), edges) for rows in (pairs, own_day(days, item)))
        pairs = pairs[theirs == own]
    return pairs


def test_rule_v1_draws_from_the_narrowest_bands_that_hold_six(case):
    built, days, years = case
    for item in built.items:
        for kept in (3,) if years == (2015, 2020) else (3, 2, 1, 0):
            if len(pairs := eligible(built, days, item, years, list(BANDS)[:kept])) >= 6:
                break
        seed = int(hashlib.blake2b(item.id.encode(), digest_size=8).hexdigest(), 16)
        assert item.meta["analogue_ids"]["v1"] == random.Random(seed).sample(list(pairs.index), min(6, len(pairs)))
        assert len(item.inputs["retrieved"]["v1"]["bands"]) == kept


@pytest.mark.parametrize("match_day_of_run", [False, True])
def test_rule_v2_takes_the_nearest(generated, match_day_of_run):
    built, days = build(generated, match_day_of_run=match_day_of_run), days_of(generated)
    traits = [
        (1, np.log(days["TOTAL_PERSONNEL"]), 4.459552956369162, 1.6915935949259853),
        (1, np.log1p(days["ACRES"]), 7.719649026904257, 2.278452695999453),
        (1, days["PCT_CONTAINED_COMPLETED"], 57.57960644363811, 37.062179309403895),
        (match_day_of_run, np.log(days["t"] + 1), 1.4281117228618445, 1.1346823628445981),
        (4, np.log(days["TOTAL_PERSONNEL"] / days["before"]), -0.010460832132363974, 0.5975415055083753),
        (3, np.log1p(days["NEW_ACRES"]), 2.964719267591804, 3.2612461128744967),
        (1, np.log1p(days["TOTAL_AERIAL"]), 0.8929925162487845, 0.8108717543963248),
    ]
    for item in built.items:
        name = own_day(days, item).name
        distance = sum(w * ((x.fillna(mean) - x[name]) / sd) ** 2 for w, x, mean, sd in traits)
        pairs = eligible(built, days, item, (2015, 2020), ["TOTAL_PERSONNEL"])
        assert item.meta["analogue_ids"]["v2"] == list(distance[pairs.index].round(10).sort_index().nsmallest(6).index)


def test_the_regressor_learns_only_from_earlier_unscored_fires(generated, tmp_path):
    built = build(generated)
    early = [item for item in built.items if item.inputs["report_date"] < "2016"]
    original = forecasts("lightgbm", built)
    assert forecasts("lightgbm", built, early) == original[: len(early)] != forecasts("persistence", built, early)

    def after_changing(rows):
        reports = pd.read_csv(generated)
        changed = rows(reports)
        reports.loc[changed, "TOTAL_PERSONNEL"] = np.random.default_rng(0).integers(1, 900, changed.sum())
        reports.to_csv(tmp_path / "changed.csv", index=False)
        return forecasts("lightgbm", build(tmp_path / "changed.csv"), early)

    scored = {item.cluster for item in built.items}
    assert after_changing(lambda r: (r["START_YEAR"] == 2016) | r["INCIDENT_ID"].isin(scored)) == original[: len(early)]
    assert after_changing(lambda r: r["START_YEAR"] == 2013) != original[: len(early)]


def test_without_a_past_items_are_flagged_and_the_regressor_is_skipped(generated):
    built = build(generated, years=None, exclude_states=[], min_run=2, per_year=500)
    assert all(item.flags == ["no analogues"] for item in built.items)
    for name, reason in (("lightgbm", "needs 200 day pairs"), ("analogue_rule", "no item has an analogue")):
        with pytest.raises(Skipped, match=reason):
            forecasts(name, built)


def test_the_sampling_options(generated):
    built = build(generated, years=2014, exclude_states="az, or", min_run=15, per_year=7, per_incident=1)
    assert len(built.items) == len({item.cluster for item in built.items}) == 7
    assert {item.meta["year"] for item in built.items} == {2014}
    assert all(item.meta["run_length"] >= 15 and item.meta["state"] not in ("AZ", "OR") for item in built.items)
    assert {item.id for item in build(generated, seed=1).items} != {item.id for item in build(generated).items}
