"""Monotonic scores as tables and sentences, which the terminal and the page share."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import pandas as pd

from ai4fire.reporting.sections import GENERATED, Section, paragraph, print_sections
from ai4fire.reporting.terminal import interval, number, say

Row = dict[Any, Any]

KEY = (
    "SCORE_k compares levels k apart, in standard deviations of the outcome; above 0, load rises with the level. "
    "Brackets are 95% intervals. A dash cannot be estimated."
)
CAUTION = (
    "Deployments often follow the index, so a good score on vehicles, crews or time is partly circular, and "
    "precautions on high days may prevent fires. A good score does not qualify a signal for operational use."
)
CLASSICAL = {
    "mae": "MAE",
    "iou_macro": "IoU (mean)",
    "iou_ordinal": "IoU (min/max)",
    "f1_macro": "macro F1",
    "f1_binary": "binary F1",
    "recall": "recall",
    "precision": "precision",
}


@dataclass(frozen=True)
class Part:
    """One outcome in one period. Each signal or difference has its rows in order of k."""

    title: str
    signals: dict[str, list[Row]]
    differences: dict[str, list[Row]]

    @property
    def own(self) -> dict[str, list[Row]]:
        return {name: rows for name, rows in self.signals.items() if rows[0]["kind"] == "signal"}

    @property
    def verdicts(self) -> list[str]:
        return [rows[0]["verdict"] for rows in self.own.values()]

    @property
    def scope(self) -> str:
        row = next(iter(self.signals.values()))[0]
        seasonal = "One zone, so seasonal effects (week of the year, and year) replace date effects"
        effects = seasonal if row["zones"] == 1 else f"{row['zones']:,} zones, with zone and date effects"
        return f"{row['start']} to {row['end']}, resampled in {row['blocks']} blocks of dates. {effects}."

    @property
    def gaps(self) -> list[str]:
        """What cannot be estimated, and why."""
        lines = []
        for name, rows in self.signals.items():
            if rows[0]["kind"] == "baseline" and name.startswith("week_max") and not rows[0]["rows"]:
                lines.append(f"{name}: it needs an earlier year of outcomes.")
                continue
            for note, alike in groupby((row for row in rows if pd.notna(row["note"])), lambda row: row["note"]):
                lines.append(f"{name}, k = {', '.join(str(row['k']) for row in alike)}: {note}.")
        return lines

    def sections(self) -> list[Section]:
        sections = [
            _by_order("Scores", self.signals, _estimate),
            _by_order(
                "Coverage: pairs of levels kept / support in rows", self.signals, "{pairs} / {support:,}".format_map
            ),
            _by_order("Paired differences, on the rows that both have", self.differences, _estimate),
            self._terms(),
            self._steps(),
            self._sensitivity(),
            self._information(),
            self._classical(),
        ]
        return [section for section in sections if section.rows]

    def _terms(self) -> Section:
        terms = ("score", "med", "min", "viol", "neg", "raw_score")
        rows = [[name, str(row["k"]), *(number(row[term]) for term in terms)] for name, row in _each(self.own)]
        return Section(
            "The terms of each score", ["signal", "k", "SCORE", "MED", "MIN", "VIOL", "NEG", "raw score"], rows
        )

    def _steps(self) -> Section:
        rows = [
            [name, f"{step['from']} to {step['to']}", _estimate(step, "raw", "raw_"), _estimate(step, "delta")]
            for name, rows in self.own.items()
            for step in rows[0]["deltas"]
        ]
        return Section("Change in load at each step", ["signal", "levels", "raw", "in standard deviations"], rows)

    def _sensitivity(self) -> Section:
        counts = [f"{case['min_count']}" for case in next(_each(self.signals))[1]["sensitivity"]]
        rows = [
            [name, str(row["k"]), *(f"{number(case['score'])} ({case['pairs']})" for case in row["sensitivity"])]
            for name, row in _each(self.signals)
            if len({case["pairs"] for case in row["sensitivity"]}) > 1
        ]
        return Section("Scores (and pairs) that depend on the minimum count of rows", ["signal", "k", *counts], rows)

    def _information(self) -> Section:
        rows = [
            [
                name,
                row["fit"],
                f"{row['informative_days']:,} of {row['days']:,}",
                "; ".join(
                    f"{level}: {count:,}" for level, count in zip(row["levels"], row["level_counts"], strict=True)
                ),
            ]
            for name, (row, *_) in self.signals.items()
        ]
        return Section("What the scores rest on", ["signal", "fit", "informative days", "rows at each level"], rows)

    def _classical(self) -> Section:
        cuts = ", ".join(f"{cut:.4g}" for cut in next(_each(self.signals))[1]["cuts"])
        rows = [[name, *(number(rows[0][metric]) for metric in CLASSICAL)] for name, rows in self.signals.items()]
        return Section(
            f"The level as a forecast of the load's class (cut at 0, {cuts})", ["signal", *CLASSICAL.values()], rows
        )


def parts(result: pd.DataFrame) -> list[Part]:
    found: dict[str, Part] = {}
    for row in result.to_dict("records"):
        title = row["outcome"] if pd.isna(row["year"]) else f"{row['outcome']} in {row['year']}"
        part = found.setdefault(title, Part(title, {}, {}))
        (part.differences if row["kind"] == "difference" else part.signals).setdefault(row["signal"], []).append(row)
    return list(found.values())


def print_signal(result: pd.DataFrame, *, brief: bool = False) -> None:
    """Print a result of `signal`. `brief` keeps only the scores and the verdicts."""
    if result["generated"].any():
        say(GENERATED)
    paragraph(KEY)
    every = parts(result)
    for part in every:
        say(f"\nOutcome: {part.title}")
        paragraph(part.scope)
        print_sections(part.sections()[: 1 if brief else None])
        if part.gaps:
            say("\n" + "\n".join(part.gaps))
    say("\nVerdict")
    for part in every:
        for line in part.verdicts:
            paragraph(f"- {part.title}: {line}", hanging=2)
    paragraph(CAUTION)


def _each(signals: dict[str, list[Row]]) -> Iterator[tuple[str, Row]]:
    return ((name, row) for name, rows in signals.items() for row in rows)


def _estimate(row: Row, key: str = "score", ends: str = "") -> str:
    return f"{number(row[key])} {interval(row[f'{ends}low'], row[f'{ends}high'])}".removesuffix(" -")


def _by_order(title: str, signals: dict[str, list[Row]], cell: Any) -> Section:
    orders = max(map(len, signals.values()))
    rows = [[name, *map(cell, rows), *[""] * (orders - len(rows))] for name, rows in signals.items()]
    return Section(title, ["signal", *(f"k = {k}" for k in range(1, orders + 1))], rows)
