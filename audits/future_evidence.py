"""Evidence from the future: an analogue or a record that is not earlier than the item that it informs."""

from collections.abc import Iterator
from datetime import date
from functools import partial

from ai4fire.auditing.contract import Check, Data, Finding, Inapplicable

from .methods.plots import tally


def find(data: Data, dates: str, before: str) -> Iterator[Finding]:
    ahead = {}
    for row, (used, limit) in enumerate(zip(data.values(dates), data.values(before), strict=True)):
        if used and limit:
            ahead[row] = (max(map(_day, used if isinstance(used, list | tuple) else [used])) - _day(limit)).days
    if not ahead:
        raise Inapplicable(f"no item has both '{dates}' and '{before}'")
    if rows := [row for row, days in ahead.items() if days >= 0]:
        yield Finding(
            "hazard",
            dates,
            f"{len(rows):,} of {len(ahead):,} {data.unit} use '{dates}' on or after their '{before}', "
            f"by up to {max(ahead.values()):,} days.",
            "Retrieve only what was complete before the day of the forecast.",
            {"count": len(rows), "of": len(ahead), "most_days_ahead": max(ahead.values())},
            rows=rows,
            flags_items=True,
            plot=partial(tally, {"earlier": len(ahead) - len(rows), "not earlier": len(rows)}, dates, data.unit),
        )


def _day(value: object) -> date:
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        raise Inapplicable(f"{str(value)[:40]!r} is not a date written YYYY-MM-DD") from None


check = Check(find)
