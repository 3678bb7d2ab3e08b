"""How well one column tells one class from the rest. Every group counts once, however many rows it has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import erfc, log, sqrt

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.task import Array

from .chance import log_labellings

MOST_CLASSES = 20
FOLDS = 5
NEGATIVE = re.compile(r"(0|false|no|not|non|none|negatives?)\b(?!\.)", re.I)
SCREEN_BINS, SCREEN_AUROC = 2048, 0.85


@dataclass(frozen=True)
class Separation:
    target: int  # the class
    auroc: float
    average_precision: float
    base_rate: float
    perfect: bool
    log_chance: float  # of doing as well by luck, for this one view of this one column
    groups: tuple[int, int]  # with the class, and with another
    coverage: float  # the share of labelled rows that it could be judged on
    rising: bool = True  # the class lies at the high end


def ranking(positive: Array, negative: Array) -> tuple[float, float]:
    """AUROC (ties half) and average precision, from each class's weight at each score, lowest score first."""
    auroc = (positive * (negative.cumsum() - negative / 2)).sum() / (positive.sum() * negative.sum())
    hits, calls = positive[::-1].cumsum(), (positive + negative)[::-1].cumsum()
    precision = np.divide(hits, calls, out=np.zeros(len(hits)), where=calls > 0)
    return round(float(auroc), 12), round(float((positive[::-1] * precision).sum() / positive.sum()), 12)


class Labels:
    """The labelled rows. The codes and masks that its methods take cover the whole table."""

    def __init__(self, label: Column, groups: Array) -> None:
        codes = label.codes
        self.rows = np.flatnonzero(codes >= 0)
        counts = np.bincount(codes[self.rows])
        self.codes = np.argsort(-counts, kind="stable")[: min(MOST_CLASSES, np.count_nonzero(counts))]
        numbering = np.full(len(counts), len(self.codes))  # rarer classes share one number and are no target
        numbering[self.codes] = np.arange(len(self.codes))
        self.classes, self.groups = numbering[codes[self.rows]], groups[self.rows].astype(np.int64)
        self.width = int(self.classes.max()) + 1
        cells, self.cell, sizes = np.unique(
            self.groups * self.width + self.classes, return_inverse=True, return_counts=True
        )
        self.cell_class, self.weights = cells % self.width, 1 / sizes[self.cell]
        self.class_groups = np.bincount(self.cell_class)
        others = self.class_groups.sum() - self.class_groups
        self.targets = [
            number for number in range(len(self.codes)) if min(self.class_groups[number], others[number]) > 1
        ]
        # Of two classes, one tells all about an ordering: the one not named like a "no", or else the rarer.
        by_name = sorted(self.targets, key=lambda number: not NEGATIVE.match(label.show(int(self.codes[number]))))
        self.ranked = by_name[-1:] if self.width == 2 else self.targets

    @cached_property
    def folds(self) -> Array:
        return np.take(np.random.default_rng(0).permutation(self.groups.max() + 1) % FOLDS, self.groups)

    def by_value(self, codes: Array, levels: int, screen: float = SCREEN_AUROC) -> Iterator[Separation]:
        """Either end of an ordered column, on the rows that have a value."""
        codes = codes[self.rows].astype(np.int64)
        seen = codes >= 0
        bins = min(levels, SCREEN_BINS)
        coarse = self._table(codes * bins // levels + 1, bins + 1)[1:]
        for target in self.ranked:
            positive = coarse[:, target]
            negative = np.delete(coarse, target, axis=1).sum(axis=1)
            if not (positive.any() and negative.any()):
                continue
            if abs((auroc := ranking(positive, negative)[0]) - 0.5) + 0.5 >= screen:
                ordered = codes if auroc >= 0.5 else levels - 1 - codes
                yield self._judge(ordered[seen], seen, target, rising=auroc >= 0.5)

    def by_trait(self, has: Array) -> Iterator[Separation]:
        """A yes-or-no trait, such as being missing, that marks a class."""
        has = has[self.rows]
        table = self._table(has, 2)
        for target in self.targets:
            if ranking(table[:, target], table.sum(axis=1) - table[:, target])[0] >= SCREEN_AUROC:
                yield self._judge(has.astype(int), np.ones(len(has), bool), target)

    def by_sign(self, has: Array) -> Iterator[Separation]:
        """A trait that not every group of a class has, but that hardly any row of another class has."""
        has = has[self.rows]
        counts = np.bincount(self.classes[has], minlength=self.width)
        if (target := int(counts.argmax())) not in self.targets or counts[target] < 0.995 * counts.sum():
            return
        marked, inside = np.bincount(self.cell, has) > 0, self.cell_class == target
        if (found := int((marked & inside).sum())) >= 0.25 * inside.sum():
            positive, negative = (np.bincount(marked[side], minlength=2) for side in (inside, ~inside))
            luck = found * log(max((self.classes == target).mean(), inside.mean()))
            sizes = int(inside.sum()), int((~inside).sum())
            yield Separation(target, *ranking(positive, negative), inside.mean(), False, luck, sizes, 1.0)

    def by_category(self, codes: Array, levels: int) -> Iterator[Separation]:
        """Out of sample: a row's score is its category's rate in the other folds of groups."""
        category = codes[self.rows].astype(np.int64) + 1
        place = category * FOLDS + self.folds
        total = np.bincount(place, self.weights, (levels + 1) * FOLDS).reshape(-1, FOLDS)
        elsewhere = total.sum(axis=1, keepdims=True) - total
        for target in self.ranked:
            inside = self.classes == target
            positive = np.bincount(place[inside], self.weights[inside], total.size).reshape(-1, FOLDS)
            base = positive.sum() / total.sum()
            rate = (positive.sum(axis=1, keepdims=True) - positive + 1e-3 * base) / (elsewhere + 1e-3)
            scores = np.unique(rate.round(9), return_inverse=True)[1].ravel()
            weights = np.bincount(scores, positive.ravel()), np.bincount(scores, (total - positive).ravel())
            if ranking(*weights)[0] >= SCREEN_AUROC:
                yield self._judge(scores[place], np.ones(len(place), bool), target, category=category)

    def _table(self, codes: Array, levels: int) -> Array:
        return np.bincount(codes * self.width + self.classes, self.weights, levels * self.width).reshape(levels, -1)

    def _judge(
        self, scores: Array, seen: Array, target: int, *, rising: bool = True, category: Array | None = None
    ) -> Separation:
        inside, weights, groups = self.classes[seen] == target, self.weights[seen], self.groups[seen]
        positive, negative = (np.bincount(scores[side], weights[side], scores.max() + 1) for side in (inside, ~inside))
        auroc, precision = ranking(positive, negative)
        base = float(positive.sum() / weights.sum())
        ones, zeros = (int(np.count_nonzero(np.bincount(groups[side]))) for side in (inside, ~inside))
        perfect = bool(scores[inside].min() > scores[~inside].max())
        if category is not None:  # a category too rare to be seen in another fold must not hide a pure column
            pure = not np.intersect1d(category[inside], category[~inside]).size
            perfect = pure and auroc >= 0.95 and precision >= 0.5
        if perfect:
            luck = log(2) - log_labellings(inside, groups)
            if category is not None:
                sizes = np.unique(np.unique(category << 32 | groups) >> 32, return_counts=True)[1]
                # Two bounds on every category coming out pure; the first is tight for few, the second for many.
                counted = luck + (len(sizes) - 1) * log(2)
                luck = max(luck, min(counted, float(np.logaddexp(sizes * log(base), sizes * log(1 - base)).sum())))
        else:
            z = abs(auroc - 0.5) / sqrt((ones + zeros + 1) / (12 * ones * zeros))  # Mann and Whitney
            luck = log(max(erfc(z / sqrt(2)), 1e-300))
        return Separation(target, auroc, precision, base, perfect, luck, (ones, zeros), float(seen.mean()), rising)
