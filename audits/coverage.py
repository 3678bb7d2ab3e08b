"""Columns that say nothing: empty, constant, nearly either, or a copy of another."""

from collections.abc import Iterator, Sequence
from functools import partial
from zlib import crc32

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Check, Data, Finding

from .methods.plots import tally

MOSTLY_EMPTY, NEARLY_CONSTANT = 0.9, 0.99
FEWEST = 10


def find(data: Data, fields: Sequence[str] | None = None) -> Iterator[Finding]:
    if data.size < FEWEST:
        return
    seen: dict[int, list[Column]] = {}
    for column in data.columns(fields):
        filled, commonest = int(column.counts.sum()), int(column.counts.max(initial=0))
        alike = seen.setdefault(crc32(column.codes.tobytes()), [])
        twin = next((other for other in alike if _same(column, other)), None)
        alike.append(column)
        if not filled:
            kind, problem = "empty", f"is empty on all {data.size:,} {data.unit}"
        elif filled <= (1 - MOSTLY_EMPTY) * data.size:
            kind, problem = "mostly empty", f"has a value on only {filled:,} of {data.size:,} {data.unit}"
        elif commonest >= NEARLY_CONSTANT * filled:
            kind = "constant" if commonest == filled else "nearly constant"
            value = column.show(int(column.counts.argmax()))[:60]
            problem = f"is {value} on {commonest:,} of the {filled:,} {data.unit} that have a value"
        elif twin:
            kind, problem = "copy", f"equals '{twin.name}' on all {data.size:,} {data.unit}"
        else:
            continue
        counts = {"missing": data.size - filled, "commonest value": commonest, "other values": filled - commonest}
        yield Finding(
            "warning" if kind in ("empty", "copy") else "note",
            column.name,
            f"'{column.name}' {problem}.",
            "Check that it was filled as intended. Do not count it as information that a system had.",
            {"kind": kind, "filled": filled, "distinct": len(column.levels), "of": data.size},
            plot=partial(tally, counts, column.name, data.unit),
        )


def _same(one: Column, other: Column) -> bool:
    return (
        one.kind == other.kind and np.array_equal(one.codes, other.codes) and np.array_equal(one.levels, other.levels)
    )


check = Check(find, always=["table"])
