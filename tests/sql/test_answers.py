"""Replies as models write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ai4fire.scoring.answers import parse
from ai4fire.tasks.sql import task
from ai4fire.tasks.sql.schema import CAUSES, STATES

KINDS = {
    **{kind: {"answer_type": kind, "options": None} for kind in ("integer", "acres", "percent", "string")},
    "categorical": {"answer_type": "categorical", "options": list(CAUSES)},
    "state": {"answer_type": "categorical", "options": list(STATES)},
}


@pytest.mark.parametrize(
    ("kind", "reply", "value"),
    [
        ("integer", "It was 12 in 1992.\n**Answer:** 1,047 records", 1047),
        ("integer", "ANSWER: 480.0", 480),
        ("acres", "ANSWER: 601,674.01 acres.", 601674.01),
        ("percent", "ANSWER: 67.87%", 67.87),
        ("string", "ANSWER: `(GL) MOONSHINE BAY (297)`", "(GL) MOONSHINE BAY (297)"),
        ("string", "ANSWER: 213225", "213225"),
        ("categorical", "ANSWER: natural (lightning)", "Natural"),
        ("categorical", "ANSWER: Missing data/not specified/undetermined", "Missing data/not specified/undetermined"),
        ("state", "ANSWER: or", "OR"),
        ("state", "ANSWER: West Virginia", "WV"),
        ("state", "ANSWER: California (CA)", "CA"),
        ("state", "ANSWER: TX (1,204 records)", "TX"),
    ],
)
def test_a_stated_value_is_read(kind, reply, value):
    assert parse(task.answer, reply, KINDS[kind]) == ("answered", value)


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("state", "It is probably in the west or the south."),
        ("state", "ANSWER: CA or TX"),
        ("state", "ANSWER: CA, TX"),
        ("state", "ANSWER: Texas (CA)"),
        ("integer", "ANSWER: 400 to 500"),
        ("integer", "The records begin in 1992"),
        ("string", "SELECT FIRE_NAME FROM Fires LIMIT 1"),
        ("percent", 'print(f"{share:.2f}")'),
    ],
)
def test_prose_code_and_hedges_are_no_answer(kind, reply):
    assert parse(task.answer, reply, KINDS[kind]) == ("unparsed", None)


@pytest.mark.parametrize("kind", KINDS)
def test_unknown_abstains(kind):
    assert parse(task.answer, "No tool here.\nANSWER: Unknown.", KINDS[kind]) == ("abstained", None)


@given(st.integers(0, 10**7), st.data())
def test_a_reply_cut_anywhere_gives_its_whole_value_or_none(count, data):
    reply = f"Between 2017-2019, 44 were large.\nANSWER: {count:,}\nThat is all."
    cut = reply[: data.draw(st.integers(0, len(reply)))]
    assert parse(task.answer, cut, KINDS["integer"], cut_off=True) in (("answered", count), ("truncated", None))


def test_real_cut_off_prose_and_code_give_no_answer(real):
    lines = (real / "reference" / "sql" / "awkward-replies.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 15
    for row in map(json.loads, lines):
        for cut_off in {False, "cut off" in row["kind"]}:  # the release seldom recorded that a reply was cut
            status, value = parse(task.answer, row["raw"], KINDS[row["answer_type"]], cut_off=cut_off)
            if row["released_abstained"]:
                assert status == "abstained"
            else:
                assert value == (row["released_prediction"] if "ANSWER:" in row["raw"] else None), row["kind"]
