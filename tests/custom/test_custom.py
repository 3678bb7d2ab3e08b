"""A user's own questions, from generated files."""

import json
import shutil

import openpyxl
import PIL.Image
import pytest
from sklearn.metrics import average_precision_score, mean_absolute_error, root_mean_squared_error

import ai4fire
from support.runs import row, write_csv
from support.server import prompt_of, serve


@pytest.fixture
def run(cli, tmp_path):
    def call(source, *arguments, code=0):
        source = write_csv(tmp_path / "questions.csv", source) if isinstance(source, list) else source
        return cli(
            "run", "--task", "custom", "--source", source, "--out", tmp_path / "run", "--json", *arguments, code=code
        )

    call.folder = tmp_path / "run"
    return call


@pytest.mark.parametrize(
    ("cells", "reply", "correct"),
    [
        ({"answer": "Camp Fire"}, "It was large.\n**ANSWER:** the camp fire.", True),
        ({"answer": "Camp Fire"}, "ANSWER: Not the Camp Fire", False),
        ({"answer": "007"}, "ANSWER: 007", True),
        ({"answer": "007"}, "ANSWER: 7", False),
        ({"answer": "None"}, "ANSWER: none", True),
        ({"answer": "NA"}, "ANSWER: NA", True),
        ({"answer": "Unknown"}, "ANSWER: unknown", True),
        ({"answer": "1200"}, "ANSWER: about 1,200 acres", True),
        ({"answer": "1200"}, "ANSWER: 1201", False),
        ({"answer": "-5"}, "ANSWER: 5", False),
        ({"answer": "0.3", "tolerance": "0.1"}, "ANSWER: 0.4", True),
        ({"answer": "200", "tolerance": "5%"}, "ANSWER: 210", True),
        ({"answer": "200", "tolerance": "5%"}, "ANSWER: 211", False),
        ({"answer": "TRUE"}, "ANSWER: Yes", True),
        ({"answer": "No"}, "ANSWER: Not sure", False),
        ({"answer": "B", "options": "north|south"}, "ANSWER: South", True),
        ({"answer": "south", "options": "A) north; B) south"}, "ANSWER: $B$", True),
        ({"answer": "D", "options": "ash|bark|char|duff"}, "ANSWER: Don't know", False),
        ({"answer": "10", "options": "[0, 10, 100]"}, "ANSWER: 100", False),
    ],
)
def test_matching(run, cells, reply, correct):
    with serve(lambda body: reply) as server:
        rows = run([{"question": "Which?", **cells}], "--model", "m", "--endpoint", server.url).json
    assert row(rows, "accuracy", "m", "bare")["value"] == correct


@pytest.mark.parametrize(
    ("cells", "right", "wrong"),
    [
        ({"answer": "A-"}, ["a-"], ["A", "A+"]),
        ({"answer": "≤5"}, ["<= 5"], ["<5", "5"]),
        ({"answer": "Évora"}, ["EVORA"], ["Elvas"]),
        ({"answer": "Πάρνηθα"}, ["ΠΑΡΝΗΘΑ"], ["Πάρος"]),
        ({"answer": "काल"}, ["काल।"], ["कुल"]),
        ({"answer": "U.S."}, ["US", "the U.S. (federal land)"], ["US (or Canada)"]),
        ({"answer": "campfire"}, ["A campfire"], ["no campfire"]),
        ({"answer": ".5 km"}, ["0.5", "0.50 kilometres"], ["5 km", "0.5 miles", "0.5 km/h"]),
        ({"answer": "1,200 acres", "tolerance": "5%"}, ["1250 ac"], ["1300 acres", "1200 ha"]),
        ({"answer": "5"}, ["5 m", "5 m/s", "5 kW/m", "5 km2"], ["5M", "5 B", "5 lakh", "5万", "5 below zero"]),
        ({"answer": "10-20"}, ["10 to 20"], ["10", "1020"]),
        ({"answer": "2021-03-04"}, ["March 4, 2021", "4.3.2021"], ["3/4/2021", "April 3, 2021", "March 4"]),
        ({"answer": "1"}, ["Yes", "1.0"], ["No", "Y"]),
        ({"answer": "N"}, ["n", "No"], ["0", "F"]),
        ({"answer": "1.0", "options": "0|1|2"}, ["1.0", "1 day", "B"], ["1,200", "1:30", "A"]),
        ({"answer": "1,200", "options": "1,200, 2,400"}, ["1200", "A"], ["1", "200"]),
        ({"answer": "B", "options": "A) Paris, TX, B) Rome, GA"}, ["Rome, GA"], ["TX"]),
        ({"answer": "B", "options": "['oak', 'fir, red']"}, ["fir, red", "B, as it is red"], ["B (or A)", "B, A"]),
        ({"answer": "B", "options": '{"B": "fir", "A": "oak"}'}, ["fir", "B fir"], ["B) oak, since it is dry"]),
        ({"answer": "No", "options": "Yes|No"}, ["No, it is out"], ["No, I cannot tell"]),
    ],
)
def test_answers_as_people_type_them(run, cells, right, wrong):
    replies = [*right, *wrong]
    questions = [{"question": f"Q{n}:", **cells, "group": n < len(right)} for n in range(len(replies))]
    with serve(lambda body: "ANSWER: " + replies[int(prompt_of(body).partition(":")[0][1:])]) as server:
        run(questions, "--model", "m", "--endpoint", server.url)
    rows = ai4fire.score(run.folder, by="group", metric="accuracy").query("system == 'm' and versus_system.isna()")
    assert dict(rows.dropna(subset="slice")[["slice", "value"]].to_numpy()) == {"True": 1, "False": 0}


def test_a_percentage_tolerance_follows_a_corrected_answer(run, tmp_path):
    run([{"id": "a", "question": "Q", "answer": "10", "tolerance": "10%", "prediction_x": "105"}])
    corrected = write_csv(tmp_path / "answers.csv", [{"item_id": "a", "answer": "100"}])
    assert [ai4fire.score(run.folder, answers=file).value[0] for file in (None, corrected)] == [0, 1]


def test_slices_ignore_case_and_blanks_and_go_by_size(run):
    cells = [("North", "10"), ("north ", "2"), ("", "1"), ("South", "2")]
    run([{"question": f"Q{n}", "answer": "a", "zone": zone, "day": day} for n, (zone, day) in enumerate(cells)])
    rows = ai4fire.score(run.folder, by=["zone", "day"])
    slices = rows.dropna(subset="slice")[["slice", "items"]].to_numpy().tolist()
    assert slices == [["North", 2], ["South", 1], ["1", 1], ["2", 2], ["10", 1]]
    assert "Items without 'zone' are in no slice: 1." in rows.attrs["cautions"]["custom"]


def test_prompts_hold_the_grounding_in_one_arm_and_never_the_answer_or_id(run, cli, tmp_path):
    questions = [
        {
            "id": f"secret{n}",
            "question": f"Q{n} {{{{ 7 * 7 }}}}?",
            "answer": "hidden",
            "grounding": f"fact {n}" * (n > 0),
            "note": "aside",
        }
        for n in range(4)
    ]
    with serve(lambda body: "ANSWER: hidden" if "fact" in prompt_of(body) else "ANSWER: other") as server:
        rows = run(questions, "--model", "m", "--endpoint", server.url).json
        prompts = [prompt_of(body) for body in server.requests]
        run(
            [questions[0] | {"id": "new", "question": "New?"}, *reversed(questions)],
            "--model",
            "m",
            "--endpoint",
            server.url,
        )
    assert len(prompts) == 7 and len(server.requests) == 8
    assert all(
        "{{ 7 * 7 }}" in text and not any(word in text for word in ("secret", "hidden", "aside")) for text in prompts
    )
    contrast = row(rows, "accuracy", "m", "grounded", ("m", "bare"))
    assert (contrast["value"], contrast["items"]) == (1, 3)
    (tmp_path / "questions.csv").unlink()
    copy = shutil.copytree(tmp_path / "run", tmp_path / "copy")
    shown = cli("show", copy, "secret2", "--arm", "grounded").out
    assert "fact 2" in shown and 'answered: "hidden"    reference: "hidden"' in shown
    assert ai4fire.show(copy, "secret2").status.tolist() == ["answered"] * 3


def test_without_grounding_there_is_only_the_bare_arm(run):
    questions = [{"question": "Which?", "answer": "oak"}]
    assert {each["arm"] for each in run(questions, "--model", "simulated").json} == {"bare", None}
    assert "has no arm 'grounded'" in run(questions, "--model", "simulated", "--arm", "grounded", code=2).err


@pytest.mark.parametrize(
    ("cells", "best"),
    [
        ([{"answer": answer} for answer in ("Oak", "oak.", "pine", "fir")], 0.5),
        ([{"answer": "B", "options": f"a{n}|b{n}"} for n in range(3)] + [{"answer": "A", "options": "xx|yy"}], 0.75),
        ([{"answer": value, "tolerance": 2} for value in (10, 13, 14, 30)], 0.75),
    ],
)
def test_the_best_constant(run, cells, best):
    rows = run([{"question": f"Q{n}", **each} for n, each in enumerate(cells)]).json
    assert row(rows, "accuracy", "best_constant")["value"] == best


def test_a_vendors_forecasts_need_no_model(run, tmp_path):
    truth, vendor, rule = [10, 20.5, 30, 1400], [11, 19.5, 33, 1300], [12, 25, 20, 1000]
    lines = [f"Q{n};{a};{b};{c}".replace(".", ",") for n, (a, b, c) in enumerate(zip(truth, vendor, rule, strict=True))]
    (source := tmp_path / "saved.csv").write_text(
        "Generated\n\nQuestion;ANSWER;Prediction Acme;baseline_rule\n" + "\n\n".join(lines)
    )
    rows = run(source, "--option", "answer_type=number").json
    assert row(rows, "mae", "Acme", "bare")["value"] == mean_absolute_error(truth, vendor)
    assert row(rows, "rmse", "Acme", "bare")["value"] == pytest.approx(root_mean_squared_error(truth, vendor))
    gap = mean_absolute_error(truth, vendor) - mean_absolute_error(truth, rule)
    assert row(rows, "mae", "Acme", "bare", ("rule", None))["value"] == gap


def test_a_blank_probability_falls_back_to_the_base_rate(run):
    cells = [("yes", "90%"), ("no", "0.2"), ("no", ""), ("YES", "0.3")]
    questions = [
        {"question": f"Q{n}", "answer": answer, "prediction_x": said} for n, (answer, said) in enumerate(cells)
    ]
    found = row(run(questions, "--option", "answer_type=probability").json, "auprc", "x", "bare")
    assert found["value"] == pytest.approx(average_precision_score([1, 0, 0, 1], [0.9, 0.2, 0.5, 0.3]))
    assert (found["answered"], found["fallbacks"]) == (3, 1)


def test_every_format_gives_the_same_items(tmp_path):
    rows = [
        {"id": f"00{n}", "question": f"Q{n}, é?", "answer": answer} for n, answer in enumerate(("None", "NA", "1.5"))
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    book = openpyxl.Workbook()
    for cells in (["Generated questions"], [], list(rows[0]), *(list(each.values()) for each in rows)):
        book.active.append(cells)
    book.save(tmp_path / "q.xlsx")
    write_csv(tmp_path / "q.csv", rows)
    write_csv(tmp_path / "comma.csv", [*rows[:2], rows[2] | {"answer": "1,5"}], delimiter=";")
    for name in ("q.csv", "q.jsonl", "q.xlsx", "comma.csv"):
        items = ai4fire.build("custom", tmp_path / name, tmp_path / f"{name}-items")
        assert items[["item_id", "answer"]].to_numpy().tolist() == [[each["id"], each["answer"]] for each in rows]


def test_images_are_sent_and_not_stored(run, tmp_path):
    PIL.Image.new("RGB", (8, 8), "red").save(tmp_path / "red.bmp")
    with serve(lambda body: "ANSWER: red") as server:
        run([{"question": "Colour?", "answer": "red", "image": "red.bmp"}], "--model", "m", "--endpoint", server.url)
    url = server.requests[0]["messages"][0]["content"][0]["image_url"]["url"]
    assert url.startswith("data:image/png;base64,") and url.encode() not in (tmp_path / "run/run.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"question": "Q", "answr": "a"}], "has no column 'answer'. Did you mean 'answr'?"),
        ([{"question": "Q", "answer": "a", "groundng": "g"}], "Did you mean 'grounding'?"),
        (
            [{"question": "Q", "answer": "a"}, {"question": "R", "answer": ""}],
            "line 3, column 'answer': the cell is empty",
        ),
        ([{"id": "1", "question": q, "answer": "a"} for q in "QR"], "line 3, column 'id': '1' is also the id"),
        ([{"question": "Q", "answer": "elm", "options": "oak|fir"}], "is none of the row's options: oak, fir"),
        ([{"question": "Q", "answer": "1; 5", "options": "1|2"}], "is none of the row's options"),
        ([{"question": "Q", "answer": "#DIV/0!"}], "is a spreadsheet's error"),
        ([{"question": "Q", "answer": "oak", "tolerance": "2"}], "needs an answer that is a plain number"),
        ([{"question": "Q", "answer": "a", "image": "gone.png"}], "gone.png: no such image"),
    ],
)
def test_bad_files_are_named_before_anything_is_sent(run, tmp_path, rows, message):
    with serve(lambda body: "ANSWER: a") as server:
        assert message in run(rows, "--model", "m", "--endpoint", server.url, code=2).err
    assert not server.requests and not (tmp_path / "run").exists()
