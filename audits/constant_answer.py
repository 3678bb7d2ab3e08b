"""Answers so alike that one constant reply scores well."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ai4fire.auditing.contract import Check, Data, Finding

from .methods.plots import tally

NEAR_CONSTANT = 0.9
FEWEST, FEWEST_FOR_HAZARD = 10, 30


def find(data: Data, by: str | None = None, label: str | None = None) -> Iterator[Finding]:
    answers = data.need(label or data.label)
    for name, rows in data.parts(by):
        rows = rows[answers.codes[rows] >= 0]
        codes, counts = np.unique(answers.codes[rows], return_counts=True)
        if len(rows) < FEWEST or (share := counts.max() / len(rows)) < NEAR_CONSTANT:
            continue
        spread = {answers.show(codes[place]): int(counts[place]) for place in np.argsort(-counts)[:20]}
        commonest = next(iter(spread))
        yield Finding(
            "hazard" if share == 1 and not by and len(rows) >= FEWEST_FOR_HAZARD else "warning",
            answers.name,
            (f"Where {by} is {name}, " if by else "")
            + f"'{answers.name}' is {commonest} on {counts.max():,} of {len(rows):,} {data.unit} ({share:.1%}).",
            "Accuracy says little here. Show the constant answer's score, and use a metric that weighs the rare cases.",
            {"answer": commonest, "share": share, "count": counts.max(), "of": len(rows)},
            rows=rows,
            detail=name,
            plot=partial(tally, spread, answers.name, data.unit),
        )


check = Check(find, always=["table", "items"])
