"""Values that occur far more often than the values around them."""

import re
from dataclasses import dataclass

import numpy as np

from ai4fire.task import Array

from .chance import SURE

NEIGHBOURS = 10  # distinct values on each side
FEWEST_LEVELS, FEWEST_REPEATS = 12, 4
EDGE_RATIO, INNER_RATIO, BINNED_RATIO = 2, 3, 5
INNER_SHARE = 0.002
MOST_PILES = 4  # a column with more spikes than this is rounded by habit, not clipped
TOLERANCE = 2e-4  # of the span of the middle 90% of the distinct values
FILL_VALUES = (-32768, -32767, 255, 32767, 65535, -(2**31), 2**31 - 1)


@dataclass(frozen=True)
class Pile:
    first: int  # the levels that it spans
    last: int
    count: int
    neighbours: int  # the highest count nearby


def sentinels(levels: Array, counts: Array) -> list[int]:
    """Levels at either end that read like a code for "no value" and stand apart from the rest."""
    low, high = 0, len(levels) - 1
    while low < high and _is_code(levels[low]):
        low += 1
    while low < high and _is_code(levels[high]):
        high -= 1
    if high - low < 2:
        return []
    span = levels[high] - levels[low]
    found = []
    for level in (*range(low), *range(high + 1, len(levels))):
        value, beside = levels[level], low if level < low else high
        apart = abs(value - levels[beside]) > span
        repeated = counts[level] >= max(
            FEWEST_REPEATS, 3 * (counts[low : low + 3] if level < low else counts[high - 2 : high + 1]).max()
        )
        if value == -1:
            fits = (
                levels[low] >= 0 and high - low >= FEWEST_LEVELS and counts[level] > 1 and (repeated or levels[low] > 3)
            )
        elif value < 0 <= levels[low]:
            fits = True
        else:
            fits = (apart and (counts[level] > 1 or abs(value) > 999)) or (repeated and abs(value) > 999)
        if fits:
            found.append(level)
    return found


def _is_code(value: float) -> bool:
    nines = re.fullmatch(r"9{2,}(\.9+)?", f"{abs(value):.10g}")
    return bool(nines) or value == -1 or value in FILL_VALUES or abs(value) >= 1e20


def piles(levels: Array, counts: Array, tolerance: float | None = None) -> list[Pile]:
    """Exact repeats, and values within `tolerance` of one another. Zero is never a pile."""
    if len(levels) < FEWEST_LEVELS:
        return []
    places = np.arange(len(levels))
    found, habit = _stand_out(levels, counts, places, places)
    width = _usual_tolerance(levels) if tolerance is None else tolerance
    if width > 0 and np.diff(levels).min() < width:
        for shift in (0, 0.5):  # a pile that one grid cuts in two lies whole in the other
            bins = np.floor((levels - levels[0]) / (2 * width) + shift)
            starts = np.flatnonzero(np.diff(bins, prepend=-1))
            ends = np.append(starts[1:], len(levels)) - 1
            if len(starts) >= FEWEST_LEVELS:
                binned, _ = _stand_out(bins[starts], np.add.reduceat(counts, starts), starts, ends, BINNED_RATIO)
                found += [pile for pile in binned if min(abs(levels[[pile.first, pile.last]])) > 2 * width]
    kept: list[Pile] = []
    # An exact pile stands for the bin around it, unless the bin holds a good deal more.
    for pile in sorted(found, key=lambda pile: -pile.count * (1.25 if pile.first == pile.last else 1)):
        alone = all(pile.last < other.first or pile.first > other.last for other in kept)
        inner = pile.first > 0 and pile.last < len(levels) - 1
        rounded = habit and (pile.count < 3 * habit or (inner and _has_round_value(levels[pile.first : pile.last + 1])))
        rounded = rounded or (inner and pile.first == pile.last and _one_of_many_round(levels, counts, pile.first))
        if alone and not rounded and not levels[pile.first] <= 0 <= levels[pile.last]:
            kept.append(pile)
    return sorted(kept, key=lambda pile: pile.first)


def _usual_tolerance(levels: Array) -> float:
    """Whole numbers carry no noise from storage."""
    span = levels[int(len(levels) * 0.95)] - levels[len(levels) // 20]
    return float(TOLERANCE * span) if (levels % 1).any() else 0.0


def _one_of_many_round(levels: Array, counts: Array, place: int) -> bool:
    """Whether other multiples of five or ten repeat nearly as often, as they do where people round by hand."""
    if levels[place] % 5:
        return False
    alike = (levels % 5 == 0) & (levels != 0)
    alike[[0, place, -1]] = False
    return bool(counts[alike].max(initial=0) >= max(2, counts[place] / 3))


def _has_round_value(values: Array) -> bool:
    return any(float(f"{value:.3g}") == value for value in values.tolist())


def _stand_out(values: Array, counts: Array, first: Array, last: Array, ratio: int = 0) -> tuple[list[Pile], int]:
    """The piles, and the size of spike that is usual here.

    Luck is Chernoff's bound on one cell of a grid drawing that many of the rows nearby. The grid is as fine as the
    closest two values nearby, so coarse rounding explains repeats and fine rounding does not.
    """
    beside = np.minimum(np.append(counts[1:], counts[-3]), np.append(counts[2], counts[:-1]))
    spikes = np.flatnonzero((counts >= 3) & (counts >= 2 * beside))
    if not len(spikes):
        return [], 0
    around = spikes[:, None] + np.r_[-NEIGHBOURS:0, 1 : NEIGHBOURS + 1]
    nearby = np.where((around >= 0) & (around < len(counts)), counts[around.clip(0, len(counts) - 1)], 0)
    window = values[(spikes[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)).clip(0, len(values) - 1)]
    gaps = np.diff(window, axis=1)
    step = np.where(gaps > 0, gaps, np.inf).min(axis=1)
    # One far neighbour must not stretch the grid: a gap counts for ten usual ones at most.
    usual = np.nanmedian(np.where(gaps > 0, gaps, np.nan), axis=1)
    cells = np.minimum(gaps, 10 * usual[:, None]).sum(axis=1) / step + 1
    size, rival = counts[spikes], np.sort(nearby, axis=1)[:, -2]  # the highest neighbour may be a pile too
    others = nearby.sum(axis=1) - nearby.max(axis=1) + rival
    total = size + others
    surprise = size * np.log(size / total * cells) + others * np.log(others / total / (1 - 1 / cells))
    edge = (spikes == 0) | (spikes == len(counts) - 1)
    unlikely = surprise > -np.log(SURE / np.where(edge, 2, len(counts)))
    tall = size >= np.maximum(ratio, np.where(edge, EDGE_RATIO, INNER_RATIO)) * rival
    large = (size >= FEWEST_REPEATS) & (edge | (size >= INNER_SHARE * counts.sum()))
    habitual = np.sort(size[(surprise > 7) & (size >= 3 * np.median(nearby, axis=1))])
    habit = int(habitual[-3]) if len(habitual) > MOST_PILES else 0
    chosen = np.flatnonzero(unlikely & tall & large)
    return [Pile(int(first[spikes[n]]), int(last[spikes[n]]), int(size[n]), int(rival[n])) for n in chosen], habit
