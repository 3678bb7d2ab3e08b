"""A new model on an imported run's exact items. The release is made from each task's generated sample."""

import json

import pytest

import ai4fire
from ai4fire.data.plugins import load_task
from ai4fire.store.reader import Run
from support.runs import row, write_manifest
from support.server import prompt_of, serve


def staffing(item):
    context = {name: value for name, value in item.inputs.items() if name != "retrieved"}
    said = {"target": item.answer, "persistence": context["personnel_today"], "fire_mean": item.meta["fire_mean"]}
    return item.meta | {"context": context}, said | {"prediction": 9, "analogue_ids": item.meta["analogue_ids"]["v1"]}


def danger(item):
    return {"label": item.answer, "context": {key: item.inputs[key] for key in PLACE_AND_DAY}}, {"probability": 0.5}


def smoke(item):
    about = {"sequence": item.meta["sequence"], "ladder_target": item.meta["minutes_since_plume"] * 60}
    return about, about | {"prediction": True}


def aerial(item):
    about = {"question_id": item.meta["question_type"], "category": item.meta["category"], "answer": item.answer}
    about |= {"temp_summary": item.inputs["temperatures"], "image": {"image_uid": item.meta["frame"]}}
    about |= {"applicability_score": 1, "baseline_majority": item.inputs["options"][0]}
    return about | {key: item.inputs[key] for key in ("question", "options")}, {"prediction": item.answer}


def sql(item):
    about = {"family": item.meta["family"], "answer": item.answer, "prompt": {"options": None}}
    parameters = item.inputs["parameters"]
    return about | {"reference_params": [parameters.get("state"), parameters.get("year")]}, {"prediction": 1}


PLACE_AND_DAY = ("longitude", "latitude", "target_date")
# task: (its item and response rows, the options of the published design, whether bare needs the source)
TASKS = {
    "staffing": (staffing, {"match_day_of_run": True}, False),
    "danger": (danger, {"fold": 0}, True),
    "smoke": (smoke, {"design": "first"}, True),
    "aerial": (aerial, {"per_type": 1}, True),
    "sql": (sql, {}, False),
}


def imported(name, folder):
    """The run, the source, and the ids of the release's items."""
    task, (released, options, _) = load_task(name), TASKS[name]
    (folder / "source").mkdir()
    source = task.sample.write(folder / "source")
    items = task.build(source, task.options(**options)).items
    items = [item for item in items if item.meta.get("family", "count_state_year") == "count_state_year"][:16]
    listed, said = zip(*([{"item_id": item.id} | part for part in released(item)] for item in items), strict=True)
    (target := folder / "release" / task.paper.folder).mkdir(parents=True)
    files = {"items-v1" if name == "staffing" else "items": listed, "responses-old-bare": said}
    for stem, rows in files.items():
        (target / f"{stem}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows), encoding="utf-8")
    ai4fire.import_release(target.parent, folder / "run")
    return folder / "run", source, {item.id for item in items}


@pytest.mark.parametrize("name", TASKS)
def test_the_source_is_needed_only_by_the_arms_that_show_it(name, tmp_path, cli, monkeypatch):
    run, source, ids = imported(name, tmp_path)
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "empty cache"))

    def ask(code, **entry):
        manifest = write_manifest(tmp_path / "m.yaml", ["simulated"], [{"task": name, "items": run, **entry}])
        return cli("run", manifest, "--out", run, code=code)

    ask(2 if TASKS[name][2] else 0, arms=["bare"])  # no download succeeds here
    ask(2, arms=["grounded"])
    assert "Wording moves scores" in " ".join(ask(0, source=source).out.split())
    answers = ai4fire.export(run).query("arm == 'bare'")
    assert [set(own.item_id) for _, own in answers.groupby("system")] == [ids, ids]
    assert set(answers.query("system == 'simulated'").status) <= {"answered", "abstained", "unparsed"}


def test_a_model_asked_in_its_own_run_and_words_merges_with_the_release(tmp_path, cli):
    run, source, ids = imported("staffing", tmp_path)
    (tmp_path / "mine.jinja").write_text("{% filter system %}Be brief.{% endfilter %}Today: {{ personnel_today }}")
    entry = {"task": "staffing", "items": run, "source": source, "templates": {"bare": "mine.jinja"}}
    with serve(lambda body: '{"personnel": 50}') as server:
        manifest = write_manifest(tmp_path / "m.yaml", [{"model": "new", "endpoint": server.url}], [entry])
        cli("run", manifest, "--out", tmp_path / "new")
        assert sum(prompt_of(body).startswith("Today: ") for body in server.requests) == len(ids)
        cli("merge", run, tmp_path / "new", "--out", tmp_path / "both")
        cli("run", manifest, "--out", tmp_path / "both")
        assert len(server.requests) == 2 * len(ids)
    with Run(tmp_path / "both") as both:
        assert all("days" in item.inputs["retrieved"]["v1"] for item in both.items("staffing"))
    assert row(
        cli("compare", tmp_path / "both", "new:bare", "old", "--json").json,
        "normalized_mae",
        "new",
        "bare",
        ("old", "bare"),
    )["items"] == len(ids)
    for format in ("markdown", "latex"):
        tables = cli("export", tmp_path / "both", "--format", format).out
        assert tables.count("Wording moves scores") == tables.count("staffing: ") == 2
    assert ai4fire.export(tmp_path / "both", scores=True).mixed_wording.all()
    assert not ai4fire.export(run, scores=True).mixed_wording.any()


def test_a_blind_test_of_frames_that_are_not_restored_is_refused(tmp_path, cli):
    run, *_ = imported("smoke", tmp_path)
    assert "lacks some of the inputs" in cli("export", run, "--blind", "--out", tmp_path / "test.csv", code=2).err


def test_other_items_cannot_displace_the_imported_ones(cli, tmp_path):
    run, *_ = imported("staffing", tmp_path)
    before = cli("export", run).out
    refusal = cli("run", "--task", "staffing", "--source", "sample", "--limit", "3", "--out", run, code=2).err
    assert "imported answers cannot be asked again" in refusal
    assert cli("export", run).out == before
