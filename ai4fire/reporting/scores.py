"""Scores in the terminal: who leads, and in plain words which differences are resolved."""

import textwrap
from collections.abc import Sequence

from ai4fire.errors import some
from ai4fire.reporting.terminal import interval, number, print_table, say
from ai4fire.reporting.words import entry_name, metric_name, outcome, rank_range
from ai4fire.scoring.pairs import AGAINST_COMPARATORS
from ai4fire.scoring.rows import Row, chosen_metrics
from ai4fire.scoring.scorecard import Scorecard

MOST_CONTRASTS = 30
METRICS_SIDE_BY_SIDE = 4
# Columns that appear only where they say something.
COUNTS = ("abstained", "unparsed", "truncated", "failed", "flipped", "pairs", "support")
VALUES = ("ranked_value", "answered_only", "without_flagged", "published")
SPREADS = ("repeat_sd", "wording_spread")


def print_scorecard(card: Scorecard, *, brief: bool = False) -> None:
    sheet, metric = card.sheet, card.headline
    say(f"\n== {sheet.record.name}: {sheet.task.question}")
    direction = f", {metric.better} is better" if metric.better else ""
    say(f"Items: {len(sheet.items):,}. Clusters: {sheet.cluster_count}. Protocol: {sheet.rules.protocol}.")
    if levels := card.leaderboard():
        say(f"{metric_name(metric)}: {metric.about}{direction}.\n")
        _print_levels(levels, metric.name)
        if shared := next((row["ranked_on"] for row in levels if "ranked_on" in row), None):
            say(f"Ranks are on the {shared:,} items that these systems share.")
        for reason in dict.fromkeys(row["unranked"] for row in levels if "unranked" in row):
            apart = (entry_name(row["system"], row["arm"]) for row in levels if row.get("unranked") == reason)
            say(f"No rank ({reason}): {some(apart)}.")
    elif sheet.entries:
        say(f"{metric_name(metric)} is undefined for every system on these items.")
    if contrasts := card.of(metric, contrasts=True):
        _print_usual_contrasts(card, contrasts, 0 if brief else MOST_CONTRASTS)
    if not brief:
        _print_other_metrics(card)
        _print_slices(card)
    _print_cautions(card.cautions)


def print_comparison(card: Scorecard) -> None:
    say(f"\n== {card.sheet.record.name}: {card.sheet.task.question}")
    for metric in chosen_metrics(card.sheet):
        if rows := card.of(metric, contrasts=True):
            say(f"\n{metric_name(metric)}: {metric.about}, {metric.better} is better.")
            print_contrasts(rows)
    _print_slices(card)
    _print_cautions(card.cautions)


def _print_cautions(cautions: Sequence[str]) -> None:
    if cautions:
        say()
    for caution in cautions:
        say(textwrap.fill(caution, 118, initial_indent="! ", subsequent_indent="  ", break_on_hyphens=False))


def _print_levels(rows: Sequence[Row], name: str) -> None:
    counts = [key for key in COUNTS if any(row.get(key) for row in rows)]
    values = [key for key in VALUES if any(key in row and number(row[key]) != number(row["value"]) for row in rows)]
    values += [key for key in SPREADS if any(key in row for row in rows)]
    print_table(
        [
            "rank",
            "system",
            "arm",
            name,
            "95% interval",
            "answered",
            *counts,
            *(key.replace("_", " ") for key in values),
        ],
        [
            [
                *(rank_range(row), row["system"], row["arm"] or "(comparator)", number(row["value"])),
                *(interval(row["low"], row["high"]), f"{row['answered']}/{row['items']}"),
                *("-" if row.get(key) is None else row[key] for key in counts),
                *(
                    number(row.get(key, row["value"] if key == "ranked_value" and "rank" in row else None))
                    for key in values
                ),
            ]
            for row in rows
        ],
    )


def _print_usual_contrasts(card: Scorecard, rows: list[Row], most: int) -> None:
    best = card.best_comparator()
    if len(rows) > most and best:
        kept = [row for row in rows if row["versus_arm"] or best["system"] in (row["system"], row["versus_system"])]
        say()
        print_contrasts(kept)
        if len(kept) < len(rows) and any(row["family"] == AGAINST_COMPARATORS for row in rows):
            say("Only the best comparator is shown; `score --json` has every contrast.")
    else:
        say()
        print_contrasts(rows)


def print_contrasts(rows: Sequence[Row], *, first: str | None = None) -> None:
    """`first` names a field to put in front, such as the slice."""
    print_table(
        [
            *([first] if first else ()),
            "this",
            "minus that",
            "difference",
            "95% interval",
            "p (Holm)",
            "items",
            "this is",
        ],
        [
            [
                *([row[first]] if first else ()),
                entry_name(row["system"], row["arm"]),
                entry_name(row["versus_system"], row["versus_arm"]),
                *(number(row["value"], signed=True), interval(row["low"], row["high"])),
                number(row["p_holm"]) if row["p_holm"] is None or row["p_holm"] >= 0.001 else "<0.001",
                *(row["items"], outcome(row)),
            ]
            for row in rows
        ],
    )


def _print_other_metrics(card: Scorecard) -> None:
    order = [(row["system"], row["arm"]) for row in card.leaderboard()]
    columns = {
        metric_name(metric): {(row["system"], row["arm"]): row["value"] for row in rows}
        for metric in chosen_metrics(card.sheet)[1:]
        if (rows := card.of(metric))
    }
    order += [key for key in dict.fromkeys(key for column in columns.values() for key in column) if key not in order]
    names = list(columns)
    for start in range(0, len(names), METRICS_SIDE_BY_SIDE):
        shown = names[start : start + METRICS_SIDE_BY_SIDE]
        say()
        cells = ([entry_name(*key), *(number(columns[name].get(key)) for name in shown)] for key in order)
        print_table(["system", *shown], cells)
    if names:
        say("`score --metric NAME` gives any of these with intervals and contrasts.")


def _print_slices(card: Scorecard) -> None:
    wanted = {"metric": card.headline.name, **card.headline.fields}
    for field in card.sheet.rules.by:
        rows = [
            row for row in card.rows if all(row.get(key) == value for key, value in (wanted | {"by": field}).items())
        ]
        if any(not row["versus_system"] for row in rows):
            say()
            print_table(
                [field, "system", card.headline.name, "95% interval", "items", "clusters"],
                [
                    [
                        *(row["slice"], entry_name(row["system"], row["arm"]), number(row["value"])),
                        *(interval(row["low"], row["high"]), row["items"], row["clusters"]),
                    ]
                    for row in rows
                    if not row["versus_system"]
                ],
            )
        contrasts = [row for row in rows if row["versus_system"]]
        if shown := [row for row in contrasts if row["family"] != AGAINST_COMPARATORS] or contrasts:
            say()
            print_contrasts(shown, first="slice")
