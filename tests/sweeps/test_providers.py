"""litellm's routes, against a loopback server that speaks each provider's format."""

import base64
import io
import json

import pytest
from PIL import Image

from support.bench import KEY, direct, through_litellm
from support.runs import row
from support.server import Error, serve

ROUTES = {
    "openai": "openai/gpt-4o",
    "responses": "openai/responses/gpt-4o",
    "anthropic": "anthropic/claude-haiku-4-5",
    "gemini": "gemini/gemini-2.5-flash",
    "bedrock": "bedrock/amazon.nova-lite-v1:0",
}
SQL = {"task": "sql", "source": "sample", "arms": ["grounded"], "limit": 2}
every_route = pytest.mark.parametrize("route", ROUTES)


def strings_in(value):
    if isinstance(value, dict | list):
        return [text for each in (value.values() if isinstance(value, dict) else value) for text in strings_in(each)]
    return [value] * isinstance(value, str)


@every_route
def test_text(bench, route):
    with serve(lambda body: {"text": "ANSWER: 1", "model": "snapshot-7"}) as server:
        rows = bench.run(through_litellm(server, ROUTES[route], {"max_tokens": 77})).json
    assert row(rows, "accuracy", "m", "bare")["value"] == pytest.approx(1 / 6)
    assert KEY in str(server.headers[0]) + server.paths[0]
    reply, arrived = bench.replies()[0], server.requests[0]
    assert reply["params"] == {
        name: arrived[name] for name in arrived.keys() - {"model", "messages", "contents", "input"}
    }
    assert "77" in json.dumps(reply["params"])
    assert reply["finish_reason"] == {"openai": "stop", "responses": "stop", "gemini": "STOP"}.get(route, "end_turn")
    assert reply["served_model"] == ("amazon.nova-lite-v1:0" if route == "bedrock" else "snapshot-7")
    assert (reply["usage"]["prompt_tokens"], reply["usage"]["completion_tokens"]) == (100, 10)
    assert reply["cost_usd"] > 0 and reply["latency_s"] > 0 and reply["time"] > 1.7e9


@pytest.mark.parametrize("route", [*ROUTES, "endpoint"])
def test_images(bench, route):
    Image.new("RGB", (32, 24), "red").save(bench.folder / "frame.png")
    bench.questions(2, image=lambda _: "frame.png")
    with serve(lambda body: "ANSWER: 1") as server:
        bench.run(through_litellm(server, ROUTES[route]) if route in ROUTES else direct(server))
    assert len(server.requests) == 4
    for body in server.requests:
        (encoded,) = (text for text in strings_in(body) if "iVBOR" in text or "/9j/" in text)
        picture = Image.open(io.BytesIO(base64.b64decode(encoded.rpartition(",")[2])))
        assert picture.size == (32, 24) and picture.getpixel((5, 5))[0] > 250


@every_route
def test_tools(bench, route):
    def answer(body):
        if "424242" in json.dumps(body):
            return "ANSWER: 1"
        return {"tool_calls": [("query_fpafod", {"sql": "SELECT 424241 + 1"})], "thinking": "Let me look."}

    with serve(answer) as server:
        bench.run(through_litellm(server, ROUTES[route]), task=SQL)
    assert len(server.requests) == 4
    last = json.dumps(server.requests[-1])
    result = {
        "openai": "tool_call_id",
        "anthropic": "tool_result",
        "gemini": "function_response",
        "bedrock": "toolResult",
    }
    assert result.get(route, "function_call_output") in last
    assert ('"signed"' in last) == (route in ("anthropic", "responses"))  # reasoning goes back with the result
    assert [attempt.text for attempt in bench.attempts(task="sql")] == ["ANSWER: 1"] * 2


@every_route
def test_the_turn_after_the_last_tool_call_offers_no_tool(bench, route):
    call = {"tool_calls": [("query_fpafod", {"sql": "SELECT 424241 + 1"})]}
    with serve(lambda body: call if body.keys() & {"tools", "toolConfig"} else "ANSWER: 1") as server:
        bench.run(through_litellm(server, ROUTES[route]), task=SQL | {"options": {"max_tool_calls": 1}})
    assert len(server.requests) == 4 and "424242" in json.dumps(server.requests[-1])


@every_route
def test_truncation(bench, route):
    finish = {"openai": "length", "responses": "max_output_tokens", "gemini": "MAX_TOKENS"}.get(route, "max_tokens")
    with serve(lambda body: {"text": "Let me think", "finish": finish}) as server:
        outcome = bench.run(through_litellm(server, ROUTES[route]))
    assert row(outcome.json, "accuracy", "m", "bare")["truncated"] == 6
    assert "its first reply was cut off" in outcome.err
    assert bench.replies()[0]["finish_reason"] == finish


@every_route
def test_retry_after_is_obeyed(bench, route):
    faults = [Error(429, headers={"Retry-After": "0.3"})]
    with serve(lambda body: faults.pop() if faults else "ANSWER: 1") as server:
        bench.run(through_litellm(server, ROUTES[route]))
    assert server.times[1] - server.times[0] >= 0.3


@every_route
@pytest.mark.parametrize(("status", "reason"), [(401, "key was refused"), (403, "key was refused"), (404, "unknown")])
def test_a_refused_key_or_name_costs_one_request(bench, route, status, reason):
    with serve(lambda body: Error(status, f"not with {KEY}")) as server:
        outcome = bench.run(through_litellm(server, ROUTES[route]), code=1)
    assert len(server.requests) == 1
    assert "m stopped" in outcome.err and reason in outcome.err and KEY not in outcome.err


@pytest.mark.parametrize(
    ("route", "params", "left_out"),
    [
        ("openai/responses/gpt-4o", {"seed": 7, "top_p": 0.9}, "seed"),
        ("gemini/gemini-3.1-pro-preview", {"presence_penalty": 0.5, "stop": ["Z"], "top_k": 5}, "presence_penalty"),
        ("bedrock/openai.gpt-oss-20b-1:0", {"top_k": 5, "top_p": 0.9, "extra_body": {"own": 1}}, "top_k"),
    ],
)
def test_a_parameter_that_litellm_leaves_out_is_reported(bench, route, params, left_out):
    with serve(lambda body: "ANSWER: 1") as server:
        model = through_litellm(server, route, params)
        assert bench.run(model).err.count(f"does not send {left_out} to") == 1
        bench.run(model)
    assert left_out not in json.dumps(server.requests) and f"ran without {left_out}, which" in bench.score().out


def test_bedrock_signs_with_cloud_credentials(bench):
    with serve(lambda body: "ANSWER: 1") as server:
        bench.run(through_litellm(server, ROUTES["bedrock"], api_key_env=None))
    assert server.headers[0]["Authorization"].startswith("AWS4-HMAC-SHA256")


@pytest.mark.parametrize(
    ("route", "usage", "tokens"),
    [
        (
            "anthropic",
            {
                "input_tokens": 100,
                "cache_read_input_tokens": 800,
                "cache_creation_input_tokens": 50,
                "output_tokens": 10,
            },
            (100, 800, 50, 10),
        ),
        (
            "gemini",
            {"promptTokenCount": 900, "cachedContentTokenCount": 800, "candidatesTokenCount": 10}
            | {"thoughtsTokenCount": 400, "totalTokenCount": 1310},
            (100, 800, 0, 410),
        ),
        (
            "bedrock",
            {"inputTokens": 100, "cacheReadInputTokens": 800, "cacheWriteInputTokens": 50, "outputTokens": 10}
            | {"totalTokens": 960},
            (100, 800, 50, 10),
        ),
    ],
)
def test_each_providers_usage_is_priced_as_by_hand(bench, route, usage, tokens):
    price = {"input": 3, "cached_input": 0.3, "cache_write": 3.75, "output": 15}
    with serve(lambda body: {"text": "ANSWER: 1", "usage": usage}) as server:
        bench.run(through_litellm(server, ROUTES[route], price=price))
    by_hand = sum(count * rate for count, rate in zip(tokens, price.values(), strict=True)) / 1e6
    assert bench.replies()[0]["cost_usd"] == pytest.approx(by_hand)


@pytest.mark.parametrize("model", ["openai/gpt-5", "openai/o3", "anthropic/claude-opus-4-7"])
def test_a_model_with_its_own_temperature_runs_from_a_plain_manifest(bench, model):
    with serve(lambda body: "ANSWER: 1") as server:
        refused = bench.run(through_litellm(server, model, {"temperature": 0.2}), code=1)
        assert "refuses `temperature`" in refused.err and not server.requests
        bench.run(through_litellm(server, model))
    assert len(server.requests) == 12 and not any("temperature" in body for body in server.requests)
    assert "ran at its own temperature" in bench.score().out


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        ("antropic/claude-opus-5", {}, "no model name that litellm knows"),
        ("anthropic/claude-opus-5", {"api_key_env": None}, "ANTHROPIC_API_KEY"),
        ("openai/gpt-4o", {"api_key_env": None}, "OPENAI_API_KEY"),
        ("gemini/gemini-2.5-flash", {"api_key_env": None}, "GEMINI_API_KEY"),
        ("openai/gpt-4o", {"api_key_env": "NOT_SET_KEY"}, "NOT_SET_KEY"),
    ],
)
def test_a_missing_key_or_provider_is_refused_before_any_request(bench, model, keys, message):
    with serve(lambda body: "ANSWER: 1") as server:
        outcome = bench.run(direct(server, name="fine"), through_litellm(server, model, **keys), code=2)
    assert message in outcome.err and not outcome.out
    assert not server.requests and not bench.out.exists()
