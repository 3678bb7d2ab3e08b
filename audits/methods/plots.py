"""Plots of the evidence."""

from collections.abc import Mapping

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Plot
from ai4fire.task import Array

BINS, MOST_BARS, MOST_SERIES = 50, 15, 7


def distribution(column: Column, parts: Mapping[str, Array], marks: Mapping[str, float] | None = None) -> Plot:
    """The column's values within each named set of rows."""
    codes = {name: column.codes[rows] for name, rows in list(parts.items())[:MOST_SERIES]}
    if column.kind == "text":
        common = np.argsort(-column.counts, kind="stable")[:MOST_BARS].tolist()
        bars = {name: [float((part == code).sum()) for code in common] for name, part in codes.items()}
        return Plot(bars, column.name, ticks=[column.show(code) for code in common])
    low, high = column.levels[[0, -1]]
    margin = max(abs(low), abs(high), 1) * 1e-6  # bins need a width even where all values are alike
    edges = np.linspace(low - margin, high + margin, BINS + 1)
    series = {name: np.histogram(column.levels[part[part >= 0]], edges)[0].tolist() for name, part in codes.items()}
    return Plot(series, column.name, edges=edges.tolist(), marks=marks or {}, dates=column.kind == "date")


def tally(counts: Mapping[str, float], x: str, y: str = "rows", marks: Mapping[str, float] | None = None) -> Plot:
    shown = dict(list(counts.items())[:MOST_BARS])
    return Plot({y: list(shown.values())}, x, y, ticks=list(shown), marks=marks or {})


def crossed(trait: str, has: Array, parts: Mapping[str, Array]) -> Plot:
    """How many rows of each named set have a trait, and how many lack it."""
    series = {name: [float(has[rows].sum()), float((~has[rows]).sum())] for name, rows in parts.items()}
    return Plot(series, trait, ticks=["yes", "no"])
