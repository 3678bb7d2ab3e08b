"""Dates stored as text whose alphabetical order is not their order in time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ai4fire.auditing.contract import Check, Data, Finding, Plot
from ai4fire.task import Array

ADVICE = "Store them as YYYY-MM-DD. As they are, ORDER BY, BETWEEN, MIN and MAX give wrong answers and no error."


def find(data: Data) -> Iterator[Finding]:
    for column in data.columns():
        if not column.spellings:
            continue
        as_text = np.argsort(np.array(column.spellings, np.dtypes.StringDType()))
        backwards = np.flatnonzero(np.diff(as_text) < 0)
        doubt = f" Also, {column.doubt}." if column.doubt else ""
        if len(backwards):
            worst = backwards[np.diff(column.levels[as_text])[backwards].argmin()]
            later, earlier = (column.spellings[code] for code in as_text[worst : worst + 2])
            moved = np.append(np.argsort(as_text) != np.arange(len(as_text)), False)[column.codes]
            yield Finding(
                "warning",
                column.name,
                f"'{column.name}' holds dates as text that sorts wrongly: '{later}' comes before '{earlier}'. "
                f"Sorting misplaces {moved.sum():,} of {column.counts.sum():,} rows.{doubt}",
                ADVICE,
                {"misplaced": moved.sum(), "of": column.counts.sum(), "sorts_first": later, "sorts_second": earlier},
                rows=np.flatnonzero(moved),
                plot=partial(_tenths, column.name, as_text),
            )
        elif column.doubt:
            yield Finding("warning", column.name, f"In '{column.name}', {column.doubt}.", "Store them as YYYY-MM-DD.")


def _tenths(name: str, as_text: Array) -> Plot:
    parts = np.array_split(as_text, min(10, len(as_text)))
    series = {
        order: [float(part.mean() / len(as_text)) for part in ranks]
        for order, ranks in (
            ("sorted as text", parts),
            ("sorted as dates", np.array_split(np.sort(as_text), len(parts))),
        )
    }
    return Plot(series, f"tenth of {name}", "mean place in time", ticks=[str(n + 1) for n in range(len(parts))])


check = Check(find, always=["table"])
