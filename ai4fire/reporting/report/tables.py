"""A task's score rows as sortable tables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ai4fire.errors import InputError
from ai4fire.reporting.report.costs import Spending
from ai4fire.reporting.report.summary import against_best_rule, label
from ai4fire.reporting.scores import COUNTS, SPREADS, VALUES
from ai4fire.reporting.terminal import dollars, interval, number
from ai4fire.reporting.words import entry_name, metric_name, outcome, rank_range
from ai4fire.scoring.pairs import AGAINST_COMPARATORS
from ai4fire.scoring.rows import Row, chosen_metrics
from ai4fire.scoring.scorecard import Scorecard

UNANSWERED = ("abstained", "unparsed", "truncated", "failed")
HINTS = {
    "rank": "In brackets, the ranks that the data allow",
    "answered": "Items with an answer, out of those scored. Unparsed: no answer could be read. Truncated: cut off",
    "cost": "Of this system's calls in this arm",
    "flipped": "Items whose answer changed between repeats",
    "pairs": "Pairs of levels that the score rests on",
    "ranked value": "The score on the items that the ranks rest on",
    "answered only": "The score on answered items alone",
    "without flagged": "The score without doubtful items",
    "published": "The score under the paper's rules",
    "repeat SD": "Standard deviation of the score over repeats",
    "wording spread": "The range of the score over rewordings of the prompt",
}


class Cell(NamedTuple):
    text: str
    order: float | None = None  # what it sorts by, if not its text
    style: str = ""
    below: str = ""  # a second line, in small print
    bar: Sequence[float | None] = ()  # low, value, high and the best rule's value, in percent of the column
    opens: Sequence[str] = ()  # the system and arm that a click shows in the item browser


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def _number(text: str, order: float | None, below: str = "") -> Cell:
    return Cell(text, order, "number", below)


def _score(row: Row | None, *, signed: bool = False) -> Cell:
    if not row:
        return _number("-", None)
    bounds = interval(row["low"], row["high"]) if row["low"] is not None else ""
    cell = _number(number(row["value"], signed=signed), row["value"], bounds)
    return (
        cell._replace(text=f"{cell.text} {row['verdict']}", style=f"number {row['verdict']}")
        if row.get("resolved")
        else cell
    )


def _verdict(row: Row | None, text: str | None = None) -> Cell:
    return (
        Cell(text or row["verdict"], style="tight " * (not text) + row["verdict"] * row["resolved"])
        if row
        else Cell("")
    )


def _key(row: Row) -> tuple[str, str | None]:
    return row["system"], row["arm"]


def leaderboard(card: Scorecard, spent: Mapping[tuple[str, str | None], Spending]) -> Table:
    rows, best = card.leaderboard(), card.best_comparator()
    versus = {_key(row): row for row in against_best_rule(card)}
    counts = [key for key in COUNTS if key not in UNANSWERED and any(row.get(key) for row in rows)]
    values = [key for key in VALUES if any(key in row and number(row[key]) != number(row["value"]) for row in rows)]
    values += [key for key in SPREADS if any(key in row for row in rows)]
    ends = [row[key] for row in rows for key in ("low", "value", "high") if row[key] is not None]
    least, span = min(ends, default=0), max(ends, default=0) - min(ends, default=0)

    def cells(place: int, row: Row) -> list[Cell]:
        points = (row["low"], row["value"], row["high"], best["value"] if best else None)
        bar = [None if point is None else round(100 * (point - least) / span, 1) if span else 50 for point in points]
        usd = spent[_key(row)].usd if _key(row) in spent else None
        gaps = "\n".join(f"{row[status]:,} {status}" for status in UNANSWERED if row.get(status))
        row = {"ranked_value": row["value"] if "rank" in row else None} | row
        return [
            Cell(rank_range(row), place, "tight"),
            Cell(row["system"], style="name", opens=(row["system"], row["arm"] or "")),
            Cell(row["arm"] or "simple rule", style="tight" if row["arm"] else "tight rule"),
            _number(number(row["value"]), row["value"]),
            _number(interval(row["low"], row["high"]), row["low"])._replace(bar=bar),
            Cell("the best rule", style="tight")
            if best and _key(row) == _key(best)
            else _verdict(versus.get(_key(row))),
            _number(f"{row['answered']:,}/{row['items']:,}", row["answered"] / max(row["items"], 1), gaps),
            _number(dollars(usd) if row["arm"] else "-", usd),
            *(_number("-" if row.get(key) is None else f"{row[key]:,}", row.get(key)) for key in counts),
            *(_number(number(row.get(key)), row.get(key)) for key in values),
        ]

    header = ["rank", "system", "arm", card.headline.name, "95% interval", "against the rule", "answered", "cost"]
    notes = [f"The dashed line is the best rule, {best['system']}, at {number(best['value'])}."] if best else []
    if shared := next((row["ranked_on"] for row in rows if "ranked_on" in row), None):
        notes.append(f"Ranks rest on the {shared:,} items that these systems share.")
    notes += [
        f"Listed apart where {why}." for why in dict.fromkeys(row["unranked"] for row in rows if "unranked" in row)
    ]
    return Table(
        "Leaderboard",
        [*map(label, (*header, *counts, *values))],
        [cells(place, row) for place, row in enumerate(rows)],
        " ".join(notes),
    )


def contrasts(card: Scorecard) -> Table:
    return Table(
        "Every comparison, with its test",
        ["this", "minus that", "difference", "95% interval", "p (Holm)", "items", "clusters", "method", "this is"],
        [
            [
                Cell(entry_name(*_key(row)), style="name"),
                Cell(entry_name(row["versus_system"], row["versus_arm"]), style="name"),
                _number(number(row["value"], signed=True), row["value"]),
                _number(interval(row["low"], row["high"]), row["low"]),
                _number("<0.001" if p is not None and p < 0.001 else number(p), p),
                *(_number(f"{row[key]:,}", row[key]) for key in ("items", "clusters")),
                Cell(row["method"] or "-", style="tight"),
                _verdict(row, outcome(row)),
            ]
            for row in card.of(card.headline, contrasts=True)
            for p in [row["p_holm"]]
        ],
    )


def _grid(card: Scorecard, columns: Sequence[Sequence[Row]]) -> list[list[Cell]]:
    """A line per system and arm, in the leaderboard's order."""
    found = [{_key(row): row for row in column} for column in columns]
    keys = dict.fromkeys([*map(_key, card.leaderboard()), *(key for column in found for key in column)])
    return [
        [Cell(entry_name(*key), style="name"), *(_score(column.get(key)) for column in found)]
        for key in keys
        if any(key in column for column in found)
    ]


def other_metrics(card: Scorecard) -> Table:
    columns = [(metric, rows) for metric in chosen_metrics(card.sheet)[1:] if (rows := card.of(metric))]
    meanings = {label(metric.name): metric.about for metric, _ in columns if metric.about}
    return Table(
        "Other metrics",
        ["system", *(label(metric_name(metric)) for metric, _ in columns)],
        _grid(card, [rows for _, rows in columns]),
        " ".join(f"{name}: {about}." for name, about in meanings.items()),
    )


def sliced(card: Scorecard, field: str) -> Table:
    """The headline for each value of an item field: the levels, then each arm's gain."""
    title = f"By {label(field)}"
    try:
        rows = [row for row in card.sliced(field) if card.headline.fields.items() <= row.items()]
    except InputError as too_many:
        return Table(title, [], [], str(too_many))
    levels: dict[Any, list[Row]] = {row["slice"]: [] for row in rows}
    gains: dict[str, dict[Any, Row]] = {}
    for row in rows:
        if not row["versus_system"]:
            levels[row["slice"]].append(row)
        elif row["versus_arm"] and row["family"] != AGAINST_COMPARATORS:
            gains.setdefault(f"{row['system']}: {row['family']}", {})[row["slice"]] = row
    lines = _grid(card, [*levels.values()]) if len(levels) > 1 else []
    lines += [
        [Cell(name, style="name"), *(_score(gain.get(part), signed=True) for part in levels)]
        for name, gain in gains.items()
        if lines
    ]
    note = "Each column is tested on its own. A cell with too few clusters has no interval."
    return Table(title, ["system", *map(str, levels)], lines, note * bool(lines))


def findings(card: Scorecard) -> Table:
    return Table(
        "Audit findings",
        ["severity", "check", "finding", "to do"],
        [
            [Cell(each["severity"]), Cell(each["check"]), Cell(each["message"]), Cell(each.get("advice") or "")]
            for each in card.sheet.record.findings
        ],
    )


def systems_and_arms(card: Scorecard) -> Table:
    sheet = card.sheet
    asked = {entry.arm for entry in sheet.entries}
    lines = [(name, "arm", arm.about) for name, arm in sheet.task.arms.items() if name in asked]
    lines += [
        (name, "simple rule", system.settings.get("about", ""))
        for name, system in sheet.systems.items()
        if system.kind == "comparator"
    ]
    return Table("What the arms and rules are", ["name", "kind", "meaning"], [[*map(Cell, line)] for line in lines])
