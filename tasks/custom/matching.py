"""When a stated answer is the reference answer."""

import re
from contextlib import suppress
from datetime import datetime

from ai4fire.data.cells import YES_NO, date_orders, read_date
from ai4fire.scoring.values import free_text, lettered_option, normal, quantity, without_remark, yes_no
from ai4fire.task import Inputs, Item

# A code with leading zeros, such as 007, is text.
_STARTS_AS_NUMBER = re.compile(r"[-+\u2212]?[$€£]?(?!0\d)\.?\d")
_YES_NO_WORDS = ("yes", "no", "true", "false")
_UNIT_SPELLINGS = (
    *("%|percent|per cent", "ha|hectares?", "ac|acres?", "km|kilomet(er|re)s?", "m|met(er|re)s?", "mi|miles?"),
    *("mm|millimet(er|re)s?", "cm|centimet(er|re)s?", "ft|foot|feet", "chains?", "km ?2|sq km", "m ?2|sq m"),
    *("km h|kph", "mph", "m s", "kt|knots?", "kw m", "(degrees )?c(elsius)?", "(degrees )?f(ahrenheit)?"),
    *("min|minutes?", "h|hrs?|hours?", "days?", "people|persons|personnel"),
)
_UNITS = [re.compile(spelling) for spelling in _UNIT_SPELLINGS]


def option_or_text(stated: str, inputs: Inputs) -> str:
    if inputs["options"]:
        return lettered_option(stated, inputs)
    # Where "unknown" is the right answer to some question, it is an answer and no refusal.
    return stated if normal(stated) in inputs["declining_answers"] else free_text(stated, inputs)


def as_number(text: str) -> float | None:
    """A reference answer's number, if that is all it holds but for a known unit."""
    with suppress(ValueError):
        if _STARTS_AS_NUMBER.match(text) and text == without_remark(text):
            value, unit = quantity(text)
            return value if not unit or _unit(unit) else None
    return None


def tolerance(item: Item, reference: float) -> float | None:
    """A percentage is kept as such, so that it follows a corrected answer."""
    given: float | str | None = item.meta.get("tolerance")
    return float(given.rstrip("%")) * abs(reference) / 100 if isinstance(given, str) else given


def within(value: float, reference: float, item: Item) -> bool:
    return abs(value - reference) <= (tolerance(item, reference) or 0) + 1e-12 * abs(reference)


def matches(value: str, item: Item) -> bool:
    answer: str = item.answer
    if item.inputs["options"] or value == answer:
        return value == answer
    # `N` may be north and `1` a count, so one side must say yes or no in full.
    if answer.casefold() in YES_NO and any(normal(each).partition(" ")[0] in _YES_NO_WORDS for each in (answer, value)):
        with suppress(ValueError):
            return yes_no(value, {}) == YES_NO[answer.casefold()]
    if (reference := as_number(answer)) is not None:
        with suppress(ValueError):
            (said, unit), wanted = quantity(value), quantity(answer)[1]
            return within(said, reference, item) and (not unit or not wanted or _unit(unit) is _unit(wanted))
    if (day := _day(answer)) and day == _day(value):
        return True
    return _words(answer) in map(_words, (value, re.sub(r"(?i)^an? (?=\w\w)", "", without_remark(value))))


def _unit(words: str) -> re.Pattern[str] | None:
    return next((unit for unit in _UNITS if unit.fullmatch(normal(words))), None)


def _day(text: str) -> datetime | None:
    """A date with its year, unless it could be day-first or month-first."""
    with suppress(ValueError):
        if len(text) < 40 and re.search(r"\b\d{4}\b", text):
            (day,) = {read_date(text, day_first) for day_first in date_orders(text)}
            return day
    return None


def _words(text: str) -> str:
    return re.sub(r"(?<!\d) | (?!\d)", "", normal(text).removeprefix("the "))
