"""Runs of generated questions, made apart against one loopback server."""

import itertools
import shutil

import pytest

import ai4fire
from ai4fire.data.disk import sha256
from ai4fire.store.reader import Run
from support.runs import write_csv
from support.server import Error, prompt_of, serve


class Lab:
    def __init__(self, folder):
        self.folder, self.calls = folder, itertools.count()
        self.failing, self.extra = (), {}

    def reply(self, body):
        number = int(prompt_of(body).split("Generated ")[1].split("?")[0])
        if number in self.failing:
            return Error(400, "this prompt is not allowed")
        return {"text": f"Call {next(self.calls)}.\nANSWER: {number - number % len(body['model'])}"} | self.extra

    def run(self, name, *models, model=(), task=(), first=0, question="", answer=0, **keys):
        rows = [
            {"id": n, "question": f"Generated {n}?{question}", "answer": n + answer, "grounding": "A hint."}
            for n in range(first, first + 8)
        ]
        price = {"input": 1, "output": 1}
        entries = [
            {"name": each, "model": each, "endpoint": self.server.url, "price": price, **dict(model)} for each in models
        ]
        tasks = [{"task": "custom", "source": write_csv(self.folder / "q.csv", rows), **dict(task)}]
        ai4fire.run({"models": entries, "tasks": tasks}, self.folder / name, **keys)
        return self.folder / name


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    with serve(lab.reply) as lab.server:
        yield lab


def spent(folder):
    with Run(folder) as run:
        return run.spent_usd()


def test_it_scores_as_one_run_resumes_for_nothing_and_leaves_its_inputs_alone(lab, cli):
    parts = [
        lab.run("a", "mm"),
        lab.run("b", "mmm", task={"arms": ["bare"]}),
        lab.run("c", "mmm", task={"arms": ["grounded"]}),
    ]
    before = [sha256(part / "run.sqlite") for part in parts]
    assert "Merged into" in cli("merge", *parts, parts[0], "--out", lab.folder / "all").out
    assert [sha256(part / "run.sqlite") for part in parts] == before
    assert spent(lab.folder / "all") == pytest.approx(sum(map(spent, parts)))
    merged = cli("score", lab.folder / "all", "--json").json
    lab.run("all", "mm", "mmm")
    assert len(lab.server.requests) == 32
    assert merged == cli("score", lab.run("one", "mm", "mmm"), "--json").json


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_an_answer_beats_a_failure_and_a_call_paid_twice_is_kept_twice(lab, cli, order):
    for name, lab.failing in (("a", [1]), ("b", [2])):
        lab.run(name, "mm")
    first, second = (lab.folder / name for name in order)
    assert "other replies to 12 prompts" in cli("merge", first, second, "--out", lab.folder / "all").err
    merged, own = (ai4fire.export(each).query("system == 'mm'") for each in (lab.folder / "all", first))
    assert set(merged.status) == {"answered"} and (merged.raw == own.raw).sum() == 14
    assert spent(lab.folder / "all") == pytest.approx(spent(first) + spent(second))
    ai4fire.merge([lab.folder / "all", second], lab.folder / "again")
    assert spent(lab.folder / "again") == pytest.approx(spent(lab.folder / "all"))


def test_a_retry_under_a_higher_cap_stands_and_keeps_its_own_calls(lab):
    lab.extra = {"text": "First thoughts", "finish": "length"}
    first = lab.run("a", "mm")
    lab.extra = {"text": "Other thoughts", "finish": "length"}
    lab.run("b", "mm")
    lab.extra = {}
    ai4fire.merge([first, lab.run("b", "mm", retry_truncated=100_000)], lab.folder / "all")
    shown = ai4fire.show(lab.folder / "all", "0", system="mm", arm="bare").iloc[0]
    assert shown.status == "answered" and shown.calls[0]["text"] == "Other thoughts"


def test_replies_set_aside_still_serve(lab):
    lab.run("a", "mm", model={"params": {"seed": 1}})
    ai4fire.merge([lab.run("a", "mm"), lab.run("b", "mmm")], lab.folder / "all")
    lab.run("all", "mm", model={"params": {"seed": 1}})
    assert len(lab.server.requests) == 48


def test_a_limited_run_joins_the_whole_one_and_served_models_are_noted(lab, cli):
    part = lab.run("a", "mm", "mmm", limit=3)
    lab.extra = {"model": "mm-2"}
    assert "only 3 of the 8" in cli("merge", part, lab.run("b", "mm"), "--out", lab.folder / "all").err
    scores = ai4fire.score(lab.folder / "all", metric="accuracy")
    levels = scores[scores.versus_system.isna()]
    assert dict(zip(levels.system, levels["items"], strict=True)) == {"mm": 8, "mmm": 3, "best_constant": 8}
    assert any("more than one model: mm, mm-2" in caution for caution in scores.attrs["cautions"]["custom"])


@pytest.mark.parametrize(
    ("model", "change", "cause"),
    [
        ("mm", {"model": {"params": {"temperature": 0.7}}}, "'mm' in custom differs in its settings: params"),
        ("mm", {"model": {"model": "other"}}, "differs in its settings: model"),
        ("mmm", {"question": " Really?"}, "differs in the inputs of the items"),
        ("mmm", {"answer": 1}, "differs in the answer of the items"),
        ("mmm", {"first": 1}, "only the second has 8"),
        ("mm", {"task": {"templates": {"bare": "mine.jinja"}}}, "arm 'bare' of custom has different prompts"),
        ("mmm", {"task": {"templates": {"bare": "mine.jinja"}}}, "arm 'bare' of custom has different prompts"),
    ],
)
def test_what_differs_under_one_name_is_refused(lab, cli, monkeypatch, model, change, cause):
    monkeypatch.chdir(lab.folder)
    (lab.folder / "mine.jinja").write_text("Tell me: {{ question }}")
    parts = lab.run("a", "mm"), lab.run("b", model, **change)
    before = set(lab.folder.iterdir())
    assert cause in cli("merge", *parts, "--out", lab.folder / "all", code=2).err
    assert set(lab.folder.iterdir()) == before


def test_two_outside_systems_of_one_name_are_refused(lab, cli):
    parts = lab.run("a"), shutil.copytree(lab.folder / "a", lab.folder / "b")
    for answer, part in enumerate(parts):
        ai4fire.import_predictions(write_csv(lab.folder / "cnn.csv", [{"item_id": 1, "answer": answer}]), part)
    assert "'cnn' has another answer" in cli("merge", *parts, "--out", lab.folder / "all", code=2).err
    other = lab.run("c", "cnn")
    assert "differs in kind" in cli("merge", parts[0], other, "--out", lab.folder / "all", code=2).err


def test_it_writes_only_a_new_run_and_only_from_whole_runs(lab, cli):
    part = lab.run("a")
    assert "exists already" in cli("merge", part, "--out", part, code=2).err
    assert "not a run folder" in cli("merge", part, lab.folder, "--out", lab.folder / "all", code=2).err
    (part / "unsaved.jsonl").touch()
    assert "full disk" in cli("merge", part, "--out", lab.folder / "all", code=2).err
