"""The panel, split by year, with classes cut on the training years and each column timed by when it is known."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ai4fire.data.cells import fold
from ai4fire.data.panel import GENERATED_COLUMN, Panel, missing_quiet_days, read_panel
from ai4fire.data.table import Table, read_table
from ai4fire.errors import InputError, some
from ai4fire.signals.baselines import LEVELS, class_cuts, classes, year_of
from ai4fire.signals.effects import Floats

from .options import USUAL_OUTCOMES, RiskOptions

Mask = NDArray[np.bool_]
WEATHER = re.compile(
    r"(?<![a-z])(temp|humid|wind|gust|rain|precip|dew|drought|moisture|pressure|radiation"
    r"|(t_?m(ax|in|ean)|t2m|rh|vpd|fwi|ffmc|dmc|dc|isi|bui|dsr|kbdi|erc|ndvi|ndmi|ndwi|holiday)(?![a-z]))"
)


@dataclass(frozen=True)
class History:
    panel: Panel
    train: Mask
    validation: Mask
    test: Mask
    cuts: dict[str, Floats]
    classes: dict[str, Floats]  # by outcome
    expert: Floats | None  # 0 to 4
    same_day: dict[str, Floats]  # known before their day starts
    afterwards: dict[str, Floats]  # may describe their day's fires, so they are used a day late


def read_history(path: Path, options: RiskOptions) -> History:
    named = [options.date, options.zone, options.level, *(options.outcomes or ()), *(options.features or ())]
    table = read_table(path, [name for name in named if name])
    outcomes = options.outcomes or [name for name in USUAL_OUTCOMES if name in table]
    if not outcomes:
        raise InputError(f"{path}: has none of the columns {some(USUAL_OUTCOMES)}. Name the load in `outcomes`.")
    if leaked := {*map(fold, outcomes)} & {fold(name) for name in (options.level, *(options.features or ())) if name}:
        raise InputError(f"{path}: '{min(leaked)}' is an outcome, so it cannot be known before its day starts.")
    zone = options.zone or ("zone" if "zone" in table else None)
    levels = {options.level: options.scale} if options.level else {}
    panel = read_panel(
        table, zone=zone, date=options.date, levels=levels, outcomes=outcomes, day_first=options.day_first
    )
    if not options.allow_no_zeros and (cause := missing_quiet_days(panel)):
        raise InputError(
            f"{path}: {cause}, so the days without a fire seem to be missing, which inflates the scores. Add them with "
            "a 0. If none is missing, set the option `allow_no_zeros`."
        )
    train, validation, test = _split(path, panel, options)
    cuts = {name: class_cuts(values[train]) for name, values in panel.outcomes.items()}
    truth = {name: classes(values, cuts[name]) for name, values in panel.outcomes.items()}
    for name, values in truth.items():
        if len(set(values[train & ~np.isnan(values)])) < 2 or np.isnan(values[validation]).all():
            raise InputError(f"{path}: '{name}' must vary in the training years and be known in the validation years.")
    expert = _expert(path, panel)
    taken = {fold(name) for name in (zone, options.date, options.level, GENERATED_COLUMN, *outcomes) if name}
    others = [name for name in table.columns if fold(name) not in taken]
    same_day, afterwards = _features(table, others, panel, train, options)
    if expert is not None and fold(options.level or "") in map(fold, options.features or ()):
        same_day["expert index"] = expert
    return History(panel, train, validation, test, cuts, truth, expert, same_day, afterwards)


def _split(path: Path, panel: Panel, options: RiskOptions) -> tuple[Mask, Mask, Mask]:
    year = year_of(panel.date)
    years = np.unique(year).tolist()
    test = options.test or years[-1:]
    earlier = [each for each in years if each < min(test)]
    validation = options.validation or [each for each in earlier if each not in (options.train or ())][-1:]
    train = options.train or [each for each in earlier if each not in validation]
    if absent := sorted({*train, *validation, *test} - {*years}):
        raise InputError(f"{path}: has no row in {some(absent)}. Its years are {some(years, most=30)}.")
    if not train or not validation or {*train} & {*validation} or max(*train, *validation) >= min(test):
        raise InputError(
            f"{path}: `train` and `validation` need years of their own, all before those of `test`. "
            f"Its years are {some(years, most=30)}."
        )
    # A list is every year meant, never a range, so say what was used.
    panel.notes.append(f"Trained on {some(train, 30)}; tuned on {some(validation, 30)}; tested on {some(test, 30)}.")
    return np.isin(year, train), np.isin(year, validation), np.isin(year, test)


def _expert(path: Path, panel: Panel) -> Floats | None:
    for name, signal in panel.signals.items():
        # Either guess would be made from the whole file, test years and all.
        if signal.stretched or not signal.lowest_known:
            raise InputError(f"{path}: the scale of '{name}' is not clear. State it in the option `scale`, as 1-5.")
        if signal.labels != [*"01234"]:
            panel.notes.append(f"The levels {' < '.join(signal.labels)} of '{name}' are placed evenly on 0 to 4.")
        return np.floor(signal.level * (LEVELS - 1) / (len(signal.labels) - 1) + 0.5)
    return None


def _features(
    table: Table, columns: list[str], panel: Panel, train: Mask, options: RiskOptions
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    stated = {*map(fold, options.features or ())}
    quiet = train & (np.sum(list(panel.outcomes.values()), axis=0) == 0)
    same_day: dict[str, Floats] = {}
    afterwards: dict[str, Floats] = {}
    unread = []
    for name in columns:
        try:
            values = table.numbers(name)
        except InputError:
            if fold(name) in stated:
                raise
            unread.append(name)
            continue
        early = fold(name) in stated or (options.features is None and WEATHER.search(name.casefold()))
        if early and _follows_fires(values, quiet, train):
            if fold(name) in stated:
                raise InputError(f"{table.path}: '{name}' varies only on days with a fire, so it would give them away.")
            early = False
        (same_day if early else afterwards)[name] = values
    kinds = {"Used on their own day": same_day, "Used a day late": afterwards, "Not numbers, so not used": unread}
    if columns:
        panel.notes.append(" ".join(f"{kind}: {some(names, most=30)}." for kind, names in kinds.items() if names))
    return same_day, afterwards


def _follows_fires(values: Floats, quiet: Mask, train: Mask) -> bool:
    """Whether the column nearly always rests at one value (blank, 0, -999) unless there is a fire."""
    if not quiet.any():
        return False
    seen, counts = np.unique(np.nan_to_num(values[quiet]), return_counts=True)
    moved = np.nan_to_num(values) != seen[counts.argmax()]
    return bool(moved[train & ~quiet].mean() > 20 * moved[quiet].mean())
