"""The task through the command line, against a loopback server. The panel is generated, but for the last test."""

import asyncio
import json
import re
import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import ai4fire
from ai4fire.api.scoring import scorecards
from ai4fire.data.hashing import digest
from ai4fire.reporting.style import styled_figure
from support.server import prompt_of, serve

ARMS = ["bare", "grounded", "without_fires_time", "without_resources", "without_expert"]


def reply(body):
    """The classifier repeats the last level it is shown. Every other agent's reply is particular to its prompt."""
    prompt = prompt_of(body)
    if "JSON" in prompt:
        return json.dumps({"level": int(re.findall(r": level (\d)", prompt)[-1]), "uncertainty": "low"})
    return f"{'Report' if 'Write the report' in prompt else 'Finding'} {digest(prompt)[:8]}"


def model(server, **settings):
    return [{"name": "m", "model": "x", "endpoint": server.url, **settings}]


def levels(rows, **wanted):
    return [row for row in rows if not row["versus_system"] and wanted.items() <= row.items()]


def test_every_arm_runs_and_plan_counts_shared_analyses_once(cli, manifest, panel, tmp_path, without_gru):
    with serve(reply) as server:
        file = manifest(panel, models=model(server), arms=ARMS)
        planned = ai4fire.plan(file, tmp_path / "run")["calls"].sum()
        outcome = cli("run", file, "--out", tmp_path / "run")
    prompts = [prompt_of(body) for body in server.requests]
    analyses = [prompt for prompt in prompts if "Today's" not in prompt]
    assert len(prompts) - len(analyses) == 8 * (1 + 4 * 3)
    # Dropping the expert index leaves the feature analyst's figures as they were.
    assert len(analyses) == len(set(analyses)) == 2 * (4 * 4 - 1)
    assert planned == len(prompts)
    assert not any(re.search(r"20\d\d", re.sub(r"(Finding|Report) \w+", "", prompt)) for prompt in prompts)
    assert "gru was skipped" in outcome.err and "[gru]" in outcome.err

    rows = cli("score", tmp_path / "run", "--json").json
    assert {row["arm"]: row["answered"] for row in levels(rows, system="m")} == dict.fromkeys(ARMS, 8)
    against = {(row["arm"], row["versus_arm"]) for row in rows if row["versus_system"] == "m"}
    assert against == {("grounded", "bare"), *((arm, "grounded") for arm in ARMS[2:])}

    item = ai4fire.show(tmp_path / "run", system="m", arm="grounded")["item_id"].iloc[0]
    assert re.fullmatch(r"[A-Z][a-z]+@2023-\d\d-\d\d", item)
    assert re.search(r"Report \w{8}", cli("show", tmp_path / "run", item, "--arm", "grounded").out)


@pytest.mark.parametrize(
    ("arm", "removed"),
    [
        ("without_fires_time", r"(Model of|against|- |and )(fires|minutes)"),
        ("without_resources", r"(Model of |against |- |and )resources"),
        ("without_expert", "(?i)expert"),
    ],
)
def test_an_ablation_reaches_every_agent(cli, manifest, panel, tmp_path, without_gru, arm, removed):
    with serve(reply) as server:
        cli("run", manifest(panel, models=model(server), arms=[arm]), "--out", tmp_path / "run")
        ablated = len(server.requests)
        cli("run", manifest(panel, models=model(server), arms=["grounded"]), "--out", tmp_path / "run")
    mentions = [bool(re.search(removed, prompt_of(body))) for body in server.requests]
    assert ablated and not any(mentions[:ablated]) and any(mentions[ablated:])


def test_a_killed_run_asks_no_finished_agent_again(cli, manifest, panel, tmp_path):
    stuck, answered = threading.Event(), []

    async def until_the_kill(body):
        if len(answered) == 19 and not stuck.is_set():
            stuck.set()
            await asyncio.Event().wait()
        answered.append(prompt_of(body))
        return reply(body)

    with serve(until_the_kill) as server:
        file = manifest(panel, models=model(server, concurrency=1), arms=["grounded"])
        command = [sys.executable, "-m", "ai4fire", "run", str(file), "--out", str(tmp_path / "run")]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            reached = stuck.wait(120)
            process.kill()
        assert reached
        cli("run", file, "--out", tmp_path / "run")
    assert len(server.requests) == 1 + len(answered) == 1 + 2 * 4 + 8 * 3


def test_a_test_days_outcome_changes_no_prompt_up_to_that_day(cli, manifest, panel, tmp_path, without_gru):
    def prompts(frame, first_day, run):
        with serve(reply) as server:
            file = manifest(frame, models=model(server), options={"first_day": first_day})
            cli("run", file, "--out", tmp_path / run)
        return Counter(map(prompt_of, server.requests))

    changed = panel.copy()
    changed.loc[panel["date"] == "2023-08-04", ["fires", "minutes", "resources"]] += 900
    assert prompts(panel, "2023-08-01", "a") == prompts(changed, "2023-08-01", "b")
    assert prompts(panel, "2023-08-02", "c") != prompts(changed, "2023-08-02", "d")


def test_scores_are_those_of_signal_and_contrasts_use_the_same_rows(cli, manifest, panel, tmp_path, without_gru):
    alarm = panel["date"].isin(pd.to_datetime(["2023-07-20", "2023-08-20"])) & (panel["zone"] < "G")
    panel["danger"] = panel["danger"].clip(0, 3).mask(alarm, 4)
    with serve(reply) as server:
        file = manifest(panel, models=model(server), arms=["bare"], options={"zones": 5, "days": 60})
        cli("run", file, "--out", tmp_path / "run")
    rows = cli("score", tmp_path / "run", "--json").json
    year = panel[panel["date"].dt.year == 2021]
    cuts = ",".join(map(str, year["minutes"][year["minutes"] > 0].quantile([0.5, 0.75, 0.95])))
    alone = ai4fire.signal(tmp_path / "panel.csv", level="danger", outcome="minutes", start="2023-01-01", cuts=cuts)
    for system, signal in (("expert", "danger"), ("persistence", "persistence")):
        own = pd.DataFrame(levels(rows, system=system, outcome="minutes"))
        theirs, scores = alone[alone["signal"] == signal], own[own["metric"] == "monotonic_score"]
        np.testing.assert_allclose(
            scores[["k", "value", "pairs", "support"]], theirs[["k", "score", "pairs", "support"]].astype(float)
        )
        classical = own[own["metric"] != "monotonic_score"].set_index("metric")["value"]
        assert classical.to_dict() == pytest.approx(theirs.iloc[0][classical.index].to_dict())

    rare = levels(rows, system="expert", outcome="fires", k=4)[0]
    assert rare["support"] == 6 and rare["value"] is not None and rare["low"] is None
    # The model repeats the expert index on fewer rows.
    same = [row for row in rows if row["versus_system"] == "expert"]
    assert {(row["value"], row["items"]) for row in same} == {(0, 300)}
    assert levels(rows, system="expert")[0]["items"] == 728
    assert "whole dates" in cli("score", tmp_path / "run", "--cluster", "zone", code=2).err


def test_limit_keeps_whole_dates_and_every_comparator_row(cli, manifest, panel, tmp_path, without_gru):
    with serve(reply) as server:
        file = manifest(panel, models=model(server), arms=["bare"], options={"zones": 3, "days": 12}, limit=20)
        cli("run", file, "--out", tmp_path / "run")
    assert len(server.requests) == 18
    rows = cli("score", tmp_path / "run", "--metric", "mae", "--by", "zone", "--json").json
    assert [row["items"] for row in levels(rows, system="m", outcome="fires", by="zone")] == [6] * 3
    assert levels(rows, system="expert")[0]["items"] == 728


@pytest.mark.parametrize("extra", [True, False])
def test_the_sample_runs_with_or_without_the_extra(cli, tmp_path, request, extra):
    pytest.importorskip("jax") if extra else request.getfixturevalue("without_gru")
    cli("run", "--task", "risk", "--source", "sample", "--model", "simulated", "--out", tmp_path)
    rows = levels(cli("score", tmp_path, "--metric", "monotonic_score", "--json").json, k=1, outcome="fires")
    systems = {row["system"] for row in rows}
    assert systems - {"simulated", "expert", "week_max", "persistence", "poisson", "logistic"} == (
        {"gru", "aggregation"} if extra else {"aggregation_logistic"}
    )
    assert all(row["answered"] == row["items"] and row["clusters"] >= 12 for row in rows)
    card = scorecards(tmp_path, metric="headline")[0]
    for each in card.sheet.task.figures:
        with styled_figure() as figure:
            assert each.draw(figure, card.results())
            assert any("persistence" in text.get_text() for text in figure.axes[-1].get_legend().get_texts())


def test_the_greek_top_level_is_too_rare_for_an_interval(real, tmp_path, without_gru):
    source = real / "data/risk-panel/panel.csv.gz"
    options = {"test": 2024, "train": 2022, "outcomes": "fires", "weight_steps": 1}
    rows = ai4fire.run(task="risk", source=source, options=options, out=tmp_path)
    expert = rows.query("system == 'expert' and metric == 'monotonic_score' and versus_system.isna()")
    assert expert["support"].tolist() == [5827 + 3892 + 945 + 39, 3892 + 945 + 39, 945 + 39, 39]
    assert expert["value"].notna().all() and expert["low"].isna().all()
