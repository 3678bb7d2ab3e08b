"""Text for the terminal. Nothing that a user, data set or model wrote is read as markup or as a control code."""

import re
import sys
from collections.abc import Iterable, Sequence
from math import isnan

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NUMERIC = re.compile(r"[-+$\[<]{0,2}\d|-?$|apart$|unknown$")


def plain(text: object) -> str:
    return _CONTROL.sub(lambda code: repr(code[0])[1:-1], str(text).replace("\r\n", "\n"))


def say(text: object = "") -> None:
    print(plain(text))


def note(text: object) -> None:
    """Progress and warnings go to stderr, so that stdout holds only the result."""
    print(plain(text), file=sys.stderr)


def dollars(amount: float | None) -> str:
    if amount is None or isnan(amount):
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.2g}" if amount >= 1e-4 else "<$0.0001"


def number(value: float | None, *, signed: bool = False) -> str:
    """Three decimals for a score, fewer for a large quantity, a dash for none."""
    if value is None or value != value:
        return "-"
    size = abs(value)
    decimals = 4 if 5e-4 <= size < 2e-3 else 3 if size < 10 else 1 if size < 1000 else 0
    form = ".1e" if 1e-12 < size < 5e-4 or size >= 1e12 else f"z,.{decimals}f"
    return format(value, "+" * signed + form)


def interval(low: float | None, high: float | None) -> str:
    return "-" if low is None or high is None or low != low else f"[{number(low)}, {number(high)}]"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never cut or wrapped: a clipped number is a wrong number."""
    cells = [["" if cell is None else plain(cell).replace("\n", " ") for cell in row] for row in rows]
    columns = list(zip(header, *cells, strict=True))
    widths = [max(map(len, column)) for column in columns]
    pads = [str.rjust if all(map(_NUMERIC.match, column[1:])) else str.ljust for column in columns]
    for row in (header, ["-" * width for width in widths], *cells):
        print("  ".join(pad(cell, width) for cell, pad, width in zip(row, pads, widths, strict=True)).rstrip())
