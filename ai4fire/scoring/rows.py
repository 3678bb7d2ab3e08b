"""A task's score rows: each level, and each contrast with its verdict."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf, isfinite
from statistics import stdev
from typing import Any

import numpy as np

from ai4fire.data.hashing import to_json
from ai4fire.errors import InputError
from ai4fire.scoring.answers import PARSER_VERSION
from ai4fire.scoring.estimates import Estimate, Subset, difference, estimate, level, paired_in_closed_form, resample
from ai4fire.scoring.intervals import ALPHA, Interval, detectable, holm
from ai4fire.scoring.pairs import POOLED, Pair, usual_pairs
from ai4fire.scoring.ranks import rank_fields
from ai4fire.scoring.sheet import MOST_FALLBACKS, Entry, Sheet
from ai4fire.scoring.values import normal
from ai4fire.task import Array, Metric

MOST_SLICES = 200
BROAD = 0.75  # of the items: a comparator with a narrower scope is not ranked
Row = dict[str, Any]


def chosen_metrics(sheet: Sheet) -> list[Metric]:
    """In the order asked for. The first is the one that is ranked."""
    names = [sheet.task.metrics[0].name if name == "headline" else name for name in sheet.rules.metrics]
    return [each for name in dict.fromkeys(names) for each in sheet.task.metrics if each.name == name] if names else [
        *sheet.task.metrics
    ]  # fmt: skip


def score_rows(sheet: Sheet, pairs: Sequence[Pair] | None = None) -> list[Row]:
    """With `pairs`, only those contrasts."""
    if not sheet.entries:
        return []
    levels, pairs = (sheet.entries, usual_pairs(sheet)) if pairs is None else ([], pairs)
    rows = _Slice(sheet, np.ones(len(sheet.items), bool)).rows(levels, pairs)
    return rows + [row for name in dict.fromkeys(sheet.rules.by) for row in slice_rows(sheet, name, levels, pairs)]


def slice_rows(sheet: Sheet, name: str, levels: Sequence[Entry], pairs: Sequence[Pair]) -> Iterator[Row]:
    for label, chosen in _slices(sheet, name):
        yield from (row | {"by": name, "slice": label} for row in _Slice(sheet, chosen).rows(levels, pairs))


def _slices(sheet: Sheet, name: str) -> Iterator[tuple[Any, Array]]:
    values = [to_json(value) if isinstance(value, list | dict) else value for value in sheet.field(name) or ()]
    labels = sorted(set(values) - {None, ""}, key=_label_order)
    if len(labels) > MOST_SLICES:
        raise InputError(f"--by {name}: has {len(labels):,} values in {sheet.record.name}; the limit is {MOST_SLICES}.")
    return ((label, np.array([value == label for value in values])) for label in labels)


def _label_order(label: Any) -> tuple[float, str]:
    """Numbers by size, even as text; then the rest."""
    return float(label) if not isinstance(label, str) or re.fullmatch(r"-?\d+(\.\d+)?", label) else inf, str(label)


def _gist(value: Any) -> Any:
    return normal(value) if isinstance(value, str) else value


class _Slice:
    def __init__(self, sheet: Sheet, chosen: Array) -> None:
        self.sheet, self.chosen = sheet, chosen
        self._subsets: dict[bytes, Subset] = {}
        self._estimates: dict[tuple[Entry, Subset], Estimate | None] = {}
        self._counts: dict[tuple[Entry, bytes], Row] = {}
        self._limited = {each.name: each.metrics for each in sheet.task.comparators if each.metrics is not None}

    def rows(self, entries: Sequence[Entry], pairs: Sequence[Pair]) -> list[Row]:
        rows: list[Row] = []
        families: dict[tuple[str, str], list[tuple[Row, Interval, Pair, Metric]]] = {}
        for index, metric in enumerate(chosen_metrics(self.sheet)):
            self._estimates.clear()
            levels = {entry: found for entry in entries if (found := self._estimate(metric, entry, entry.present))}
            sides = {pair: both for pair in pairs if metric.better and (both := self._sides(metric, pair))}
            paired = [side for both in sides.values() if not paired_in_closed_form(*both) for side in both]
            resample([*(found for found in levels.values() if not found.closed_form), *paired])
            standing = self._standing(metric, levels) if index == 0 and metric.better else {}
            rows += [self._level(entry, found, levels) | standing.get(entry, {}) for entry, found in levels.items()]
            for pair, (this, that) in sides.items():
                interval = difference(this, that)
                rows.append(self._contrast(pair, this, that, interval))
                families.setdefault((metric.name, pair.family), []).append((rows[-1], interval, pair, metric))
        for family in families.values():
            _judge(family)
        return rows

    def _estimate(self, metric: Metric, entry: Entry, among: Array) -> Estimate | None:
        among = among & self.chosen
        if not among.any() or (not entry.arm and metric.name not in self._limited.get(entry.name, [metric.name])):
            return None
        if (subset := self._subsets.get(key := among.tobytes())) is None:
            subset = self._subsets[key] = Subset(self.sheet, among)
        if (entry, subset) not in self._estimates:
            self._estimates[entry, subset] = estimate(metric, entry, subset)
        return self._estimates[entry, subset]

    def _value(self, metric: Metric, entry: Entry, among: Array) -> float | None:
        return found.value if (found := self._estimate(metric, entry, among)) and isfinite(found.value) else None

    def _sides(self, metric: Metric, pair: Pair) -> tuple[Estimate, Estimate] | None:
        both = pair.this.present & pair.that.present
        this, that = self._estimate(metric, pair.this, both), self._estimate(metric, pair.that, both)
        return (this, that) if this and that and isfinite(this.value - that.value) else None

    def _row(self, entry: Entry, of: Estimate, value: float, interval: Interval, answered: Array) -> Row:
        sheet, rows = self.sheet, of.subset.rows[of.counted]
        return {
            "task": sheet.record.name,
            "system": entry.system.name,
            "arm": entry.arm,
            "metric": of.metric.name,
            **of.metric.fields,
            "value": value if isfinite(value) else None,
            "low": interval.low,
            "high": interval.high,
            "items": len(rows),
            "clusters": of.clusters,
            "answered": int(answered[rows].sum()),
            "versus_system": None,
            "versus_arm": None,
            "kind": entry.system.kind,
            "better": of.metric.better,
            "method": interval.method,
            "note": interval.note,
            "incomplete": bool(entry.failed),
            "sample_data": sheet.record.generated,
            "protocol": sheet.rules.protocol,
            "seed": sheet.rules.seed,
            "task_version": sheet.task.version,
            "parser_version": f"{PARSER_VERSION}.{sheet.task.answer.version}",
        }

    def _level(self, entry: Entry, of: Estimate, levels: dict[Entry, Estimate]) -> Row:
        metric, flagged = of.metric, self.sheet.flagged
        row = self._row(entry, of, of.value, level(of), entry.answered) | dict(of.fields) | self._statuses(entry, of)
        row["answered_only"] = self._value(metric, entry, entry.answered)
        if flagged.any():
            row["without_flagged"] = self._value(metric, entry, entry.present & ~flagged)
        if entry.published:
            row["published"] = self._value(metric, entry.published, entry.published.present)
        if len(runs := [value for value in of.by_repeat if isfinite(value)]) > 1:
            row["repeat_sd"] = stdev(runs)
        if wordings := [other for other in self._rewordings(entry) if other in levels]:
            common = np.logical_and.reduce([each.present for each in (entry, *wordings)])
            values = [value for each in (entry, *wordings) if (value := self._value(metric, each, common)) is not None]
            row["wording_spread"] = max(values) - min(values) if values else None
        return row

    def _rewordings(self, entry: Entry) -> list[Entry]:
        arms = [name for name, arm in self.sheet.task.arms.items() if arm.rewording and arm.versus == entry.arm]
        return (
            [other for other in self.sheet.entries if other.system is entry.system and other.arm in arms]
            if arms
            else []
        )

    def _statuses(self, entry: Entry, of: Estimate) -> Row:
        """Counts of attempts, so that with repeats they can exceed the items."""
        rows = of.subset.rows[of.counted]
        if (key := (entry, rows.tobytes())) not in self._counts:
            marks = [entry.marks[row] for row in rows.tolist()]
            counts = Counter(mark.status for each in marks for mark in each)
            found: Row = {status: counts[status] for status in ("abstained", "unparsed", "truncated")}
            found["failed"] = entry.failed + counts["failed"]
            found["fallbacks"] = (counts.total() - counts["answered"]) * entry.falls_back
            found["repeats"] = max(map(len, marks), default=1)
            if found["repeats"] > 1:
                found["flipped"] = sum(
                    any(_gist(mark.value) != _gist(each[0].value) for mark in each) for each in marks
                )
            self._counts[key] = found
        return self._counts[key]

    def _standing(self, metric: Metric, levels: dict[Entry, Estimate]) -> dict[Entry, Row]:
        """Ranks are on the items that every arm and broad comparator covers, among the entries that have them all."""
        if self.sheet.rules.protocol == "paper" or not levels:
            return {}
        common = np.logical_and.reduce([self.chosen, *map(self.sheet.asked, {entry.arm for entry in levels})])
        broad = [each.present for each in levels if not each.arm and each.present[common].sum() >= BROAD * common.sum()]
        common = np.logical_and.reduce([common, *broad])
        ranked, standing = {}, dict[Entry, Row]()
        for entry in levels:
            if entry.listed_apart:
                standing[entry] = {"unranked": f"over {MOST_FALLBACKS:.0%} of its answers are fallbacks"}
            elif (common & ~entry.present).any():
                standing[entry] = {"unranked": "it lacks some items"}
            elif (found := self._estimate(metric, entry, common)) and isfinite(found.value):
                ranked[entry] = found
        for (entry, found), fields in zip(
            ranked.items(), rank_fields([*ranked.values()]) if ranked else (), strict=True
        ):
            narrowed = {"ranked_on": len(found.subset.rows), "ranked_value": found.value}
            standing[entry] = fields | ({} if found is levels[entry] else narrowed)
        return standing

    def _contrast(self, pair: Pair, this: Estimate, that: Estimate, interval: Interval) -> Row:
        row = self._row(pair.this, this, this.value - that.value, interval, pair.this.answered & pair.that.answered)
        row |= {"versus_system": pair.that.system.name, "versus_arm": pair.that.arm, "family": pair.family}
        row |= {"incomplete": bool(pair.this.failed or pair.that.failed), "p_value": interval.p_value}
        return row | ({"models": pair.this.system.settings["models"]} if pair.this.system.name == POOLED else {})


def _judge(family: list[tuple[Row, Interval, Pair, Metric]]) -> None:
    """Resolved rests on Holm's correction; under the paper's protocol, on the interval leaving out 0."""
    tested = [interval.p_value for _, interval, *_ in family if interval.p_value is not None]
    corrected = iter(holm(tested).tolist() if tested else ())
    for row, interval, pair, metric in family:
        row["p_holm"] = None if interval.p_value is None else next(corrected)
        least = detectable(interval, len(tested))
        row["family_size"], row["detectable"] = len(tested), least and min(least, metric.bounds[1] - metric.bounds[0])
        ahead = (row["value"] > 0) == (metric.better == "higher")
        if interval.low is None or interval.high is None:
            row["verdict"] = "cannot tell"
        elif interval.low <= 0 <= interval.high or (row["p_holm"] or 0) >= ALPHA:
            row["verdict"] = "not resolved"
        elif (pair.this if ahead else pair.that).listed_apart:
            row["verdict"], row["note"] = "withheld", f"over {MOST_FALLBACKS:.0%} of the leader's answers are fallbacks"
        else:
            row["verdict"] = "better" if ahead else "worse"
        row["resolved"] = row["verdict"] in ("better", "worse")
