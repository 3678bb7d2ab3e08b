"""Answers, scores and tables of a generated run."""

import csv
import io
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import ai4fire
from ai4fire.exchange import files
from ai4fire.reporting.tables import Table, markdown
from support.runs import write_csv
from support.server import prompt_of, serve

NAME = r"=a|b_ & 5% <i>#{x}$ \input ~^ [l](u)"
REPLIES = ["=1+1", "@SUM(A1)", "  +cmd", "-2+3", "\tx", 'a,"b"\r\nü', "ANSWER: -6.5", "ANSWER: 7"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    rows = [{"id": f"-q{n}", "question": f"Generated {n}", "answer": n, "half": f"h{n % 2}"} for n in range(8)]
    tasks = [{"task": "custom", "source": write_csv(folder / "q.csv", rows), "options": {"answer_type": "number"}}]
    with serve(lambda body: REPLIES[int(prompt_of(body).split()[1])]) as server:
        model = {"name": NAME, "model": "m", "endpoint": server.url, "price": {"input": 1, "output": 2}}
        ai4fire.run({"models": [model], "tasks": tasks}, folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    ai4fire.run(task=["custom", "staffing"], source="sample", model="simulated", out=folder)
    return folder


def test_a_row_per_answer_with_its_text_and_cost(run, cli):
    rows = [json.loads(line) for line in cli("export", run).out.splitlines()]
    assert list(rows[0])[:8] == ["task", "system", "arm", "item_id", "repeat", "status", "answer", "raw"]
    said = [each for each in rows if each["system"] == NAME]
    assert [each["raw"].strip() for each in said] == [reply.strip() for reply in REPLIES]
    assert [(each["status"], each["answer"], each["reference"]) for each in said[6:]] == [
        ("answered", -6.5, 6),
        ("answered", 7, 7),
    ]
    assert (said[0]["prompt_tokens"], said[0]["cost_usd"]) == (100, pytest.approx(120e-6))
    assert {(each["arm"], each["cost_usd"]) for each in rows if each["system"] != NAME} == {(None, None)}


def test_the_formats_agree_across_batches(run, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(files, "BATCH_ROWS", 3)
    rows = ai4fire.export(run, tmp_path / "a.jsonl")
    cli("export", run, "--format", "parquet", "--out", tmp_path / "new/a.bin")
    cli("export", run, "--out", tmp_path / "a.CSV")
    for other in (
        pd.read_parquet(tmp_path / "new/a.bin"),
        pd.read_json(tmp_path / "a.jsonl", lines=True),
        pd.read_csv(tmp_path / "a.CSV"),
    ):
        assert list(other.columns) == list(rows.columns)
        columns = ["status", "answer", "reference", "cut_off", "cost_usd"]
        pd.testing.assert_frame_equal(other[columns], rows[columns], check_dtype=False)


def test_tasks_with_answers_of_different_types_share_a_parquet_file(sample, tmp_path):
    rows = ai4fire.export(sample, tmp_path / "a.parquet")
    stored = pd.read_parquet(tmp_path / "a.parquet")
    assert list(stored.query("task == 'staffing'").reference.astype(int)) == list(
        rows.query("task == 'staffing'").reference
    )
    assert list(stored.query("task == 'custom'").reference) == list(rows.query("task == 'custom'").reference)
    assert stored.sample_data.all()


@pytest.mark.parametrize("options", [[], ["--scores"], ["--blind"]])
def test_no_text_in_a_csv_is_a_formula(run, tmp_path, cli, options):
    cli("export", run, "--out", tmp_path / "a.csv", *options)
    text = (tmp_path / "a.csv").read_bytes().decode()
    for cell in (cell for line in csv.reader(io.StringIO(text, newline="")) for cell in line):
        if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")):
            float(cell)
    assert options or all(cell in text for cell in (",'=1+1,", ",-6.5,", ",'-q0,"))
    assert str(run.parent) not in text


def test_guarded_ids_read_back(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    ai4fire.export(run, tmp_path / "a.csv")
    pd.read_csv(tmp_path / "a.csv").query("system == 'best_constant'").to_csv(tmp_path / "back.csv", index=False)
    assert ai4fire.import_predictions(tmp_path / "back.csv", copy).answered[0] == 8


def test_scores_are_those_of_score(sample, tmp_path, cli):
    options = ["--task", "staffing", "--metric", "mae", "--by", "year", "--by", "change", "--protocol", "paper"]
    scores = cli("score", sample, "--json", *options).json
    done = cli("export", sample, "--scores", *options)
    assert [json.loads(line) for line in done.out.splitlines()] == [each | {"mixed_wording": False} for each in scores]
    assert "Generated sample data" in done.err
    cli("export", sample, "--scores", "--out", tmp_path / "s.parquet", *options)
    assert list(pd.read_parquet(tmp_path / "s.parquet").value) == [each["value"] for each in scores]


def cells(text):
    """Each table cell and list entry as a reader sees it. Any markup in one fails."""
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    parts = [token.children for token in tokens if token.type == "inline"][1:]
    assert all(part.type == "text" for each in parts for part in each)
    return ["".join(part.content for part in each) for each in parts]


@given(st.text("ab1 _*`|<>&~$#[]()\\:!;", min_size=1).filter(str.strip))
def test_text_in_markdown_stays_text(text):
    assert cells(markdown(Table("caption", [{"system": text}], []))) == ["system", " ".join(text.split())]


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_every_table_holds_the_scores_and_the_cautions(sample, cli, format):
    text = cli("export", sample, "--format", format).out
    tables = re.split(r"^\*\*|\\caption", text, flags=re.M)[1:]
    assert len(tables) == 4
    for table in tables:
        assert all(words in table for words in ("Generated sample data", "Simulated model", "operational use"))
    for each in cli("score", sample, "--metric", "headline", "--json").json:
        if not each["versus_system"] or each["versus_arm"]:
            assert f"{abs(each['value']):.3f} " in text and f"{abs(each['high']):.3f}]" in text
    assert str(sample) not in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_a_system_is_named(run, tmp_path, cli):
    cli("export", run, "--out", tmp_path / "tables.tex", "--by", "half")
    preamble = r"\documentclass{article}\usepackage{array,booktabs,longtable}"
    (tmp_path / "paper.tex").write_text(preamble + r"\begin{document}\input{tables}\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "cvs"], "Did you mean 'csv'"),
        (["--out", "a.xlsx"], "give --format"),
        (["--format", "parquet"], "--out"),
        (["--format", "csv", "--out", "run.sqlite"], "part of a run"),
        (["--format", "csv", "--out", "."], "a folder"),
        (["--out", "a.csv", "--task", "smoke"], "has no task 'smoke'"),
        (["--out", "a.csv", "--protocol", "papr"], "Did you mean 'paper'"),
        (["--out", "a.csv", "--by", "year"], "--by needs --scores"),
        (["--out", "a.csv", "--arm", "bare"], "--arm needs --blind"),
        (["--out", "a.md", "--metric", "nope"], "has no metric"),
        (["--out", "a.csv", "--blind"], "name a task"),
        (["--out", "a.md", "--blind"], "csv, jsonl or parquet"),
    ],
)
def test_bad_options_write_nothing(sample, tmp_path, cli, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in cli("export", sample, *options, code=2).err
    assert not list(tmp_path.iterdir())


def test_an_export_does_not_replace_the_source(cli, run):
    source = run.parent / "q.csv"
    before = source.read_bytes()
    assert "would replace it" in cli("export", run, "--out", source, code=2).err
    assert source.read_bytes() == before
    for flags in ((), ("--scores",), ()):
        cli("export", run, "--out", run / "q.csv", *flags)


def test_json_prints_the_rows_that_are_written(cli, run, tmp_path):
    printed = cli("export", run, "--out", tmp_path / "a.jsonl", "--json").json
    assert printed and printed == [json.loads(line) for line in (tmp_path / "a.jsonl").read_bytes().splitlines()]
