"""Names, numbers, dates and yes/no values as people write them. Each function reads one cell."""

import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime, timedelta

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "\u2013", "\u2014", "?"})
YES_NO = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), False),
}

_NUMBER = re.compile(
    r"(?P<sign>[-+(]?) ?[$€£]? ?(?P<digits>-?(?:\d[\d.,]*(?:[ '\u2019]\d{3}[\d.,]*)*|[.,]\d+))"
    r"(?P<exponent>[eE][-+]?\d+)?(?P<after>[-)]?) ?(?P<unit>[^\d]*(?:(?<=m)[23])?)"
)
_GROUPED = {
    ".": re.compile(r"-?(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?"),
    ",": re.compile(r"-?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?"),
}
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:|s|r|rs|(?:|s|nes|rs|ur)day)\.?"
_CLOCK = (
    r"(?:(?: at |[ T,]+)(?P<h>\d{1,2})(?:[:h]?(?P<m>\d{2}))?(?::(?P<s>\d{2})(?:[.,]\d+)?)?"
    r" ?(?:(?P<half>[AP])\.?M\.?|h|hrs)?)?"
)
_ZONE = r" ?(?:Z|UTC|GMT|(?-i:[A-Z]{1,4}T))? ?(?:[-+]\d{1,2}(?::?\d{2})?)?"
_DATE = re.compile(
    rf"(?:{_WEEKDAY},? )?(?P<a>\d{{1,4}})(?P<mark>[-/.]) ?(?P<b>\d{{1,2}})(?P=mark) ?(?P<c>\d{{4}}|\d{{1,2}})"
    rf"(?:,? \(?{_WEEKDAY}\)?)?{_CLOCK}{_ZONE}",
    re.I,
)
_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.I)
YEAR_LAST = r"^(?:[A-Za-z]+\.?,? )?\d{1,2}[-/.] ?\d{1,2}[-/.]"  # the dates whose order is in question
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def fold(name: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def _number_parts(cell: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).replace("\u2212", "-"))


def _digits(parts: re.Match[str]) -> str:
    return re.sub(r"[ '\u2019]", "", parts["digits"])


def decimal_marks(cell: str) -> set[str]:
    """The decimal marks under which the cell is a number: both for `1,234`, one for `1,5`."""
    parts = _number_parts(cell)
    return {mark for mark, pattern in _GROUPED.items() if parts and pattern.fullmatch(_digits(parts))}


def read_number(cell: str, mark: str = ".", units: Mapping[str, float] | None = None) -> float:
    """The cell's number, times its unit's factor; NaN if it is blank. Raises ValueError with the cause."""
    if cell.casefold() in MISSING:
        return math.nan
    parts = _number_parts(cell)
    if not parts or not _GROUPED[mark].fullmatch(digits := _digits(parts)):
        raise ValueError("is not a number")
    signs = parts["sign"].strip("+") + "-" * digits.startswith("-") + parts["after"]
    if signs not in ("", "-", "()"):
        raise ValueError("is not a number")
    factors = {"": 1.0, "$": 1.0, "€": 1.0, "£": 1.0, **(units or {})}
    if (unit := parts["unit"].strip().casefold()) not in factors:
        raise ValueError(f"is not a plain number (the unit '{unit}' is not expected here)")
    value = float(digits.replace("," if mark == "." else ".", "").replace(",", ".") + (parts["exponent"] or ""))
    if math.isinf(value):
        raise ValueError("is too large")
    return (-abs(value) if signs else value) * factors[unit]


def date_orders(cell: str) -> set[bool]:
    """The values of `day_first` that the cell allows: both for `3/4/2020` and for an ISO date."""
    parts = _DATE.fullmatch(cell)
    if not parts or len(parts["a"]) > 2:
        return {True, False}
    if parts["mark"] == "." and int(parts["b"]) <= 12:  # dotted dates start with the day
        return {True}
    return {day_first for day_first, month in ((True, "b"), (False, "a")) if int(parts[month]) <= 12}


def read_date(cell: str, day_first: bool = False) -> datetime | None:
    """The date and clock time as written (a zone is not applied); None if blank. Raises ValueError."""
    if cell.casefold() in MISSING:
        return None
    try:
        if parts := _DATE.fullmatch(cell):
            return _numeric_date(parts, day_first)
        if re.fullmatch(r"(19|20)\d{6}", cell):
            return datetime(int(cell[:4]), int(cell[4:6]), int(cell[6:]))
        if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", cell):
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))
        if _MONTH.search(cell):
            return _worded_date(cell)
    except ValueError, OverflowError:
        pass
    raise ValueError("is not a date; write it as YYYY-MM-DD")


def _numeric_date(parts: re.Match[str], day_first: bool) -> datetime:
    first, second, third = (int(parts[name]) for name in "abc")
    if len(parts["a"]) == 4:
        year, month, day = first, second, third
    else:
        day, month = (first, second) if day_first else (second, first)
        year = third if len(parts["c"]) == 4 else third + (1900 if third >= 69 else 2000)
    hour, minute, seconds = (int(parts[name] or 0) for name in "hms")
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].upper() == "P")
    return datetime(year, month, day, hour, minute, seconds)


def _worded_date(cell: str) -> datetime:
    from dateutil.parser import parse

    # dateutil fills a missing day or year from its default; two defaults expose that.
    readings = {parse(cell, default=datetime(2000 + n, n, n), ignoretz=True, dayfirst=True) for n in (1, 3)}
    if len(readings) > 1:
        raise ValueError(cell)
    return readings.pop()
