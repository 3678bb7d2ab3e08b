"""Asking and scoring through the engine."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

import ai4fire
from ai4fire.scoring.answers import parse
from ai4fire.task import Item
from ai4fire.tasks.staffing import task
from support import release_staffing
from support.runs import row, stored_run
from support.server import prompt_of, serve


def forecast(count):
    return f'{{"personnel": {count}, "reasoning": "none"}}'


def today_in(prompt):
    return int(re.search(r"Personnel today: (\d+)", prompt)[1])


def copy_what_is_printed(body):
    median = re.search(r"Median ratio of these days: (\S+)", prompt := prompt_of(body))
    return forecast(round(today_in(prompt) * (float(median[1]) if median else 1)))


def sweep(server, out, **entry):
    model = {"name": "m", "model": "m", "endpoint": server.url}
    return ai4fire.run({"models": [model], "tasks": [{"task": "staffing", **entry}]}, out)


@pytest.fixture(scope="module")
def copied(tmp_path_factory, cli):
    run = tmp_path_factory.mktemp("copied")
    with serve(copy_what_is_printed) as server:
        sweep(server, run, source="sample", arms=list(task.arms))
    return cli("score", run, "--json").json, [prompt_of(body) for body in server.requests]


def test_a_model_that_copies_scores_as_the_rule_it_copies(copied):
    rows, _ = copied
    for arm, rule, rate in (
        ("bare", "persistence", "persistence_copy_rate"),
        ("grounded", "analogue_rule", "analogue_copy_rate"),
        ("grounded-v2", "analogue_rule_v2", "analogue_copy_rate"),
        ("grounded-no-median", "persistence", "persistence_copy_rate"),
    ):
        assert row(rows, "normalized_mae", "m", arm)["value"] == row(rows, "normalized_mae", rule)["value"]
        assert row(rows, rate, "m", arm)["value"] == 1
    assert row(rows, "analogue_copy_rate", "m", "grounded-no-median")["value"] < 0.8


def test_prompts_hide_the_fire_and_put_analogues_after_the_report(copied):
    _, prompts = copied
    assert not any(re.search("generated|alloc-|None|@", prompt) or "GENERATED" in prompt for prompt in prompts)
    reports = {prompt.partition("\n\nHow many")[0] for prompt in prompts if "earlier fires" not in prompt}
    grounded = [prompt for prompt in prompts if "earlier fires" in prompt]
    assert {prompt.partition("\n\nDays from other")[0] for prompt in grounded} == reports
    assert {prompt.count("(ratio ") for prompt in grounded} == {6}


def test_every_metric_against_pandas(tmp_path, cli):
    generator = np.random.default_rng(0)
    b = generator.integers(0, 200, 80)
    y, p = (np.round(b * generator.choice([0.5, 0.9, 1, 1, 1.1, 1.3, 4], 80)).astype(int) for _ in range(2))
    s, silent = generator.uniform(1, 300, 80), np.arange(80) % 10 == 0
    items = [
        Item(str(n), str(n // 2), {"personnel_today": int(b[n])}, int(y[n]), {"fire_mean": s[n]}) for n in range(80)
    ]
    replies = ["I cannot say." if quiet else forecast(count) for count, quiet in zip(p, silent, strict=True)]
    run = stored_run(tmp_path, "staffing", items, {("m", "bare"): replies})
    days = pd.DataFrame({"b": b, "y": y, "s": s, "p": np.where(silent, b, p), "floor": np.maximum(b, 1)})
    days = days.eval("e = abs(y - p) \n moving = abs(y - b) / floor > 0.1 \n moved = abs(p - b) / floor > 0.1")
    moving, stable = days.query("moving"), days.query("not moving")
    expected = {
        "normalized_mae": days.eval("e / s").mean(),
        "mae": days["e"].mean(),
        "capped_relative_error": days.eval("e / floor").clip(upper=1).mean(),
        "median_abs_log_ratio": days.eval("abs(log(p + 1) - log(y + 1))").median(),
        "within_25_percent": (days["e"] <= days["y"].clip(lower=1) / 4).mean(),
        "beats_persistence": days.eval("e < abs(y - b)").mean(),
        "normalized_mae_moving_days": moving.eval("e / s").mean(),
        "normalized_mae_stable_days": stable.eval("e / s").mean(),
        "false_move_rate": stable["moved"].mean(),
        "missed_move_rate": 1 - moving["moved"].mean(),
        "direction_accuracy": moving.eval("(p - b) * (y - b) > 0").mean(),
        "persistence_copy_rate": (p == b)[~silent].mean(),
    }
    assert {each["metric"]: each["value"] for each in cli("score", run, "--json").json} == pytest.approx(expected)
    dropped = row(cli("score", run, "--json", "--protocol", "paper").json, "mae", "m", "bare")
    assert (dropped["value"], dropped["items"]) == (pytest.approx(days["e"][~silent].mean()), 72)


def test_the_real_2004_season_runs_resumes_and_rescores(real, tmp_path, cli):
    source = shutil.copy(real / "data/ics209/plus_layout_2004.csv", tmp_path / "reports.csv")
    with serve(copy_what_is_printed) as server:
        for _ in range(2):
            sweep(server, tmp_path / "run", source=source, options={"years": [2004, 2004]})
            assert len(server.requests) == 100
    source.unlink()
    rows = cli("score", shutil.copytree(tmp_path / "run", tmp_path / "copy"), "--json").json
    assert row(rows, "normalized_mae", "m", "bare", ("persistence", None))["value"] == 0
    assert row(rows, "normalized_mae", "lightgbm")["items"] == 50


@pytest.fixture(scope="module")
def published(real, tmp_path_factory):
    days = pd.read_csv(real / "reference/staffing/scored-300.csv")
    items = [
        Item(
            day.item_id, day.incident_id, {"personnel_today": day.persistence}, day.target, {"fire_mean": day.fire_mean}
        )
        for day in days.itertuples()
    ]
    replies = {("qwen", arm): list(map(forecast, days[f"qwen3vl_{arm}"])) for arm in ("bare", "grounded")}
    replies["persistence", None] = days["persistence"].tolist()
    return stored_run(tmp_path_factory.mktemp("published"), "staffing", items, replies)


@pytest.mark.parametrize("protocol", [[], ["--protocol", "paper"]])
def test_the_published_figures(published, cli, protocol):
    release_staffing.check_published(cli("score", published, "--json", *protocol).json, "qwen")


def test_the_copy_rate_of_an_own_wording_uses_the_rule_that_it_shows(tmp_path, cli):
    template = tmp_path / "mine.jinja"
    template.write_text(
        "Personnel today: {{ personnel_today }}\nMedian ratio of these days: {{ analogues.median_ratio or 1 }}"
    )
    with serve(copy_what_is_printed) as server:
        arm = "grounded-v2-mine"
        sweep(server, tmp_path / "run", source="sample", templates={arm: str(template)}, arms=[arm], limit=20)
    assert row(cli("score", tmp_path / "run", "--json").json, "analogue_copy_rate", "m", arm)["value"] == 1


def test_an_empty_field_is_named_once(real, tmp_path, cli):
    source = real / "data/ics209/plus_layout_2004.csv"
    asked = ("--model", "simulated", "--option", "years=2004", "--limit", "12", "--out", tmp_path / "run")
    assert cli("run", "--task", "staffing", "--source", source, *asked).err.count("fuel_model") == 1


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Personnel: 743 today, so tomorrow 600", None),
        ("128 people, the same as today.", 128),
        ("60 (74 today)", 60),
        ("74 people are assigned today.", None),
    ],
)
def test_todays_count_is_no_forecast(reply, value):
    assert parse(task.answer, reply, {})[1] == value
