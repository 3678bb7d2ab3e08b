"""Asking and scoring. The sequences are generated, except where a test takes `real`."""

import base64
import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import balanced_accuracy_score, recall_score

import ai4fire
from ai4fire.data.images import image_path
from ai4fire.scoring.answers import parse
from ai4fire.tasks.smoke import task
from ai4fire.tasks.smoke.comparators import best_cut
from support.runs import row, write_manifest
from support.server import Error, prompt_of, serve

SEQUENCES = [f"202606{day:02d}_Fire{day}_site{day}-n-mobo-c" for day in range(1, 8)] + ["20260601_Fire1_rm-s-mobo-c"]
YES, NO = '{"smoke": true}', '{"smoke": false}'


def pictures(body):
    parts = body["messages"][-1]["content"]
    return tuple(base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts if "image_url" in part)


def run(cli, tmp_path, server, code=0, out="run", model=None, **task):
    models = [{"name": "m", "model": "x", "endpoint": server.url} | (model or {})]
    manifest = write_manifest(tmp_path / "m.yaml", models, [{"task": "smoke", **task}])
    return cli("run", manifest, "--out", tmp_path / out, code=code)


def answers(cli, folder):
    cli("export", folder, "--format", "jsonl", "--out", file := folder.with_suffix(".jsonl"))
    return pd.DataFrame(map(json.loads, file.read_bytes().splitlines()), dtype=object)


def test_each_arm_sends_its_frames_in_order_and_no_word_of_time_or_place(figlib, cli, tmp_path):
    items = ai4fire.build("smoke", figlib(*SEQUENCES[:2]), tmp_path / "items")
    with serve(lambda body: NO) as server:
        run(cli, tmp_path, server, items="items", arms=["all"])
    expected = [
        tuple(image_path(inputs[role]).read_bytes() for role in (*earlier, "frame"))
        for inputs in items.inputs
        for earlier in ([], ["reference"], ["other_reference"])
    ]
    assert sorted(map(pictures, server.requests)) == sorted(expected)
    texts = set(map(prompt_of, server.requests))
    assert len(texts) == 2 and not any(re.search(r"\d|mobo|plume", text) for text in texts)


def test_the_real_slice_runs_in_both_arms_and_no_frame_leaves_the_cache(real, cli, tmp_path):
    with serve(lambda body: YES if len(pictures(body)) == 2 else NO) as server:
        run(cli, tmp_path, server, source=real / "data/figlib/HPWREN-FIgLib-Data")
    rows = cli("score", tmp_path / "run", "--json").json
    assert len(server.requests) == 46
    assert row(rows, "accuracy", "m", "bare")["value"] == pytest.approx(14 / 23)
    assert row(rows, "accuracy", "m", "grounded")["value"] == pytest.approx(9 / 23)
    answers(cli, tmp_path / "run")
    cli("report", tmp_path / "run")
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {".sqlite", ".jsonl", ".html"} <= {path.suffix for path in written}
    frame = pictures(server.requests[0])[0]
    for path in written:
        assert not any(mark in path.read_bytes() for mark in (frame[:11], base64.b64encode(frame[:12]))), path


def test_scores_equal_a_plain_recount(figlib, cli, tmp_path):
    items = ai4fire.build("smoke", figlib(*SEQUENCES), tmp_path / "items")
    table = pd.DataFrame(list(items.meta)).assign(smoke=items.answer)
    table["said"] = np.random.default_rng(1).choice([YES, NO, "Not sure", '{"smoke":'], len(table))
    said = {
        image_path(inputs["frame"]).read_bytes(): text for inputs, text in zip(items.inputs, table.said, strict=True)
    }
    with serve(lambda body: said[pictures(body)[-1]]) as server:
        run(cli, tmp_path, server, items="items", arms=["bare"])
    rows = cli("score", tmp_path / "run", "--json", "--by", "minutes_since_plume").json
    called = table.said == YES
    right = table.said == table.smoke.map({True: YES, False: NO})
    first = table[called & table.smoke].groupby("sequence").offset_seconds.min()
    for metric, value in {
        "accuracy": right.mean(),
        "recall": recall_score(table.smoke, called),
        "false_positive_rate": called[~table.smoke].mean(),
        "balanced_accuracy": balanced_accuracy_score(table.smoke, right == table.smoke),
        "sequences_detected": len(first) / 8,
        "detection_seconds": first.median(),
    }.items():
        assert row(rows, metric, "m", "bare")["value"] == pytest.approx(value), metric
    assert 0 < len(first) < 8
    level = row(rows, "accuracy", "m", "bare")
    assert (level["abstained"], level["truncated"]) == (
        (table.said == "Not sure").sum(),
        (table.said == '{"smoke":').sum(),
    )
    assert level["clusters"] == 7
    early = row(rows, "recall", "m", "bare", by="minutes_since_plume", slice=5)
    assert early["value"] == pytest.approx(called[table.offset_seconds == 300].mean())


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=1))
def test_the_cut_is_the_middle_one_of_the_most_accurate(examples):
    scores, smoke = map(np.array, zip(*examples, strict=True))
    levels = sorted(set(scores))
    cuts = [-np.inf, *np.convolve(levels, [0.5, 0.5])[1:-1], np.inf]
    right = [((scores >= cut) == smoke).sum() for cut in cuts]
    tied = [cut for cut, count in zip(cuts, right, strict=True) if count == max(right)]
    assert best_cut(scores, smoke) == tied[(len(tied) - 1) // 2]


def test_the_frame_difference_is_fitted_without_the_items_own_fire(figlib, cli, tmp_path):
    items = ai4fire.build("smoke", figlib(*SEQUENCES), tmp_path / "items")

    def grey(reference):
        return np.asarray(Image.open(image_path(reference)).convert("L"), float)

    scores = np.array([np.abs(grey(each["frame"]) - grey(each["reference"])).mean() for each in items.inputs])
    smoke = items.answer.to_numpy(bool)
    cuts = [best_cut(scores[items.cluster != fire], smoke[items.cluster != fire]) for fire in items.cluster]
    assert list(scores >= cuts) != list(scores >= best_cut(scores, smoke))
    stored = answers(cli, tmp_path / "items").query("system == 'frame_difference'").set_index("item_id").answer
    assert list(stored[items.item_id]) == list(scores >= cuts)


def test_with_one_fire_the_frame_difference_is_skipped(figlib, cli, tmp_path):
    said = cli("build", "smoke", "--source", figlib(SEQUENCES[0], SEQUENCES[-1]), "--out", tmp_path / "items").err
    assert "frame_difference was skipped" in said


def test_a_model_that_takes_no_images_is_skipped_with_the_reason(figlib, cli, tmp_path):
    source = figlib(*SEQUENCES[:2])
    with serve(lambda body: Error(400, "This model does not support image input")) as server:
        declared = run(cli, tmp_path, server, source=source, model={"vision": False})
        assert not server.requests
        found = run(cli, tmp_path, server, out="found", source=source)
    assert all(re.search("skipped.*image|image.*skipped", said.err + said.out) for said in (declared, found))


def test_frames_come_back_on_another_machine_unless_the_source_changed(figlib, cli, tmp_path, fresh_cache):
    ai4fire.build("smoke", source := figlib(*SEQUENCES[:2]), tmp_path / "items", options={"width": 80})
    shutil.rmtree(fresh_cache)
    with serve(lambda body: NO) as server:
        run(cli, tmp_path, server, items="items", source=source)
        assert {Image.open(io.BytesIO(pictures(body)[0])).width for body in server.requests} == {80}
        shutil.rmtree(fresh_cache)
        figlib(SEQUENCES[0], offsets=[900])
        assert "+00900.jpg: differs" in run(cli, tmp_path, server, 2, "changed", items="items", source=source).err


def test_real_awkward_replies_give_what_they_state(real, figlib, cli, tmp_path):
    lines = (real / "reference/smoke/awkward-replies.jsonl").read_text(encoding="utf-8").splitlines()
    stated = {reply["raw"]: reply["stated"] for reply in map(json.loads, lines)}
    texts = iter(stated)
    with serve(lambda body: next(texts)) as server:
        run(cli, tmp_path, server, source=figlib(*SEQUENCES[:2]), arms=["bare"], limit=len(stated))
    for reply in answers(cli, tmp_path / "run").query("system == 'm'").itertuples():
        assert (reply.status, reply.answer) == (
            "truncated" if stated[reply.raw] is None else "answered",
            stated[reply.raw],
        )
    assert len(server.requests) == 9


def test_the_sample_gives_intervals_and_an_imperfect_simulated_model(cli, tmp_path):
    cli("run", "--task", "smoke", "--source", "sample", "--model", "simulated", "--out", tmp_path / "run")
    level = row(cli("score", tmp_path / "run", "--json").json, "accuracy", "simulated", "grounded")
    assert 0.5 < level["low"] < level["value"] < 1 and level["clusters"] >= 12


def test_a_real_model_answers_in_both_arms(real, real_model, cli, tmp_path):
    task = {"task": "smoke", "source": real / "data/figlib/HPWREN-FIgLib-Data", "limit": 4}
    manifest = write_manifest(tmp_path / "m.yaml", [real_model | {"params": {"max_tokens": 40}}], [task])
    cli("run", manifest, "--out", tmp_path / "run")
    replies = answers(cli, tmp_path / "run").query("system == 'real'")
    print(replies[["arm", "item_id", "status", "answer", "raw"]].to_string())
    assert replies.arm.value_counts().to_dict() == {"bare": 4, "grounded": 4}
    assert "failed" not in set(replies.status) and all(replies.raw)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Yes, there is smoke.", True),
        ("Yes, there is smoke but no flame.", True),
        ("Smoke is visible.", True),
        ("Yes, I see smoke. It rises from the ridge.", True),
        ("Yes.\n\nA plume is rising from the ridge.", True),
        ("No, I do not see any smoke. The haze is fog.", False),
        ("No visible wildfire smoke.", False),
        ("No, I cannot see the image.", None),
        ("Yes, the image is clear with no smoke.", None),
        ("Yes.\n\nActually, that is fog.", None),
        ("false\n\nReasoning: fog", False),
        ("No smoke.", False),
        ("No smoke is visible in this image.", False),
        ("No, there is no smoke. The sky is clear.", False),
        ("Yes, I see the image. There is no smoke.", None),
        ("Yes, I can help with that", None),
        ("Yes, there is no smoke.", None),
        ("No, wait: yes there is smoke", None),
        ("ANSWER: yes, but no", None),
        ("No smoke or maybe a little", None),
    ],
)
def test_prose_counts_only_where_it_says_one_thing(reply, value):
    assert parse(task.answer, reply, {}) == ("unparsed" if value is None else "answered", value)
