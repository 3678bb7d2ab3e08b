"""Situation reports, from ICS-209-PLUS or an agency's own table, as runs of consecutive fire days."""

import re
from dataclasses import replace
from itertools import pairwise
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ai4fire.data.cells import MISSING, YES_NO
from ai4fire.data.downloads import download, unzip
from ai4fire.errors import InputError
from ai4fire.task import Array, Source

from .options import AGENCY_FIELDS, FIELDS, StaffingOptions

if TYPE_CHECKING:
    import pandas as pd

    from ai4fire.data.table import Table

ARCHIVE = "https://ndownloader.figshare.com/files/38766504"
MEMBER = "wf_sitreps_1999to2020.csv"
ACRES_PER_HECTARE = 2.4710538
NARRATIVE_CHARACTERS = 600
DAYS_BETWEEN_SEASONS = 180

_AREA = {**dict.fromkeys(("ac", "acre", "acres"), 1.0), **dict.fromkeys(("ha", "hectares"), ACRES_PER_HECTARE)}
_MONEY = {"usd": 1.0, "k": 1e3, "m": 1e6}
UNITS: dict[str, dict[str, float]] = {
    "personnel": dict.fromkeys(("people", "persons", "personnel", "staff"), 1.0),
    "start_year": {},
    "acres": _AREA,
    "new_acres": _AREA,
    # MMA is a share of a management area, which says nothing of containment.
    "percent_contained": {"%": 1.0, "pct": 1.0, "percent": 1.0, "mma": nan},
    "aerial_resources": {},
    "cost_to_date": _MONEY,
    "projected_final_cost": _MONEY,
    "structures_destroyed": {},
}
_KEYS = ("incident_id", "report_date", "personnel")

Day = dict[str, Any]  # a value or None for each of FIELDS
Run = list[Day]  # consecutive days of one incident

ICS_209_PLUS = Source(
    title="ICS-209-PLUS situation reports, 1999-2020",
    terms="CC BY 4.0. St. Denis et al. 2023, doi:10.6084/m9.figshare.19858927.v3",
    fetch=lambda _: unzip(download(ARCHIVE, "ics209plus-wildfire.zip"), MEMBER),
    how="The ICS-209-PLUS sitreps table or its zip archive, or your own daily records with the `columns` option.",
)
OWN_RECORDS = replace(ICS_209_PLUS, title="Your own daily records", terms="")


def read_runs(path: Path, options: StaffingOptions) -> tuple[list[Run], list[str]]:
    """Every run of consecutive staffed days, by incident and date, and notes on what was dropped or changed."""
    notes: list[str] = []
    reports = _reports(
        unzip(path, MEMBER) if path.suffix.lower() == ".zip" and path.is_file() else path, options, notes
    )
    for lacking, usable in (
        ("incident id", reports["incident_id"].notna()),
        ("date", reports["report_date"].notna()),
        ("personnel above zero", reports["personnel"] > 0),
    ):
        if dropped := (~usable[reports.index]).sum():
            notes.append(f"Dropped {dropped:,} reports with no {lacking}.")
        reports = reports[usable[reports.index]]
    if reports.empty:
        raise InputError(" ".join([f"{path}: no report has an incident id, a date and personnel above zero.", *notes]))
    days = _days(reports if options.published else _in_time_order(reports), notes)
    starts = np.flatnonzero(days.groupby("incident_id")["report_date"].diff().dt.days != 1).tolist()
    days["report_date"] = np.datetime_as_string(days["report_date"].to_numpy(), "D")
    cells = days.reindex(columns=list(FIELDS)).astype(object)
    records = [dict(zip(FIELDS, row, strict=True)) for row in cells.where(cells.notna(), None).to_numpy().tolist()]
    return [records[start:end] for start, end in pairwise([*starts, len(records)])], notes


def _reports(path: Path, options: StaffingOptions, notes: list[str]) -> pd.DataFrame:
    """A row per report, and a column for each field that the file has."""
    import pandas as pd

    table, columns = _table(path, options)
    fields = {field: _read(table, field, column, options) for field, column in columns.items()}
    if options.columns is not None:
        spelt: dict[str, str] = {}
        ids = [id and spelt.setdefault(" ".join(id.casefold().split()), id) for id in fields["incident_id"]]
        fields["incident_id"] = np.array(ids, object)
    if "hectares" in fields:
        fields["acres"] = fields.pop("hectares")
    if "report_time" in fields:
        fields["report_date"] = fields["report_date"].astype("datetime64[D]") + fields.pop("report_time")
    contained = fields.get("percent_contained", np.zeros(0))
    if not (contained > 1).any() and (contained % 1 > 0).any():
        fields["percent_contained"] = contained * 100
        notes.append(f"Read '{columns['percent_contained']}' as shares of 1, since no value is above 1.")
    return pd.DataFrame(fields)


def _table(path: Path, options: StaffingOptions) -> tuple[Table, dict[str, str]]:
    """The table and each field's column: the mapped one, else the ICS-209-PLUS one, else the field's own name."""
    from ai4fire.data.table import read_table

    mapped = options.columns or {}
    needed = [*(FIELDS[field] for field in _KEYS), *(["POO_STATE"] if options.exclude_states else [])]
    try:
        table = read_table(
            path,
            needed if options.columns is None else list(mapped.values()),
            optional=[*FIELDS, *FIELDS.values(), *AGENCY_FIELDS],
        )
    except InputError as error:
        if options.columns is not None or ": has no column " not in str(error):
            raise
        raise InputError(
            f"{error} For records of your own, set the option `columns`, such as "
            "{incident_id: Fire, report_date: Date, personnel: Staff}, or {} if the columns have those field names."
        ) from None
    taken = {table.name(column) for column in mapped.values()}
    found = {
        field: column
        for field, column in (*((field, field) for field in (*FIELDS, *AGENCY_FIELDS)), *FIELDS.items())
        if column in table and table.name(column) not in taken
    }
    if "acres" in found | mapped and "hectares" not in mapped:
        found.pop("hectares", None)
    columns = found | mapped
    for field in (*_KEYS, *(["state"] if options.exclude_states else [])):
        if field not in columns:
            raise InputError(
                f"{path}: say which column holds the {field}: add `{field}: NAME` to the option `columns`."
            )
    return table, columns


def _read(table: Table, field: str, column: str, options: StaffingOptions) -> Array:
    if field == "hectares":
        in_hectares = {unit: factor / ACRES_PER_HECTARE for unit, factor in _AREA.items()}
        return table.numbers(column, units=in_hectares) * ACRES_PER_HECTARE
    if field in UNITS:
        return table.numbers(column, units=UNITS[field])
    if field == "report_date":
        return table.dates(column, day_first=options.day_first)
    if field == "report_time":
        return table.convert(column, _clock, "timedelta64[s]")
    return table.convert(column, lambda cell: _text(field, cell))


def _clock(cell: str) -> int:
    """Seconds since midnight, from 18:30, 6:30 PM or 1830. A report filed at 2400 belongs to the day it closes."""
    clock = "00" if cell.casefold() in MISSING else cell.removesuffix(".0").zfill(2)
    parts = re.fullmatch(r"(\d{1,2})?[:.h]?(\d\d)(?::\d\d)? ?(?:([AP]M)|hrs?)?", clock, re.I)
    if not parts or int(parts[1] or 0) > 24 or int(parts[2]) > 59:
        raise ValueError("is not a time such as 18:30 or 1830")
    hour = int(parts[1] or 0) % 12 + 12 * (parts[3].upper() == "PM") if parts[3] else int(parts[1] or 0)
    return min(3600 * hour + 60 * int(parts[2]), 86_399)


def _text(field: str, cell: str) -> str | None:
    word = cell.casefold()
    if word in MISSING and not (word == "none" and field in ("weather_concerns", "incident_name")):
        return None
    if field == "incident_id" and not any(map(str.isalnum, cell)):  # a ditto mark
        return None
    if field == "evacuation_in_progress" and word in YES_NO:
        return "yes" if YES_NO[word] else "no"
    if field in ("growth_potential", "terrain"):
        return word[:NARRATIVE_CHARACTERS]
    return cell.upper() if field == "state" else cell[:NARRATIVE_CHARACTERS]


def _in_time_order(reports: pd.DataFrame) -> pd.DataFrame:
    """Reports with one time stamp keep the file's order, or its reverse if the file lists the newest first."""
    steps = reports.groupby("incident_id")["report_date"].diff().dt.total_seconds()
    newest_first = (steps < 0).sum() > (steps > 0).sum()
    return reports.iloc[:: -1 if newest_first else 1].sort_values("report_date", kind="stable")


def _days(reports: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A row per incident and day, with each field's last stated value."""
    reports = reports.assign(report_date=reports["report_date"].dt.normalize())
    days = reports.groupby(["incident_id", "report_date"], as_index=False).last()
    if merged := len(reports) - len(days):
        notes.append(f"Merged {merged:,} reports into a later one of the same incident and day.")
    if "start_year" not in days:
        days = _apart_by_season(days, notes)
    incidents = days.groupby("incident_id")
    first_year = incidents["report_date"].transform("first").dt.year
    stated = incidents["start_year"].transform("first") if "start_year" in days else first_year
    days["start_year"] = stated.fillna(first_year).astype(int)
    if "state" in days:
        days["state"] = incidents["state"].transform("first")
    if "acres" in days and "new_acres" not in days:
        days["new_acres"] = incidents["acres"].diff().clip(lower=0)
    return days


def _apart_by_season(days: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Agencies reuse names and numbers, so an id that comes back in another season is another fire."""
    returns = days.groupby("incident_id")["report_date"].diff().dt.days > DAYS_BETWEEN_SEASONS
    if not returns.any():
        return days
    notes.append(f"Took {returns.sum():,} ids that return after {DAYS_BETWEEN_SEASONS} days or more for new incidents.")
    since = days["report_date"].where(returns).groupby(days["incident_id"]).ffill()
    renamed = days["incident_id"] + since.dt.strftime(" (from %Y-%m-%d)").fillna("")
    return days.assign(incident_id=renamed).sort_values(["incident_id", "report_date"], ignore_index=True)
