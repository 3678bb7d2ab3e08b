"""Yes-or-no traits of a cell that can betray how its class was collected."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.task import Array

from .separation import MOST_CLASSES, Labels

SAMPLE = 1000
DAY = 86_400
TELLING = 0.7  # the gap between a class's share of a trait and the rest's, in a sample, that is worth a full look
_WORD = re.compile(r"[^\W\d_]+")


def traits(column: Column, labels: Labels) -> Iterator[tuple[str, Array, int]]:
    """Each trait's name, the rows that have it, and how many were looked at to choose it."""
    missing = column.codes < 0
    if missing.any():
        yield "missing", missing, 1
        yield "present", ~missing, 1
    if column.kind == "number" and (zero := column.codes == _code_of_zero(column)).any():
        yield "non-zero", ~zero & ~missing, 1
        yield "zero", zero, 1
    if len(column.levels) > MOST_CLASSES:
        sample = np.random.default_rng(0).choice(len(labels.rows), min(SAMPLE, len(labels.rows)), replace=False)
        codes, classes = column.codes[labels.rows[sample]], labels.classes[sample]
        find = _telling_word if column.kind == "text" else _telling_precision
        for name, on_levels, tried in find(column, codes[codes >= 0], classes[codes >= 0]):
            yield name, np.append(on_levels, False)[column.codes], tried


def _code_of_zero(column: Column) -> int:
    place = int(np.searchsorted(column.levels, 0))
    return place if place < len(column.levels) and column.levels[place] == 0 else -2


def _telling_word(column: Column, codes: Array, classes: Array) -> Iterator[tuple[str, Array, int]]:
    """The word that best marks a class, such as the folder `fire` in a path, or "escaped" in a remark."""
    words = [set(_WORD.findall(text.casefold())) for text in column.levels[codes].tolist()]
    everywhere, sizes = Counter(word for each in words for word in each), np.bincount(classes)
    within = Counter((word, number) for each, number in zip(words, classes.tolist(), strict=True) for word in each)
    gap, word = max(
        (
            (count / sizes[number] - (everywhere[word] - count) / (len(words) - sizes[number]), word)
            for (word, number), count in within.items()
            if count > 1 and sizes[number] < len(words)
        ),
        default=(0, ""),
    )
    if gap >= TELLING:
        has = np.array([word in _WORD.findall(text.casefold()) for text in column.levels.tolist()])
        yield f"worded with '{word}'", has, len(everywhere)


def _telling_precision(column: Column, codes: Array, classes: Array) -> Iterator[tuple[str, Array, int]]:
    """Classes from two sources are often written differently: dates without a time, or fewer decimals."""
    steps = {f"a multiple of {10.0**-places:g}": 10.0**-places for places in range(5)}
    steps = {"at midnight": DAY} if column.kind == "date" else steps
    sizes = np.bincount(classes)
    for name, step in steps.items():
        counts = np.bincount(classes, _multiple(column.levels[codes], step))
        gaps = counts / sizes.clip(1) - (counts.sum() - counts) / (len(codes) - sizes).clip(1)
        if (gaps[sizes < len(codes)] >= TELLING).any():
            yield name, _multiple(column.levels, step), len(steps)


def _multiple(values: Array, step: float) -> Array:
    return np.asarray(np.abs(values / step - np.round(values / step)) < 1e-6)
