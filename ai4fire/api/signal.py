"""The twin of `signal`: read the panel, add the two simple rules, score each outcome."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date as Day
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ai4fire.api.frames import TableOrPath, as_file
from ai4fire.data.cells import fold
from ai4fire.data.incidents import COUNTS, add_incidents, check_covered
from ai4fire.data.levels import Signal
from ai4fire.data.panel import GENERATED_COLUMN, Panel, missing_quiet_days, read_panel
from ai4fire.data.panel_sample import sample_tables, write_csv
from ai4fire.data.period import Period
from ai4fire.data.table import read_table
from ai4fire.errors import InputError, suggest
from ai4fire.reporting.signal_verdict import verdict
from ai4fire.signals import baselines
from ai4fire.signals.effects import Floats
from ai4fire.signals.evaluation import Evaluation, Row, Settings
from ai4fire.signals.monotonic import MIN_COUNT

log = logging.getLogger("ai4fire")
MAX_SIGNALS, MAX_RESAMPLES, MIN_RESAMPLES = 12, 20_000, 200
FIRST_COLUMNS = ["signal", "outcome", "k", "score", "low", "high", "pairs", "support", "kind", "year"]


def signal(
    file: TableOrPath,
    *,
    level: str | Sequence[str],
    outcome: str | Sequence[str] = (),
    zone: str | None = None,
    date: str = "date",
    scale: str | Sequence[str] = (),
    incidents: TableOrPath | None = None,
    incident_zone: str | None = None,
    incident_date: str | None = None,
    allow_no_zeros: bool = False,
    day_first: bool | None = None,
    start: str | Day | None = None,
    end: str | Day | None = None,
    by_year: bool = False,
    min_count: int = MIN_COUNT,
    spline: bool = False,
    cuts: str | None = None,
    resamples: int = 1_000,
    block_days: int | None = None,
    seed: int = 0,
    out: Path | str | None = None,
) -> pd.DataFrame:
    """Does load rise when the level rises? The options are those of `ai4fire signal`.

    There is a row for each signal, outcome and k. Its `kind` is `signal`, `baseline` or `difference`.
    `attrs["notes"]` says what was assumed or left out.
    """
    file, incidents = as_file(file), as_file(incidents)
    levels, outcomes = _names(level), _names(outcome)
    settings = Settings(min_count=min_count, spline=spline, resamples=resamples, block_days=block_days, seed=seed)
    _check_options(levels, outcomes, settings, has_incidents=incidents is not None)
    scales, own_cuts, period = _scales(levels, scale), _cuts(cuts), Period.parse(start, end)

    own_outcomes = [] if incidents else outcomes
    table = read_table(file, [date, *levels, *own_outcomes, *_names(zone or ())], optional=["zone", GENERATED_COLUMN])
    zone = zone or ("zone" if "zone" in table else None)
    panel = read_panel(table, zone=zone, date=date, levels=scales, outcomes=own_outcomes, day_first=day_first)
    if incidents:
        where, when, outcomes = incident_zone or zone, incident_date or date, outcomes or [COUNTS[0]]
        summed = [name for name in outcomes if name.casefold() not in COUNTS]
        listed = read_table(incidents, [when, *_names(where or ()), *summed], optional=outcomes)
        add_incidents(panel, listed, zone=where, date=when, outcomes=outcomes, day_first=day_first)
        check_covered(panel, listed, period)
    elif not allow_no_zeros and (cause := missing_quiet_days(panel)):
        raise InputError(
            f"{file}: {cause}, so the days without a fire seem to be missing, which inflates the scores. Add them with "
            "a 0, or give the levels as FILE and the fires as --incidents. If none is missing, add --allow-no-zeros."
        )

    periods = _periods(panel, period, by_year)
    rows = [row for name in panel.outcomes for row in _outcome_rows(panel, name, periods, own_cuts, settings)]
    if not rows:
        raise InputError(f"{file}: no row has both a level and an outcome{' in that period' if start or end else ''}.")
    result = _frame(rows, panel)
    for note in result.attrs["notes"]:
        log.info(note)
    if out is not None:
        from ai4fire.reporting.signal_page import write_signal_page

        log.info(f"Wrote {write_signal_page(Path(out), result)}")
    return result


def write_examples(folder: Path) -> list[Path]:
    """Write a generated `panel.csv`, and the same fires as a list in `incidents.csv`."""
    panel, incidents = sample_tables()
    return [write_csv(panel, folder / "panel.csv"), write_csv(incidents, folder / "incidents.csv")]


def demo(folder: Path) -> pd.DataFrame:
    """Write a generated panel under `folder`, score its two danger levels, and write `signal.html` beside it."""
    panel = write_csv(sample_tables()[0], folder / "panel.csv")
    return signal(panel, level=["danger", "old_index"], outcome="fires", out=folder)


def _names(names: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys([names] if isinstance(names, str) else names))


def _check_options(levels: list[str], outcomes: list[str], settings: Settings, *, has_incidents: bool) -> None:
    if not 1 <= len(levels) <= MAX_SIGNALS:
        raise InputError(f"Name 1 to {MAX_SIGNALS} columns of danger levels, each with --level.")
    if not outcomes and not has_incidents:
        raise InputError("Name a column of load with --outcome, or give a list of fires with --incidents.")
    if not has_incidents and (both := [name for name in levels if fold(name) in map(fold, outcomes)]):
        raise InputError(f"'{both[0]}' is named as both a level and an outcome, so it would be scored against itself.")
    if settings.resamples and not MIN_RESAMPLES <= settings.resamples <= MAX_RESAMPLES:
        raise InputError(f"--resamples: give {MIN_RESAMPLES} to {MAX_RESAMPLES:,}, or 0 for no intervals.")
    if settings.min_count < 1 or settings.seed < 0 or (settings.block_days is not None and settings.block_days < 1):
        raise InputError("--min-count and --block-days start at 1, and --seed at 0.")


def _scales(levels: list[str], scale: str | Sequence[str]) -> dict[str, str | None]:
    """`COLUMN=SCALE` is for one signal, and a bare scale for the others."""
    stated = {fold(column): text for column, _, text in (each.rpartition("=") for each in _names(scale))}
    if len(stated) < len(_names(scale)):
        raise InputError("--scale is given twice for one signal. Write --scale COLUMN=SCALE for each.")
    if strangers := stated.keys() - {"", *map(fold, levels)}:
        raise InputError(f"--scale: '{min(strangers)}' is not a --level. {suggest(min(strangers), levels)}")
    return {column: stated.get(fold(column), stated.get("")) for column in levels}


def _cuts(text: str | None) -> Floats | None:
    if text is None:
        return None
    try:
        cuts = np.array(text.split(","), float)
    except ValueError:
        cuts = np.zeros(0)
    if len(cuts) != len(baselines.CLASS_QUANTILES) or not all(a < b for a, b in pairwise([0, *cuts])):
        raise InputError(f"--cuts: '{text}' is not three rising numbers above 0, such as 1,2,3.")
    return cuts


def _periods(panel: Panel, period: Period, by_year: bool) -> dict[int | None, NDArray[np.bool_]]:
    """The rows to score, together and for each year. The rest still serve the two rules as history."""
    levels = np.array([signal.level for signal in panel.signals.values()])
    scored = np.isfinite(levels).any(axis=0) & period.holds(panel.date)
    year = baselines.year_of(panel.date)
    return {None: scored} | {int(each): scored & (year == each) for each in np.unique(year[scored]) if by_year}


def _outcome_rows(
    panel: Panel, name: str, periods: dict[int | None, NDArray[np.bool_]], cuts: Floats | None, settings: Settings
) -> Iterator[Row]:
    outcome = panel.outcomes[name]
    cuts = baselines.class_cuts(outcome) if cuts is None else cuts
    truth = baselines.classes(outcome, cuts)
    rules = {
        f"{rule} (built in)" if rule in panel.signals else rule: Signal(
            levels(truth, panel.zone, panel.date), [*"01234"]
        )
        for rule, levels in (("week_max", baselines.week_max_of_earlier_years), ("persistence", baselines.persistence))
    }
    for year, period in periods.items():
        if (rows := period & ~np.isnan(outcome)).any():
            signals = {key: replace(each, level=each.level[rows]) for key, each in (panel.signals | rules).items()}
            days = panel.date[rows]
            evaluation = Evaluation(signals, outcome[rows], truth[rows], panel.zone[rows], days, settings)
            scope = {"outcome": name, "year": year, "start": str(days.min()), "end": str(days.max())}
            scope |= {"zones": len(np.unique(panel.zone[rows])), "cuts": cuts.tolist(), "generated": panel.generated}
            found: list[Row] = [row | scope for row in evaluation.rows(rules)]
            verdicts = {key: verdict(key, found) for key in panel.signals}
            yield from (row | {"verdict": verdicts.get(row["signal"])} for row in found)


def _frame(rows: list[Row], panel: Panel) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    counts = ("pairs", "support", "year", "rows", "days", "informative_days", "blocks", "min_count")
    frame = frame[[*FIRST_COLUMNS, *frame.columns.drop(FIRST_COLUMNS)]].astype(dict.fromkeys(counts, "Int64"))
    frame.attrs["notes"] = [*panel.notes, *(_reading(name, each) for name, each in panel.signals.items())]
    return frame


def _reading(name: str, signal: Signal) -> str:
    reading = f"'{name}' is read as the levels {' < '.join(signal.labels)}"
    if signal.stretched:
        return f"{reading}, spread evenly over its own range. --scale LOW-HIGH sets another."
    if not signal.lowest_known:
        return f"{reading}. It might start at 0, which matters to the classical metrics alone: they need --scale."
    return f"{reading}."
