"""A generated run of each released format opens whole. Never regenerate these files: add one for a new format."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.runs import row, write_manifest
from support.server import serve


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*.sqlite.gz")), ids=lambda path: path.name)
def run(request, tmp_path):
    (tmp_path / "run.sqlite").write_bytes(gzip.decompress(request.param.read_bytes()))
    return tmp_path


def test_it_rescores_and_shows_its_transcripts(cli, run):
    rows = cli("score", run, "--json").json
    assert row(rows, "accuracy", "loopback", "grounded", ("loopback", "bare"))["value"] == 0.5
    assert row(rows, "normalized_mae", "lightgbm")["value"] == pytest.approx(0.0745629096218698)
    assert row(rows, "accuracy", "simulated", "grounded")["value"] == 1
    assert len(cli("export", run, "--format", "jsonl").out.splitlines()) == 78
    assert "reasoning:\n    Generated." in cli("show", run, "q1").out
    assert "SELECT" in cli("show", run, "--task", "sql", "--arm", "grounded").out


def test_it_resumes_without_a_request(cli, run):
    with serve(lambda body: "ANSWER: no") as server:
        models = [{"name": "loopback", "model": "generated", "endpoint": server.url}]
        cli("run", write_manifest(run / "again.yaml", models, [{"task": "custom", "items": "."}]), "--out", run)
    assert server.requests == []


def test_a_newer_format_is_refused_by_name(cli, run):
    with closing(sqlite3.connect(run / "run.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "has format 99" in cli("score", run, code=2).err
