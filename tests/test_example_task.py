"""The example task as its author meets it: installed in a folder of its own, and run from the command line."""

import json
import os
import re
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from support.server import prompt_of, serve

EXAMPLE = Path(__file__).parents[1] / "examples" / "growth"
COMMAND = Path(sysconfig.get_path("scripts"), "ai4fire")


def install(folder, changes="", entry=None):
    """What pip would write; pip itself needs an index for the build backend. `changes` replace the task's fields."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text("utf-8"))["project"]
    info = folder / "site" / f"fire_growth-{project['version']}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n", "utf-8")
    ((group, entries),) = project["entry-points"].items()
    entry = entry or "\n".join(f"{name} = {value}" for name, value in entries.items())
    (info / "entry_points.txt").write_text(f"[{group}]\n{entry}\n", "utf-8")
    code = (EXAMPLE / "fire_growth.py").read_text("utf-8")
    edit = f"from dataclasses import replace\ntask = replace(task, {changes})\n" if changes else ""
    (info.parent / "fire_growth.py").write_text(code + edit, "utf-8")

    def command(*arguments, code=0):
        settings = os.environ | {"PYTHONPATH": str(info.parent), "PYTHONUTF8": "1"}
        done = subprocess.run(
            [COMMAND, *map(str, arguments)], cwd=folder, env=settings, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done

    return command


def reply(body):
    """No number on one day in forty; otherwise 300 with the wind forecast and 150 without."""
    today = float(re.search(r"grew by (\S+)", prompt_of(body))[1])
    return "It depends." if today % 40 == 0 else f"ANSWER: {300 if 'wind' in prompt_of(body) else 150}"


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """Generated fire days, and a run on them against a loopback model."""
    folder, random, n = tmp_path_factory.mktemp("growth"), np.random.default_rng(1), np.arange(80)
    days = pd.DataFrame({"fire": n // 4, "year": 2017 + n // 20, "day": n % 4, "today": 100 + n})
    days = days.assign(wind=random.integers(5, 45, 80), tomorrow=random.integers(0, 700, 80))
    days.to_csv(folder / "days.csv", index=False)
    with serve(reply) as server:
        task = ["--task", "growth", "--source", "days.csv", "--option", "test_from=2018"]
        install(folder)("run", *task, "--model", "m", "--endpoint", server.url, "--out", "run")
    return folder / "run", days


def test_scores_agree_with_pandas_and_scikit_learn(asked, tmp_path):
    run, days = asked
    rows = json.loads(install(tmp_path)("score", run, "--json").stdout)
    levels = {(row["system"], row["arm"], row["metric"]): row["value"] for row in rows if not row["versus_system"]}
    terms, scored = np.c_[days.today, days.today * days.wind], days.year >= 2018
    fit = LinearRegression(fit_intercept=False).fit(terms[~scored], days.tomorrow[~scored])
    forecasts = {
        ("wind_fit", None): fit.predict(terms).clip(0),
        ("m", "bare"): days.today.where(days.today % 40 == 0, 150),
        ("m", "grounded"): days.today.where(days.today % 40 == 0, 300),
    }
    for who, forecast in forecasts.items():
        assert levels[*who, "mae"] == pytest.approx((days.tomorrow - forecast).abs()[scored].mean())
        assert levels[*who, "surprised"] == pytest.approx((days.tomorrow > 2 * forecast)[scored].mean())


def test_the_sample_goes_through_every_command(tmp_path):
    ai4fire = install(tmp_path)
    assert "wind is forecast" in ai4fire("tasks", "growth").stdout
    assert "48 growth items in 12 clusters" in ai4fire("build", "growth", "--source", "sample", "--out", "i").stdout
    run = ["--task", "growth", "--items", "i", "--model", "simulated", "--out", "run"]
    assert re.search(r"total +96 ", ai4fire("plan", *run).stdout)
    assert "wind_fit" in ai4fire("run", *run).stdout
    assert "ANSWER: <number>" in ai4fire("show", "run").stdout


@pytest.mark.parametrize(
    ("entry", "task", "message"),
    [
        ("spread = fire_growth:task", "spread", "named 'spread', its task 'growth'"),
        ("growth = fire_growth", "growth", "must lead to a `Task`"),
        ("growth = fire_grwth:task", "growth", "failed to load. ModuleNotFoundError"),
        ("smoke = fire_growth:task", "smoke", "Several installed tasks are named 'smoke'"),
    ],
)
def test_a_faulty_entry_point_is_named(tmp_path, entry, task, message):
    assert message in install(tmp_path, entry=entry)("tasks", task, code=2).stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("answer=misspelt", "fire_growth.py, line"),
        ("answer=final_line(number)", "must be called"),
        ("answer=number(0)", "must be final_line"),
        ("arms={'bare': ASK}", "must map names to Prompt"),
        ("arms={'bare': Prompt('It grew {today} ha.')}", "asks every item the same"),
        ("arms={'bare': Prompt(ASK), 'grounded': Prompt(ASK, versus='baer')}", "Did you mean 'bare'"),
        ("metrics=[len]", "must list metrics"),
        ("metrics=[mae, mae]", "2 metrics are named 'mae'"),
        ("metrics=[replace(mae, better='low')]", "better='low'"),
        ("comparators=task.comparators * 2", "2 comparators are named 'wind_fit'"),
        ("comparators=[Comparator('c', wind_fit, metrics=['MAE'])]", "Did you mean 'mae'"),
        ("build=lambda source, options: []", "must return ItemSet"),
        ("comparators=[Comparator('c', lambda days, _: [1])]", "each of 48 items, but returned 1"),
        ("comparators=[Comparator('c', lambda days, _: dict(enumerate(days)))]", "not a dict"),
        ("comparators=[Comparator('c', lambda days, _: np.ones((48, 1)))]", "shape (48, 1)"),
    ],
)
def test_a_faulty_task_builds_nothing(tmp_path, changes, message):
    assert message in install(tmp_path, changes)("build", "growth", "--source", "sample", code=2).stderr


def test_a_broken_plugin_leaves_the_other_tasks_listed(tmp_path):
    listed = install(tmp_path, "answer=misspelt")("tasks")
    assert "staffing:" in listed.stdout and "growth" in listed.stderr


def test_a_comparators_nan_is_left_out_aloud(tmp_path):
    ai4fire = install(tmp_path, "comparators=[Comparator('c', lambda days, _: np.float32([np.nan, 9] * 24))]")
    assert "NaN or infinity for 24 of 48" in ai4fire("build", "growth", "--source", "sample", "--out", "i").stderr
    assert {row["items"] for row in json.loads(ai4fire("score", "i", "--json").stdout)} == {24}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("fallback=None, metrics=task.metrics[1:]", "no `fallback`"),  # silence would count as never surprised
        ("metrics=[replace(mae, measure=lambda a: a.value)]", "must return Ratio"),
        ("metrics=[replace(mae, measure=lambda a: Ratio(a.value.mean()))]", "a number for each of 60 items"),
        ("metrics=[replace(mae, measure=lambda a: Ratio(a.value * np.nan))]", "is NaN for"),
        ("metrics=[share('error', mae.measure, 'hectares')]", "from 0 to 1"),
    ],
)
def test_a_faulty_metric_gives_no_number(asked, tmp_path, changes, message):
    done = install(tmp_path, changes)("score", asked[0], code=2)
    assert message in done.stderr and not done.stdout


def test_scoring_without_the_package_says_to_install_it(asked, cli):
    assert "another package, install that" in cli("score", asked[0], code=2).err
