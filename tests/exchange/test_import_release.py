"""The release's layout, on generated rows. Each task's own tests hold its published figures."""

import functools
import hashlib
import http.server
import importlib
import json
import shutil
import threading
import zipfile

import pytest

import ai4fire
from ai4fire.exchange.release.checkout import COMMIT
from ai4fire.store.reader import Run
from support.runs import row

QWEN = "bedrock_qwen.qwen3-vl-235b-a22b"
IDS = [f"alloc-2015_{n}_GENERATED-2015-08-19" for n in range(8)]


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in rows), encoding="utf-8")


def forecasts(value, served="m"):
    """Every target is 100, so the mean absolute error is |value - 100|."""
    said = {"raw": json.dumps({"personnel": value}), "prediction": value, "usage": {}, "served_model": served}
    return [{"item_id": id, **said, "target": 100.0, "persistence": 90.0, "fire_mean": 50.0} for id in IDS]


@pytest.fixture
def release(tmp_path):
    save(tmp_path / f"release/task-allocation/responses-{QWEN}-bare.jsonl", forecasts(103))
    return tmp_path / "release"


def held(folder):
    rows = ai4fire.import_release(folder, folder.parent / "run").fillna({"arm": ""}).to_dict("records")
    return {(each["task"], each["system"], each["arm"]): each for each in rows}


def mae(cli, release, system, arm, protocol="paper"):
    scores = cli("score", release.parent / "run", "--protocol", protocol, "--metric", "mae", "--json").json
    return row(scores, "mae", system, arm)


def test_stems_variants_and_baselines_are_named_and_the_superseded_left_out(release, cli):
    folder = release / "task-allocation"
    save(folder / f"responses-{QWEN}-grounded-v2.jsonl", forecasts(105))
    save(folder / "responses-baseline-gbdt-count-bare.jsonl", [each | {"usage": None} for each in forecasts(98.5)])
    for name in ("b4-rerun/responses-x-bare", "responses-probe-bare", "responses-x-bare-1024px", "responses-odd"):
        save(folder / f"{name}.jsonl", forecasts(1))
    save(release / "archive-2026-09-15-cap200/task-allocation/responses-x-bare.jsonl", forecasts(1))
    save(folder / "responses-refused-bare.jsonl", [each | {"error": "no system messages"} for each in forecasts(None)])
    excluded = [{"path": "task-allocation\\responses-probe-bare.jsonl"}]
    (release / "manifest-v1.json").write_text(json.dumps({"version": 1, "excluded_from_reported": excluded}))
    done = cli("import", "release", release, "--out", release.parent / "run", "--json")
    assert {(each["system"], each["arm"], each["kind"]) for each in done.json} == {
        (QWEN, "bare", "imported"),
        (QWEN, "grounded-v2", "imported"),
        ("baseline-gbdt-count", None, "comparator"),
        ("persistence", None, "comparator"),
    }
    assert all(name in done.err for name in ("responses-probe-bare", "1024px", "responses-odd", "Left out refused"))
    assert mae(cli, release, "baseline-gbdt-count", None, "default")["value"] == 1.5
    assert mae(cli, release, QWEN, "grounded-v2")["value"] == 5


def test_repeats_join_their_model_but_the_published_number_is_the_main_runs(release, cli):
    save(release / "task-allocation/responses-bedrock_other.qwen3-vl-8b-bare.jsonl", forecasts(150, "small"))
    save(release / "repeat/allocation-qwen3-vl-bare-run1.jsonl", forecasts(103))  # the main run again
    save(release / "repeat/allocation-qwen3-vl-bare-run2.jsonl", forecasts(109))
    save(release / "repeat/allocation-absent-bare-run2.jsonl", forecasts(1))
    assert held(release)["staffing", QWEN, "bare"]["repeats"] == 2
    assert mae(cli, release, QWEN, "bare")["value"] == 3
    ours = mae(cli, release, QWEN, "bare", "default")
    assert (ours["value"], ours["published"], ours["flipped"], ours["items"]) == (6, 3, 8, 8)
    assert "Our parser reads" not in cli("score", release.parent / "run").out


def test_awkward_rows(release):
    rows = forecasts(103)
    failed = {name: value for name, value in rows[0].items() if name not in ("raw", "usage", "served_model")}
    rows[0] = failed | {"prediction": None, "error": "ValidationException"}
    rows[1] |= {"raw": "", "prediction": None, "usage": {"completion_tokens": 9, "stop_reason": "max_tokens"}}
    rows[2] |= {"raw": None, "prediction": None, "usage": {"completion_tokens": 1532}}
    rows[3] |= {"raw": "-1000", "prediction": float("-inf")}
    rows[4] |= {"raw": "No idea \ud83d", "prediction": 10**30}
    rows[5] |= {"usage": {"completion_tokens": 1530, "max_out": 8192}}
    rows[6] |= {"raw": '{"personnel": 77}', "prediction": 103}
    lines = [failed | {"item_id": IDS[7], "error": "timeout"}, *rows]  # asked again, and answered
    path = release / f"task-allocation/responses-{QWEN}-bare.jsonl"
    save(path, lines)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert b"-Infinity" in path.read_bytes()
    held(release)
    answers = ai4fire.export(release.parent / "run").query("kind == 'imported'")
    assert list(answers.status) == ["failed", "truncated", "truncated", "unparsed", "abstained", *["answered"] * 3]
    assert list(answers.cut_off) == [False, True, True, *[False] * 5]
    assert list(answers.iloc[6][["answer", "published_answer"]]) == [77, 103]


def test_the_manifest_and_the_published_scores_are_kept_for_the_audit(release, cli):
    name = f"task-allocation/responses-{QWEN}-bare.jsonl"
    listed = {"path": name, "sha256": "0" * 64, "row_count": 300}
    (release / "manifest-v1.json").write_text(json.dumps({"added_models": {"reason": "", "files": [listed]}}))
    scores = [{"run": "bedrock:qwen.qwen3-vl-235b-a22b/bare", "items": 8, "mae_norm": 0.06}, {"run": "persistence"}]
    (release / "task-allocation/scores.json").write_text(json.dumps(scores))
    assert "fewer rows" in cli("import", "release", release, "--out", release.parent / "run").err
    with Run(release.parent / "run") as run:
        kept = run.task("staffing").source["release"]
    found = {"path": name, "sha256": hashlib.sha256((release / name).read_bytes()).hexdigest(), "rows": 8}
    assert kept["files"] == [found | {"manifest_sha256": "0" * 64, "manifest_rows": 300}]
    assert [(each["system"], each["metric"], each["value"]) for each in kept["published"]] == [
        (QWEN, "normalized_mae", 0.06)
    ]


def test_a_partial_checkout_imports_what_it_has(release, cli):
    save(release / "task-tooluse/responses-m-tool.jsonl", [{"item_id": "tooluse-1", "raw": "ANSWER: 1"}])
    done = cli("import", "release", release, "--out", release.parent / "run")
    assert "sql is left out" in done.err and "staffing" in done.out
    assert set(ai4fire.import_release(release / "task-allocation", release.parent / "one").task) == {"staffing"}


def test_importing_again_changes_nothing_and_other_answers_are_refused(release, cli):
    assert held(release) == held(release)
    save(release / f"task-allocation/responses-{QWEN}-bare.jsonl", forecasts(200))
    assert "another --out" in cli("import", "release", release, "--out", release.parent / "run", code=2).err
    assert mae(cli, release, QWEN, "bare")["value"] == 3


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("task-allocation/responses-m-bare.jsonl", '{"item_id": "a"}\n{"item_id": "al', "bare.jsonl, line 2"),
        ("task-allocation/responses-m-bare.jsonl", "[1]", "line 1: is not a JSON object"),
        ("task-allocation/scores.json", "<html>", "scores.json: is not the release's JSON"),
        ("manifest-v1.json", "[]", "manifest-v1.json: is not the release's JSON"),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_written(release, cli, name, text, cause):
    save(release / "task-tooluse/responses-m-tool.jsonl", [{"item_id": "tooluse-1"}])
    (release / name).write_text(text)
    error = cli("import", "release", release, "--out", release.parent / "run", code=2).err
    assert cause in error and "left out" not in error
    assert not (release.parent / "run").exists()


def test_what_is_not_the_release_is_refused(tmp_path, cli):
    (tmp_path / "notes.txt").write_text("generated")
    for given, cause in (("", "is not the AI4Fire release"), ("absent", "does not exist"), ("notes.txt", "zip")):
        assert cause in cli("import", "release", tmp_path / given, "--out", tmp_path / "run", code=2).err


def test_with_no_folder_the_pinned_commit_is_downloaded_once(release, tmp_path, cli, monkeypatch):
    archive = tmp_path / f"mirror/codeload.github.com/yzhao062/AI4Fire/zip/{COMMIT}"
    archive.parent.mkdir(parents=True)
    with zipfile.ZipFile(archive, "w") as zipped:
        (path,) = release.rglob("*.jsonl")
        zipped.write(path, f"AI4Fire-{COMMIT}/task-allocation/{path.name}")
        for stray in ("archive-2026/task-allocation/responses-old-bare.jsonl", "run.py", "task-x/../../out.json"):
            zipped.writestr(f"AI4Fire-{COMMIT}/{stray}", path.read_bytes())
    monkeypatch.setenv("AI4FIRE_CACHE", str(tmp_path / "cache"))
    assert "download failed" in cli("import", "release", "--out", tmp_path / "run", code=2).err
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AI4FIRE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        first = cli("import", "release", "--out", tmp_path / "run", "--json").json
        server.shutdown()
    assert {each["system"] for each in first} == {QWEN, "persistence"}
    assert cli("import", "release", "--out", tmp_path / "offline", "--json").json == first
    assert [each.name for each in (tmp_path / "cache/unpacked").rglob("*.*")] == [path.name]


def test_all_five_tasks_with_their_reruns_give_the_published_headlines(real, tmp_path, cli):
    release = tmp_path / "release"
    for task in ("staffing", "danger", "smoke", "aerial", "sql"):
        importlib.import_module(f"support.release_{task}").write(real, release)
    tool = release / f"task-tooluse/responses-{QWEN}-tool.jsonl"
    shutil.copy(tool, tool.with_name(f"responses-{QWEN}-tool-p2.jsonl"))
    shutil.copytree(release / "task-mesogeos", release / "task-mesogeos-baserate")
    shutil.copytree(release / "task-figlib", release / "task-figlib-masked")
    bare = {"run": "gemini-3.1-pro/bare", "accuracy": 173 / 224, "recall_on_smoke": 61 / 112}
    (release / "task-figlib/scores.json").write_text(json.dumps([bare]))
    assert held(release).keys() >= {
        ("sql", QWEN, "p2"),
        ("danger", "gemini-3.1-pro", "grounded-baserate"),
        ("smoke-masked", "gemini-3.1-pro", "grounded"),
    }
    scores = cli("score", tmp_path / "run", "--protocol", "paper", "--metric", "headline", "--json").json
    for task, system, arm, metric, published in [
        ("staffing", QWEN, "grounded", "normalized_mae", 0.24839036504083703),
        ("staffing", "persistence", None, "normalized_mae", 0.14646676565487057),
        ("danger", "gemini-3.1-pro", "bare", "auprc", 0.6972346122888057),
        ("smoke", "gemini-3.1-pro", "grounded", "accuracy", 164 / 196),
        ("aerial", QWEN, "bare", "accuracy", 0.6176470588235294),
        ("sql", QWEN, "grounded", "accuracy", 139 / 156),
    ]:
        assert row(scores, metric, system, arm, task=task)["value"] == pytest.approx(published, abs=1e-12)
    smoke = cli("score", tmp_path / "run", "--protocol", "paper", "--task", "smoke", "--json").json
    with Run(tmp_path / "run") as run:
        accuracy, recall = run.task("smoke").source["release"]["published"]
    for each in (accuracy, recall):
        assert row(smoke, each["metric"], each["system"], "bare")["value"] == pytest.approx(each["value"])
