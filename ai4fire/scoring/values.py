"""Readers that turn the words of an answer into a value. Each raises ValueError rather than guess."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from math import inf, isfinite
from string import ascii_uppercase

from ai4fire.data import cells
from ai4fire.task import Inputs

_ABSTENTION = re.compile(
    r"(unfortunately,? |as an ai[\w ]{0,20}, )?(i('m| am)? |it('s| is) |there('s| is) )?"
    r"(unknown|unsure|uncertain|unclear|undetermined|indeterminate|n/a|null|no idea"
    r"|not (sure|known|available|enough \w+)|insufficient \w+|(do not|don'?t) (know|have (enough|sufficient|access))"
    r"|sorry|apologi[sz]e|refuse|(must )?decline to|(cannot|can'?t|can not|unable to|not able to|won'?t|will not"
    r"|impossible to|not possible to) (be )?(\w+ly )?"
    r"(determine|tell|say|answer|help|assist|provide|know|predict|forecast|estimate|give|make|comply|see|view)\w*)\b"
)
_HEDGE = re.compile(r"^(?:about|approximately|approx\.?|around|roughly|~|≈)\s*", re.I)
# Words after a number that change it or offer another.
_NOT_A_UNIT = re.compile(
    r"(?i:\b(or|to|and|hundreds?|thousands?|(m|b|tr)illion\w*|millones|mil|lakh|crore|dozen|k|bn|mn|plus|minus|times"
    r"|more|less|least|most|below|pi|squared|is (?:not|wrong|incorrect))\b)"
    r"|^(m|\s*[MB])\b(?!/)|[百千万亿億]|[-+*/=^]$"
)
_MULTIPLES = {"thousand": 3, "million": 6, "billion": 9}
_MULTIPLE = re.compile(rf"^\s*({'|'.join(_MULTIPLES)})\b", re.I)
# What takes back a leading yes, or a leading no.
_RETRACTION = {True: re.compile(r"\bno ?(?:[,.;:!)]|$)"), False: re.compile(r"\byes\b")}
_SEES_NOTHING = re.compile(r" see(?! (?:the|an|any|your) (?:image|picture|frame|photo))")
_NUMBER_THEN_WORDS = re.compile(r"(.*?\d)(\s*(?:[%°]|[^\W\d_])\D*(?:(?<=m)[23]|(?<=m\^)[23])?)?")
_REMARK = re.compile(r"\s+\((?!or\b|in (?:thousand|million)).*\)$|\.\s+\D.*$")
_NEGATIONS = frozenset({"not", "no", "never", "neither", "nor", "isn't", "or", "either", "except", "without"})
_LETTER = re.compile(r"(?:(?i:option|choice)\s+)?\(?([A-Za-z])(?:[).:,]+(?:\s+(.*))?|\s+[-\u2013(]\s*(.*?)\)?)?")
_SECOND_LETTER = re.compile(r"(?:^|\b(?:or|and) )\(?[A-Z](?:[).,]|$)")
_CLAUSE_END = re.compile(r"[;(]|[,:](?!\d)|\.\s|\s[-\u2013\u2014]\s")
_TOKEN = re.compile(
    r"[<>]=?|(?:(?<!\w)-)?(?:(?<![\w.])\.)?\d+(?:[-.,:/]\d+)*|(?<!\w)[^\W\d_]{1,2}[-#](?!\S)|[^\W\d_]+(?:'t)?|\S"
)
_SPELLING = {0x2013: "-", 0x2212: "-", 0x2019: "'", 0x2264: "<=", 0x2265: ">=", **dict.fromkeys(range(0x300, 0x330))}


def abstains(words: str) -> bool:
    return bool(_ABSTENTION.match(words.casefold().replace("\u2019", "'")))


@lru_cache(maxsize=2**14)
def normal(words: str) -> str:
    """Text for matching: case, accents, spacing and punctuation go; signs that carry meaning (`<2%`, `A-`) stay."""
    text = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", words.casefold()).translate(_SPELLING)).lower()
    text = re.sub(r"(?<=\d) ?(?:-|to) ?(?=\d)", "-", text)
    return " ".join(filter(None, map(_token, _TOKEN.findall(text)))) or text


def _token(token: str) -> str:
    """A number in one spelling. Marks stay, since they are the vowels of many scripts."""
    if len(token) < 17 and re.search("[.,]", token) and (marks := cells.decimal_marks(token)):
        return f"{cells.read_number(token, max(marks)):.15g}"
    kept = len(token) > 1 or token in "<>%+\u2260" or unicodedata.category(token)[0] in "LMN"
    return token.replace(",", " ") if kept else ""


def without_remark(stated: str) -> str:
    return _REMARK.sub("", stated)


def quantity(stated: str) -> tuple[float, str]:
    """One number, and the words after it."""
    parts = _NUMBER_THEN_WORDS.fullmatch(without_remark(_HEDGE.sub("", stated.replace("\\", ""))))
    if not parts or _NOT_A_UNIT.search(unit := _MULTIPLE.sub("", parts[2] or "")):
        raise ValueError("is not one number")
    digits = parts[1].replace("{,}", ",")
    if multiple := _MULTIPLE.match(parts[2] or ""):
        digits += f"e{_MULTIPLES[multiple[1].lower()]}"
    return cells.read_number(digits, "," if cells.decimal_marks(digits) == {","} else "."), unit.strip()


def number(low: float = -inf, high: float = inf, *, whole: bool = False) -> Callable[[str, Inputs], float]:
    """One number in a range, with thousands commas or a unit. A range of numbers or a sum is none."""

    def read(stated: str, _: Inputs) -> float:
        value = float(stated) if stated.isascii() and stated.isdigit() else quantity(stated)[0]
        if not (isfinite(value) and low <= value <= high) or abs(value) > 1e100 or (whole and value % 1):
            raise ValueError(f"is not a {'whole ' * whole}number from {low:g} to {high:g}")
        return value

    return read


def probability(stated: str, _: Inputs) -> float:
    """From 0 to 1, or a percentage that says so. A bare 85 is none."""
    value, unit = quantity(stated)
    if unit.casefold().startswith(("%", "percent", "per cent")):
        value = round(value / 100, 15)
    if not 0 <= value <= 1:
        raise ValueError("is not a probability from 0 to 1")
    return value


def yes_no(stated: str, _: Inputs) -> bool:
    word, *rest = (part.strip().casefold() for part in re.split(r"[,;:(]|\.\s|\s-", stated, maxsplit=1))
    # "No, I cannot tell" declines; "No, I cannot see any" answers.
    if word not in cells.YES_NO or any(abstains(part) and not _SEES_NOTHING.search(part) for part in rest):
        raise ValueError("is not yes or no")
    if any(map(_RETRACTION[cells.YES_NO[word]].search, rest)):
        raise ValueError("says both yes and no")
    return cells.YES_NO[word]


def free_text(stated: str, _: Inputs) -> str:
    first, *rest = stated.split()
    if abstains(stated) and not (len(rest) == 1 and abstains(first)):  # "Sorry Creek" is a name
        raise ValueError("declines to answer")
    return stated


def letters_for(options: Sequence[str]) -> str:
    """The letters that label these options in a prompt; none if an option could be taken for a label."""
    clash = len(options) > len(ascii_uppercase) or any(len(option) == 1 and option.isalpha() for option in options)
    return "" if clash else ascii_uppercase[: len(options)]


def _equal(stated: str, options: Sequence[str]) -> str | None:
    equal = [stated] if stated in options else [name for name in options if normal(name) == normal(stated)]
    return equal[0] if len(equal) == 1 else None


def option(stated: str, inputs: Inputs) -> str:
    """One of `inputs["options"]`, by whole words: "Not sure" is not "No", and "10" is not "0"."""
    options: Sequence[str] = inputs["options"]
    if equal := _equal(stated, options):
        return equal
    with suppress(ValueError):
        if equal := _equal(f"{quantity(stated)[0]:.15g}", options):
            return equal
    said, lead = normal(stated), normal(_CLAUSE_END.split(stated)[0])
    if lead in ("yes", "no"):
        yes_no(stated, inputs)  # refuses "No, I cannot tell"
    # A short option is also an everyday word ("No", "IN", "A"), so it counts only where it stands alone.
    named = [
        name
        for name in options
        if normal(name) == lead or (len(name) > 4 and f" {normal(name)} " in f" {said} " and not abstains(stated))
    ]
    widest = [name for name in named if not any(f" {normal(name)} " in f" {normal(n)} " for n in named if n != name)]
    if len(widest) == 1:
        rest = f" {said} ".replace(f" {normal(widest[0])} ", " ", 1).strip()
        negated = normal(widest[0]) != lead and _NEGATIONS & set(rest.split())
        if not negated and not any(normal(name) == rest.removeprefix("or ") for name in options):
            return widest[0]
    raise ValueError("is not one of the options")


def lettered_option(stated: str, inputs: Inputs, *, exact: bool = False) -> str:
    """An option by its text, its letter, or both if they agree. With `exact`, other words around it are a fault."""
    options: Sequence[str] = inputs["options"]
    parts = None if stated in options else _LETTER.fullmatch(stated)
    if parts and (index := letters_for(options).find(parts[1].upper())) >= 0:
        words = parts[2] or parts[3] or ""
        named = _equal(words, options) or _equal(_CLAUSE_END.split(words)[0], options)
        if named not in (None, options[index]) or (named is None and _SECOND_LETTER.search(words)):
            raise ValueError("names two options")
        return options[index]
    if exact and not _equal(stated, options):
        raise ValueError("is not one of the options")
    labelled = (
        name for letter, name in zip(letters_for(options), options, strict=False) if stated == f"{letter} {name}"
    )
    return _equal(stated, options) or next(labelled, None) or option(stated, inputs)
