"""The published figures, from the release's own layout."""

import json

import pytest

from support import release_sql
from support.release_files import (
    copy_heads,
    import_run,
    model_in,
)
from support.runs import row, write_manifest
from support.server import serve


@pytest.fixture(scope="module")
def imported(cli, real, tmp_path_factory):
    return import_run(cli, release_sql.write(real, tmp_path_factory.mktemp("sql") / "release"))


@pytest.mark.parametrize("protocol", [[], ["--protocol", "paper"]])
def test_the_published_scores(cli, imported, protocol):
    rows = cli("score", imported, "--json", *protocol).json

    def count(metric, *who):
        return round(156 * row(rows, metric, *who)["value"], 9)

    qwen = model_in(rows)
    assert [count("accuracy", qwen, arm) for arm in ("bare", "grounded")] == [13, 139]
    assert [count("abstention_rate", qwen, arm) for arm in ("bare", "grounded")] == [22, 6]
    assert count("accuracy", "best_constant") == 22
    assert not [each for each in rows if each["metric"] == "unsupported_answers"]


def test_the_published_scores_by_family(cli, imported):
    rows = cli("score", imported, "--json", "--protocol", "paper", "--by", "family").json
    right = {
        (each["arm"], each["slice"]): round(13 * each["value"])
        for each in rows
        if each.get("by") and each["metric"] == "accuracy" and not each["versus_system"]
    }
    assert {family: n for (arm, family), n in right.items() if arm == "bare" and n} == {
        "top_cause_state_year": 5,
        "peak_year_state": 5,
        "top_state_for_cause": 3,
    }
    assert {family: n for (arm, family), n in right.items() if arm == "grounded" and n < 13} == {
        "count_season_window": 3,
        "largest_fire_size_span": 6,
    }
    assert {family: n for (arm, family), n in right.items() if arm is None and n > 1} == {
        "largest_fire_size_span": 2,
        "top_cause_state_year": 4,
        "human_share_state_year": 2,
        "peak_year_state": 3,
        "top_state_for_cause": 4,
    }


def test_the_real_head_files_import(cli, real, tmp_path):
    import_run(cli, copy_heads(real, "sql", tmp_path / "release/task-tooluse"))
    rows = cli("score", tmp_path / "run", "--json").json
    expected = {("accuracy", "bare"): 0, ("accuracy", "grounded"): 1, ("calls_per_item", "grounded"): 1}
    assert {key: row(rows, key[0], model_in(rows), key[1])["value"] for key in expected} == expected


def test_published_items_are_asked_only_of_a_database_that_gives_their_answers(cli, real, imported, tmp_path):
    extract = real / "data" / "fpa-fod" / "ed6_class_G_1992_2020.csv.gz"
    folder = release_sql.write(real, tmp_path / "release")
    for path in folder.glob("responses-*"):  # the one family that the extract determines
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        path.write_text("".join(line for line in lines if "largest_fire_size_span" in line), encoding="utf-8")
    cli("import", "release", folder.parent, "--out", tmp_path / "family")

    def query(body):
        return "ANSWER: 1" if body["messages"][-1]["role"] == "tool" else {"tool_calls": [("query_fpafod", count)]}

    count = {"sql": "SELECT COUNT(*) FROM Fires"}
    with serve(query) as server:
        for items, code in ((imported, 2), (tmp_path / "family", 0)):
            entry = {"task": "sql", "items": items, "source": extract, "arms": ["grounded"]}
            path = write_manifest(tmp_path / "m.yaml", [{"model": "m", "endpoint": server.url}], [entry])
            done = cli("run", path, "--out", tmp_path / f"run{code}", code=code)
            assert ("whose answer is 480" in done.err) == bool(code)
    assert len(server.requests) == 26
    assert "4783" in json.dumps(server.requests[-1])
