"""Leaks of a label that is an amount: a column in the same order, or one that cuts it into bands."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import atanh, lgamma, log, sqrt

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Data, Finding
from ai4fire.errors import some
from ai4fire.task import Array

from .chance import LIKELY, SURE, adjusted, log_labellings
from .plots import tally
from .separation import MOST_CLASSES

NEAR_CORRELATION = 0.99


def same_order(data: Data, columns: Sequence[Column], outcome: Column, advice: str) -> Iterator[Finding]:
    """Columns that rank the rows as the label does, by Spearman's correlation."""
    for column in columns:
        rows = np.flatnonzero((column.codes >= 0) & (outcome.codes >= 0))
        if column.kind == "text" or len(rows) < max(5, data.size / 2):
            continue
        ours, theirs = _ranks(column.codes[rows]), _ranks(outcome.codes[rows])
        if not ours.any() or not theirs.any():
            continue
        rho = float(ours @ theirs / sqrt((ours @ ours) * (theirs @ theirs)))
        if abs(rho) < NEAR_CORRELATION:
            continue
        groups = int(np.count_nonzero(np.bincount(data.groups[rows])))
        # A rounded copy has ties where the label has none, and still never steps backwards.
        order = np.lexsort((np.sign(rho) * ours, theirs))
        perfect = bool((np.diff(np.sign(rho) * ours[order]) >= 0).all())
        luck = log(2) - lgamma(groups + 1) if perfect else -(atanh(min(abs(rho), 1 - 1e-12)) ** 2) * (groups - 3) / 2
        if (chance := adjusted(luck, len(columns))) <= LIKELY or perfect:
            yield Finding(
                "hazard" if perfect and chance <= SURE else "warning",
                column.name,
                f"'{column.name}' puts the {data.unit} in {'exactly' if perfect else 'nearly'} the order of "
                f"'{outcome.name}': rank correlation {rho:.4f} on {groups:,} {'groups' if data.group else data.unit}.",
                advice,
                {"view": "rank", "spearman": rho, "perfect": perfect, "groups": groups, "chance": chance},
                rows=rows,
                detail="rank",
                plot=partial(tally, _by_tenth(ours, theirs), f"tenth of {column.name}", f"mean rank of {outcome.name}"),
            )


def bands(data: Data, columns: Sequence[Column], outcome: Column, advice: str) -> Iterator[Finding]:
    """Columns whose values each hold a range of the label to themselves, as a size class does for acres."""
    for column in columns:
        rows = np.flatnonzero((column.codes >= 0) & (outcome.codes >= 0))
        if len(column.levels) > MOST_CLASSES or len(rows) < data.size / 2:
            continue
        band, amount = column.codes[rows], outcome.codes[rows]
        low, high = np.full(len(column.levels), data.size, np.int32), np.full(len(column.levels), -1, np.int32)
        np.minimum.at(low, band, amount)
        np.maximum.at(high, band, amount)
        order = np.argsort(low)[: np.count_nonzero(high >= 0)]
        if (high[order[:-1]] >= low[order[1:]]).any() or (low < high).sum() < 2:
            continue
        luck = lgamma(len(order) + 1) - log_labellings(band, data.groups[rows])
        if (chance := adjusted(luck, len(columns))) <= LIKELY:
            ranges = {column.show(n): [outcome.show(low[n]), outcome.show(high[n])] for n in order.tolist()}
            spelled = some([f"{name} for {first} to {last}" for name, (first, last) in ranges.items()], 7)
            yield Finding(
                "hazard" if chance <= SURE else "warning",
                column.name,
                f"'{column.name}' cuts '{outcome.name}' into bands that never overlap: {spelled}.",
                advice,
                {"view": "bands", "bands": ranges, "perfect": True, "chance": chance},
                rows=rows,
                detail="bands",
                plot=partial(
                    tally,
                    {column.show(n): float(outcome.levels[high[n]]) for n in order.tolist()},
                    column.name,
                    f"highest {outcome.name}",
                ),
            )


def _ranks(codes: Array) -> Array:
    """Mid-ranks about their mean."""
    counts = np.bincount(codes)
    return np.asarray((counts.cumsum() - counts / 2 - len(codes) / 2)[codes])


def _by_tenth(ours: Array, theirs: Array) -> dict[str, float]:
    tenth = (ours / len(ours) * 10 + 5).astype(int)
    return {str(part + 1): float(theirs[tenth == part].mean() / len(ours) + 0.5) for part in np.unique(tenth).tolist()}
