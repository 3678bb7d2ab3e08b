"""Outside systems and blind tests, on generated data."""

import csv
import json
import shutil

import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import ai4fire
from ai4fire.data.images import image_path
from ai4fire.data.plugins import load_task
from support.runs import row, write_csv


@pytest.fixture
def run(tmp_path):
    """Twelve questions, each answered by its own number."""
    rows = [
        {"id": f"q{n}", "question": f"Generated {n}?", "answer": n + 0.5, "grounding": f"hint{n}"} for n in range(12)
    ]
    ai4fire.build("custom", write_csv(tmp_path / "q.csv", rows), tmp_path / "run", options={"answer_type": "number"})
    return tmp_path / "run"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")

    def items(task):
        return folder / task, ai4fire.build(task, "sample", folder / task, limit=20).set_index("item_id")

    return items


def give(cli, run, text, *options, code=0):
    (run.parent / "cnn.csv").write_text(text, encoding="utf-8")
    return cli("import", "predictions", run.parent / "cnn.csv", "--run", run, "--json", *options, code=code)


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_it_is_scored_and_contrasted_like_a_model(samples, tmp_path, cli):
    run, items = samples("danger")
    guess = [0.2 * label + n * 7 % 10 / 20 for n, label in enumerate(items.answer)]
    pd.DataFrame({"item_id": items.index, "answer": guess}).to_csv(tmp_path / "cnn.csv", index=False)
    done = cli("import", "predictions", tmp_path / "cnn.csv", "--task", "danger", "--run", run)
    assert "cnn (bare)" in done.out
    scores = cli("score", run, "--metric", "auprc", "--json").json
    assert row(scores, "auprc", "cnn", "bare")["value"] == pytest.approx(average_precision_score(items.answer, guess))
    assert row(scores, "auprc", "cnn", "bare", ("constant", None))["items"] == len(items)


def test_unknown_missing_blank_and_duplicate_ids_are_reported_and_gaps_stay_in_the_denominator(run, cli):
    done = give(
        cli, run, "item_id,answer\nq0,0.5\nq0,0.50\nq1,\nq2,NA\nzz,4\n" + "".join(f"q{n},{n}.5\n" for n in range(4, 12))
    )
    assert (
        done.json[0] | {"unknown": ["zz"], "missing": ["q3"], "blank": ["q1", "q2"], "duplicate": ["q0"]}
        == done.json[0]
    )
    assert all(word in done.err for word in ("unknown", "zz", "missing", "q3", "duplicate"))
    level = row(cli("score", run, "--json").json, "mae", "cnn", "bare")
    assert (level["items"], level["answered"]) == (12, 9)
    assert level["value"] == pytest.approx((4.5 + 3.5 + 2.5) / 12)  # they fall back to the median, 6


def test_a_file_as_a_spreadsheet_saves_it(run, cli):
    give(
        cli,
        run,
        "\ufeffVendor results\r\n\r\nItem ID;Prediction;\r\n" + "".join(f" q{n} ;{n},5;\r\n" for n in range(12)),
    )
    assert row(cli("score", run, "--json").json, "mae", "cnn", "bare")["value"] == 0


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("item_id,answer\nq1,1\nq1,2\n", [], "line 3, column 'item_id': 'q1' is a duplicate of line 2"),
        ("item_id,answer\nq1,3 or 4\n", [], "line 2, column 'answer': '3 or 4' is not a number"),
        ("item_id,answer\n,3\n", [], "is empty"),
        ("item_id,answer\nzz,3\n", [], "no id, such as 'zz'"),
        ("item_id,answer\nq1,\n", [], "holds no answer"),
        ("item_id,answer,prediction\nq1,1.5,3\n", [], "Name one with --column"),
        ("item_id,score\nq1,3\n", [], "--column"),
        ("name,answer\nq1,3\n", [], "no column 'item_id'"),
        ("item_id,answer\nq1,3\n", ["--name", "best_constant"], "already has"),
        ("item_id,answer\nq1,3\n", ["--task", "costum"], "Did you mean 'custom'"),
        ("item_id,answer\nq1,3\n", ["--arm", "grunded"], "Did you mean 'grounded'"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(run, cli, text, options, cause):
    assert cause in give(cli, run, text, *options, code=2).err
    assert set(ai4fire.export(run).system) == {"best_constant"}


def test_no_run_is_made_where_there_is_none(tmp_path, cli):
    assert "not a run folder" in give(cli, tmp_path / "absent", "item_id,answer\nq1,3\n", code=2).err
    assert not (tmp_path / "absent").exists()


def test_earlier_answers_are_replaced_only_on_request_and_arms_pair_up(run, cli):
    give(cli, run, "item_id,answer\nq1,3\n")
    give(cli, run, "item_id,answer\nq1,3\nq2,2\n")  # only adds
    assert "--replace" in give(cli, run, "item_id,answer\nq1,4\n", code=2).err
    give(cli, run, "item_id,answer,mine\nq1,1.5,4\n", "--replace", "--column", "mine")
    give(cli, run, "item_id,answer\nq1,1.5\n", "--arm", "grounded")
    scores = cli("score", run, "--json").json
    assert row(scores, "mae", "cnn", "grounded", ("cnn", "bare"))["value"] == pytest.approx(-2.5 / 12)


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_a_blind_test_reads_back(run, tmp_path, cli, format):
    test = tmp_path / f"test.{format}"
    cli("export", run, "--blind", "--out", test)
    sheet = pd.read_json(test, lines=True) if format == "jsonl" else getattr(pd, f"read_{format}")(test)
    numbers = sheet.question.str.extract(r"(\d+)")[0].astype(int)
    assert sheet.answer.isna().all() and sorted(numbers) == list(range(12)) != list(numbers)
    assert "hint" not in sheet.to_json() and not sheet.item_id.str.contains("q").any()
    sheet.assign(answer=numbers + 0.5).to_csv(tmp_path / "vendor.csv", index=False)
    assert ai4fire.import_predictions(tmp_path / "vendor.csv", run).answered[0] == 12
    assert row(cli("score", run, "--json").json, "mae", "vendor", "bare")["value"] == 0


def test_blind_ids_rest_on_a_secret_that_a_merge_keeps(run, tmp_path, cli):
    twin = shutil.copytree(run, tmp_path / "twin")
    first, again, other = (ai4fire.export(each, tmp_path / f"{each.name}.csv", blind=True) for each in (run, run, twin))
    assert first.equals(again) and set(first.item_id).isdisjoint(other.item_id)
    assert (run / "blind.key").read_text().strip() not in (tmp_path / "run.csv").read_text()
    filled = other.assign(answer=1).to_csv(index=False)
    assert "blind.key" in give(cli, run, filled, code=2).err
    ai4fire.merge([run, twin], tmp_path / "both")
    assert give(cli, tmp_path / "both", filled).json[0]["answered"] == 12


def test_an_answer_to_a_question_since_changed_is_not_scored(run, tmp_path, cli):
    filled = ai4fire.export(run, tmp_path / "test.csv", blind=True).assign(answer=1).to_csv(index=False)
    (tmp_path / "q.csv").write_text((tmp_path / "q.csv").read_text().replace("Generated 3?", "Another?"))
    ai4fire.build("custom", tmp_path / "q.csv", run, options={"answer_type": "number"})
    assert give(cli, run, filled).json[0]["missing"] == ["q3"]


def test_a_filled_test_is_never_overwritten(run, tmp_path, cli):
    (tmp_path / "test.csv").write_text("filled in")
    assert "may hold answers" in cli("export", run, "--blind", "--out", tmp_path / "test.csv", code=2).err
    assert (tmp_path / "test.csv").read_text() == "filled in"
    assert ai4fire.export(run, tmp_path / "hints.csv", blind=True, arm="grounded").prompt.str.contains("hint").all()


@pytest.mark.parametrize(
    ("task", "withheld"),
    [
        ("staffing", "retrieved"),
        ("danger", "nearby_normals"),
        ("smoke", "reference"),
        ("aerial", "temperatures"),
        ("sql", "reference_query"),
    ],
)
def test_no_blind_test_shows_an_id_a_path_or_the_grounding(samples, tmp_path, cli, task, withheld):
    run, items = samples(task)
    done = cli("export", run, "--blind", "--out", tmp_path / "test.csv")
    rows, text = read(tmp_path / "test.csv"), (tmp_path / "test.csv").read_text(encoding="utf-8")
    assert len(rows) == len(items) and all(each["prompt"] and each["sample_data"] for each in rows)
    assert withheld in items.inputs.iloc[0] | items.meta.iloc[0] and withheld not in rows[0]
    names = " ".join(path.name for path in tmp_path.rglob("*"))
    assert not any(secret in text + names for secret in (*items.index, "image:", tmp_path.parent.name, "mesogeos-"))
    assert ("another row of the same incident" in done.err) == (task == "staffing")


def test_a_vendor_gets_the_right_frame_under_each_id(samples, tmp_path, cli):
    run, items = samples("smoke")
    truth = {image_path(each.inputs["frame"]).read_bytes(): each.answer for each in items.itertuples()}
    test = ai4fire.export(run, tmp_path / "test.csv", blind=True)
    test["answer"] = [int(truth[(tmp_path / name).read_bytes()]) for name in test.frame]
    test.to_csv(tmp_path / "oracle.csv", index=False)
    ai4fire.import_predictions(tmp_path / "oracle.csv", run)
    assert row(cli("score", run, "--json").json, "accuracy", "oracle", "bare")["value"] == 1


def test_a_risk_test_names_every_zone_and_day_and_no_outcome(samples, tmp_path):
    run, items = samples("risk")
    test = ai4fire.export(run, tmp_path / "test.csv", blind=True)
    assert sorted(test.zone + "@" + test.date) == sorted(items.index)
    assert set(test.columns).isdisjoint(items.answer.iloc[0])
    test.assign(answer=2).to_csv(tmp_path / "vendor.csv", index=False)
    assert ai4fire.import_predictions(tmp_path / "vendor.csv", run).answered[0] == len(items)


def test_frames_that_may_not_be_passed_on_stay_out(tmp_path, cli):
    (tmp_path / "frames").mkdir()
    ai4fire.build("smoke", load_task("smoke").sample.write(tmp_path / "frames"), tmp_path / "run", limit=8)
    done = cli("export", tmp_path / "run", "--blind", "--out", tmp_path / "out/test.jsonl")
    assert "terms forbid" in done.err and [path.name for path in (tmp_path / "out").iterdir()] == ["test.jsonl"]
    named = json.loads((tmp_path / "out/test.jsonl").read_text().splitlines()[0])["frame"]
    assert image_path(f"image:{named}").exists()
    cli("export", tmp_path / "run", "--blind", "--own-images", "--out", tmp_path / "own/test.csv")
    assert len(list((tmp_path / "own/test-images").iterdir())) == 8


def test_another_answer_type_cannot_reinterpret_imported_values(cli, tmp_path):
    rows = [{"id": f"q{n}", "question": f"Generated {n}", "answer": n % 2} for n in range(8)]
    build = ["build", "custom", "--source", write_csv(tmp_path / "q.csv", rows), "--out", tmp_path / "run", "--option"]
    cli(*build, "answer_type=number")
    said = write_csv(tmp_path / "cnn.csv", [{"item_id": each["id"], "answer": 90} for each in rows])
    cli("import", "predictions", said, "--run", tmp_path / "run")
    for other in ("probability", "text"):
        assert "cannot be asked again" in cli(*build, f"answer_type={other}", code=2).err
