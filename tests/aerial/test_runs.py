"""Asking and scoring. Questions are generated; so are frames, except where a test takes `real`."""

import base64
import json
import re
import shutil

import pytest

from ai4fire.scoring.answers import parse
from ai4fire.tasks.aerial import task
from ai4fire.tasks.aerial.labels import closed_form_answer
from support.release_aerial import STATISTICS
from support.runs import row, write_manifest
from support.server import prompt_of, serve


def run(cli, tmp_path, server, **entry):
    models = [{"name": "m", "model": "x", "endpoint": server.url}]
    cli("run", write_manifest(tmp_path / "m.yaml", models, [{"task": "aerial", **entry}]), "--out", tmp_path / "run")
    return cli("score", tmp_path / "run", "--json").json


def listed(body):
    return re.findall(r"^- (.+)$", prompt_of(body), re.M)


def test_the_seven_real_frames_run_and_their_summaries_equal_the_published_table(real, burn, cli, tmp_path):
    source = real / "data/flame3"
    published = {}
    for line in (source / "README.md").read_text(encoding="utf-8").splitlines():
        if re.match(r"\| (Sycan|Wilamette) \d", line):
            name, low, high, _, *rest = line.replace("*", "").strip("| ").split(" | ")
            published[name] = dict(zip(STATISTICS, map(float, (low, high, *rest)), strict=True))
    file = burn.ask(*(burn.question(n, summary, question=name) for n, (name, summary) in enumerate(published.items())))
    with serve(lambda body: '{"answer": "Yes"}') as server:
        rows = run(cli, tmp_path, server, source=source, options={"questions": file})
    assert row(rows, "accuracy", "m", "grounded")["items"] == 7 and len(server.requests) == 14
    for body in server.requests:
        site, number = (name := re.search("Question: (.+)", prompt_of(body))[1]).split()
        photo, _ = (part["image_url"]["url"] for part in body["messages"][-1]["content"] if "image_url" in part)
        original = next(source.glob(f"*{site}*/**/Corrected FOV/{number}.JPG"))
        assert base64.b64decode(photo.partition(",")[2]) == original.read_bytes()
        if numbers := re.search(r'\{"max".*\}', prompt_of(body)):
            summary = published.pop(name)
            assert json.loads(numbers[0]) == summary | {"top3_mean": pytest.approx(summary["top3_mean"], abs=0.0051)}
    assert not published


def test_grounding_adds_only_the_numbers_and_shuffling_only_reorders(burn, cli, tmp_path):
    burn.ask(burn.question(1, burn.frame(1, 321.5)))
    with serve(lambda body: json.dumps({"answer": listed(body)[0]})) as server:
        run(cli, tmp_path, server, source=burn.folder, arms=["all"])
    grounded, *others = sorted(server.requests, key=lambda body: -len(prompt_of(body)))
    bare, shuffled = sorted(others, key=lambda body: listed(body) != ["Yes", "No", "No fire"])
    assert "321.5" not in prompt_of(bare) and "321.5" in prompt_of(grounded) and "percent" in prompt_of(grounded)
    assert re.sub(r"Measured.*?\n\n", "", prompt_of(grounded), flags=re.S) == prompt_of(bare)
    assert listed(shuffled) != listed(bare)
    assert sorted(prompt_of(shuffled).splitlines()) == sorted(prompt_of(bare).splitlines())


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('{"answer": "Not sure"}', ["Yes", "No"], ("abstained", None)),
        ("Not sure", ["Yes", "No"], ("abstained", None)),
        ('{"answer": "10"}', ["0", "1-2"], ("unparsed", None)),
        ('{"answer": 0}', ["0", "1-2"], ("answered", "0")),
        ('{"answer": "no fire."}', ["Yes", "No", "No fire"], ("answered", "No fire")),
        ('{"answer": "None"}', ["<2%", "None"], ("answered", "None")),
        ('{"answer": "50%"}', ["25-50%", ">50%"], ("unparsed", None)),
        ('{"answer": "No fi', ["Yes", "No", "No fire"], ("truncated", None)),
    ],
)
def test_options_match_by_whole_tokens(text, options, expected):
    assert parse(task.answer, text, {"options": options}) == expected


def test_real_awkward_replies_give_what_the_release_read(real):
    lines = (real / "reference/aerial/awkward-replies.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 9
    for reply in map(json.loads, lines):
        assert parse(task.answer, reply["raw"], reply) == ("answered", reply["release_prediction"])


@pytest.mark.parametrize(
    ("kind", "peak", "percent", "label"),
    [
        ("CL1", 49.999, 0, "No fire"),
        ("CL1", 50, 0, "Extinguished"),
        ("CL1", 80, 0, "Smoldering"),
        ("CL1", 200, 0, "Active fire"),
        ("CMR4", 199.999, 0, "No fire detected"),
        ("CMR4", 500, 0, ">500"),
        ("DS7", 420.962, 0, "<2%"),
        ("DS7", 500, 4, "4-6%"),
        ("DS8", 500, 15, ">15%"),
        ("PD1", 500, 15, None),
    ],
)
def test_a_value_on_an_edge_takes_the_higher_class(kind, peak, percent, label):
    assert closed_form_answer(kind, {"max": peak, "pct_over_200": percent, "pct_over_400": percent}) == label


@pytest.mark.parametrize(
    ("answers", "per_type", "accuracy"),
    [("YNYNYNYN", 4, 0), ("YYYN", 12, 3 / 4), ("YN", 12, 0)],
    ids=["the unscored half disagrees", "all are scored", "an item never votes for itself"],
)
def test_the_majority_never_sees_the_answer_it_is_scored_on(burn, build, cli, tmp_path, answers, per_type, accuracy):
    said = {"Y": "Yes", "N": "No"}
    burn.ask(*(burn.question(n, burn.frame(n, 300), answer=said[each]) for n, each in enumerate(answers, 1)))
    build(burn.folder, per_type=per_type)
    assert row(cli("score", tmp_path / "items", "--json").json, "accuracy", "majority")["value"] == accuracy


def test_scores_come_with_and_without_the_flagged_items(burn, cli, tmp_path):
    peaks = {1: (187.42365, "No"), 2: (300, "No"), 3: (400, "Yes"), 4: (30, "No")}
    burn.ask(*(burn.question(n, burn.frame(n, peak), "PD1", answer) for n, (peak, answer) in peaks.items()))
    with serve(lambda body: '{"answer": "Yes"}') as server:
        level = row(run(cli, tmp_path, server, source=burn.folder), "accuracy", "m", "bare")
    assert (level["value"], level["without_flagged"]) == (1 / 4, 1 / 2)


def test_frames_come_back_on_another_machine(burn, build, cli, tmp_path, monkeypatch):
    file = burn.ask(burn.question(1, burn.frame(1, 300)))
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "cache"))
    build(burn.folder)
    shutil.rmtree(tmp_path / "cache")
    file.unlink()
    with serve(lambda body: '{"answer": "Yes"}') as server:
        assert row(run(cli, tmp_path, server, items="items", source=burn.folder), "accuracy", "m", "bare")["value"] == 1


def test_the_sample_gives_intervals_and_an_imperfect_simulated_model(cli, tmp_path):
    cli("run", "--task", "aerial", "--source", "sample", "--model", "simulated", "--out", tmp_path / "run")
    level = row(cli("score", tmp_path / "run", "--json").json, "accuracy", "simulated", "grounded")
    assert 0.33 < level["low"] < level["value"] < 1 and level["clusters"] >= 12


def test_the_closed_form_types_get_one_audit_warning(cli, tmp_path):
    done = cli("run", "--task", "aerial", "--source", "sample", "--model", "simulated", "--out", tmp_path / "run")
    (warning,) = (line for line in done.err.splitlines() if "own formula" in line)
    assert "24 of 24 items" in warning
