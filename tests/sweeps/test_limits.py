"""The budget, the plan, rates and back-off."""

import asyncio
import time
from email.utils import formatdate

import pytest

import ai4fire
from support.bench import PRICE, direct, knows, number_in, through_litellm
from support.server import DROP, Error, serve

CAPPED = {"price": PRICE, "params": {"max_tokens": 10}}


async def slowly(body):
    await asyncio.sleep(0.02)
    return knows(body)


def test_half_a_budget_stops_under_it_and_a_raised_one_finishes(bench, at):
    bench.questions(25)
    with serve(slowly) as server:
        models = [at(server, name=name, concurrency=64, **CAPPED) for name in "ab"]
        outcome = bench.run(*models, budget_usd=6, code=1)  # 100 replies cost $12
        assert 5.4 < len(server.requests) * 0.12 <= 6
        assert "the budget of $6 is reached" in outcome.err and "the budget of $6" in bench.score().out
        paid = len(server.requests)
        bench.run(*models, budget_usd=6, code=1)
        assert len(server.requests) == paid == len(bench.replies())
        bench.run(*models, budget_usd=13)
    assert len(server.requests) == 100


@pytest.mark.parametrize("unbilled", [DROP, Error(504), {"text": "ANSWER: 1", "usage": None}], ids=str)
def test_a_request_that_brings_no_bill_counts_at_its_most(bench, at, unbilled):
    with serve(lambda body: unbilled) as server:
        for _ in range(2):
            assert "budget" in bench.run(at(server, **CAPPED), budget_usd=1, code=1).err
    assert 0 < len(server.requests) * 0.12 <= 1


def test_a_budget_refuses_what_it_cannot_hold(bench, at):
    with serve(knows) as server:
        assert "price is unknown" in bench.run(at(server), budget_usd=5, code=2).err
        uncapped = at(server, price=PRICE, params={"max_tokens": None})
        assert "max_tokens" in bench.run(uncapped, budget_usd=5, code=2).err
    assert not server.requests and not bench.out.exists()


def test_the_plan_counts_what_remains_and_sends_nothing(bench):
    with serve(lambda body: Error(400) if number_in(body) == 0 else knows(body)) as server:
        models = direct(server, **CAPPED), direct(server, name="unpriced")
        priced, unpriced = bench.plan(*models, repeats=2).json
        assert (priced["calls"], priced["output_tokens"], unpriced["cost_usd"]) == (24, 240, None)
        assert priced["cost_usd"] == pytest.approx(priced["input_tokens"] / 1000 + 240 / 500)
        assert priced["cost_usd_at_most"] > 24 * 0.12
        table = bench.plan(*models, flags=(), budget_usd=0.01).out
        assert "+ unknown" in table and "No price is known for unpriced" in table and "too little" in table
        assert not server.requests and not bench.out.exists()
        bench.run(*models, code=1)
        left = ai4fire.plan(bench.manifest(*models), bench.out)
    assert (left.calls.tolist(), left.output_tokens.tolist()) == ([2, 2], [20, 20])  # as long as the replies so far
    assert left.cost_usd.isna().tolist() == [False, True]


def test_the_plan_knows_a_listed_price(bench):
    with serve(knows) as server:
        (planned,) = bench.plan(through_litellm(server, "openai/gpt-4o")).json
    assert planned["cost_usd"] == pytest.approx((planned["input_tokens"] * 2.5 + planned["output_tokens"] * 10) / 1e6)


@pytest.mark.parametrize("limit", [{"requests_per_minute": 1200}, {"tokens_per_minute": 1200 * 110}], ids=str)
def test_rates_per_minute(bench, limit):
    with serve(knows) as server:
        bench.run(direct(server, **limit))
    assert server.times[-1] - server.times[0] > 10 * 0.05


def test_concurrency_backs_off_and_recovers(bench):
    bench.questions(250)
    seen = []

    async def narrow_at_first(body):
        seen.append(server.active)
        if len(seen) < 200 and server.active > 3:
            return Error(429)
        return await slowly(body)

    with serve(narrow_at_first) as server:
        bench.run(direct(server, concurrency=24))
    assert len(server.requests) - 500 < 90  # at a fixed 24, nearly all of the first 200 would be refused
    assert max(seen[300:]) > 12 and server.most_active <= 24


def test_models_run_side_by_side(bench):
    async def once_the_other_has_begun(body):
        while not (first.requests and second.requests):
            await asyncio.sleep(0.005)
        return knows(body)

    with serve(once_the_other_has_begun) as first, serve(once_the_other_has_begun) as second:
        bench.run(direct(first, name="a", timeout=20, retries=0), direct(second, name="b", timeout=20, retries=0))


@pytest.mark.parametrize(
    "fault",
    [
        lambda: Error(429, headers={"retry-after-ms": "300"}),
        lambda: Error(503, headers={"Retry-After": formatdate(time.time() + 1.4, usegmt=True)}),
        lambda: Error(429, 'You exceeded your current quota. "retryDelay": "0.3s"'),
    ],
)
def test_every_spelling_of_a_wait_is_obeyed(bench, fault):
    with serve(lambda body: fault() if len(server.requests) == 1 else knows(body)) as server:
        bench.run(direct(server))
    assert server.times[1] - server.times[0] >= 0.3


@pytest.mark.parametrize(
    ("fault", "passes"),
    [
        (Error(429, "Resource has been exhausted (e.g. check quota)."), True),
        (Error(429, "Quota exceeded for generate_content_requests_per_minute"), True),
        (Error(529, "Overloaded"), True),
        (Error(429, "You exceeded your current quota, please check your plan and billing details."), False),
        (Error(429, "Too many tokens per day"), False),
        (Error(429, headers={"Retry-After": "3600"}), False),
        (Error(402, "Insufficient balance"), False),
        (Error(400, "Your credit balance is too low"), False),
        (Error(400, "API key not valid"), False),
    ],
    ids=str,
)
def test_a_passing_limit_is_told_from_a_lasting_one(bench, at, fault, passes):
    with serve(lambda body: fault if len(server.requests) == 1 else knows(body)) as server:
        bench.run(at(server), code=0 if passes else 1)
    assert len(server.requests) == (13 if passes else 1)


def test_an_outage_stops_a_model_long_before_its_last_item(bench):
    bench.questions(200)
    with serve(lambda body: knows(body) if len(server.requests) < 9 else Error(500)) as server:
        outcome = bench.run(direct(server, concurrency=4, retries=1), code=1)
    assert "request after request failed" in outcome.err and len(server.requests) < 30


def test_a_slow_reply_is_asked_again(bench):
    async def hangs_once(body):
        await asyncio.sleep(30 * (len(server.requests) == 1))
        return knows(body)

    with serve(hangs_once) as server:
        bench.run(direct(server, timeout=0.5))
    assert len(server.requests) >= 13
