"""The task through the command line: prompts, the tool loop, resuming and scores."""

import json
import re
from dataclasses import replace

import pytest

import ai4fire
from ai4fire.api.scoring import scorecards
from ai4fire.reporting.style import render, styled_figure
from ai4fire.tasks.sql import task
from ai4fire.tasks.sql.schema import COLUMNS
from support.runs import row, stored_run, write_manifest
from support.server import prompt_of, serve


def question_in(body):
    return re.search("^Question: (.*)", prompt_of(body), re.M)[1]


def analyst(items):
    """Sends the reference query, natively or as text, and reads the result back."""
    queries = {item.inputs["question"]: item.meta["reference_query"] for item in items}

    def answer(body):
        last, arguments = body["messages"][-1], {"sql": queries[question_in(body)]}
        if last["role"] == "tool" or "```tool_output" in last["content"]:
            return "ANSWER: " + last["content"].removesuffix("\n```").splitlines()[-1]
        if "tools" in body:
            return {"tool_calls": [("query_fpafod", arguments)]}
        if "```tool_call" in body["messages"][0]["content"]:
            return f"```tool_call\n{json.dumps({'name': 'query_fpafod', 'arguments': arguments})}\n```"
        return "ANSWER: unknown"

    return answer


def manifest(folder, server, tools="native", **entry):
    model = {"name": "m", "model": "m", "endpoint": server.url, "tools": tools}
    return write_manifest(folder / "manifest.yaml", [model], [{"task": "sql", **entry}])


@pytest.mark.parametrize("tools", ["native", "text"])
def test_the_real_extract_runs_through_the_tool_loop(cli, real, sql_build, tmp_path, tools):
    source = real / "data" / "fpa-fod" / "ed6_class_G_1992_2020.csv.gz"
    with serve(analyst(sql_build(source).items)) as server:
        done = cli("run", manifest(tmp_path, server, tools, source=source), "--out", tmp_path / "run")
    assert "13 items each under looser guards: count_state_year (records >= 20 instead of 100)" in done.err
    rows = cli("score", tmp_path / "run", "--json").json
    expected = {"accuracy": 1, "calls_per_item": 1, "tool_error_rate": 0, "unsupported_answers": 0}
    assert {name: row(rows, name, "m", "grounded")["value"] for name in expected} == expected
    assert (row(rows, "abstention_rate", "m", "bare")["value"], row(rows, "accuracy", "m", "bare")["items"]) == (1, 156)


def test_built_items_run_and_resume_on_a_machine_without_the_snapshot(
    cli, sql_source, sql_items, tmp_path, monkeypatch
):
    cli("build", "sql", "--source", sql_source, "--out", tmp_path / "items")
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "cache"))
    with serve(analyst(sql_items.items)) as server:
        path = manifest(tmp_path, server, items=tmp_path / "items", source=sql_source, limit=10, arms=["grounded"])
        cli("run", path, "--out", tmp_path / "run")
        cli("run", path, "--out", tmp_path / "run")
    assert len(server.requests) == 20
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "empty"))
    assert row(cli("score", tmp_path / "run", "--json").json, "accuracy", "m", "grounded")["value"] == 1


def test_the_budget_counts_calls_and_errors_reach_the_model(cli, sql_source, tmp_path):
    def greedy(body):
        calls = [("query_fpafod", {"sql": sql}) for sql in ("DROP TABLE Fires", "SELECT 1")]
        return {"tool_calls": calls} if "tools" in body else "ANSWER: unknown"

    with serve(greedy) as server:
        path = manifest(tmp_path, server, source=sql_source, options={"max_tool_calls": 3}, limit=2, arms=["grounded"])
        cli("run", path, "--out", tmp_path / "run")
    assert "up to 3 calls" in server.requests[0]["messages"][0]["content"]
    assert "Only SELECT from Fires is allowed" in json.dumps(server.requests[-1])
    rows = cli("score", tmp_path / "run", "--json").json
    assert row(rows, "calls_per_item", "m", "grounded")["value"] == 3
    assert row(rows, "tool_error_rate", "m", "grounded")["value"] == pytest.approx(2 / 3)


def test_each_arm_differs_in_its_one_way(cli, sql_source, tmp_path):
    asked = {}
    for arm in task.arms:
        with serve(lambda body: "ANSWER: unknown") as server:
            path = manifest(tmp_path, server, source=sql_source, options={"per_family": 1}, arms=[arm])
            cli("run", path, "--out", tmp_path / "run")
        assert {"tools" in body for body in server.requests} == {arm != "bare"}
        assert {"month/day/year" in prompt_of(body) for body in server.requests} == {arm == "date_format"}
        assert all(f"- {name} (" in prompt_of(server.requests[0]) for name in COLUMNS)
        asked[arm] = {question_in(body) for body in server.requests}
    assert asked["bare"] == asked["grounded"] == asked["date_format"]
    assert len(asked["bare"] | asked["p1"] | asked["p2"]) == 36
    filters = {arm: sorted(sorted(re.findall(r"\w+ = (?:'.*?'|\d+)", text)) for text in asked[arm]) for arm in asked}
    assert filters["p1"] == filters["bare"]
    assert not any(re.search(r"[A-Z]{2}|[=']", text) for text in asked["p2"])


def test_the_simulated_model_gains_from_the_tool_and_the_date_format(tmp_path):
    arms = ["bare", "grounded", "p2", "date_format"]
    ai4fire.run(task="sql", source="sample", model="simulated", arms=arms, out=tmp_path)
    (card,) = scorecards(tmp_path)
    bare, grounded, plain, dated = (row(card.rows, "accuracy", "simulated", arm)["value"] for arm in arms)
    assert bare < 0.2 < 0.6 < plain < dated
    assert 0.6 < grounded < dated < 1
    with styled_figure() as figure:
        assert task.figures[0].draw(figure, card.results())
        assert b"top_state_for_cause" in render(figure)


def first_of(built, family, answer):
    return replace(next(item for item in built.items if item.cluster == family), answer=answer)


@pytest.mark.parametrize(
    ("family", "answer", "right", "wrong"),
    [
        ("count_state_year", 480, ["480"], ["481", "-480"]),
        ("acres_state_year", 10_000.0, ["10,050", "9950"], ["10050.1", "9949.9"]),
        ("acres_state_year", 50.0, ["51", "49"], ["51.1"]),
        ("human_share_state_year", 0.7, ["0.8", "0.6%"], ["0.81", "0.007"]),
        ("largest_fire_name", "FT. DIX FIRE", ["Ft Dix  fire"], ["FT DIX", "FTDIX FIRE"]),
        ("top_state_for_cause", "AK", ["ak", "Alaska"], ["AZ"]),
    ],
)
def test_the_published_tolerances(cli, sql_items, tmp_path, family, answer, right, wrong):
    replies = {(f"said {text}", "bare"): [f"ANSWER: {text}"] for text in right + wrong}
    stored_run(tmp_path, "sql", [first_of(sql_items, family, answer)], replies, sql_items.shared)
    rows = cli("score", tmp_path, "--json").json
    assert [text for text in right + wrong if row(rows, "accuracy", f"said {text}", "bare")["value"]] == right


def test_right_answers_that_no_tool_result_holds_are_counted(cli, sql_items, tmp_path):
    def said(value, *results):
        calls = [{"name": "query_fpafod", "arguments": {}, "result": result} for result in results]
        return {"text": f"ANSWER: {value}", "facts": {"tool_calls": calls}}

    supported = [said(480, "n\n480"), said(480, "n\n1", "STATE | n\nAK | 480.0"), said(7, "n\n1")]
    unsupported = [said(480), said(480, "n\n1480"), said(480, "480\n1"), said(480, "Error: near\n480")]
    items = [replace(first_of(sql_items, "count_state_year", 480), id=str(number)) for number in range(7)]
    stored_run(tmp_path, "sql", items, {("m", "grounded"): supported + unsupported}, sql_items.shared)
    assert row(cli("score", tmp_path, "--json").json, "unsupported_answers", "m", "grounded")["value"] == 4


def test_the_best_constant_may_lie_between_the_answers(sql_items):
    items = [first_of(sql_items, "human_share_state_year", answer) for answer in (3.0, 50.0, 50.18, 70.0)]
    guesses = task.comparators[0].predict([item.inputs for item in items], items)
    assert guesses == [pytest.approx(50.09)] * 4


def test_bad_options_are_refused(cli, tmp_path):
    arguments = ("build", "sql", "--source", "sample", "--out", tmp_path / "items", "--option")
    assert "per_family" in cli(*arguments, "per_family=0", code=2).err
    assert "Did you mean 'seed'" in cli(*arguments, "sead=1", code=2).err
