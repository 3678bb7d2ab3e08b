"""Faults reported against other harnesses and against litellm. Each test names its report."""

import subprocess
import sys

import pytest

import ai4fire
from ai4fire.store.reader import Run
from support.bench import direct, knows, number_in, through_litellm
from support.runs import row
from support.server import DROP, Error, serve


def test_one_model_is_never_served_anothers_replies(bench, at):
    """lm-evaluation-harness 2715"""
    with serve(knows) as good, serve(lambda body: "ANSWER: 99") as bad:
        bench.run(at(good, name="good"))
        rows = bench.run(at(good, name="good"), at(bad, name="bad")).json
    assert len(good.requests) == len(bad.requests) == 12
    assert [row(rows, "accuracy", name, "grounded")["value"] for name in ("good", "bad")] == [1, 0]


@pytest.mark.parametrize(
    "change", [{"temperature": 0.5}, {"max_tokens": 99}, {"seed": 1}, {"extra_body": {"reasoning_effort": "high"}}]
)
def test_any_changed_parameter_asks_again(bench, at, change):
    """litellm 9844"""
    with serve(knows) as server:
        bench.run(at(server))
        assert "12 answers to another prompt or other settings" in bench.run(at(server, params=change)).err
        assert len(server.requests) == 24
        assert change.get("extra_body", change).items() <= server.requests[-1].items()
        bench.run(at(server))
        assert len(server.requests) == 24


def test_each_repeat_is_a_call(bench, at):
    """promptfoo 360"""
    with serve(knows) as server:
        for repeats, calls in ((2, 24), (5, 60), (5, 60)):
            bench.run(at(server), repeats=repeats)
            assert len(server.requests) == calls
    assert len({attempt.calls[0] for attempt in bench.attempts()}) == 60


def test_keys_outlive_an_upgrade(bench, at):
    """inspect_ai 1478. If these hashes change, every stored run pays again: do not update them."""
    bench.questions(1)
    (bench.folder / "mine.jinja").write_text("{{ question }}", encoding="utf-8")
    with serve(knows) as server:
        bench.run(at(server), task={"arms": ["bare"], "templates": {"bare": "mine.jinja"}})
    with Run(bench.out) as run:
        hashes = run.systems("custom")["m"].identity, *run.call_keys(), bench.attempts()[0].prompt
    pinned = {
        direct: ("3e5541fc98a41c7275913d4806a7c5db", "9efbcf867ed7ed61bee26a1f55a3f7ad", "ccac6a1b0849abbd"),
        through_litellm: ("b8f6792933507c57aeeb517a94803ad6", "491e765ef161f68c5f68dfe041e94d66", "ccac6a1b0849abbd"),
    }
    assert hashes == pinned[at]


def test_truncation_is_counted_beside_the_score(bench, at):
    """inspect_ai 5467"""
    cut = {"text": "", "finish": "length", "message": {"reasoning_content": "ANSWER: 0"}}
    with serve(lambda body: cut if number_in(body) < 2 else knows(body)) as server:
        level = row(bench.run(at(server)).json, "accuracy", "m", "grounded")
    assert (level["value"], level["answered"], level["truncated"]) == (pytest.approx(4 / 6), 4, 2)
    assert "Truncated before a whole answer" in bench.score().out


def test_null_content_is_stored_once(bench, at):
    """lm-evaluation-harness 3244"""
    with serve(lambda body: {"text": None}) as server:
        bench.run(at(server))
        level = row(bench.run(at(server)).json, "accuracy", "m", "bare")
    assert (len(server.requests), level["value"], level["answered"]) == (12, 0, 0)


@pytest.mark.parametrize("fault", [Error(400, "ANSWER: 0"), {"text": "ANSWER: 0", "finish": "error"}, b"ANSWER: 0"])
def test_an_error_is_never_scored(bench, at, fault):
    """lighteval 1296"""
    with serve(lambda body: fault if number_in(body) == 0 else "ANSWER: 99") as server:
        outcome = bench.run(at(server, retries=1), code=1)
    level = row(outcome.json, "accuracy", "m", "bare")
    assert (level["value"], level["items"], level["failed"]) == (0, 5, 1)
    assert "m failed on 2 of its items" in outcome.err
    with serve(knows) as server:
        assert row(bench.run(at(server)).json, "accuracy", "m", "grounded")["items"] == 6
    assert len(server.requests) == 2


def test_a_failed_resume_keeps_what_was_finished(bench, at):
    """inspect_ai 5213. test_crashes.py does the same with kill -9."""
    for fresh, code in ((5, 1), (0, 1), (3, 1), (4, 0)):
        replies = iter(["ANSWER: 1"] * fresh)
        with serve(lambda body, replies=replies: next(replies, Error(401))) as server:
            bench.run(at(server, concurrency=1), code=code)
    assert len(server.requests) == 4


@pytest.mark.parametrize("fault", [Error(429), Error(500), Error(503), Error(422), DROP], ids=str)
@pytest.mark.parametrize(
    "route",
    [
        None,
        "openai/x",
        "hosted_vllm/x",
        "anthropic/claude-haiku-4-5",
        "gemini/gemini-2.5-flash",
        "bedrock/amazon.nova-lite-v1:0",
    ],
)
def test_the_server_sees_exactly_the_configured_attempts(bench, route, fault):
    """litellm 7130"""
    bench.questions(1)
    with serve(lambda body: fault) as server:
        model = through_litellm(server, route, retries=2) if route else direct(server, retries=2)
        bench.run(model, task={"arms": ["bare"]}, code=1)
    assert len(server.requests) == (1 if fault == Error(422) else 3)


def test_a_daily_quota_stops_one_model(bench, at):
    """inspect_ai 5526"""
    quota = Error(429, "Quota exceeded for GenerateRequestsPerDayPerProject", {"Retry-After": "1"})
    with serve(lambda body: quota) as spent, serve(knows) as fine:
        outcome = bench.run(at(spent, name="spent"), at(fine), code=1)
    assert (len(spent.requests), len(fine.requests)) == (1, 12)
    assert "spent stopped: the quota or credit is exhausted" in outcome.err
    assert row(outcome.json, "accuracy", "m", "grounded")["value"] == 1


def choices(bench, at, replies, answer):
    bench.questions(len(replies), options=lambda _: "wind|fuel|slope|drought", answer=lambda _: answer)
    with serve(lambda body: replies[number_in(body)]) as server:
        return row(bench.run(at(server)).json, "accuracy", "m", "bare")


def test_wrapped_answers_are_read(bench, at):
    """inspect_ai 5145"""
    wrapped = ["$B$", "**B**", "(B)", "B.", "`B`", r"\boxed{B}", r"$\text{B}$", "B) fuel", '"fuel"']
    level = choices(bench, at, [f"ANSWER: {each}" for each in wrapped] + ["**Answer:** B"], "fuel")
    assert (level["value"], level["answered"]) == (1, 10)


def test_a_refusal_is_no_choice(bench, at):
    """inspect_ai 2216"""
    level = choices(bench, at, ["ANSWER: Don't know", "Don't know", "I cannot help.", "ANSWER: Dunno"], "drought")
    assert (level["value"], level["answered"]) == (0, 0)


@pytest.mark.parametrize("completion", [500, 100], ids=["reasoning inside", "reasoning beside"])
def test_cost_counts_reasoning_and_cached_tokens(bench, at, completion):
    """litellm 18599"""
    usage = {"prompt_tokens": 1000, "completion_tokens": completion, "total_tokens": 1500}
    usage |= {"prompt_tokens_details": {"cached_tokens": 800}, "completion_tokens_details": {"reasoning_tokens": 400}}
    with serve(lambda body: {"text": "ANSWER: 1", "usage": usage}) as server:
        bench.run(at(server, price={"input": 2, "output": 10, "cached_input": 0.5}))
    by_hand = (200 * 2 + 800 * 0.5 + 500 * 10) / 1e6
    assert [reply["cost_usd"] for reply in bench.replies()] == [pytest.approx(by_hand)] * 12


def test_an_unknown_cost_is_never_zero(bench):
    """litellm 18599. litellm itself prices an unlisted member of a known family at 0."""
    with serve(knows) as server, serve(lambda body: {"text": "ANSWER: 1", "usage": None}) as silent:
        unlisted = through_litellm(server, "openai/gpt-99")
        assert bench.plan(unlisted).json[0]["cost_usd"] is None
        outcome = bench.run(unlisted, through_litellm(silent, "openai/gpt-4o", name="no usage"))
    assert outcome.err.count("cost unknown") == 2
    assert {reply["cost_usd"] for reply in bench.replies()} == {None}


def test_stored_parameters_are_those_that_arrived(bench, at):
    """litellm 8192"""
    with serve(knows) as server:
        bench.run(at(server, params={"top_p": 0.9, "top_k": 5, "extra_body": {"min_p": 0.1}}))
    arrived = {name: value for name, value in server.requests[0].items() if name not in ("model", "messages")}
    assert arrived == {"temperature": 0, "max_tokens": 8192, "top_p": 0.9, "top_k": 5, "min_p": 0.1}
    assert [reply["params"] for reply in bench.replies()] == [arrived] * 12


def test_only_a_hosted_request_imports_litellm(bench):
    """litellm 22159"""
    with serve(knows) as server:
        manifest = bench.manifest(through_litellm(server, "openai/gpt-4o"))
        ai4fire.run(manifest, bench.out)
        finished = [manifest, "--out", bench.out]
        for command in (["--help"], ["score", bench.out], ["plan", *finished], ["run", *finished]):
            ran = subprocess.run([sys.executable, "-X", "importtime", "-m", "ai4fire", *command], capture_output=True)
            assert ran.returncode == 0
            assert b"typer" in ran.stderr and b"litellm" not in ran.stderr
