"""The tool loop, on the sql task's generated sample."""

import json

import pytest

import ai4fire
from support.bench import direct
from support.server import Error, serve

TOOL = "query_fpafod"


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    ai4fire.build("sql", "sample", folder, options={"max_tool_calls": 3}, limit=1)
    return {"task": "sql", "source": "sample", "items": folder, "arms": ["grounded"]}


def query(number):
    return TOOL, {"sql": f"SELECT {number}000 + 7"}


def in_turn(*replies):
    """A model that gives these replies in order, by how many it has given in the conversation."""
    return lambda body: replies[sum(message["role"] == "assistant" for message in body["messages"])]


def results(bench):
    (attempt,) = bench.attempts(task="sql")
    assert attempt.text == "ANSWER: 1"
    return [call["result"] for call in attempt.facts["tool_calls"]]


def test_parallel_calls_cannot_overrun_the_budget(bench, at, task):
    model = in_turn({"tool_calls": [query(1), query(2)]}, {"tool_calls": [query(3), query(4)]}, "ANSWER: 1")
    with serve(model) as server:
        bench.run(at(server), task=task)
    assert [f"{n}007" in result for n, result in enumerate(results(bench), 1)] == [True] * 3
    _, second, last = server.requests
    assert [message["tool_call_id"] for message in second["messages"][-2:]] == ["call_0", "call_1"]
    assert "tools" not in last and {message["role"] for message in last["messages"]} == {"system", "user", "assistant"}
    assert "3007" in last["messages"][-1]["content"] and "no tool calls left" in last["messages"][-1]["content"]


@pytest.mark.parametrize(
    "call", [(TOOL, '{"sql": "SELECT'), (TOOL, "[1]"), (TOOL, {}), (TOOL, {"sql": {"a": 1}}), ("other", {"sql": "x"})]
)
def test_a_bad_call_is_answered_with_an_error(bench, at, task, call):
    with serve(in_turn({"tool_calls": [call]}, "ANSWER: 1")) as server:
        bench.run(at(server), task=task)
    (result,) = results(bench)
    assert "error" in result.lower() and server.requests[1]["messages"][-1]["content"] == result
    assert isinstance(json.loads(server.requests[1]["messages"][-2]["tool_calls"][0]["function"]["arguments"]), dict)


@pytest.mark.parametrize(
    "written",
    [
        '```tool_call\n{"name": "query_fpafod", "arguments": {"sql": "SELECT 1000 + 7"}}\n```\nIt gives 5.\nANSWER: 5',
        '<tool_call>{"name": "query_fpafod", "arguments": "{\\"sql\\": \\"SELECT 1000 + 7\\"}"}</tool_call>',
        '```tool_code\nprint(query_fpafod(sql="SELECT 1000 + 7"))\n```',
        '```tool_code\ndefault_api.query_fpafod("""SELECT 1000\n + 7""")\n```',
    ],
)
def test_calls_written_as_text(bench, task, written):
    with serve(in_turn(written, "ANSWER: 1")) as server:
        bench.run(direct(server, tools="text"), task=task)
    first, second = server.requests
    assert "tools" not in first and '"name":"query_fpafod"' in first["messages"][0]["content"]
    assert "1007" in results(bench)[0] and "1007" in second["messages"][-1]["content"]
    assert "ANSWER: 5" not in second["messages"][-2]["content"]


def test_a_model_that_refuses_native_tools_gets_them_as_text(bench, at, task):
    text = in_turn('```tool_code\nquery_fpafod("SELECT 1000 + 7")\n```', "ANSWER: 1")
    with serve(lambda body: Error(400, "served does not support tools") if "tools" in body else text(body)) as server:
        for _ in range(2):
            bench.run(at(server), task=task)
    assert len(server.requests) == 3 and "1007" in results(bench)[0]
    assert "as text" in bench.score().out


def test_a_model_without_tools_is_asked_only_the_other_arms(bench, task):
    with serve(lambda body: "ANSWER: 1") as server:
        bench.run(direct(server, tools="none"), task=task | {"arms": ["bare", "grounded"]})
    assert len(server.requests) == 1 and "skipped in grounded" in bench.score().out


def test_a_resume_replays_the_turns_and_the_tool_results(bench, at, task):
    model = in_turn({"tool_calls": [(TOOL, {"sql": "SELECT random()"})]}, {"tool_calls": [query(2)]}, "ANSWER: 1")
    with serve(lambda body: Error(401) if len(server.requests) == 3 else model(body)) as server:
        bench.run(at(server), task=task, code=1)
        bench.run(at(server), task=task)
    assert len(server.requests) == 4 and server.requests[3] == server.requests[2]
    assert "rror" not in results(bench)[0]
