"""Short decision lists: `if a < 3: x; else if b >= 7: y; else z`, found by peeling one class off an end of a column."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.task import Array

SAMPLE = 6000
REFITS = 8
SPARE_CLAUSES = 2  # beyond one for each class but the last
NOISY_PENALTY = 9  # right rows that one wrong row cancels, so a clause must be 90% pure


@dataclass(frozen=True)
class Clause:
    column: Column
    below: bool
    cut: float
    gives: int

    def holds(self, rows: Array) -> Array:
        codes, edge = self.column.codes[rows], np.searchsorted(self.column.levels, self.cut)
        return np.asarray((codes >= 0) & (codes < edge) if self.below else codes >= edge)


@dataclass(frozen=True)
class Rule:
    clauses: Sequence[Clause]
    otherwise: int

    def deciding(self, rows: Array) -> Array:
        """The number of the clause that decides each row; `otherwise` comes last."""
        return np.select([clause.holds(rows) for clause in self.clauses], range(len(self.clauses)), len(self.clauses))

    def apply(self, rows: Array) -> Array:
        return np.array([*(clause.gives for clause in self.clauses), self.otherwise])[self.deciding(rows)]

    def spell(self, label: Column) -> str:
        steps = (
            f"if {clause.column.name} {'<' if clause.below else '>='} {clause.column.spell(clause.cut)}: "
            f"{label.show(clause.gives)}"
            for clause in self.clauses
        )
        return "; else ".join([*steps, label.show(self.otherwise)])


def exact_rule(columns: Sequence[Column], labels: Array, rows: Array) -> Rule | None:
    """A rule without one error. It is fitted on a sample, which then grows by the rows that it gets wrong."""
    sample = _sample(labels, rows)
    for _ in range(REFITS):
        rule = _fit(columns, labels, sample, penalty=len(sample))
        if rule is None or (rule.apply(sample) != labels[sample]).any():
            return None
        wrong = rows[rule.apply(rows) != labels[rows]]
        if not len(wrong):
            return rule
        sample = np.union1d(sample, wrong[:SAMPLE])
    return None


def near_rule(columns: Sequence[Column], labels: Array, rows: Array) -> Rule | None:
    return _fit(columns, labels, _sample(labels, rows), NOISY_PENALTY)


def _sample(labels: Array, rows: Array) -> Array:
    """Up to an equal share of the sample from each class, so that a rare one is in it."""
    if len(rows) <= SAMPLE:
        return rows
    shuffled = np.random.default_rng(0).permutation(rows)
    classes = np.unique(drawn := labels[shuffled])
    return np.concatenate([shuffled[drawn == code][: SAMPLE // len(classes)] for code in classes])


def _fit(columns: Sequence[Column], labels: Array, rows: Array, penalty: int) -> Rule | None:
    clauses: list[Clause] = []
    for _ in range(len(np.unique(labels[rows])) - 1 + SPARE_CLAUSES):
        left = np.bincount(labels[rows])
        if left.sum() - left.max() <= left.sum() / (1 + penalty) / 4:
            break
        # Of equal clauses, one on a column already in the rule keeps it simple.
        used = {clause.column.name for clause in clauses}
        options = [option for column in columns if (option := _best_clause(column, labels, rows, penalty))]
        if not options:
            break
        clauses.append(max(options, key=lambda option: (option[0], option[1].column.name in used))[1])
        rows = rows[~clauses[-1].holds(rows)]
    otherwise = int(np.bincount(labels[rows]).argmax())
    while clauses and clauses[-1].gives == otherwise:
        clauses.pop()
    return Rule(clauses, otherwise) if clauses else None


def _best_clause(column: Column, labels: Array, rows: Array, penalty: int) -> tuple[float, Clause] | None:
    """The clause that settles the largest share of one class."""
    classes, sizes = np.unique(labels[rows], return_counts=True)
    rows = rows[column.codes[rows] >= 0]
    rows = rows[np.argsort(column.codes[rows])]
    codes = column.codes[rows]
    if not len(ends := np.flatnonzero(np.diff(codes))):
        return None
    running = (labels[rows] == classes[:, None]).cumsum(axis=1)
    right = np.stack([running[:, ends], running[:, -1:] - running[:, ends]])
    wrong = right.sum(axis=1, keepdims=True) - right
    gain = (right - penalty * wrong) / sizes[:, None]
    side, kind, end = np.unravel_index(gain.argmax(), gain.shape)
    if gain[side, kind, end] <= 0:
        return None
    low, high = column.levels[codes[ends[end] : ends[end] + 2]].tolist()
    return float(gain[side, kind, end]), Clause(column, bool(side == 0), roundest(low, high), int(classes[kind]))


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    for power in range(ceil(log10(max(abs(low), abs(high)))), floor(log10(high - low)) - 2, -1):
        for candidate in ((low + high) / 2, high):
            if low < (rounded := round(float(candidate), -power)) <= high:
                return rounded + 0.0
    return float(high)
