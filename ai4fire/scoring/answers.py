"""Finding the stated answer in a reply, through fences and prose."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ai4fire.models.replies import split_reasoning
from ai4fire.scoring.values import abstains
from ai4fire.task import Answer, Inputs, Status

PARSER_VERSION = 1
LONGEST_ANSWER = 1_000

Reader = Callable[[str, Inputs], Any]

_NAME = r"(?:final )?answer[*_`]{0,3} ?[:\uff1a](?:[*_]{2}(?=\s))?"
# The value may follow a second label or a fence.
_LABEL = rf"{_NAME}(?:[\s*`]{{0,20}}{_NAME})?\s{{0,20}}(?:```\w*\n)?(?P<value>[^\n]*)"
_OWN_LINE = re.compile(rf"(?:^[ \t>#*_`-]{{0,12}}|(?<= )(?<!the )(?<!with )(?=(?-i:ANSWER:))){_LABEL}", re.I | re.M)
_MID_LINE = re.compile(rf"(?<![\w\"']){_LABEL}", re.I)
_PLACEHOLDER = re.compile(r"<(?:value|answer|number|integer|option|bool\w*|your [\w ]+)>(?![^<]+</)|\.\.\.$", re.I)
_PADDING = re.compile(
    r"^the (?:final |correct )?answer is:? |I hope it is correct\.?$|</?(?:value|answer)>|</s>|<\|\w+\|>|\\!|\u2705",
    re.I,
)
_LAST_WORDS = re.compile(r"\b(?:the|my) (?:final |correct )?answer is:? (.+)$|(\\boxed\{.*\})[\s$.\\\])]*$", re.I)
_JSON_VALUE = (
    r"""\s{0,20}(?:"(?P<quoted>(?:[^"\\\n]|\\.)*)"|'(?P<single>[^'\n]*)'|(?P<bare>(?:[^,}\n"'#/]|,(?=\d)|/(?!/))+))"""
)
_BRACE = re.compile(r"""["']\s{0,20}:\s{0,20}(?:\[\s{0,20})?\{|\},\s{0,20}\{|[{}]""")
_EXPLANATION = re.compile(r"\W*(?:reason|explanation|rationale|justification)\w*\W{0,3}:", re.I)
# A call, code, or a sentence about a year.
_NO_LONE_VALUE = re.compile(r"[{}=]|```|\w\(|^\W*(?:19|20)\d\d,? \S+ \S+")
_OPENING_WORD = re.compile(r"\W*(yes|no|true|false)[.!*]*\n(?!.*\b(?:wait|actually|however)\b)", re.I | re.S)
_HEADING = re.compile(r"^[#* ]{0,8}final answer[* ]{0,4}(?=\n)", re.I | re.M)
_BOXED = re.compile(r"\$?\\boxed\{((?:[^{}]|\{[^{}]*\})*+)\}\$?")
_WRAPPERS = re.compile(
    r"\\(?:boxed|text|textbf|mathrm|mathbf)\{(.*)\}|\\[(\[](.*)\\[)\]]|\$++([^$]*)\$++"
    r"|(?!.*\d,\d)(?:\(([^()]*)\)|\[([^][]*)\])"  # [100,120] is a range, not a hundred thousand
    r"|<([^<>]*)>|\"([^\"]*)\"|'(.*)'|\u201c(.*)\u201d|_++(.*[^_])_++"
)


def unwrap(words: str) -> str:
    """Without the Markdown, LaTeX, quotes and full stop around it."""
    words = _BOXED.sub(r"\1", _PADDING.sub("", words))
    while True:
        words = words.replace("**", "").replace("`", "").strip().strip("*").rstrip(".!;, ").strip()
        if not (wrapped := _WRAPPERS.fullmatch(words)):
            return words
        words = wrapped[wrapped.lastindex or 0]


def _answer_line(text: str, cut_off: bool) -> str | None:
    text = _HEADING.sub("ANSWER:", text) if "\n" in text else text
    for pattern in (_OWN_LINE, _MID_LINE):
        if found := [line for line in pattern.finditer(text) if not _PLACEHOLDER.match(line["value"])]:
            last = found[-1]
            whole = not cut_off or last.end() < len(text)
            return unwrap(last["value"]) if whole and len(last["value"]) <= LONGEST_ANSWER else None
    closing = None if cut_off else _LAST_WORDS.search(text.rstrip()[-LONGEST_ANSWER:])
    return unwrap(closing[1] or closing[2]) if closing else None


def _lone_value(text: str, cut_off: bool) -> str | None:
    """A reply of one short line is its own answer, if the reader can make a value of it. So is a first Yes or No."""
    if not cut_off and (word := _OPENING_WORD.match(text)):
        return word[1]
    lone = not cut_off and len(text) <= 80 and "\n" not in text.strip() and not _NO_LONE_VALUE.search(text)
    return unwrap(text) if lone else None


def final_line(read: Reader, *, version: int = 1) -> Answer:
    """The value after the last `ANSWER:`; without one, a closing "the answer is" or `\\boxed{}`."""

    def find(text: str, cut_off: bool) -> str | None:
        stated = _answer_line(text, cut_off)
        return _lone_value(text, cut_off) if stated is None else stated

    return Answer(find, read, version)


def json_field(key: str, read: Reader, *, version: int = 1) -> Answer:
    """The last value given for a JSON key. The object need not be valid or closed; the value must be whole."""
    name = re.escape(key)
    keyed = (
        re.compile(rf'(?<!\\)" ?{name} ?"\s{{0,20}}:{_JSON_VALUE}', re.I),
        re.compile(rf"(?:\{{\s{{0,20}}'?|,\s{{0,20}}'){name}'? ?:{_JSON_VALUE}", re.I),
    )
    labelled = re.compile(rf"^[ \t*'-]{{0,12}}{name}['*]{{0,2}} ?:\*{{0,2}}{_JSON_VALUE}", re.I | re.M)

    def find(text: str, cut_off: bool) -> str | None:
        for pattern in keyed:
            if found := _outermost([field for field in pattern.finditer(text) if _filled(field)], text):
                last = found[-1]
                # More digits may have followed a number that ends an open object.
                open_ended = last["bare"] and not text[last.end() :].strip(",") and not text[-1].isspace()
                if open_ended and re.search(r"\d[.,]?$|\de-?$", text[-4:]) and (cut_off or _left_open(text)):
                    return None
                # A reply that was cut while changing its mind has no last word.
                return None if cut_off and len(set(map(_words, found))) > 1 else _words(last)
        lines = [] if cut_off else [field for field in labelled.finditer(text) if _filled(field)]
        return _answer_line(text, cut_off) or _labelled_value(lines, text) or _lone_value(text, cut_off)

    return Answer(find, read, version)


def _filled(field: re.Match[str]) -> bool:
    return not _PLACEHOLDER.match(_words(field))


def _outermost(fields: list[re.Match[str]], text: str) -> list[re.Match[str]]:
    """A key in an inner object, such as an echo of the input, gives way to one in an outer object."""
    if len(fields) < 2:
        return fields
    opened: list[bool] = []  # for each open brace, whether it is the value of another key
    inner, start = [], 0
    for field in fields:
        end = field.start(field.lastgroup or 0)
        for brace in _BRACE.finditer(text, start, end):
            if brace[0] == "}":
                del opened[-1:]
            elif not brace[0].startswith("}"):  # the next object of a list is as deep as the last
                opened.append(brace[0] != "{" or opened[-1:] == [True])
        inner.append(opened[-1:] == [True])
        start = end
    return [field for field, nested in zip(fields, inner, strict=True) if not nested] or fields


def _labelled_value(lines: list[re.Match[str]], text: str) -> str | None:
    """`key: value` at the start or the end of a reply. Amid prose it may only repeat the prompt."""
    if not lines:
        return None
    last = lines[-1]
    opens = not text[: last.start()].strip() and not last[0].lstrip().startswith(("- ", "* "))
    later = text[last.end() :].split("\n")[1:]
    closes = all(_EXPLANATION.match(line) for line in later if re.search(r"\d", line))
    return _words(last) if opens or closes else None


def _words(field: re.Match[str]) -> str:
    words = field[field.lastgroup or 0]
    if "\\" in words:
        with suppress(ValueError):
            words = json.loads(f'"{words}"').encode(errors="replace").decode()
    words = words.strip()
    return words if _PLACEHOLDER.match(words) else unwrap(words) if len(words) <= LONGEST_ANSWER else ""


def _left_open(text: str) -> bool:
    return text.count("{") > text.count("}") or text.count("```") % 2 == 1


def parse(answer: Answer, text: str, inputs: Inputs, *, cut_off: bool = False) -> tuple[Status, Any]:
    """A reply's status and value. Reasoning is never searched for an answer."""
    text, _ = split_reasoning(text)
    stated = answer.find(text, cut_off)
    if stated:
        with suppress(ValueError):
            return "answered", answer.read(stated, inputs)
    if abstains(stated or "") or (not stated and not cut_off and abstains(text.strip())):
        return "abstained", None
    return "truncated" if cut_off or _left_open(text) else "unparsed", None
