"""Values piled up at a ceiling or a floor, even one inside the column's range, and codes that stand for no value."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Check, Data, Finding, Severity
from ai4fire.task import Array

from .methods.piles import Pile, piles, sentinels
from .methods.plots import distribution

SMALL_COUNT = 20  # whole numbers up to this pile up by nature


def find(
    data: Data,
    fields: Sequence[str] | None = None,
    thresholds: Mapping[str, Sequence[float]] | None = None,
    unit: str | None = None,
    tolerance: float | None = None,
    where: Mapping[str, Sequence[Any]] | None = None,
) -> Iterator[Finding]:
    """`unit` names what one measurement belongs to; `where`, the rows whose labels rest on the thresholds."""
    relying = data.where(where or {})
    cuts = {column.name: sorted(values) for name, values in (thresholds or {}).items() if (column := data.column(name))}
    units = data.need(unit).codes + 1 if unit else data.groups
    columns = [data.need(name) for name in fields] if fields else data.columns([*data.inputs, data.label or ""])
    for column in columns:
        if column.kind != "number":
            continue
        counts = _measurements(column, units)
        codes = sentinels(column.levels, counts)
        yield from (_sentinel(data, column, code, cuts.get(column.name, ())) for code in codes)
        real = np.delete(np.arange(len(column.levels)), codes)
        found = piles(column.levels[real], counts[real], tolerance)
        for pile in found:
            if not (column.whole and 0 <= column.levels[real[pile.first]] <= _natural_start(column)):
                for finding in _clipped(data, column, real, pile, found, cuts.get(column.name, ())):
                    rows = np.asarray(finding.rows)
                    yield replace(finding, rows=rows[relying[rows]]) if finding.flags_items else finding


def _natural_start(column: Column) -> int:
    return SMALL_COUNT if column.levels[0] in (0, 1) else 1


def _measurements(column: Column, units: Array) -> Array:
    """Rows per level, with a value that is merely carried along a group or down adjacent rows counted once."""
    present = column.codes >= 0
    codes, units = column.codes[present], units[present]
    last = np.full(units.max(initial=0) + 1, -1, np.int32)
    last[units] = codes
    if (last[units] == codes).mean() >= 0.95 if len(codes) else False:
        return np.bincount(last[last >= 0], minlength=len(column.levels)).clip(1)
    steps = np.diff(codes, prepend=-1)
    in_order = (steps[1:] >= 0).all() or (steps[1:] <= 0).all()
    if not in_order and (steps == 0).mean() > 0.5 + np.square(column.counts / len(codes)).sum():
        return np.bincount(codes[steps != 0], minlength=len(column.levels))
    return column.counts


def _sentinel(data: Data, column: Column, code: int, cuts: Sequence[float]) -> Finding:
    value, rows = float(column.levels[code]), np.flatnonzero(column.codes == code)
    middle = float(column.levels[np.searchsorted(column.counts.cumsum(), column.counts.sum() / 2)])
    crossed = [cut for cut in cuts if min(value, middle) < cut <= max(value, middle)]
    message = f"'{column.name}' is {value:g} on {len(rows):,} {data.unit}, which reads like a code for a missing value."
    return Finding(
        "hazard" if crossed else "warning",
        column.name,
        message + (f" It lies across the label threshold {_listed(crossed)} from the median." if crossed else ""),
        "Turn the code into a missing value before any mean, rule or prompt uses it.",
        {"kind": "sentinel", "value": value, "count": len(rows), "median": middle, "thresholds_crossed": crossed},
        rows=rows,
        detail=f"{value:g}",
        flags_items=bool(crossed),
        plot=partial(distribution, column, {f"at {value:g}": rows, "the rest": column.codes != code}),
    )


def _clipped(
    data: Data, column: Column, real: Array, pile: Pile, every: Sequence[Pile], cuts: Sequence[float]
) -> Iterator[Finding]:
    levels, loose = column.levels[real], column.counts[real].copy()
    code = real[pile.first + loose[pile.first : pile.last + 1].argmax()]
    value, shown = float(column.levels[code]), column.show(code)
    for other in every:
        loose[other.first : other.last + 1] = 0
    top, bottom = pile.last == len(levels) - 1, pile.first == 0
    if not (levels[: pile.first] != 0).any() and 0 < value <= np.diff(levels[:SMALL_COUNT]).max() * 1.001:
        return  # the smallest amount that the rounding can record
    stops_short = not top and any(value < cut <= levels[pile.last + 1] for cut in cuts)
    ceiling = top or stops_short or loose[: pile.first].sum() > 0.1 * loose.sum()
    side = "ceiling" if ceiling else "floor"
    kind = side if (top if ceiling else bottom) else f"hidden {side}"
    crossed = [cut for cut in cuts if (value < cut if ceiling else value >= cut)]
    piled = (column.codes >= real[pile.first]) & (column.codes <= real[pile.last])
    count = int(piled.sum())
    message = (
        f"{count:,} of {column.counts.sum():,} {data.unit} have '{column.name}' at {shown}, where values nearby occur "
        f"{'once' if pile.neighbours == 1 else f'about {pile.neighbours:,} times'}: a {kind}"
    )
    if kind != side:
        message += f", since the column runs from {column.spell(levels[0])} to {column.spell(levels[-1])}"
    if crossed:
        message += f". It falls {'under' if ceiling else 'at or over'} the label threshold {_listed(crossed)}, "
        message += "so labels made from it may be wrong"
    elif cuts:
        message += ". It crosses no label threshold"
    bounded = top and levels[0] >= 0 and value in (1, 100)
    severity: Severity = "hazard" if crossed else "note" if bounded else "warning"
    yield Finding(
        severity,
        column.name,
        message + (". That is natural if it is a share." if bounded else "."),
        f"Read these as '{'at least' if ceiling else 'at most'} {shown}'. Relabel or leave out what depends on more.",
        {"kind": kind, "value": value, "count": count, "nearby_count": pile.neighbours, "thresholds_crossed": crossed},
        rows=np.flatnonzero(piled),
        detail=shown,
        flags_items=bool(crossed),
        plot=partial(
            distribution,
            column,
            {f"at {shown}": piled, "the rest": ~piled},
            {f"threshold {cut:g}": cut for cut in cuts},
        ),
    )


def _listed(cuts: Sequence[float]) -> str:
    return " and ".join(f"{cut:g}" for cut in cuts)


check = Check(find, always=["table"])
