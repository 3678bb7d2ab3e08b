"""What a model refuses, what changes between runs, and what is kept of a reply."""

import asyncio
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import ai4fire
from support.bench import KEY, direct, knows, number_in, through_litellm
from support.runs import row
from support.server import Error, Server, prompt_of, serve


def test_a_changed_item_is_asked_again_and_a_corrected_answer_is_not(bench):
    with serve(knows) as server:
        bench.run(direct(server))
        bench.questions(6, grounding=lambda number: f"The report says {number}." if number else "Nothing is known.")
        rows = bench.run(direct(server)).json
        assert len(server.requests) == 13 and "Nothing is known" in prompt_of(server.requests[-1])
        assert row(rows, "accuracy", "m", "grounded")["value"] == 1
        bench.questions(6, answer=lambda number: 99)
        rows = bench.run(direct(server)).json
    assert len(server.requests) == 13 and row(rows, "accuracy", "m", "grounded")["value"] == 0


def test_a_changed_prompt_never_mixes_with_the_old_one(bench):
    template, task = bench.folder / "mine.jinja", {"arms": ["bare"], "templates": {"bare": "mine.jinja"}}
    with serve(lambda body: Error(401) if len(server.requests) > 8 else knows(body)) as server:
        template.write_text("Old: {{ question }}", encoding="utf-8")
        bench.run(direct(server), task=task)
        template.write_text("New: {{ question }}", encoding="utf-8")
        rows = bench.run(direct(server, concurrency=1), task=task, code=1).json
        assert row(rows, "accuracy", "m", "bare")["items"] == 2
        template.write_text("Old: {{ question }}", encoding="utf-8")
        assert row(bench.run(direct(server), task=task).json, "accuracy", "m", "bare")["items"] == 6
    assert len(server.requests) == 9


def test_a_template_adds_an_arm(bench):
    text = "{% filter system %}Be brief.{% endfilter %}{{ question }} {{ grounding }}"
    (bench.folder / "mine.jinja").write_text(text, encoding="utf-8")
    with serve(knows) as server:
        rows = bench.run(direct(server), task={"templates": {"grounded-mine": "mine.jinja"}}).json
    assert sum(body["messages"][0] == {"role": "system", "content": "Be brief."} for body in server.requests) == 6
    assert row(rows, "accuracy", "m", "grounded-mine", ("m", "grounded"))["value"] == 0


def test_built_items_serve_without_their_source(bench):
    ai4fire.build("custom", bench.folder / "questions.csv", bench.folder / "frozen")
    (bench.folder / "questions.csv").unlink()
    with serve(knows) as server:
        bench.run(direct(server), task={"source": None, "items": "frozen", "limit": 4})
        assert len(server.requests) == 8
        rows = bench.run(direct(server), task={"source": None, "items": "frozen"}).json
        assert len(server.requests) == 12 and row(rows, "accuracy", "best_constant")["items"] == 6
        rows = bench.run(direct(server, name="later"), task={"source": None, "items": "run", "limit": 2}).json
    assert [row(rows, "accuracy", name, "bare")["items"] for name in ("m", "later")] == [6, 2]


def test_a_larger_limit_keeps_the_smaller_sample(bench):
    bench.questions(50)
    with serve(knows) as server:
        bench.run(direct(server), task={"limit": 5})
        assert {number_in(body) for body in server.requests} != set(range(5))
        bench.run(direct(server), task={"limit": 20})
    assert len(server.requests) == 40


def test_real_reports_are_asked_once_and_scored_without_their_source(bench, at, real):
    source = Path(shutil.copy(real / "data/ics209/plus_layout_2004.csv", bench.folder))
    task = {"task": "staffing", "source": source.name, "options": {"years": [2004, 2004]}}
    with serve(lambda body: '{"personnel": 100}') as server:
        rows = [bench.run(at(server), task=task).json for _ in range(2)]
    levels = [row(rows[0], "normalized_mae", "m", arm) for arm in ("bare", "grounded")]
    assert len(server.requests) == sum(level["answered"] for level in levels) > 0
    source.unlink()
    assert rows[0] == rows[1] == bench.cli("score", shutil.copytree(bench.out, bench.folder / "copy"), "--json").json


def fussy(body):
    if "max_tokens" in body:
        return Error(400, "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    if "temperature" in body:
        return Error(400, "Unsupported value: 'temperature' does not support 0. Only the default (1) is supported.")
    if body["max_completion_tokens"] > 4096:
        return Error(400, "max_completion_tokens is too large: this model allows 4096 completion tokens")
    return knows(body)


def test_only_our_defaults_give_way_and_the_results_say_so(bench, at):
    with serve(fussy) as server:
        bench.run(at(server), task={"limit": 2})
        assert len(server.requests) == 3 + 4
    with serve(fussy) as moved:
        bench.run(at(moved))
    assert len(moved.requests) == 8
    assert [reply["params"] for reply in bench.replies()] == [{"max_completion_tokens": 4096}] * 12
    scores = bench.score().out
    assert "its own temperature" in scores and "ran with 4,096" in scores and "more than one address" in scores


def test_a_parameter_that_the_user_set_is_never_dropped(bench, at):
    with serve(fussy) as server:
        outcome = bench.run(at(server, params={"temperature": 0}), code=1)
    assert "refuses `temperature`" in outcome.err
    assert [body["temperature"] for body in server.requests] == [0, 0]


def test_an_arm_that_is_always_refused_is_given_up(bench, at):
    bench.questions(50)
    with serve(lambda body: Error(400, "too long") if "report" in prompt_of(body) else knows(body)) as server:
        outcome = bench.run(at(server, concurrency=4), code=1)
    assert "given up in custom grounded" in outcome.err and len(server.requests) < 50 + 10
    assert row(outcome.json, "accuracy", "m", "bare")["items"] == 50


def test_a_server_that_is_not_running(bench, at):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and not listening
        outcome = bench.run(at(Server(f"http://127.0.0.1:{ours.getsockname()[1]}")), code=1)
    assert "m stopped: no connection" in outcome.err


def test_a_redirect_is_not_followed(bench):
    moved = {}
    with serve(knows) as other, serve(lambda body: Error(307, headers=moved)) as server:
        moved["Location"] = f"{other.url}/chat/completions"
        assert "redirects" in bench.run(direct(server), code=1).err
    assert not other.requests


def test_a_misspelt_model_leaves_no_trace_once_corrected(bench):
    with serve(lambda body: knows(body) if body["model"] == "served" else Error(404)) as server:
        bench.run(direct(server, name=None, model="srved"), code=1)
        assert "srved stopped: the model or the address is unknown" in bench.score().out
        bench.run(direct(server, name=None))
    assert "srved" not in bench.score().out


def test_a_change_of_served_model_is_reported_across_a_resume(bench, at):
    with serve(lambda body: {"text": "ANSWER: 1", "model": "may" if len(server.requests) <= 4 else "june"}) as server:
        assert "served model" not in bench.run(at(server), task={"limit": 2}).err
        assert bench.run(at(server)).err.count("the served model changed within this run: may, june") == 1
    assert "served by more than one model: may, june" in bench.score().out


def needs_room(body):
    if body["max_tokens"] < 100 and number_in(body) < 3:
        return {"text": "ANSWER: 2\nbecause the" if number_in(body) == 2 else "First, I", "finish": "length"}
    return knows(body)


@pytest.mark.parametrize("fresh", [False, True])
def test_only_truncated_items_are_asked_again_under_a_higher_cap(bench, at, fresh):
    flags = ("--json", "--retry-truncated", 500)
    with serve(needs_room) as server:
        model = at(server, params={"max_tokens": 20})
        if not fresh:
            assert row(bench.run(model).json, "accuracy", "m", "grounded")["truncated"] == 2
            assert bench.plan(model, flags=flags).json[0]["calls"] == 4
        for each in (flags, flags, ("--json",)):
            assert row(bench.run(model, flags=each).json, "accuracy", "m", "grounded")["value"] == 1
        assert "no higher than" in bench.run(model, flags=("--retry-truncated", 20), code=2).err
    assert sorted(body["max_tokens"] for body in server.requests) == [20] * 12 + [500] * 4
    assert "higher output cap" in bench.score().out


@pytest.mark.parametrize(
    "reply",
    [
        {"text": "<think>ANSWER: 0</think>No idea."},
        {"text": "ANSWER: 0</think>No idea."},
        {"text": "No idea.<think>ANSWER: 0"},
        {"text": "No idea.", "message": {"reasoning_content": "ANSWER: 0"}},
        {"text": "No idea.", "message": {"reasoning": "ANSWER: 0"}},
    ],
)
def test_reasoning_is_kept_apart_and_never_parsed(bench, at, reply):
    with serve(lambda body: reply) as server:
        assert row(bench.run(at(server)).json, "accuracy", "m", "bare")["answered"] == 0
    assert {(each["text"], each["reasoning"]) for each in bench.replies()} == {("No idea.", "ANSWER: 0")}


def test_half_an_emoji_and_a_nul_are_storable(bench, at):
    with serve(lambda body: f"\ud83d \x00\n{knows(body)}") as server:
        assert row(bench.run(at(server)).json, "accuracy", "m", "grounded")["value"] == 1


@pytest.mark.parametrize(
    "refusal",
    [
        Error(400, "served is not a multimodal model"),
        Error(404, "No endpoints found that support image input"),
        Error(500, "image input is not supported - hint: you may need to provide the mmproj"),
        None,
    ],
    ids=str,
)
def test_a_model_without_vision_is_skipped_with_the_reason(bench, at, refusal):
    Image.new("RGB", (8, 8)).save(bench.folder / "frame.png")
    bench.questions(6, image=lambda _: "frame.png")
    with serve(lambda body: refusal) as blind, serve(knows) as sighted:
        for _ in range(2):
            rows = bench.run(at(blind, name="blind", vision=None if refusal else False), at(sighted)).json
    assert (len(blind.requests), len(sighted.requests)) == (bool(refusal), 12)
    assert "blind" not in {each["system"] for each in rows}
    assert "blind was skipped in bare, grounded: it takes no images" in bench.score().out


def test_no_key_is_stored_or_shown(bench, at):
    def echoes(body):
        return Error(400, f"bad header: Bearer {KEY}") if number_in(body) == 0 else f"Your key is {KEY}\nANSWER: 1"

    with serve(echoes) as server:
        outcome = bench.run(at(server, api_key_env="LOOPBACK_KEY"), flags=(), code=1)
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "[key]" in outcome.err and KEY not in outcome.out + outcome.err + bench.score().out
    assert "[key]" in (bench.out / "report.html").read_text(encoding="utf-8")
    assert not [file for file in bench.out.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_an_endpoint_gets_no_key_that_was_not_named(bench, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serve(knows) as server:
        bench.run(direct(server))
    assert KEY not in str(server.headers)


def test_it_works_twice_inside_a_running_event_loop(bench, at):
    async def notebook():
        return [ai4fire.run(bench.manifest(at(server), repeats=repeats), bench.out) for repeats in (1, 2)]

    with serve(knows) as server:
        results = asyncio.run(notebook())
    assert len(server.requests) == 24 and all(result.attrs["complete"] for result in results)


def test_a_hosted_run_prints_only_its_own_words(bench):
    with serve(lambda body: Error(429) if len(server.requests) % 4 == 0 else "ANSWER: 1") as server:
        routes = ("openai/gpt-4o", "anthropic/claude-haiku-4-5", "gemini/gemini-3.1-pro-preview", "bedrock/zai.glm-5")
        manifest = bench.manifest(*(through_litellm(server, route, name=f"m {route}") for route in routes))
        script = "import ai4fire, sys\nfor n in 1, 2: assert ai4fire.run(*sys.argv[1:], repeats=n).attrs['complete']"
        ran = subprocess.run([sys.executable, "-c", script, manifest, bench.out], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def test_a_pipeline_resumes_from_its_last_call_and_matches_its_plan(bench):
    task = {"task": "risk", "source": "sample", "limit": 12}

    def answer(body):
        return Error(401) if len(server.requests) == 20 else f"Reply to {len(str(body))} characters."

    with serve(answer) as server:
        planned = bench.plan(direct(server), task=task).json[0]
        bench.run(direct(server), task=task, code=1)
        bench.run(direct(server), task=task)
    assert planned["answers"] < planned["calls"] == len(bench.replies()) == len(server.requests) - 1


def test_answers_never_leave_the_scores_unsaid(bench):
    with serve(knows) as server:
        bench.run(direct(server, name="old"))
        bench.questions(5, question="Crews on generated fire {}?".format)
        said = bench.run(direct(server)).err
    assert "changes 5 custom items, so answers of old leave" in said
    assert "leaves out 1 custom items, so answers of old leave" in said


def test_a_model_that_missed_later_items_is_named(bench):
    with serve(knows) as server:
        bench.run(direct(server, name="old"), task={"limit": 4})
        bench.run(direct(server))
    assert "was not asked as they now stand (old (bare) 2, old (grounded) 2)" in bench.score("--json").err
