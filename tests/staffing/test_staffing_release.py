"""The AI4Fire release's staffing folder."""

import json

import pytest

from ai4fire.tasks.staffing import task
from support import release_staffing
from support.release_files import (
    copy_heads,
    import_run,
    model_in,
    prompts_sent,
    write_lines,
)
from support.runs import row


def as_released(item):
    names = ("incident_name", "state", "day_of_run", "run_length")
    context = {name: value for name, value in item.inputs.items() if name != "retrieved"}
    context["evacuation_in_progress"] = str(context["evacuation_in_progress"] == "yes")
    return {"item_id": item.id, **{name: item.meta[name] for name in names}, "context": context}


def as_response(item, rule):
    forecast = round(item.inputs["personnel_today"] * (item.inputs["retrieved"][rule]["median_ratio"] or 1))
    scoring = {
        "target": item.answer,
        "persistence": item.inputs["personnel_today"],
        "fire_mean": item.meta["fire_mean"],
    }
    said = {"raw": json.dumps({"personnel": forecast}), "prediction": forecast}
    return {"item_id": item.id, **said, **scoring, "analogue_ids": item.meta["analogue_ids"][rule], "rule": rule}


def as_draw(item):
    drawn = {"item_id": item.id, "rule": "v2", "analogue_ids": item.meta["analogue_ids"]["v2"]}
    return drawn | {"median_ratio_displayed": item.inputs["retrieved"]["v2"]["median_ratio"]}


def test_a_new_model_gets_the_releases_own_analogues(tmp_path, cli):
    source, options = task.sample.write(tmp_path), {"match_day_of_run": True}
    items = task.build(source, task.options(**options)).items
    (folder := tmp_path / "release/task-allocation").mkdir(parents=True)
    write_lines(folder / "items-v1.jsonl", map(as_released, items))
    for arm, rule in (("grounded", "v1"), ("grounded-v2", "v2")):
        write_lines(folder / f"responses-old-{arm}.jsonl", (as_response(item, rule) for item in items))
    write_lines(folder / "rule-v2-draws.jsonl", map(as_draw, items))
    import_run(cli, folder)
    assert row(cli("score", tmp_path / "run", "--json").json, "analogue_copy_rate", "old", "grounded-v2")["value"] == 1
    entry = {"task": "staffing", "source": source, "arms": list(task.arms)}
    restored = prompts_sent(entry | {"items": tmp_path / "run"}, tmp_path / "restored")
    assert restored == prompts_sent(entry | {"options": options}, tmp_path / "built")


def test_the_import_gives_the_published_figures(real, tmp_path, cli):
    import_run(cli, release_staffing.write(real, tmp_path / "release"))
    rows = cli("score", tmp_path / "run", "--json", "--protocol", "paper").json
    release_staffing.check_published(rows, model_in(rows))


def test_the_real_head_files_import_and_can_be_asked_again(real, tmp_path, cli):
    import_run(cli, copy_heads(real, "staffing", tmp_path / "release/task-allocation"))
    rows = cli("score", tmp_path / "run", "--json", "--metric", "mae").json
    assert {(each["items"], each["answered"]) for each in rows} == {(6, 6)}
    prompts = prompts_sent({"task": "staffing", "items": tmp_path / "run", "arms": ["bare"]}, tmp_path / "again")
    assert "Personnel, oldest day first: 96, 96, 98, 78\nAcres, oldest day first: 5824, 6147" in "".join(prompts)
    with pytest.raises(ValueError, match="lacks the release's analogues"):
        prompts_sent(
            {"task": "staffing", "items": tmp_path / "run", "source": task.sample.write(tmp_path)}, tmp_path / "wrong"
        )
