import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import ai4fire
from support import release_staffing


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    ai4fire.run(task="staffing", source="sample", model="simulated", limit=12, out=folder)
    return folder


def test_an_untouched_run_passes_and_says_what_was_checked(cli, simulated):
    found = {each["key"]: each for each in cli("audit", "run", simulated, "--json").json}
    assert {each["severity"] for each in found.values()} == {"note"}
    assert (found["hashes"]["evidence"]["items"], found["hashes"]["evidence"]["replies"]) == (12, 24)
    assert sum(found["reparse:staffing:statuses"]["evidence"].values()) == 24
    assert "not a run folder" in cli("audit", "run", ".", code=2).err


@pytest.mark.parametrize(
    ("edit", "key"),
    [
        ("UPDATE items SET answer = '1' WHERE position = 0", "hashes:staffing:items"),
        ("UPDATE requests SET body = replace(body, 'e', 'E') WHERE rowid = 1", "hashes:requests"),
        ("UPDATE attempts SET text = '{\"personnel\": 1}' WHERE arm = 'bare'", "hashes:staffing:replies"),
        ("DELETE FROM calls WHERE rowid = 1", "hashes:staffing:replies"),
    ],
)
def test_an_edit_is_a_hazard(cli, simulated, edit, key):
    shutil.copytree(simulated, "run")
    with closing(sqlite3.connect("run/run.sqlite")) as database, database:
        database.execute(edit)
    found = cli("audit", "run", "run", "--json", code=1).json
    assert [each["key"] for each in found if each["severity"] == "hazard"] == [key]


@pytest.fixture
def release(real):
    """The reference table in the release's layout, with one stale score and one misread reply."""
    folder = release_staffing.write(real, Path("release"))
    bare = next(folder.glob("*-bare.jsonl"))
    rows = [json.loads(line) for line in bare.read_text(encoding="utf-8").splitlines()]
    rows[7]["raw"] = '{"personnel": "1,200"}'
    bare.write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())
    scores = [
        {"run": f"{release_staffing.STEM}/bare", "mae_norm": 0.16126161872256176, "mae": 14.7333},
        {"run": f"{release_staffing.STEM}/grounded", "mae_norm": 0.24826244690844182},
    ]
    (folder / "scores.json").write_text(json.dumps(scores))
    listed = [
        {
            "path": f"{folder.name}/{path.name}",
            "row_count": 300,
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        }
        for path in folder.glob("*.jsonl")
    ]
    Path("release/manifest-v1.json").write_text(json.dumps({"reported": listed}))
    return bare, rows[7]


def imported_findings(between=lambda: None):
    ai4fire.import_release("release", "run")
    between()
    return {each["key"]: each for each in ai4fire.audit_run("run", out="audit.html").to_dict("records")}


def test_stored_and_published_values_that_differ_are_listed(release):
    bare, misread = release
    bare.write_bytes(bare.read_bytes().replace(b"\n", b"\r\n"))  # as git on Windows checks it out
    found = imported_findings()
    assert {key for key, each in found.items() if each["severity"] != "note"} == {
        "reparse:staffing",
        "release:staffing:scores",
    }
    (reply,) = found["reparse:staffing"]["evidence"]["differences"]
    assert (reply["item_id"], reply["stored"], reply["parsed"]) == (misread["item_id"], misread["prediction"], 1200)
    (score,) = found["release:staffing:scores"]["evidence"]["differences"]
    assert (score["arm"], score["rescored"]) == ("grounded", pytest.approx(0.248390, abs=1e-6))
    assert found["release:files"]["evidence"] == {"listed": 3, "differ": 0, "absent": 0, "unlisted": 0}


def _edit(path):
    path.write_bytes(path.read_bytes().replace(b"{", b"{ ", 1))


def test_a_file_that_differs_from_the_manifest_even_one_that_is_not_imported(release):
    _edit(release[0].with_name("items-v1.jsonl"))
    assert imported_findings()["release:manifest"]["ids"] == ["task-allocation/items-v1.jsonl"]


def test_the_hashes_of_the_import_serve_once_the_release_is_gone(release):
    _edit(release[0])
    assert imported_findings(lambda: shutil.rmtree("release"))["release:manifest"]["count"] == 1


def test_a_file_that_changed_after_the_import_leaves_the_run_sound(release):
    found = imported_findings(lambda: _edit(release[0]))
    assert "release:changed" in found
    assert "release:manifest" not in found
