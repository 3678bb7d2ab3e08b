"""Manifests: the shipped ones, those that people type, and wrong ones."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
import yaml
from PIL import Image

import ai4fire
from ai4fire.data.plugins import load_task
from support.bench import KEY, direct, knows, through_litellm
from support.runs import write_manifest
from support.server import serve

SHIPPED = Path(__file__).parents[2] / "manifests"
CLEAN = """\
models:
  - name: m
    model: served
    endpoint: URL
    params: {temperature: 0.5, max_tokens: 1536}
tasks:
  - task: custom
    source: questions.csv
    arms: [bare, grounded]
    limit: 4
"""


def shipped(name):
    return yaml.safe_load((SHIPPED / f"{name}.yaml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_shipped_manifest_is_valid_and_priced(path, tmp_path):
    from ai4fire.models.prices import price_of
    from ai4fire.running.manifest import load_manifest

    (tmp_path / "CVSubset.zip").touch()
    manifest = load_manifest(shutil.copy(path, tmp_path))
    assert manifest.models and all(map(price_of, manifest.models))
    assert all(arm in load_task(entry.task).arms for entry in manifest.tasks for arm in entry.arms or ())


def test_the_demo_manifest_has_every_task():
    assert [entry["task"] for entry in shipped("demo")["tasks"]] == list(ai4fire.list_tasks().task)


def test_the_papers_roster_takes_text_images_and_tools_as_listed(bench):
    roster = shipped("paper")["models"]
    assert Counter((model["vision"], model["tools"]) for model in roster) == {
        (True, "native"): 13,
        (True, "text"): 3,
        (False, "native"): 17,
        (False, "none"): 2,
    }
    Image.new("RGB", (8, 8)).save(bench.folder / "frame.png")
    bench.questions(1, image=lambda _: "frame.png")
    tasks = [
        {"task": "custom", "source": "questions.csv", "arms": ["bare"]},
        {"task": "sql", "source": "sample", "limit": 1},
    ]

    def answer(body):
        call = {"sql": "SELECT 424241 + 1"}
        if "424242" in json.dumps(body) or "query_fpafod" not in json.dumps(body):
            return "ANSWER: 1"
        native = body.keys() & {"tools", "toolConfig"}
        return {"tool_calls": [("query_fpafod", call)]} if native else f"```tool_code\nquery_fpafod({call['sql']!r})```"

    with serve(answer) as server:
        models = [through_litellm(server, **model, name=model["model"]) for model in roster]
        bench.cli("run", write_manifest(bench.folder / "all.yaml", models, tasks), "--out", bench.out, "--json")
    assert len(server.requests) == 16 + 35 + 2 * 33
    assert all("1536" in str(reply["params"]) or "8192" in str(reply["params"]) for reply in bench.replies())


@pytest.mark.parametrize(
    "edits",
    [
        {"\n": "\r\n", "models": "\ufeffmodels"},
        {"models": "---\n# mine\nModels", "  model:": "  Model:", "custom": "Custom", "bare, ": "Bare, "},
        {"[bare, grounded]": "bare, grounded", "limit: 4": 'limit: "4"\n    options:\n\nbudget-usd:'},
        {"temperature: 0.5, max_tokens: 1536": "Temperature: .5, max-tokens: 1_536"},
        {"0.5": '"0.5"', "1536": "'1536'", "model: ": "model:\xa0"},
        {"URL": "URL/chat/completions/", "questions.csv": ".\\questions.csv"},
        {"  - name": "    name", "  - task": "    task"},
        {"  - name: m": "  - <<: {name: m, vision: no, tools: None}"},
    ],
)
def test_as_people_type_it(bench, edits):
    with serve(knows) as server:
        outcomes = []
        for changes in ({}, edits):
            text = CLEAN
            for old, new in changes.items():
                text = text.replace(old, new)
            (bench.folder / "m.yaml").write_bytes(text.replace("URL", server.url).encode())
            outcomes.append(bench.cli("run", bench.folder / "m.yaml", "--out", bench.out, "--json").json)
    assert outcomes[0] == outcomes[1] and len(server.requests) == 8


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("models", "modles", 1, "Did you mean 'models'"),
        ("endpoint", "endpont", 4, "Did you mean 'endpoint'"),
        ("endpoint", "base_url", 4, "Did you mean 'endpoint'"),
        ("URL", "127.0.0.1/v1", 4, "must be an address"),
        ("URL", f"URL?key={KEY}", 4, "keys do not go in a manifest"),
        ("name: m", f"api_key: {KEY}", 2, "keys do not go in a manifest"),
        ("name: m", f"api_key_env: {KEY}", 2, "not the key itself"),
        ("max_tokens: 1536", f"extra_headers: {{x-api-key: {KEY}}}", 5, "keys do not go in a manifest"),
        ("name: m", "temperature: 1", 2, "goes under `params`"),
        ("name: m", "concurrency: 0", 2, "greater than or equal to 1"),
        ("name: m", "tools: nativ", 2, "Did you mean 'native'"),
        ("name: m", "price: {input: 1, ouput: 2}", 2, "Did you mean 'output'"),
        ("0.5", "0,5", 5, "numbers as 0.7"),
        ("1536", "1,536", 5, "numbers as 0.7"),
        (": 0.5", ":0.5", 5, "with a space"),
        ("1536", "many", 5, "whole number"),
        ("max_tokens: 1536", "drop_params: true", 5, "cannot be passed through"),
        ("max_tokens: 1536", "extra_body: {max_tokens: 99999}", 5, "directly under `params`"),
        ("custom", "costum", 7, "Did you mean 'custom'"),
        ("questions.csv", "question.csv", 8, "does not exist"),
        ("source: questions.csv", "items: frozen", 8, "does not exist"),
        ("grounded]", "groundd]", 9, "Did you mean 'grounded'"),
        ("limit: 4", "options: {answer_typ: text}", 10, "Did you mean 'answer_type'"),
        ("limit: 4", "limit: 4\n    limit: 5", 11, "given twice"),
        ("limit: 4", "limit: 1.000", 10, "whole number"),
        ("limit: 4", "limit: 4\nbudget_usd: $20", 11, "number"),
        ("limit: 4", "limit: 4\n  - custom", 11, "listed twice"),
        ("limit: 4", "templates: {mine: questions.csv}", 10, "must name an arm"),
        ("    limit", "\tlimit", 10, "spaces, not tabs"),
    ],
)
def test_a_mistake_names_its_line_and_changes_nothing(bench, old, new, line, words):
    with serve(knows) as server:
        (bench.folder / "m.yaml").write_text(CLEAN.replace(old, new).replace("URL", server.url), encoding="utf-8")
        outcome = bench.cli("run", bench.folder / "m.yaml", "--out", bench.out, code=2)
    assert f"m.yaml, line {line}:" in outcome.err and words in outcome.err and KEY not in outcome.err
    assert not (outcome.out or server.requests or bench.out.exists())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "at least one task"),
        (b"- custom", "key: value"),
        (b"tasks: [caf\xe9]", "not UTF-8"),
        (b"#" * 2**21, "larger than 1 MB"),
        (b"a: " + b"[" * 5000 + b"]" * 5000, "nested"),
        (b"a: &a [*a]", "nested"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_manifest(bench, content, words):
    (bench.folder / "m.yaml").write_bytes(content)
    assert words in bench.cli("plan", bench.folder / "m.yaml", code=2).err


@pytest.mark.parametrize(
    ("template", "words"),
    [("{{ question }}\n{{ answer }}", "line 2: 'answer' is undefined"), ("{% if %}", "line 1"), ("", "user message")],
)
def test_a_broken_template_is_found_before_any_request(bench, template, words):
    (bench.folder / "mine.jinja").write_text(template, encoding="utf-8")
    with serve(knows) as server:
        assert words in bench.run(direct(server), task={"templates": {"bare-mine": "mine.jinja"}}, code=2).err
    assert not server.requests and not bench.out.exists()


def test_options_do_the_work_of_a_manifest(bench):
    with serve(knows) as server:
        flags = ["--task", "custom", "--source", bench.folder / "questions.csv", "--model", "served", "--arm", "bare"]
        flags += ["--endpoint", server.url, "--param", "top_p=0.9", "--limit", 3, "--concurrency", 1, "--json"]
        assert bench.cli("plan", *flags, "--out", bench.out).json[0]["calls"] == 3
        bench.cli("run", *flags, "--out", bench.out)
        assert "cannot go with a manifest" in bench.cli("run", bench.manifest(), *flags, code=2).err
    assert [body["top_p"] for body in server.requests] == [0.9] * 3


def test_without_models_the_comparators_run_alone(bench):
    assert {row["system"] for row in bench.run().json} == {"best_constant"}


def test_a_path_among_the_options_is_relative_to_the_manifest(bench):
    (bench.folder / "data").mkdir()
    source = load_task("aerial").sample.write(bench.folder / "data")
    questions = next(source.rglob("vqa_response_*.json")).relative_to(bench.folder)
    rows = bench.run(task={"task": "aerial", "source": source, "options": {"questions": questions}}).json
    assert rows[0]["items"] > 0


def test_a_run_audits_its_items(bench):
    bench.questions(40, options=lambda number: f"{number % 7}|8|9|10")
    assert "custom: audit" in bench.run().err and "Audit" in bench.score().out
