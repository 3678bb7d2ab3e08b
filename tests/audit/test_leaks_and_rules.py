from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

import ai4fire
from ai4fire.audits.methods.chance import log_binomial_tail
from ai4fire.audits.methods.rules import roundest
from ai4fire.audits.methods.separation import ranking


@pytest.fixture
def random():
    return np.random.default_rng(1)


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1))
def test_ranking_agrees_with_scikit_learn(rows):
    scores, labels = np.array([*rows, (2, True), (3, False)]).T
    auroc, precision = ranking(*(np.bincount(scores[labels == side], minlength=7) for side in (1, 0)))
    assert auroc == pytest.approx(roc_auc_score(labels, scores))
    assert precision == pytest.approx(average_precision_score(labels, scores))


@given(st.integers(0, 200), st.integers(0, 200), st.floats(0.05, 0.95))
def test_the_binomial_tail_agrees_with_scipy(hits, misses, share):
    expected = stats.binom.logsf(hits - 1, hits + misses, share)
    assert log_binomial_tail(hits, hits + misses, share) == pytest.approx(expected, abs=1e-8)


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e6))
def test_a_printed_cut_lies_between_its_neighbours(low, gap):
    assert low < roundest(low, low + gap) <= low + gap


@pytest.mark.parametrize("sign", [1, -1])
def test_every_group_counts_once_in_either_direction(audit, random, sign):
    site = random.integers(0, 150, 900) ** 2 // 150
    label = site % 3 == 0
    score = (random.normal(size=900) + 3 * label).round(1)
    found = audit({"site": site, "x": sign * score, "y": label}, "y", group="site")["leakage:x"]
    weights = 1 / np.bincount(site)[site]
    assert found["severity"] == "warning"
    assert found["evidence"]["direction"] == ("high" if sign > 0 else "low")
    assert found["evidence"]["auroc"] == pytest.approx(roc_auc_score(label, score, sample_weight=weights))
    assert found["evidence"]["average_precision"] == pytest.approx(
        average_precision_score(label, score, sample_weight=weights)
    )


def test_many_rows_in_few_groups_are_no_proof(audit, random):
    site = np.arange(600) // 100
    table = {"site": site, "x": site + random.random(600), "y": site > 2}
    found = audit(table, "y", group="site")["leakage:x"]
    assert (found["severity"], found["evidence"]["chance"]) == ("warning", pytest.approx(3 * 2 / comb(6, 3)))
    assert audit(table, "y", ignore="site")["leakage:x"]["severity"] == "hazard"


def test_the_columns_tried_are_allowed_for(audit, random):
    table = {"x": np.arange(16), "y": np.arange(16) > 7}
    assert audit(table, "y")["leakage:x"]["severity"] == "hazard"
    noise = {f"noise{number}": random.random(16) for number in range(30)}
    assert audit(table | noise, "y")["leakage:x"]["severity"] == "warning"


def test_an_id_that_only_names_its_group_predicts_nothing_out_of_sample(audit, random):
    site = np.arange(600) // 3
    table = {"site": site, "name": [f"site {number}" for number in site], "y": (random.random(200) < 0.5)[site]}
    assert not audit(table, "y", group="site")
    assert "--group" in audit(table, "y")["leakage:name"]["advice"]


def test_a_trait_of_only_some_positives_is_judged_on_whole_windows(audit, random):
    window = np.arange(3000) // 10
    label, marked = window < 100, window < 70
    table = {"window": window, "x": 5.0 * (marked & (np.arange(3000) % 10 == 9)), "y": label}
    found = audit(table, "y", group="window")["leakage:x"]
    assert (found["severity"], found["count"]) == ("warning", 70)
    assert found["evidence"]["average_precision"] == pytest.approx(average_precision_score(label[::10], marked[::10]))


def test_one_class_of_several_and_a_label_that_is_an_amount(audit, random):
    kind, amount = random.choice(["a", "b", "c"], 300), random.lognormal(4, 1, 300)
    found = audit({"x": np.where(kind == "b", np.nan, amount), "y": kind}, "y")["leakage:x"]
    assert (found["severity"], found["evidence"]["class"], found["evidence"]["view"]) == ("hazard", "b", "missing")
    close = amount * random.lognormal(0, 0.05, 300)
    found = audit({"cost": (-3 * amount).round(), "close": close, "far": amount * random.random(300), "y": amount}, "y")
    assert {key: each["severity"] for key, each in found.items()} == {
        "leakage:cost:rank": "hazard",
        "leakage:close:rank": "warning",
    }
    assert found["leakage:close:rank"]["evidence"]["spearman"] == pytest.approx(stats.spearmanr(close, amount)[0])


@pytest.mark.parametrize("rows", [500, 30_000])
def test_the_printed_rule_is_the_planted_one(audit, random, rows):
    table = {name: random.integers(0, 100, rows) for name in ("heat", "damp", "other")}
    label = np.where((table["heat"] >= 30) & (table["damp"] < 45), "fire", "none")
    (found,) = audit(table | {"y": label}, "y").values()
    assert found["severity"] == "hazard"
    assert found["evidence"]["rule"] == "if damp >= 45: none; else if heat < 30: none; else fire"


def test_a_rule_with_a_few_exceptions_is_a_warning(audit, random):
    table = {name: random.integers(0, 100, 2000) for name in ("heat", "damp")}
    label = ((table["heat"] >= 30) & (table["damp"] < 60)) ^ (random.random(2000) < 0.01)
    (found,) = audit(table | {"y": label}, "y").values()
    assert (found["check"], found["severity"]) == ("threshold_rule", "warning")
    assert 1950 < found["evidence"]["right"] < 2000


def test_files_stand_for_labels_and_number_their_own_groups(tmp_path, random):
    sample = np.arange(200) // 5
    for name, size in (("fires", 40.0), ("quiet", 0.0)):
        pd.DataFrame({"sample": sample, "x": random.random(200), "size": size}).to_csv(f"{name}.csv", index=False)
    found = ai4fire.audit(["fires.csv", "quiet.csv"], group="sample").iloc[0]
    assert (found.key, found.severity, found.ids[0]) == ("leakage:size", "hazard", "fires row 1")
    assert (found.evidence["groups_with"], found.evidence["groups_without"]) == (40, 40)
