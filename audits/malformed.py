"""Cells that are not of their column's kind, and rows without a label, group or split."""

from collections.abc import Iterator

import numpy as np

from ai4fire.auditing.contract import Check, Data, Finding
from ai4fire.errors import some


def find(data: Data) -> Iterator[Finding]:
    for column in data.columns([*data.inputs, data.label or ""]):
        if column.unreadable:
            cells = list(dict.fromkeys(cell[:40] for cell in column.unreadable.values()))
            yield Finding(
                "warning",
                column.name,
                f"'{column.name}' holds {column.kind}s, but not in {len(column.unreadable):,} of {data.size:,} rows: "
                f"{some(map(repr, cells), 3)}.",
                "Correct the cells. A lost separator shifts every cell after it.",
                {"count": len(column.unreadable), "cells": cells[:20]},
                rows=list(column.unreadable),
            )
    advice = {
        data.group or "": "Fill them in, as after merged cells. Until then each counts as a group, and leaks can hide.",
        data.split or "": "Fill them in, or leave these rows out on purpose.",
        data.label or "": "Label these rows, or leave them out on purpose.",
    }
    for column in data.columns([*advice]):
        if len(rows := np.flatnonzero(column.codes < 0)):
            yield Finding(
                "warning",
                column.name,
                f"'{column.name}' is missing on {len(rows):,} of {data.size:,} rows.",
                advice[column.name],
                {"count": len(rows), "of": data.size},
                rows=rows,
                detail="missing",
            )


check = Check(find, always=["table"])
