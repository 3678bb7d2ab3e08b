import re
import subprocess
import sys
from dataclasses import replace

import pytest
from PIL import Image

import ai4fire
from ai4fire.api.report import write_report
from ai4fire.api.scoring import scorecards
from ai4fire.store.writer import RunWriter
from ai4fire.task import Figure
from support.reports import quiz, source_of, table_rows
from support.runs import row

RULE = {("rule", None): range(30)}


def page_only(folder, **options):
    write_report(folder, scorecards(folder, **options), figures=False)
    return folder


def summary(folder, systems, **keys):
    ((_, beat, helped, careful),) = table_rows(page_only(quiz(folder, systems, **keys)), 'id="summary"')
    return beat, helped, careful


@pytest.mark.parametrize(
    ("right", "opening"),
    [
        (range(55), "Yes m beat the best rule (rule) when bare."),
        (range(32), "Not proven The model was not clearly better than the best rule (rule)."),
        (range(28), "Not proven The model was not clearly better than the best rule (rule)."),
        (range(5), "No The best rule (rule) did better than the model."),
    ],
)
def test_only_a_resolved_gap_is_a_win_or_a_loss(tmp_path, cli, right, opening):
    beat, helped, _ = summary(tmp_path, {("m", "bare"): right, **RULE})
    gap = row(cli("score", tmp_path, "--json").json, "accuracy", "m", "bare", ("rule", None))
    assert beat.startswith(opening)
    assert f"accuracy {len(right) / 60:.3f} against 0.500; gap {len(right) / 60 - 0.5:+.3f}" in beat
    assert f"95% interval {gap['low']:+.3f} to {gap['high']:+.3f}" in beat
    assert helped.startswith("Not tested")


def test_beating_a_weaker_rule_is_not_beating_the_best(tmp_path):
    beat, _, _ = summary(tmp_path, {("m", "bare"): range(50), ("weak", None): range(5), ("strong", None): range(49)})
    assert beat.startswith("Not proven The model was not clearly better than the best rule (strong).")


def test_a_win_over_the_rules_that_ran_names_those_that_did_not(tmp_path):
    beat, _, careful = summary(tmp_path, {("m", "bare"): range(58), ("trees", None): [None] * 60, **RULE})
    assert beat.startswith("Yes") and "could not run, and may be stronger: trees" in careful


def test_a_lead_on_too_few_clusters_is_no_win(tmp_path):
    beat, helped, careful = summary(tmp_path, {("m", "bare"): (), ("m", "grounded"): range(60), **RULE}, clusters=3)
    assert beat.startswith("Cannot tell") and helped.startswith("Cannot tell Too few clusters")
    assert "Only 3 independent groups" in careful


def test_many_models_are_counted(tmp_path):
    arms = {"up": (range(30), range(58)), "down": (range(30), range(4)), "level": (range(30), range(31))}
    systems = {(name, arm): right for name in arms for arm, right in zip(("bare", "grounded"), arms[name], strict=True)}
    beat, helped, _ = summary(tmp_path, systems | RULE)
    assert beat.startswith("Yes 1 of 3 models beat the best rule (rule): 1 grounded. Best case, up (grounded)")
    assert helped.startswith("Mixed It clearly helped 1 of 3 models; it hurt 1; unclear for 1.")


def test_harm_from_grounding_is_named(tmp_path):
    beat, helped, _ = summary(tmp_path, {("m", "bare"): range(31), ("m", "grounded"): range(3), **RULE})
    assert "Clearly worse when grounded." in beat
    assert helped.startswith("No, it hurt Grounded was worse than bare.")


@pytest.mark.parametrize(
    ("systems", "words"),
    [(RULE, "No model was asked"), ({("m", "bare"): range(9)}, "No simple rule"), ({}, "No simple")],
)
def test_what_was_not_tested_says_so(tmp_path, systems, words):
    assert summary(tmp_path, systems)[0].startswith(f"Not tested {words}")


def test_gaps_and_findings_reach_the_first_screen(tmp_path, cli):
    odd = [{"error": "timed out"}] * 2 + [{"text": "I think", "cut_off": True}] * 3 + ["Who knows."]
    quiz(tmp_path, {("m", "bare"): odd + ["ANSWER: oak"] * 54, **RULE})
    with RunWriter(tmp_path) as run:
        finding = {"check": "leak", "severity": "hazard", "message": "A <b>leak</b>.", "ids": ["q09"]}
        run.put_task(replace(run.task("custom"), findings=[finding | {"flags_items": True}], generated=True))
    assert "incomplete" in cli("report", tmp_path, code=1).err
    ((_, beat, _, careful),) = table_rows(tmp_path, 'id="summary"')
    assert beat.startswith("Yes (so far)")
    for words in ("2 answers failed", "1 hazard", "4 of 58 replies (3 truncated)", "1 doubtful item", "Sample data"):
        assert words in careful
    assert "This run is incomplete" in source_of(tmp_path) and "does not qualify" in source_of(tmp_path)
    assert "A &lt;b&gt;leak" in source_of(tmp_path) and "<b>leak" not in source_of(tmp_path)


def test_a_shared_call_is_paid_once_and_an_unknown_cost_is_never_zero(tmp_path):
    own = {"priced": ["shared"], "unpriced": ["shared", "no price"]}
    systems = {
        (name, "bare"): [{"text": "ANSWER: oak", "calls": [*own[name], f"own{n}"]} for n in range(60)] for name in own
    }
    quiz(tmp_path, {**systems, ("outside", "bare"): range(9), **RULE})
    reply = '{"text": "ANSWER: oak", "reasoning": "", "tool_calls": []}'
    with RunWriter(tmp_path) as run:
        run.db.execute("INSERT INTO requests VALUES ('r', ?)", ['{"messages": []}'])
        for key, cost in {"shared": 7, "no": None, "price": 1, **{f"own{n}": 0.5 for n in range(60)}}.items():
            run.db.execute("INSERT INTO calls VALUES (?, '', 'r', 'served-1', ?, ?)", [key, cost, reply])
    costs = {cells[1]: cells[7] for cells in table_rows(page_only(tmp_path), 'id="task-0"')}
    assert costs == {"priced": "$37.00", "unpriced": "unknown", "outside": "unknown", "rule": "-"}
    assert "unknown ($38.00 for the calls with a price)" in source_of(tmp_path)
    assert table_rows(tmp_path, "Models asked for and served")[0][3] == "served-1"


@pytest.fixture(scope="module")
def staffing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staffing")
    ai4fire.run(task="staffing", source="sample", model="simulated", out=folder, seed=41)
    return folder


def figures_in(text):
    return [float(each) for each in re.findall(r"[-+\d.e]+", text)]


def estimate(row):
    return [row["value"], row["low"], row["high"]]


def test_the_leaderboard_and_slices_hold_the_numbers_of_score(staffing, cli):
    rows = cli("score", staffing, "--by", "year", "--json").json
    board = table_rows(page_only(staffing), 'id="task-0"')
    assert len(board) == 6
    for _, system, arm, value, bounds, *_ in board:
        level = row(rows, "normalized_mae", system, None if arm == "simple rule" else arm)
        assert figures_in(f"{value} {bounds}") == pytest.approx(estimate(level), abs=5e-4)
    gain = row(rows, "normalized_mae", "simulated", "grounded", ("simulated", "bare"), by="year", slice=2015)
    assert figures_in(table_rows(staffing, "By year")[-1][1]) == pytest.approx(estimate(gain), abs=5e-4)


def test_provenance(staffing):
    page, (card,) = source_of(page_only(staffing)), scorecards(staffing)
    record = card.sheet.record
    for fact in (record.items_sha256, record.source["sha256"], "task: staffing", "seed 41", "numpy", "doi"):
        assert fact.lower() in page.lower()


def test_figures_are_written_in_three_formats_and_labelled(staffing, tmp_path):
    files = ai4fire.report(staffing, tmp_path, protocol="paper")
    assert files.path[0] == str(tmp_path / "report.html")
    assert set(files.path[1:]) == set(map(str, (tmp_path / "figures").iterdir()))
    assert files.format.value_counts().to_dict() == {"html": 1, "png": 4, "svg": 4, "pdf": 4}
    forest = tmp_path / "figures" / "staffing-grounded-minus-bare"
    assert Image.open(forest.with_suffix(".png")).width > 1200
    assert forest.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    drawing = forest.with_suffix(".svg").read_text(encoding="utf-8")
    assert "generated sample data, simulated replies, paper protocol" in drawing and "grounded minus bare" in drawing


def test_a_run_redraws_a_figure_only_when_its_answers_change(tmp_path):
    drawn = []

    def write(right):
        (card,) = scorecards(quiz(tmp_path, {("m", "bare"): right}))
        own = Figure("own", "Mine", lambda figure, results: drawn.append(right) or bool(figure.subplots()))
        card.sheet.task = replace(card.sheet.task, figures=[own])
        write_report(tmp_path, [card], figures=False)
        assert "<figcaption>Mine" in source_of(tmp_path)

    for right in (range(10), range(10), range(1, 11)):  # the last has the same score
        write(right)
    (tmp_path / ".report-parts.json").write_text("[1", encoding="utf-8")
    write(range(1, 11))
    assert drawn == [range(10), range(1, 11), range(1, 11)]


def test_a_broken_figure_is_named_and_the_rest_is_written(tmp_path):
    (card,) = scorecards(quiz(tmp_path, {("m", "bare"): range(9)}))
    card.sheet.task = replace(card.sheet.task, figures=[Figure("own", "Mine", lambda figure, results: 1 / 0)])
    write_report(tmp_path, [card], figures=False)
    assert "The figure own could not be drawn: ZeroDivisionError" in source_of(tmp_path)


def test_a_report_with_nothing_to_draw_loads_no_heavy_library(tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "ai4fire",
        "report",
        quiz(tmp_path, {("m", "bare"): (), **RULE}),
    ]
    loaded = re.findall(r"\| +(\w+)$", subprocess.run(command, capture_output=True, text=True, check=True).stderr, re.M)
    assert "jinja2" in loaded and not {"matplotlib", "pandas"} & set(loaded)


def test_a_task_name_cannot_lead_out_of_the_figures_folder(tmp_path, cli):
    task = {"task": "custom", "name": "../a b*", "source": "sample"}
    ai4fire.run({"models": [{"model": "simulated"}], "tasks": [task]}, tmp_path)
    assert len(cli("report", tmp_path, "--json").json) == 1 + len(list((tmp_path / "figures").iterdir())) == 4


def test_bad_input(tmp_path, cli):
    assert "is not a run folder" in cli("report", tmp_path, code=2).err
    quiz(tmp_path, RULE)
    assert "is a file" in cli("report", tmp_path, "--out", tmp_path / "run.sqlite", code=2).err
    assert "has no task" in cli("report", tmp_path, "--task", "smoke", code=2).err
    assert not (tmp_path / "report.html").exists()
