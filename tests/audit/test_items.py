import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ai4fire
from ai4fire.auditing import audit_items
from ai4fire.data.images import image_path, keep_image
from ai4fire.data.plugins import load_task
from ai4fire.task import Audit, Item, ItemSet


def items(count=30, inputs=lambda n: {}, meta=lambda n: {}, answer=lambda n: f"kind{n % 3}"):
    return [
        Item(f"item-{n}", str(n), {"question": f"Fire {n}?", **inputs(n)}, answer(n), meta(n)) for n in range(count)
    ]


def check(items, *audits, render=lambda item, arm: str(item.inputs)):
    task = replace(load_task("staffing"), audits=audits)
    return {each["key"]: each for each in audit_items(task, ItemSet(items), render, ["bare"])}


def test_plain_items_pass():
    assert not check(items())


@pytest.mark.parametrize(
    ("inputs", "render", "expected"),
    [
        (
            lambda n: {},
            lambda item, arm: f"{item.inputs} {len(item.answer) * item.answer}",
            ("prompt_leak:bare", "hazard"),
        ),
        (
            lambda n: {"a": {"b": f"kind{n % 3}"}},
            lambda item, arm: str(item.inputs),
            ("prompt_leak:a.b:bare", "hazard"),
        ),
        (
            lambda n: {"hint": f"It is KIND{n % 3}."},
            lambda item, arm: str(item.inputs),
            ("prompt_leak:bare:spelled", "warning"),
        ),
        (lambda n: {}, lambda item, arm: item.id, ("prompt_leak:bare:id", "warning")),
    ],
)
def test_a_prompt_that_carries_the_answer(inputs, render, expected):
    assert [(key, each["severity"]) for key, each in check(items(inputs=inputs), render=render).items()] == [expected]


def test_an_unshown_copy_and_a_list_of_options_are_no_leak():
    assert not check(items(inputs=lambda n: {"copy": f"kind{n % 3}"}), render=lambda item, arm: item.inputs["question"])
    assert not check(items(inputs=lambda n: {"options": [f"kind{n}", "other"]}, answer=lambda n: f"kind{n}"))


def test_a_missing_image_flags_its_item():
    frames = [keep_image(b"generated %d" % n) for n in range(30)]
    image_path(frames[4]).unlink()
    found = check(items(inputs=lambda n: {"frames": [frames[n]]}))["media"]
    assert (found["severity"], found["ids"], found["flags_items"]) == ("hazard", ["item-4"], True)


def test_the_same_question_with_two_answers():
    assert check(items(inputs=lambda n: {"question": str(max(n, 1))}))["duplicates:labels"]["ids"] == [
        "item-0",
        "item-1",
    ]


def test_analogues_from_the_day_itself_or_later():
    used = {2: ["2019-01-01", "2020-06-10"], 3: ["2020-06-15T12:00"], 4: []}
    dated = items(meta=lambda n: {"used": used.get(n, ["2020-06-09"]), "day": "2020-06-10"})
    found = check(dated, Audit("future_evidence", {"dates": "used", "before": "day"}))["future_evidence:used"]
    assert (found["ids"], found["evidence"]["most_days_ahead"]) == (["item-2", "item-3"], 5)


def test_labels_at_odds_with_the_measurement():
    hot = items(inputs=lambda n: {"heat": {"max": 10 * n}}, meta=lambda n: {"type": n % 2})
    settings = {"field": "heat.max", "at_least": 210, "answers": ["KIND0"], "where": {"type": [1]}}
    (found,) = check(hot, Audit("label_conflict", settings)).values()
    assert (found["ids"], found["flags_items"]) == (["item-21", "item-27"], True)


def test_clipping_counts_frames_and_flags_only_the_labels_that_rest_on_it():
    peaks = np.random.default_rng(0).uniform(20, 600, 60).round(3)
    settings = {"fields": ["max"], "thresholds": {"max": [200]}, "unit": "frame", "where": {"type": [0]}}

    def framed(frame):
        return items(120, meta=lambda n: {"frame": frame(n), "max": peaks[frame(n)], "type": n % 2})

    assert not check(framed(lambda n: max(n // 2, 10)), Audit("clipping", settings))
    peaks[:6] = 150.1234 + np.arange(6) * 1e-4
    (found,) = check(framed(lambda n: n // 2), Audit("clipping", settings)).values()
    assert (found["severity"], found["ids"]) == ("hazard", [f"item-{n}" for n in range(0, 12, 2)])


def test_one_question_type_with_one_answer():
    typed = items(meta=lambda n: {"type": "ab"[n % 2]}, answer=lambda n: "no" if n % 2 else f"kind{n}")
    assert list(check(typed, Audit("constant_answer", {"by": "type"}))) == ["constant_answer:answer:b"]


def test_a_check_says_when_its_field_is_absent_and_refuses_wrong_settings():
    assert (
        "no item has a value for 'gap'"
        in check(items(), Audit("time_gap", {"field": "gap"}))["time_gap:skipped"]["message"]
    )
    with pytest.raises(ai4fire.InputError, match="time_gap"):
        check(items(), Audit("time_gap", {"feld": "gap"}))


def test_audit_task_tells_the_two_smoke_designs_apart(cli):
    assert [each["severity"] for each in cli("audit", "task", "smoke", "--source", "sample", "--json").json] == ["note"]
    first = ("--option", "design=first", "--out", "smoke.html", "--json")
    found = cli("audit", "task", "smoke", "--source", "sample", *first, code=1).json
    assert {each["check"] for each in found if each["severity"] == "hazard"} == {"caption", "time_gap"}
    assert Path("smoke.html").read_text(encoding="utf-8").count("<img") == 2


def test_a_source_that_gives_no_items_is_still_audited_and_fails_the_gate(cli, tmp_path):
    random = np.random.default_rng(0)
    for number in range(4):
        pixels = random.gamma(2, 30, (60, 80)).astype(np.float32)
        Image.fromarray(pixels.clip(max=150 if number < 2 else None)).save(f"{number}.TIFF")
    found = cli("audit", "task", "aerial", "--source", tmp_path, "--json", code=1).json
    assert [(each["key"], each["ids"]) for each in found] == [
        ("build", []),
        ("clipped_rasters:maximum:150", ["0.TIFF", "1.TIFF"]),
    ]
    cli("audit", "task", "danger", "--source", tmp_path, code=2)
    assert "no such file" in cli("audit", "task", "danger", "--source", "nowhere", code=2).err


def test_a_third_party_check_runs_and_the_checks_before_a_run_load_nothing_heavy(tmp_path):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ai4fire.audits]\nmine = mine:check\n")
    Path("mine.py").write_text(
        "from ai4fire.auditing.contract import Check, Finding\n"
        "def find(data: ImportedOnlyForTypeChecking): return [Finding('note', None, 'Seen.', 'Nothing.', rows=[1])]\n"
        "check = Check(find, always=['items'])\n"
    )
    script = """
import sys
from ai4fire.auditing import audit_items
from ai4fire.data.plugins import load_task
from ai4fire.task import Item, ItemSet
items = [Item(f"q{n}", str(n), {"x": n}, n * 7 % 5) for n in range(20)]
found = audit_items(load_task("custom"), ItemSet(items), lambda *_: "")
print([each["ids"] for each in found if each["check"] == "mine"])
print({"duckdb", "matplotlib", "pandas", "PIL", "pyarrow", "scipy", "sklearn"} & set(sys.modules))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["[['q1']]", "set()"]
