"""The published figures, from the release's stored answers."""

import json

import pandas as pd
import pytest

import ai4fire
from ai4fire.store.reader import Run
from support import release_smoke
from support.release_files import (
    copy_heads,
    import_run,
    write_lines,
)
from support.release_smoke import MODEL
from support.reports import source_of
from support.runs import row, write_manifest
from support.server import serve


@pytest.fixture(scope="module")
def imported(real, cli, tmp_path_factory):
    return import_run(cli, release_smoke.write(real, tmp_path_factory.mktemp("smoke") / "release"))


@pytest.mark.parametrize(("protocol", "clusters"), [("paper", 17), ("default", 18)])
def test_the_published_figures(imported, cli, protocol, clusters):
    rows = cli("score", imported, "--protocol", protocol, "--json").json
    for metric, bare, grounded in [
        ("accuracy", 0.7398, 0.8367),
        ("recall", 61 / 112, 82 / 112),
        ("false_positive_rate", 0 / 84, 2 / 84),
        ("sequences_detected", 23 / 28, 26 / 28),
        ("detection_seconds", 899, 309.5),
    ]:
        values = [row(rows, metric, MODEL, arm)["value"] for arm in ("bare", "grounded")]
        assert values == pytest.approx([bare, grounded], abs=5e-5), metric
    assert row(rows, "accuracy_all_frames", MODEL, "bare")["value"] == pytest.approx(0.7723, abs=5e-5)
    for metric in ("accuracy", "balanced_accuracy", "detection_seconds"):
        assert row(rows, metric, MODEL, "bare")["items"] == 196
    alarms = row(rows, "false_positive_rate_all_frames", MODEL, "bare")
    assert (alarms["value"], alarms["items"]) == (0, 112)
    assert row(rows, "accuracy", "always_clear")["value"] == pytest.approx(0.429, abs=5e-4)
    assert row(rows, "accuracy", "always_smoke")["value"] == pytest.approx(0.571, abs=5e-4)
    gain = row(rows, "recall", MODEL, "grounded", (MODEL, "bare"))
    assert (gain["value"], gain["clusters"]) == (pytest.approx(21 / 112), clusters)
    if protocol == "paper":
        assert (gain["low"], gain["high"]) == pytest.approx((0.1364, 0.2386), abs=0.003)


def test_the_first_screen_says_that_the_design_leaks(imported, tmp_path):
    ai4fire.report(imported, tmp_path, metric="headline")
    assert source_of(tmp_path).index("give the label away") < source_of(tmp_path).index("Leaderboard")


def test_the_papers_buckets(imported, real, cli):
    rows = cli("score", imported, "--protocol", "paper", "--by", "bucket", "--metric", "accuracy", "--json").json
    table = pd.read_csv(real / "reference/smoke/items-224.csv").dropna()
    spans = pd.cut(
        table.offset_seconds.abs(), [0, 600, 1500, 9999], labels=["0 to 10 min", "10 to 25 min", "25 min or more"]
    )
    buckets = table.groupby(table.label.map({"smoke": "after ", "no smoke": "before "}) + spans.astype(str))
    assert list(buckets.size()) == [28, 47, 37, 17, 39, 28]
    for bucket, part in buckets:
        for arm in ("bare", "grounded"):
            expected = (part[f"gemini_{arm}"] == (part.label == "smoke")).mean()
            assert row(rows, "accuracy", MODEL, arm, by="bucket", slice=bucket)["value"] == pytest.approx(expected)


def test_the_releases_own_first_lines_import(real, cli, tmp_path):
    import_run(cli, copy_heads(real, "smoke", tmp_path / "release/task-figlib"))
    level = row(cli("score", tmp_path / "run", "--json", code=None).json, "accuracy", MODEL, "grounded")
    assert (level["items"], level["answered"]) == (5, 5)


def test_a_new_model_is_asked_about_the_masked_reruns_own_frames(figlib, cli, tmp_path):
    """The release folder is generated. Its references are not the ones that a build would choose."""
    source = figlib(sequence := "20260601_OakFire_rm-n-mobo-c")
    listed = [
        {"item_id": f"figlib-{sequence}-{path.stem}", "sequence": sequence, "ladder_target": rung, "gap_seconds": 1500}
        for rung in (-600, 900)
        for path in source.rglob(f"*{rung:+06d}.jpg")
    ]
    (folder := tmp_path / "release/task-figlib-masked").mkdir(parents=True)
    write_lines(folder / "items.jsonl", listed)
    write_lines(folder / "responses-old-grounded.jsonl", [each | {"raw": "{}", "prediction": None} for each in listed])
    import_run(cli, folder)
    (name,) = {each["task"] for each in cli("score", tmp_path / "run", "--json").json}
    with serve(lambda body: '{"smoke": true}') as server:
        task = {"task": "smoke", "name": name, "items": "run", "source": source, "arms": ["grounded"]}
        manifest = write_manifest(tmp_path / "m.yaml", [{"model": "new", "endpoint": server.url}], [task])
        cli("run", manifest, "--out", tmp_path / "run")
    assert [json.dumps(body).count("data:image/jpeg") for body in server.requests] == [2, 2]
    assert row(cli("score", tmp_path / "run", "--json").json, "recall", "new", "grounded")["value"] == 1
    with Run(tmp_path / "run") as stored:
        assert [item.meta["files"]["reference"][-10:] for item in stored.items(name)] == ["-02100.jpg", "-00600.jpg"]
