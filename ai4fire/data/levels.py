"""A column of danger levels as agencies write it: 0 to 4, 1 to 5, any other range, words, or a continuous index."""

import math
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ai4fire.data import cells
from ai4fire.data.table import Table
from ai4fire.errors import InputError, some

Floats = NDArray[np.float64]

USUAL_LEVELS = 5
MAX_LEVELS = 11
WORD_SCALES = [
    scale.split(", ")
    for scale in (
        "low, moderate, high, very high, extreme",
        "l, m, h, vh, e",
        "very low, low, moderate, high, very high",
        "low, moderate, high, very high, alarm",
        "low, moderate, high, extreme",
        "very low, low, moderate, high, very high, extreme",
        "low, moderate, high, very high, extreme, very extreme",
        "no rating, moderate, high, extreme, catastrophic",
        "low moderate, high, very high, severe, extreme, catastrophic",
        "faible, leger, modere, severe, tres severe",
        "faible, leger, modere, severe, tres severe, extreme",
        "faible, leger, modere, severe, tres severe, exceptionnel",
        "green, yellow, orange, red",
        "i, ii, iii, iv, v",
    )
]
_RANGE = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|\u2013|\.\.|to)\s*(-?\d+(?:\.\d+)?)\s*")
_NUMBERED_WORDS = re.compile(r"(?:level |class )?(\d{1,2})(?: [^\W\d]\D*)?")
_HOW = "State the scale, as in --scale 1-5 or --scale low,moderate,high"


@dataclass(frozen=True)
class Signal:
    level: Floats  # from 0; NaN where none was issued
    labels: list[str]  # what the file calls level 0, 1, ...
    lowest_known: bool = True  # False if the scale may start below the lowest level seen
    stretched: bool = False  # a continuous index, placed by its own lowest and highest values


def read_signal(table: Table, column: str, scale: str | None = None) -> Signal:
    """`scale` is a range such as `1-5`, or the levels from lowest to highest with commas between."""
    if scale is not None and not _RANGE.fullmatch(scale):
        return _listed(table, column, [name.strip() for name in scale.split(",")])
    written = {_plain(cell) for cell in table.arrow(column).unique().to_pylist() if not _blank(cell)}
    if not written:
        raise InputError(f"{table.path}: column '{table.name(column)}' holds no level.")
    worded = [cell for cell in written if re.search(r"[^\W\de]|^e$", cell)]  # 1e-3 is a number
    if worded and all(map(_NUMBERED_WORDS.fullmatch, written)):
        values = table.convert(column, _number_before_words, np.float64)
    elif scale is None and len(worded) == len(written):
        return _listed(table, column, _word_scale(table, column, written))
    else:
        values = table.numbers(column)
    return _in_range(table, column, values, scale) if scale else _inferred(table, column, values)


def unaccented(text: str) -> str:
    """Without case, accents or repeated spaces."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(letter))
    return " ".join("".join(letters).split())


def _plain(cell: str) -> str:
    if re.fullmatch(r"-?\d+([.,]\d+)?", cell):
        return f"{float(cell.replace(',', '.')):g}"
    words = " ".join(re.findall(r"[^\W_]+|[+<>]", unaccented(cell)))
    return "moderate" if words == "medium" else words


def _blank(cell: str) -> bool:
    """In a column of words, "none" is a level."""
    return cell.casefold() in cells.MISSING - {"none"}


def _number_before_words(cell: str) -> float:
    numbered = _NUMBERED_WORDS.fullmatch(_plain(cell))
    return float(numbered[1]) if numbered else math.nan


def _word_scale(table: Table, column: str, written: set[str]) -> list[str]:
    """The known scale that holds these words with the fewest unused levels between them."""
    fitting = [scale for scale in WORD_SCALES if written <= set(scale)]
    if not fitting:
        raise InputError(
            f"{table.path}: column '{table.name(column)}' holds words whose order is not known "
            f"({some(sorted(written), most=8)}). List them from lowest to highest, as in --scale calm,watch,warning."
        )
    return min(fitting, key=lambda scale: np.ptp([scale.index(word) for word in written]))


def _listed(table: Table, column: str, names: list[str]) -> Signal:
    order = {_plain(name): level for level, name in enumerate(names)}
    if not 2 <= len(names) <= MAX_LEVELS or len(order) < len(names) or "" in names:
        raise InputError(f"'{','.join(names)}' is neither a range nor 2 to {MAX_LEVELS} different levels. {_HOW}.")

    def read(cell: str) -> float:
        if _plain(cell) not in order and not _blank(cell):
            raise ValueError(f"is not one of the levels {', '.join(names)}")
        return order.get(_plain(cell), math.nan)

    return Signal(table.convert(column, read, np.float64), names)


def _in_range(table: Table, column: str, values: Floats, scale: str) -> Signal:
    low, high = (float(end) for end in _RANGE.findall(scale)[0])
    if low >= high:
        raise InputError(f"The scale {scale} must rise. If a lower number is worse, list the levels: 5,4,3,2,1.")
    if (outside := (values < low) | (values > high)).any():
        raise table.fault(int(outside.argmax()), column, f"is outside the scale {scale}")
    whole = not (low % 1 or high % 1 or (values % 1 > 0).any())
    return _spread(values, low, high, int(high - low) + 1 if whole and high - low < MAX_LEVELS else USUAL_LEVELS)


def _inferred(table: Table, column: str, values: Floats) -> Signal:
    seen = np.unique(values[~np.isnan(values)])
    low, high, steps, whole = seen[0], seen[-1], np.diff(seen), not (seen % 1).any()
    if whole and low >= 0 and (high <= USUAL_LEVELS or (high < MAX_LEVELS and (steps == 1).all())):
        first = min(low, 1)
        last = max(high, first + USUAL_LEVELS - 1)
        # With neither a 0 nor a 5, the scale may be 0 to 4 or 1 to 5. The monotonic scores are the same in both.
        certain = bool(low == 0 or high >= USUAL_LEVELS)
        return Signal(values - first, [f"{n:g}" for n in np.arange(first, last + 1)], certain)
    few = whole and len(seen) <= MAX_LEVELS
    if few and low >= 0 and len(seen) > 2 and not np.ptp(steps):
        return _spread(values, low, high, len(seen))
    if not whole and low >= 0 and 1 < high <= USUAL_LEVELS - 1:
        return _spread(values, 0, USUAL_LEVELS - 1, USUAL_LEVELS)
    if few or len(seen) == 1 or low < 0 <= seen[1] or steps.max() > (high - low) / 2:
        stray = low if low < 0 else high
        cause = f"stands apart from the other levels. If it means that there is none, empty it. Otherwise: {_HOW}"
        raise table.fault(int((values == stray).argmax()), column, cause)
    spread = _spread(values, low, high, USUAL_LEVELS)
    return Signal(spread.level, spread.labels, stretched=True)


def _spread(values: Floats, low: float, high: float, levels: int) -> Signal:
    level = ((values - low) / (high - low) * (levels - 1)).round(9)
    return Signal(level, [f"{value:.4g}" for value in np.linspace(low, high, levels)])
