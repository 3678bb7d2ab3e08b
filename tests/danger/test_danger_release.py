"""The AI4Fire release's danger folder."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from ai4fire.tasks.danger import drivers, task
from ai4fire.tasks.danger.source import read_samples
from support import release_danger
from support.release_files import (
    copy_heads,
    import_run,
    prompts_sent,
    write_lines,
)
from support.runs import row


def as_released(item, samples):
    (at,) = np.flatnonzero((samples.fire == item.answer) & (samples.number == int(item.id.split("-")[2])))
    context = {name: item.inputs[name] for name in ("longitude", "latitude", "window_end", "target_date")}
    context["daily"] = dict(zip(drivers.DAILY, drivers.listed(samples.daily[at]), strict=True))
    context["static"] = dict(zip(drivers.STATIC, drivers.listed(samples.static[at]), strict=True))
    return {"item_id": item.id, "label": item.answer, "target_date": context["target_date"], "context": context}


@pytest.mark.parametrize("with_drivers", [True, False])
def test_a_generated_release_scores_its_stated_calls_and_can_be_asked_again(tmp_path, cli, with_drivers):
    source = task.sample.write(tmp_path)
    built, samples = task.build(source, task.options(fold="all")), read_samples(source)
    (folder := tmp_path / "release/task-mesogeos").mkdir(parents=True)
    released = [as_released(item, samples) for item in built.items]
    if with_drivers:
        write_lines(folder / "items.jsonl", released)
        write_lines(folder / "climatology.json", [built.shared["climatology"]])
    else:
        pd.DataFrame([each["context"] | each for each in released]).to_csv(folder / "items-index.csv")
    scored = [item for item in built.items if item.meta["fold"] == 0]
    said = [{"item_id": item.id, "probability": 0.1, "call": at % 3 > 0} for at, item in enumerate(scored)]
    write_lines(folder / "responses-old-bare.jsonl", (each | {"raw": json.dumps(each)} for each in said))
    import_run(cli, folder)
    ours, paper = (cli("score", tmp_path / "run", "--json", *more).json for more in ([], ["--protocol", "paper"]))
    calls = [each["call"] for each in said]
    assert row(ours, "call_rate", "old", "bare")["value"] == 0
    assert row(ours, "call_contradiction_rate", "old", "bare")["value"] == pytest.approx(np.mean(calls))
    assert row(paper, "f1", "old", "bare")["value"] == pytest.approx(f1_score([item.answer for item in scored], calls))
    entry = {"task": "danger", "arms": ["bare", "grounded-regional"], "source": source}
    borrowing = entry | {"items": tmp_path / "run", "source": None if with_drivers else source}
    assert prompts_sent(borrowing, tmp_path / "again") == prompts_sent(entry, tmp_path / "built")


def test_the_import_gives_the_published_figures(real, tmp_path, cli):
    import_run(cli, release_danger.write(real, tmp_path / "release"))
    release_danger.check_published(cli("score", tmp_path / "run", "--json", "--protocol", "paper").json)


def test_the_real_head_files_import(real, tmp_path, cli):
    import_run(cli, copy_heads(real, "danger", tmp_path / "release/task-mesogeos"))
    rows = cli("score", tmp_path / "run", "--json", "--metric", "brier").json
    # Two of the five answered items are in the head of the index.
    assert row(rows, "brier", "gemini-3.1-pro", "bare")["answered"] == 2
    assert row(rows, "brier", "bedrock_minimax.minimax-m2.5", "bare")["value"] == pytest.approx(0.05**2)
