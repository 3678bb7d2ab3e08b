"""The comparators and the agents' evidence, on generated panels, through the plugin contract."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from ai4fire.data.plugins import load_task
from ai4fire.errors import InputError
from ai4fire.task import Skipped
from ai4fire.tasks.risk.aggregation import aggregate, weight_grid
from ai4fire.tasks.risk.attribution import shapley_values

QUICK = {"zones": 3, "days": 30, "gru_units": 8, "gru_updates": 40, "weight_steps": 1}


@pytest.fixture
def build(tmp_path):
    def built(panel, **options):
        panel.to_csv(tmp_path / "panel.csv", index=False)
        task = load_task("risk")
        return task.build(tmp_path / "panel.csv", task.options(**QUICK | options))

    return built


def predictions(item_set, *names):
    inputs, found = [item.inputs for item in item_set.items], {}
    for comparator in load_task("risk", item_set.shared).comparators:
        if comparator.name in names or not names:
            found[comparator.name] = comparator.predict(inputs, item_set.training)
    return found


def of_fires(values):
    return np.array([value and value["fires"] for value in values], float)


def test_a_test_day_changes_no_fit_and_nothing_up_to_that_day(build, panel):
    pytest.importorskip("jax")
    panel["burned_ha"] = panel["minutes"] / 7
    before = build(panel)
    day = sorted({item.inputs["date"] for item in before.items if item.arms is None})[10]
    panel.loc[panel["date"] == day, ["fires", "minutes", "resources", "burned_ha"]] += 5_000
    after = build(panel)
    said = predictions(before), predictions(after)
    known = sum(item.inputs["date"] <= day for item in before.items)

    assert len(said[0]) == 7 and before.shared == after.shared and before.notes == after.notes
    assert [item.arms for item in before.items] == [item.arms for item in after.items]
    # A prompt is made of the shared inputs and the item's own.
    assert [item.inputs for item in before.items[:known]] == [item.inputs for item in after.items[:known]]
    assert [item.inputs for item in before.items] != [item.inputs for item in after.items]
    forgotten = known + 11 * 8
    for name, values in said[0].items():
        assert values[:known] == said[1][name][:known], name
        assert values[forgotten:] == said[1][name][forgotten:], name
    assert all(said[0][name] != said[1][name] for name in ("persistence", "poisson", "logistic", "gru"))


def test_the_rules_match_pandas(build, panel, without_gru):
    train = panel["date"].dt.year == 2021
    cuts = panel.loc[train & (panel["fires"] > 0), "fires"].quantile([0.5, 0.75, 0.95]).to_numpy()
    panel["load"] = (panel["fires"] > 0) * (1 + (panel[["fires"]].to_numpy() > cuts).sum(1))
    panel["week"] = panel["date"].dt.isocalendar().week
    test = panel[panel["date"].dt.year == 2023]
    said = predictions(build(panel.drop(columns=["load", "week"])), "expert", "week_max", "persistence")
    highest = panel[train].groupby(["zone", "week"])["load"].max().rename("highest")
    np.testing.assert_array_equal(of_fires(said["week_max"]), test.join(highest, on=["zone", "week"])["highest"])
    np.testing.assert_array_equal(of_fires(said["persistence"]), test.groupby("zone")["load"].shift())
    assert said["expert"] == test["danger"].tolist()


def test_weather_is_used_on_its_day_and_other_columns_a_day_late(build, panel, without_gru):
    def skill(frame, **options):
        said = predictions(build(frame, **options), "logistic", "poisson")
        return [f1_score(panel["fires"].tail(728) > 0, of_fires(values) > 0) for values in said.values()]

    telling = (panel["fires"] > 0) * 8 + panel["temperature"] / 30
    assert min(skill(panel.assign(temperature=telling))) > 0.9
    assert max(skill(panel.assign(crews=telling))) < 0.75
    assert min(skill(panel.assign(crews=telling), features=["crews"])) > 0.9
    assert max(skill(panel.assign(wind_at_fire=(panel["fires"] > 0) * 20))) < 0.75


def test_the_gru_learns_what_needs_the_order_of_days(build, panel):
    pytest.importorskip("jax")
    panel["wind"] = np.random.default_rng(1).normal(size=len(panel))
    panel["fires"] = (panel.groupby("zone")["wind"].shift(1) > 0.3).astype(int)
    said = predictions(build(panel, outcomes=["fires"], gru_updates=300), "logistic", "gru")
    skill = {name: f1_score(panel["fires"].tail(728), of_fires(values) > 0) for name, values in said.items()}
    assert skill["gru"] > 0.9 > 0.75 > skill["logistic"]


def test_aggregation_weights_come_from_the_validation_year(build, panel, without_gru):
    """The index is made perfect in one year and backwards in the other."""
    perfect, tuning = panel["fires"].clip(0, 4), panel["date"].dt.year == 2022
    for danger, trusted in ((perfect.where(tuning, 4 - perfect), True), (perfect.where(~tuning, 4 - perfect), False)):
        item_set = build(panel.assign(danger=danger), outcomes=["fires"])
        predictions(item_set, "aggregation_logistic")
        assert ("expert" in item_set.notes[-1]) == trusted


def test_the_grid_is_the_papers_and_a_half_rounds_up():
    assert len(weight_grid(4, 4)) == 529
    assert aggregate(np.array([[0, 2, 4], [1, 3, 0], [np.nan] * 3]), (1, 1, 0)).tolist() == [1, 3, 2]


def test_attributions_equal_exact_shapley_values_with_pairwise_interactions():
    def model(windows):
        return windows[:, -1, 0] * windows[:, 2, 1] + np.tanh(windows[:, :, 2:].sum((1, 2)))

    windows, groups = np.random.default_rng(0).normal(size=(5, 11, 4)), [[0], [1], [2, 3]]
    exact = np.zeros((5, 3))
    for order in permutations(range(3)):
        values = [model(windows * np.isin(range(4), [c for g in order[:n] for c in groups[g]])) for n in range(4)]
        exact[:, order] += np.diff(values, axis=0).T / 6
    assert shapley_values(model, windows, groups, 0) == pytest.approx(exact)


def test_evidence_is_real_and_from_before_the_test(build, panel, without_gru):
    evidence = build(panel, zones=["ridge"]).shared["evidence"]["Ridge"]
    earlier = panel[(panel["zone"] == "Ridge") & (panel["date"].dt.year < 2023)]
    tuning = earlier[earlier["date"].dt.year == 2022]
    rho = next(each for each in evidence["correlation"] if each["expert"] and each["outcomes"] == ["minutes"])["rho"]
    expert = next(each for each in evidence["diagnostic"] if each["expert"])
    assert rho == round(earlier["minutes"].corr(earlier["danger"], "spearman"), 2)
    assert expert["f1_binary"] == round(f1_score(tuning["fires"] > 0, tuning["danger"] > 0), 2)


def test_a_panel_with_only_fires_has_no_expert_and_no_ablation(build, panel, without_gru):
    item_set = build(panel[["date", "zone", "fires"]], level=None)
    task = load_task("risk", item_set.shared)
    assert list(task.arms) == ["bare", "grounded"] and {metric.fields["outcome"] for metric in task.metrics} == {
        "fires"
    }
    with pytest.raises(Skipped):
        predictions(item_set, "expert")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda panel: panel[panel["date"] > pd.Timestamp("2022")], {}, "years of their own"),
        (lambda panel: panel, {"train": [2023], "validation": [2021], "test": [2022]}, "all before"),
        (lambda panel: panel, {"test": [2030]}, "no row in 2030"),
        (lambda panel: panel[panel["fires"] > 0], {}, "never 0"),
        (lambda panel: panel, {"features": ["Minutes"]}, "is an outcome"),
        (lambda panel: panel.assign(crews=panel["fires"] * 4), {"features": ["crews"]}, "only on days with a fire"),
        (lambda panel: panel, {"level": "temperature"}, "option `scale`"),
        (lambda panel: panel, {"zones": ["Rigde"]}, "Did you mean 'Ridge'"),
        (lambda panel: panel, {"first_day": "2024-01-01"}, "no test day"),
        (lambda panel: panel.assign(fires=0), {}, "must vary"),
    ],
)
def test_bad_input(build, panel, without_gru, change, options, message):
    with pytest.raises(InputError, match=message):
        build(change(panel), **options)
