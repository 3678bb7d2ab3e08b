"""Asking and scoring through the engine."""

import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics as oracle
from sklearn.isotonic import IsotonicRegression

import ai4fire
from ai4fire.task import Answers, Item
from ai4fire.tasks.danger import task
from support import release_danger
from support.runs import row, stored_run
from support.server import serve

SHARED = {"training_rate": 0.6}
NUMBER = re.compile(r"-?\d+\.\d+(?:e-\d+)?|(?<![-\d])\d{3,}(?![-\d])")


def said(probability):
    return f'{{"probability": {probability}}}'


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """One item, and the whole request that each arm sends for it."""
    folder = tmp_path_factory.mktemp("asked")
    items = ai4fire.build("danger", "sample", folder / "items")
    requests = {}
    with serve(lambda body: said(0.5)) as server:
        for arm in task.arms:
            entry = {"task": "danger", "items": folder / "items", "arms": [arm], "limit": 1}
            ai4fire.run({"models": [{"model": "m", "endpoint": server.url}], "tasks": [entry]}, folder / arm)
            requests[arm] = json.dumps([server.requests[-1], dict(server.headers[-1])])
    (item,) = (item for item in items.itertuples() if f"{item.inputs['longitude']:.4f}" in requests["bare"])
    return item, {arm: json.loads(request)[0]["messages"][-1]["content"] for arm, request in requests.items()}, requests


def test_no_request_holds_the_id_or_a_label_column(asked):
    assert not any(re.search("mesogeos|-pos-|-neg-|burned|ignition_points|None", text) for text in asked[2].values())


def test_rewordings_print_the_same_numbers(asked):
    item, prompts, _ = asked
    numbers = {arm: Counter(NUMBER.findall(text)) for arm, text in prompts.items()}
    assert numbers["bare"] == numbers["bare-p1"] == numbers["bare-p2"]
    assert numbers["bare"][f"{item.inputs['daily']['t2m']['mean']:g}"]
    assert (
        numbers["bare-baserate"] - numbers["bare"] == numbers["grounded-baserate"] - numbers["grounded"] == {"33.3": 1}
    )
    assert numbers["bare"] < numbers["grounded-regional"] < numbers["grounded"]


def test_the_masked_arm_hides_only_place_and_year(asked):
    item, prompts, _ = asked
    hidden = Counter(NUMBER.findall(prompts["bare"])) - Counter(NUMBER.findall(prompts["masked"]))
    assert set(hidden) == {f"{item.inputs[name]:.4f}" for name in ("longitude", "latitude")}
    assert not re.search(r"20\d\d-", prompts["masked"])
    assert item.inputs["target_date"][5:] in prompts["masked"]


@pytest.fixture(scope="module")
def forecasts():
    generator = np.random.default_rng(1)
    p = generator.integers(0, 21, 300) / 20
    y = (generator.random(300) < p**0.5 * 0.9).astype(int)
    return p, y, [Item(str(n), f"{n % 20:02d}", {}, int(y[n]), {"block": str(n)}) for n in range(300)]


def shift_of(p, y):
    return brentq(lambda shift: expit(logit(p) + shift).mean() - y.mean(), -40, 40, xtol=1e-13)


def test_calibration_against_scipy_and_scikit_learn(forecasts, tmp_path, cli):
    p, y, items = forecasts
    run = stored_run(tmp_path, "danger", items, {("m", "bare"): list(map(said, p))}, SHARED)
    found = {each["metric"]: each["value"] for each in cli("score", run, "--json").json}
    fold = np.random.default_rng(7).permutation(20)[np.arange(300) % 20] % 5
    refit = np.empty(300)
    for held in (fold == n for n in range(5)):
        refit[held] = IsotonicRegression(out_of_bounds="clip").fit(p[~held], y[~held]).predict(p[held])
    bins = pd.DataFrame({"p": p, "y": y}).groupby(pd.cut(p, np.arange(11) / 10, include_lowest=True))
    expected = {
        "auprc": oracle.average_precision_score(y, p),
        "f1": oracle.f1_score(y, p >= 0.5),
        "f1_no_fire": oracle.f1_score(y, p >= 0.5, pos_label=0),
        "reliability": np.average((bins["p"].mean() - bins["y"].mean()) ** 2, weights=bins.size()),
        "resolution": np.average((bins["y"].mean() - y.mean()) ** 2, weights=bins.size()),
        "uncertainty": y.var(),
        "prior_shift": shift_of(p, y),
        "brier_prior_shifted": oracle.brier_score_loss(y, expit(logit(p) + shift_of(p, y))),
        "brier_recalibrated": oracle.brier_score_loss(y, refit),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_each_resample_has_its_own_prior_shift(forecasts):
    p, y, items = forecasts
    cluster, counts = np.arange(300) % 20, np.random.default_rng(2).multinomial(20, [0.05] * 20, 30)
    answers = Answers(items, p, ["answered"] * 300, [{}] * 300, cluster, SHARED, "bare", "default")
    measured = next(metric for metric in task.metrics if metric.name == "prior_shift").measure(answers)
    expected = [shift_of(np.repeat(p, each[cluster]), np.repeat(y, each[cluster])) for each in counts]
    assert measured.compute(counts.T) == pytest.approx(expected, abs=1e-3)


def test_a_missing_answer_takes_the_base_rate_and_is_no_call(forecasts, tmp_path, cli):
    p, y, items = forecasts
    silent = np.arange(300) % 7 == 0
    replies = [
        '{"probability": 85, "fire": true}' if quiet else said(each) for each, quiet in zip(p, silent, strict=True)
    ]
    run = stored_run(tmp_path, "danger", items, {("m", "bare"): replies}, SHARED)
    rows = cli("score", run, "--json").json
    brier = row(rows, "brier", "m", "bare")
    assert (brier["items"], brier["answered"]) == (300, 257)
    assert brier["value"] == pytest.approx(oracle.brier_score_loss(y, np.where(silent, 0.6, p)))
    assert brier["answered_only"] == pytest.approx(oracle.brier_score_loss(y[~silent], p[~silent]))
    assert row(rows, "call_rate", "m", "bare")["value"] == pytest.approx(np.mean((p >= 0.5) & ~silent))


@pytest.fixture(scope="module")
def published(real, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    table = pd.read_csv(real / "reference/danger/scored-items.csv")
    built = task.paper.items(release_danger.write(real, folder), [])
    assert [item.meta["block"] for item in built.items] == table["block"].tolist()
    replies = {("gemini-3.1-pro", arm): list(map(said, table[f"{arm}_probability"])) for arm in ("bare", "grounded")}
    replies["month_prior", None] = table["month_prior"].tolist()
    return stored_run(folder / "run", "danger", built.items, replies, built.shared)


def test_the_published_figures(published, cli):
    release_danger.check_published(cli("score", published, "--json", "--protocol", "paper").json)


@pytest.mark.parametrize(("unit", "clusters"), [(None, 21), ("week", 81), ("wide_block", 250), ("block", 352)])
def test_the_units_to_cluster_by(published, cli, unit, clusters):
    rows = cli("score", published, "--json", "--metric", "auprc", *(["--cluster", unit] if unit else [])).json
    level = row(rows, "auprc", "gemini-3.1-pro", "bare")
    assert level["clusters"] == clusters
    assert (level["high"] - level["low"] > 0.28) == (clusters < 100)
