"""A metric of one entry on some items: its value, its resamples, and intervals for it and for differences."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite

import numpy as np

from ai4fire.scoring import intervals
from ai4fire.scoring.intervals import FEWEST_CLUSTERS, Interval
from ai4fire.scoring.resampling import as_whole_numbers, count_blocks, resamples_for
from ai4fire.scoring.sheet import Entry, Sheet
from ai4fire.signals.intervals import MAX_UNDEFINED, MIN_BLOCKS, widening
from ai4fire.task import Answers, Array, Inputs, Metric, Ratio

FEW_POSITIVES = 20
SHARED_DRAWS_FROM = 0.9  # of a task's clusters


class Subset:
    """Some of a task's items. Near-whole subsets use the whole task's draws; others are drawn on their own."""

    def __init__(self, sheet: Sheet, chosen: Array) -> None:
        self.sheet, self.rows = sheet, np.flatnonzero(chosen)
        self.cluster, self.width = sheet.clusters[self.rows], int(sheet.clusters.max()) + 1
        used, renumbered = np.unique(self.cluster, return_inverse=True)
        if len(used) < SHARED_DRAWS_FROM * self.width:
            self.cluster, self.width = renumbered, len(used)
        self._answers: dict[Entry, list[tuple[Array, Answers]]] = {}

    def totals(self, values: Array) -> Array:
        return np.bincount(self.cluster, values, self.width)

    @cached_property
    def positives(self) -> Array:
        """By cluster, the items whose answer is yes."""
        return self.totals(np.array([self.sheet.items[row].answer == 1 for row in self.rows]))

    def answers(self, entry: Entry) -> list[tuple[Array, Answers]]:
        """For each repeat: the subset's rows that have it, and their answers."""
        if entry not in self._answers:
            repeats = entry.repeats[self.rows]
            self._answers[entry] = [self._repeat(entry, n, np.flatnonzero(repeats > n)) for n in range(repeats.max())]
        return self._answers[entry]

    def _repeat(self, entry: Entry, repeat: int, held: Array) -> tuple[Array, Answers]:
        sheet, rows = self.sheet, self.rows[held].tolist()
        statuses, values, facts = zip(*(entry.marks[row][repeat] for row in rows), strict=True)
        items, protocol = [sheet.items[row] for row in rows], sheet.rules.protocol
        return held, Answers(
            items, values, statuses, facts, self.cluster[held], sheet.record.shared, entry.arm, protocol
        )


@dataclass(eq=False)
class Estimate:
    """Repeats are averaged within each item, so they never count as more items."""

    metric: Metric
    subset: Subset
    counted: Array  # by row of the subset
    by_repeat: list[float]
    value: float
    ratio: tuple[Array, Array] | None = None  # top and bottom by row
    computes: list[Callable[[Array], Array]] = field(default_factory=list)
    fields: Inputs = field(default_factory=dict)
    support: int | None = None  # the clusters that it rests on, where the metric knows them to be few
    draws: Array = field(default_factory=lambda: np.empty(0))

    @cached_property
    def sizes(self) -> Array:
        return self.subset.totals(self.counted)

    @cached_property
    def clusters(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @cached_property
    def informative(self) -> int:
        """The clusters that it rests on: for F1 or AUPRC, not those that hold only easy negatives."""
        if self.metric.interval != "logit" or self.subset.sheet.rules.protocol == "paper":
            return self.clusters
        return (
            int(np.count_nonzero(self.subset.totals(self.ratio[1]) if self.ratio else self.subset.positives))
            or self.clusters
        )

    @property
    def closed_form(self) -> bool:
        return self.metric.interval == "proportion" and bool(self.ratio) and self.subset.sheet.rules.protocol != "paper"


def estimate(metric: Metric, entry: Entry, subset: Subset) -> Estimate | None:
    """None where the metric does not apply or is undefined."""
    size = len(subset.rows)
    top, bottom, times, counted = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size, bool)
    found = Estimate(metric, subset, counted, [], np.nan)
    with np.errstate(all="ignore"):
        for held, answers in subset.answers(entry):
            measured = metric.measure(answers)
            if isinstance(measured, Ratio):
                top[held] += measured.top
                bottom[held] += measured.bottom
                times[held] += 1
                weights = np.asarray(measured.bottom)
                counted[held] |= weights if weights.dtype == bool else True
                if len(held) == size:
                    found.by_repeat.append(float(np.sum(measured.top) / np.broadcast_to(measured.bottom, size).sum()))
            elif measured and len(held) == size:
                counted |= measured.items
                found.computes.append(measured.compute)
                found.by_repeat.append(float(measured.compute(np.ones((subset.width, 1)))[0]))
                found.fields, found.support = found.fields or measured.fields, measured.clusters
        if times.any():
            found.ratio = top / np.maximum(times, 1), bottom / np.maximum(times, 1)
            found.value = float(found.ratio[0].sum() / found.ratio[1].sum())
        elif found.computes:
            found.value = float(np.mean(found.by_repeat))
    return found if isfinite(found.value) or found.fields else None


def resample(estimates: Iterable[Estimate]) -> None:
    """Fill in the draws of one metric's estimates. All ratios together cost one matrix product."""
    groups: dict[int, list[Estimate]] = {}
    for each in dict.fromkeys(estimates):
        if not len(each.draws) and isfinite(each.value):
            groups.setdefault(each.subset.width, []).append(each)
    for width, group in groups.items():
        count = resamples_for(width, group[0].metric.resamples)
        ratios, others = [each for each in group if each.ratio], [each for each in group if not each.ratio]
        totals = [each.subset.totals(part) for each in ratios for part in each.ratio or ()]
        distinct, which = np.unique(np.reshape(totals, (-1, width)), axis=0, return_inverse=True)
        whole, unit = as_whole_numbers(distinct)
        draws = np.empty((len(group), count))
        with np.errstate(all="ignore"):
            for block, counts in count_blocks(width, count, group[0].subset.sheet.rules.seed):
                if ratios:
                    sums = whole @ counts * unit
                    draws[: len(ratios), block] = sums[which[::2]] / sums[which[1::2]]
                for row, each in enumerate(others, len(ratios)):
                    draws[row, block] = sum(compute(counts) for compute in each.computes) / len(each.computes)
        for each, drawn in zip(ratios + others, draws, strict=True):
            each.draws = drawn


def level(of: Estimate) -> Interval:
    if refusal := _too_few(of):
        return refusal
    if of.closed_form and of.ratio:
        return intervals.korn_graubard(*(of.subset.totals(part)[of.sizes > 0] for part in of.ratio))
    return _bootstrap(of, of.value, of.draws, None)


def paired_in_closed_form(this: Estimate, that: Estimate) -> bool:
    return bool(this.closed_form and this.ratio and that.ratio and np.array_equal(this.ratio[1], that.ratio[1]))


def difference(this: Estimate, that: Estimate) -> Interval:
    """Both must be on the same subset."""
    if refusal := _too_few(this) or _too_few(that):
        return refusal
    if paired_in_closed_form(this, that) and this.ratio and that.ratio:
        change = this.ratio[0] - that.ratio[0]
        parts = (np.maximum(change, 0), np.maximum(-change, 0), this.ratio[1])
        return intervals.paired_score(*(this.subset.totals(part)[this.sizes > 0] for part in parts))
    return _bootstrap(this, this.value - that.value, this.draws - that.draws, that)


def _too_few(of: Estimate) -> Interval | None:
    fewest = 2 if of.subset.sheet.rules.protocol == "paper" else FEWEST_CLUSTERS
    if not isfinite(of.value):
        return Interval(note="it cannot be estimated on these items")
    if of.informative < fewest:
        which = "clusters with a positive" if of.clusters >= fewest else "clusters"
        return Interval(note=f"too few {which} for an interval: {of.informative}, where {fewest} are needed")
    return None


def _bootstrap(of: Estimate, value: float, draws: Array, minus: Estimate | None) -> Interval:
    metric, paper = of.metric, of.subset.sheet.rules.protocol == "paper"
    defined = draws[np.isfinite(draws)]
    if len(defined) < max(1, (0 if paper and of.subset.sheet.task.paper else 1 - MAX_UNDEFINED) * len(draws)):
        return Interval(note=f"undefined in {1 - len(defined) / len(draws):.0%} of resamples, so it has no interval")
    tails = intervals.percentiles(defined)
    if paper:
        return Interval(*tails, "percentile")
    clusters = min(intervals.effective_clusters(of.sizes), of.support or np.inf, (minus and minus.support) or np.inf)
    span = metric.bounds[1] - metric.bounds[0]
    if intervals.no_spread(tails) and minus:
        same = intervals.no_spread((of.value, minus.value))
        return intervals.unanimous_difference(0.0 if same else value, max(of.informative, minus.informative), span)
    if intervals.no_spread(tails):
        return intervals.unanimous(value, of.informative, metric.bounds)
    if metric.interval == "logit" and not minus:
        found = intervals.logit_t(value, tails, clusters, len(of.subset.rows))
        # A nearly perfect score cannot be surer than a perfect one.
        return found._replace(low=min(found.low or 0, intervals.unanimous(1, of.informative, metric.bounds).low or 0))
    if metric.interval == "logit" and minus and 0 < of.subset.positives.sum() < FEW_POSITIVES:
        below, above = (reach / widening(clusters) for reach in _reach_of_sides(of, minus))
        tails = min(tails[0], value - below), max(tails[1], value + above)
    if metric.interval == "mirrored":
        if clusters < MIN_BLOCKS:
            return Interval(note=f"it rests on {clusters:.0f} clusters, too few for an interval")
        reach = max(abs(tail - value) for tail in tails)
        tails = value - reach, value + reach
    found = intervals.expanded(value, tails, clusters, (-span, span) if minus else metric.bounds)
    return found._replace(method="mirrored percentile") if metric.interval == "mirrored" else found


def _reach_of_sides(this: Estimate, that: Estimate) -> tuple[float, float]:
    """With few positives a score's resamples hug 1, and only its own interval shows how much lower it could be."""
    reaches = [
        (0.0, 0.0) if own.low is None or own.high is None else (side.value - own.low, own.high - side.value)
        for side in (this, that)
        for own in [level(side)]
    ]
    both = np.isfinite(this.draws + that.draws)
    with np.errstate(all="ignore"):
        correlation = float(np.nan_to_num(np.corrcoef(this.draws[both], that.draws[both])[0, 1]))
    return intervals.recovered_reach(reaches[0], reaches[1], correlation)
