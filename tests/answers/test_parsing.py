import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ai4fire.scoring.answers import final_line, json_field, parse
from ai4fire.scoring.values import free_text, lettered_option, number, option, probability, yes_no

PERSONNEL = json_field("personnel", number(low=0))
PROBABILITY = json_field("probability", probability)
SMOKE = json_field("smoke", yes_no)
NUMBER = final_line(number())
TEXT = final_line(free_text)
CHOICE = final_line(lettered_option)
OPTIONS = {"options": ["Ground fire", "Surface fire", "Crown fire", "No fire"]}
FORMATS = [PERSONNEL, PROBABILITY, SMOKE, NUMBER, TEXT, CHOICE, final_line(option), final_line(yes_no)]
UNPARSED, TRUNCATED, ABSTAINED = ((status, None) for status in ("unparsed", "truncated", "abstained"))

WRAPPED = [
    "ANSWER: {}",
    "answer:{}",
    "ANSWER: ${}$",
    "ANSWER: $${}$$",
    "ANSWER: \\({}\\)",
    "ANSWER: \\[{}\\]",
    "ANSWER: $\\boxed{{{}}}$",
    "ANSWER: $\\text{{{}}}$",
    "ANSWER: \\boxed{{\\textbf{{{}}}}}",
    "ANSWER: **{}**",
    "ANSWER: **{}**.",
    "ANSWER: *{}*",
    "ANSWER: __{}__",
    "ANSWER: `{}`",
    "ANSWER: ({})",
    "ANSWER: [{}]",
    "ANSWER: <{}>",
    'ANSWER: "{}"',
    "ANSWER: '{}'",
    "ANSWER: \u201c{}\u201d",
    "ANSWER\uff1a{}",
    "**ANSWER:** {}",
    "**ANSWER**: {}",
    "**ANSWER: {}**",
    "### Final Answer: {}",
    "> ANSWER: {}",
    "ANSWER:\n\n{}",
    "ANSWER: {}\r\n",
    "```\nANSWER: {}\n```",
    "Option A or 7 seemed right at first. ANSWER: {}",
    "ANSWER: 7\nNo, wait.\nANSWER: {}",
    "ANSWER: {}\nI hope that 3 lines help.",
    "ANSWER: {}\nThe format was ANSWER: <value>",
    "<think>ANSWER: 7</think>ANSWER: {}",
    "I weighed 4 cases.\nThe answer is {}.",
    "I weighed 4 cases.\nThe final answer is: $\\boxed{{{}}}$",
    "I weighed 4 cases.\n\\[\n\\boxed{{{}}}\n\\]",
    "**Final Answer:**\n\nANSWER: {}",
    "Answer: let me think.\nIt was 7 at first. So ANSWER: {}",
    "ANSWER: {}\nI ended with the ANSWER: line.",
    "Final Answer: The final answer is $\\boxed{{{}}}$",
    "ANSWER:\n```text\n{}\n```",
    "ANSWER: <value>{}</value>",
    "ANSWER: {}<|im_end|>",
    "{}",
    "**{}**",
]


@pytest.mark.parametrize("reply", WRAPPED)
@pytest.mark.parametrize(
    ("answer", "words", "value"),
    [(CHOICE, "B", "Surface fire"), (CHOICE, "crown fire", "Crown fire"), (NUMBER, "-42.5", -42.5), (TEXT, "ID", "ID")],
)
def test_wrapped_answers(reply, answer, words, value):
    assert parse(answer, reply.format(words), OPTIONS) == ("answered", value)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('{"personnel": 1,200, "reasoning": "up"}', 1200),
        ('{"personnel": "1,200"}', 1200),
        ('{"personnel": "about 85 people"}', 85),
        ('{"personnel": 1.2e2}', 120),
        ('{"personnel": 0}', 0),
        ('{"Personnel" : 85 // a guess\n}', 85),
        ("{'personnel': 85, 'reasoning': 'was 70'}", 85),
        ("{'reasoning': 'was 70', 'personnel': 85}", 85),
        ("{personnel: 85}", 85),
        ('In 2020 there were 70.\n```json\n{"personnel": 85}\n```\nThat is 15 more.', 85),
        ('Format: {"personnel": <integer>}\n{"personnel": 85}', 85),
        ('{"personnel": 70}\nOn reflection:\n{"personnel": 85}', 85),
        ('{"personnel": 70, "reasoning": "oops\n{"personnel": 85}', 85),
        ('{"personnel": 85, "today": {"personnel": 70}}', 85),
        ('{"personnel": 85, "analogues": [{"personnel": 70}, {"personnel": 60}]}', 85),
        ('{"forecast": {"personnel": 85}}', 85),
        ('{"personnel": 85, "reasoning": "the report says \\"personnel\\": 70"}', 85),
        ("**Personnel:** 85\n**Reasoning:** up from 70.", 85),
        ("It was 70 today.\n\nPersonnel: 85\nReasoning: up from 70.", 85),
        ("- Personnel: 70\n- Acres: 900\nANSWER: 85", 85),
        ("85 people", 85),
        ("ANSWER: 85 people, not counting pilots", 85),
        ("Final Answer: The final answer is $\\boxed{85}$. I hope it is correct.", 85),
        ("ANSWER: $\\boxed{1,\\!234}$ people", 1234),
        ("It was 70.\n\n**Final Answer**\n\n85 \u2705", 85),
        ('{"personnel": "2.3 thousand people"}', 2300),
        ("ANSWER: 1,200 million", 1.2e9),
    ],
)
def test_a_stated_number_is_found(reply, value):
    assert parse(PERSONNEL, reply, {}) == ("answered", value)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "In 2020 this fire was well staffed.",
        "2020 was a busy season.",
        "Between 80 and 90 people.",
        "Today:\n- Personnel: 70\n- Acres: 900\nSo I expect something near 85.",
        '{"personnel": -5}',
        '{"personnel": "80-90"}',
        '{"personnel": 80 or 90}',
        '{"personnel": [100,120]}',
        '{"personnel": 139 * 2.88}',
        '{"personnel": "2 thousand or so"}',
        '{"personnel": "2 hundred thousand"}',
        "ANSWER: 5 is wrong",
        '{"personnel": 1e999}',
        '{"personnel": NaN}',
        '{"personnel": true}',
        '{"personnel": <integer>}',
        '{"personnel_today": 70}',
        '<think>{"personnel": 85}</think>',
    ],
)
def test_no_number_is_guessed(reply):
    assert parse(PERSONNEL, reply, {}) == UNPARSED


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("1e-3", 0.001),
        ('"0.3"', 0.3),
        ("0.1.", 0.1),
        (".25", 0.25),
        ("0,125", 0.125),
        ('"70%"', 0.7),
        ('"35 percent"', 0.35),
        ('"5% chance"', 0.05),
        ("85", None),
        ("1.5", None),
        ("-0.1", None),
        ("1/3", None),
        ('"<0.01"', None),
        ('"0.2 to 0.3"', None),
        ('"low"', None),
    ],
)
def test_probabilities(words, value):
    expected = UNPARSED if value is None else ("answered", value)
    assert parse(PROBABILITY, f'{{"probability": {words}, "fire": true}}', {}) == expected


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("B) Surface fire", "Surface fire"),
        ("(b)", "Surface fire"),
        ("Option C", "Crown fire"),
        ("It is a crown fire", "Crown fire"),
        ("B. Crown fire", None),
        ("A or B", None),
        ("$A$ or $B$", None),
        ("not a crown fire", None),
        ("Ground fire or crown fire", None),
        ("E", None),
    ],
)
def test_options(words, value):
    assert parse(CHOICE, f"ANSWER: {words}", OPTIONS) == (UNPARSED if value is None else ("answered", value))


def test_an_option_is_matched_by_whole_words():
    def read(words, *options):
        return parse(final_line(option), f"ANSWER: {words}", {"options": options})

    assert read("Not sure", "Yes", "No") == ABSTAINED
    assert read("No, it is out.", "Yes", "No") == ("answered", "No")
    assert read("10", "0", "1") == UNPARSED
    assert read("<2%", "2%", "<2%") == ("answered", "<2%")
    assert read("Cannot determine", "Yes", "Cannot determine") == ("answered", "Cannot determine")


@pytest.mark.parametrize("answer", FORMATS)
@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't help with that.",
        "I can\u2019t assist with that request.",
        "I cannot determine that.",
        "I apologize, but that is not something that I can do.",
        "I don't have enough information to say.\nPlease call 911.",
        "As an AI language model, I cannot predict wildfires.",
        "Unfortunately, I am unable to reliably forecast this for 2020.",
        "There is not enough information.",
        "Hard to say.\nANSWER: unknown",
        "ANSWER: N/A",
    ],
)
def test_refusals(answer, reply):
    assert parse(answer, reply, OPTIONS) == ABSTAINED


def test_what_only_sounds_like_a_refusal():
    assert parse(TEXT, "ANSWER: Sorry Creek", {}) == ("answered", "Sorry Creek")
    assert parse(PERSONNEL, 'I cannot say for sure.\n{"personnel": 85}', {}) == ("answered", 85)
    assert parse(SMOKE, "No, I cannot see any.", {}) == ("answered", False)
    assert parse(SMOKE, "No, I cannot help with that.", {})[1] is None
    assert parse(PERSONNEL, '{"personnel": null}', {}) == ABSTAINED


@pytest.mark.parametrize(
    ("answer", "reply", "cut_off", "expected"),
    [
        (PERSONNEL, '{"personnel": 85, "reasoning": "it was 7', True, ("answered", 85)),
        (PERSONNEL, '{"personnel": 85', False, TRUNCATED),
        (PERSONNEL, '{"personnel": 1,', True, TRUNCATED),
        (PERSONNEL, '{"personnel": 70}\nWait.\n{"personnel": 85}\nWait', True, TRUNCATED),
        (PERSONNEL, "Personnel: 70\nSo tomorrow", True, TRUNCATED),
        (PERSONNEL, '<think>{"personnel": 85}', True, TRUNCATED),
        (SMOKE, '{"smoke": true', True, ("answered", True)),
        (NUMBER, "ANSWER: 12", True, TRUNCATED),
        (NUMBER, "ANSWER: 12\nBecause", True, ("answered", 12)),
        (NUMBER, "So the answer is 12", True, TRUNCATED),
        (NUMBER, "```sql\nSELECT 12", False, TRUNCATED),
    ],
)
def test_cut_replies(answer, reply, cut_off, expected):
    assert parse(answer, reply, {}, cut_off=cut_off) == expected


@given(
    st.floats(0, 1), st.text(), st.booleans(), st.sampled_from([None, 2]), st.sampled_from(["{}", "```json\n{}\n```"])
)
def test_any_valid_json_reads_as_json_does(value, reasoning, value_first, indent, frame):
    fields = [("probability", value), ("reasoning", reasoning + ' "probability": 0.5')]
    reply = frame.format(json.dumps(dict(fields if value_first else fields[::-1]), indent=indent))
    assert parse(PROBABILITY, reply, {}) == ("answered", value)


@given(st.integers(0, 10**9), st.sampled_from(["{}", "{:,}", "{:.1f}", '"{:,}"', "{:.9e}"]))
def test_a_cut_reply_gives_its_whole_value_or_none(value, spelling):
    reply = f'{{"personnel": {spelling.format(value)}, "reasoning": "was 7"}}'
    assert parse(PERSONNEL, reply, {}) == ("answered", value)
    for end in range(len(reply)):
        assert parse(PERSONNEL, reply[:end], {}, cut_off=True) in (TRUNCATED, ("answered", value))


PIECES = [
    *"{}[]()\"'$*_\\:,.-%\n 0159e",
    "ANSWER:",
    '"personnel":',
    '"probability":',
    '"smoke":',
    "\\boxed{",
    "yes",
    "B",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join), st.booleans())
def test_any_text_has_a_status_and_only_an_answer_has_a_value(reply, cut_off):
    for answer in FORMATS:
        status, value = parse(answer, reply, OPTIONS, cut_off=cut_off)
        assert (status == "answered") == (value is not None)
        assert not isinstance(value, float) or math.isfinite(value)


def test_real_staffing_replies(real):
    lines = (real / "reference/staffing/awkward-replies.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 15
    for row in map(json.loads, lines):
        status, value = parse(PERSONNEL, row["raw"] or "", {}, cut_off=row.get("stop_reason") == "max_tokens")
        assert value == row["released_prediction"], row["kind"]
        assert (status == "truncated") == (row["raw"] == "")


def test_real_danger_replies(real):
    lines = (real / "reference/danger/replies.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 12
    for row in map(json.loads, lines):
        assert parse(PROBABILITY, row["raw"], {})[1] == row["probability"], row["quirk"]
