"""Rows with the same inputs: across splits they leak, and with different labels they cannot all be right."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Check, Data, Finding, Severity
from ai4fire.task import Array

from .methods.plots import tally

BEYOND_LUCK = 100  # times the pairs that independent columns would give; real columns are not independent


def find(data: Data) -> Iterator[Finding]:
    if data.items:
        sets, expected = Column.of_values("", data.input_texts).codes, 0.0
    else:
        sets, expected = _same_rows(data)
    sizes = np.bincount(sets).astype(np.int64)
    repeated = sizes[sets] > 1
    if (sizes * (sizes - 1) / 2).sum() <= BEYOND_LUCK * expected:
        return

    def figures(rows: Array) -> dict[str, int]:
        return {"rows": int(rows.sum()), "sets": len(np.unique(sets[rows])), "of": data.size}

    def differing(name: str | None) -> Array:
        column = data.column(name) if name else None
        if column is None:
            return np.zeros(data.size, bool)
        known = column.codes >= 0
        one = np.full(len(sizes), -1)
        one[sets[known]] = column.codes[known]
        return np.asarray(np.bincount(sets, known & (one[sets] != column.codes))[sets] > 0)

    across, at_odds = differing(data.split), differing(data.label)
    plain = repeated & ~across & ~at_odds
    counts = {"unique": ~repeated, "repeated": plain, "across splits": across, "labels differ": at_odds}
    plot = partial(tally, {name: int(rows.sum()) for name, rows in counts.items()}, "inputs", data.unit)
    kinds: tuple[tuple[Severity, Array, str, str, str], ...] = (
        ("hazard", across, "splits", "a row in another split", "Keep each set of copies in one split."),
        ("warning", at_odds, "labels", "another, under a different label", "Settle each label, or leave them out."),
        ("warning", plain, "", "another", "Keep one of each, or make the copies one group."),
    )
    for severity, rows, detail, other, advice in kinds:
        if rows.any():
            yield Finding(
                severity,
                None,
                f"{rows.sum():,} of {data.size:,} {data.unit} have the same inputs as {other}.",
                advice,
                figures(rows),
                rows=np.flatnonzero(rows),
                detail=detail,
                plot=plot,
            )


def _same_rows(data: Data) -> tuple[Array, float]:
    """A number per distinct row, ids aside, and the pairs of equal rows to expect by luck."""
    mixed, agree = np.zeros(data.size, np.uint64), 1.0
    for column in data.columns():
        if _is_id(data, column):
            continue
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ (column.codes + 1).astype(np.uint64)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        counts = np.append(column.counts, data.size - column.counts.sum()).astype(float)
        agree *= (counts * (counts - 1)).sum() / max(1, data.size * (data.size - 1))
    return np.unique(mixed, return_inverse=True)[1], agree * data.size * (data.size - 1) / 2


def _is_id(data: Data, column: Column) -> bool:
    """Unique in the table, or a row number that starts again in each split or label, as each saved file's does."""
    if len(column.levels) == data.size:
        return column.kind == "text" or column.whole
    if not column.whole or (np.diff(column.numbers) == 1).mean() < 0.8:
        return False
    parts = data.columns(name for name in (data.split, data.label) if name)
    places = (column.codes + (part.codes.astype(np.int64) + 1) * (data.size + 1) for part in parts)
    return any(len(np.unique(each)) == data.size for each in places)


check = Check(find, always=["table", "items"])
