"""Danger-map scores as tables and sentences, which the terminal and the page share."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from ai4fire.reporting.sections import GENERATED, Section, paragraph, print_sections
from ai4fire.reporting.terminal import number, say
from ai4fire.signals.maps.scores import ENSEMBLE, MEMBERS

Row = dict[Any, Any]
LEFT_OUT = {
    "fire_cells_masked_out": "fire cells outside the mask",
    "fire_cells_without_index": "fire cells with no index value",
    "cells_without_index": "cell-days with no index value",
    "days_without_index": "days with an empty map",
    "fire_points_off_grid": "listed fires off the grid",
    "fire_points_on_days_without_map": "listed fires on days with no map",
}


def print_maps(result: pd.DataFrame, *, brief: bool = False) -> None:
    """Print a result of `maps`. `brief` keeps only the first table and the verdicts."""
    if result["generated"].any():
        say(GENERATED)
    for line in scope(result):
        paragraph(line, hanging=2)
    print_sections(sections(result)[: 1 if brief else None])
    say()
    for line in verdicts(result):
        paragraph(line, hanging=2)


def scope(result: pd.DataFrame) -> list[str]:
    """What was scored, and what was not."""
    row = _rows(result)[0][0]
    left_out = [f"{what}: {row[key]:,}" for key, what in LEFT_OUT.items() if row[key]]
    return [
        f"{row['start']} to {row['end']}: {row['fire_days']:,} days with fire and {row['no_fire_days']:,} without; "
        f"{row['tp'] + row['fn']:,} fire cells; {row['valid_cells']:,} cells a map (mask: {row['mask']}).",
        *([f"Not counted: {'; '.join(left_out)}."] if left_out else []),
        f"Brackets are 95% intervals from resampling {row['block_days']}-day blocks. A dash cannot be estimated.",
    ]


def sections(result: pd.DataFrame) -> list[Section]:
    systems, differences = _rows(result)
    first = systems[0]
    at_share = {"recall_at_area_share": f"recall at {_percent(first['area_share'])} of area"}
    found = {"recall": "recall", "area_flagged": "area flagged", **at_share}
    alarms = {"precision": "precision", "f1": "F1", "tp": "hits", "fn": "misses", "fp": "false alarms"}
    daily = {
        "mean_daily_recall": "mean recall",
        "min_daily_recall": "lowest",
        "share_of_fire_days_with_zero_recall": "days with none found",
        "mean_area_flagged_fire_days": "area flagged",
    }
    quiet = {
        "mean_area_flagged_no_fire_days": "area flagged",
        "mean_daily_skewness_no_fire_days": "mean skewness",
        "pooled_skewness_no_fire_days": "pooled skewness",
        "no_fire_days_with_constant_map": "constant maps",
    }
    tables = [
        _section(f"Fires found, flagging cells above {first['threshold']:g}", systems, found),
        _section("Cell by cell", systems, alarms),
    ]
    if first["fire_days"]:
        tables += [_section("Days with fire", systems, daily), _percentiles(systems)]
    if first["no_fire_days"]:
        tables.append(_section("Days without fire (more positive skewness is better)", systems, quiet))
    if differences:
        tables.append(_section("Paired differences", differences, found))
    return tables


def verdicts(result: pd.DataFrame) -> list[str]:
    """Each map against chance and against the others, at equal area so that flagging more cannot win."""
    systems, differences = _rows(result)
    if not systems[0]["fire_days"]:
        return ["No fire lies in the cells and days that count, so recall cannot be estimated."]
    share = systems[0]["area_share"]
    lines = [
        f"{row['system']}: the top {_percent(share)} of each map holds {row['recall_at_area_share']:.1%} of the fire "
        f"cells, which is {_against(row, share)} a random map."
        for row in systems
        if len(systems) == 1 or row["system"] != MEMBERS
    ]
    for row in differences:
        if row["versus_system"] == MEMBERS:
            lines.append(f"At that area the ensemble is {_against(row, 0)} its average member.")
        elif row["system"] != ENSEMBLE:
            lines.append(f"At that area {row['system']} is {_against(row, 0)} {row['versus_system']}.")
    if systems[0]["mask"] == "none":
        lines.append("There is no --mask: any sea or town with an index value counts as area, which flatters a map.")
    if not systems[0]["no_fire_days"]:
        lines.append("Every day has a fire, so skewness on days without fire cannot be estimated.")
    return lines


def _against(row: Row, level: float) -> str:
    low, high = row["recall_at_area_share_low"], row["recall_at_area_share_high"]
    if math.isnan(low):
        return "left without an interval, so not judged against"
    return "better than" if low > level else "worse than" if high < level else "not clearly different from"


def _rows(result: pd.DataFrame) -> tuple[list[Row], list[Row]]:
    level = result["versus_system"].isna()
    return result[level].to_dict("records"), result[~level].to_dict("records")


def _section(title: str, rows: list[Row], columns: dict[str, str]) -> Section:
    return Section(
        title, ["index", *columns.values()], [[_name(row), *(_cell(row, key) for key in columns)] for row in rows]
    )


def _percentiles(systems: list[Row]) -> Section:
    rows = [
        [row["system"], f"at {reading}", *map(number, row[f"daily_recall_at_{reading}"])]
        for reading in ("most", "least")
        for row in systems
    ]
    return Section(
        "Daily recall on a share of the days with fire",
        ["index", "recall is", *(f"on {q}%" for q in systems[0]["q"])],
        rows,
    )


def _name(row: Row) -> str:
    return str(row["system"]) if pd.isna(row["versus_system"]) else f"{row['system']} minus {row['versus_system']}"


def _cell(row: Row, key: str) -> str:
    value, low, high = row[key], row.get(f"{key}_low"), row.get(f"{key}_high")
    if pd.isna(value):
        return "-"
    if isinstance(value, int):
        return f"{value:,}"
    show: Callable[[float], str] = "{:.3g}".format if key in ("precision", "f1") else number  # these are often tiny
    return (
        show(value) if low is None or high is None or math.isnan(low) else f"{show(value)} [{show(low)}, {show(high)}]"
    )


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
