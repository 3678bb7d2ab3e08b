"""From samples to items. Years are split in time: training, then one validation year, then the scored years."""

import hashlib
import random
from datetime import date, timedelta
from math import floor
from pathlib import Path
from typing import Any

import numpy as np

from ai4fire.errors import InputError
from ai4fire.task import Inputs, Item, ItemSet

from .climatology import normals
from .comparators import Training
from .drivers import DAILY, STATIC, as_inputs, month, summarize
from .options import FOLDS, DangerOptions
from .source import Samples, read_samples

PUBLISHED_TRAINING_RATE = 6_452 / 19_504
_SEASONS = ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")


def cell_days(source: Path, options: DangerOptions) -> ItemSet:
    samples, first_year = read_samples(source), options.years[0]
    scored = _scored(source, samples, options)
    training = samples.take(samples.year < first_year - 1)
    validation = samples.take(samples.year == first_year - 1)
    regional, nearby = normals(training, scored)
    items = []
    for item_id, fire, cell, near in zip(_ids(scored), scored.fire, _cells(scored), nearby, strict=True):
        items.append(danger_item(item_id, int(fire), cell | {"nearby_normals": near}))
        items[-1].flags = [] if f"{month(cell):02d}" in regional else ["no climatology for its month"]
    rate = float(training.fire.mean()) if 0 < training.fire.sum() < len(training) else PUBLISHED_TRAINING_RATE
    learned = Training.of(training, validation, rate)
    return ItemSet(items, shared_inputs(rate, regional), _notes(scored, training, validation, items), learned)


def shared_inputs(training_rate: float, climatology: Inputs | None) -> dict[str, Any]:
    legend = {name: {"meaning": meaning, "unit": unit} for name, (meaning, unit) in (DAILY | STATIC).items()}
    return {"training_rate": training_rate, "climatology": climatology, "legend": legend}


def _scored(source: Path, samples: Samples, options: DangerOptions) -> Samples:
    first, last = options.years
    holdout = samples.take((samples.year >= first) & (samples.year <= last))
    if not len(holdout):
        raise InputError(
            f"{source}: no sample ends in {first}-{last}; they end in {samples.year.min()}-{samples.year.max()}. "
            "Set the option `years` to the first and the last year to score."
        )
    scored = holdout.take(np.isin([fold_of(item_id) for item_id in _ids(holdout)], options.fold))
    if not len(scored):
        raise InputError(
            f"{source}: none of the {len(holdout):,} samples of {first}-{last} is in fold "
            f"{', '.join(map(str, options.fold))}. Set the option `fold: all`."
        )
    return scored.take(np.lexsort((scored.number, ~scored.fire, scored.window_end)))


def _ids(samples: Samples) -> list[str]:
    """The published ids. They spell out the label, which is why no prompt or request holds an id."""
    parts = zip(samples.fire, samples.number, samples.target_dates, strict=True)
    return [f"mesogeos-{'pos' if fire else 'neg'}-{number:05d}-{day}" for fire, number, day in parts]


def fold_of(item_id: str) -> int:
    return int(hashlib.sha256(item_id.encode()).hexdigest(), 16) % FOLDS


def _cells(samples: Samples) -> list[dict[str, Any]]:
    places = zip(samples.longitude.tolist(), samples.latitude.tolist(), samples.target_dates.tolist(), strict=True)
    drivers = zip(summarize(samples.daily), samples.static, strict=True)
    return [place_and_day(*place) | as_inputs(*numbers) for place, numbers in zip(places, drivers, strict=True)]


def place_and_day(longitude: float, latitude: float, target: date) -> dict[str, Any]:
    dates = {"window_end": str(target - timedelta(1)), "target_date": str(target)}
    return {"longitude": longitude, "latitude": latitude, **dates}


def danger_item(item_id: str, label: int, inputs: dict[str, Any]) -> Item:
    """The cluster is a calendar month over the whole region, since one heat wave can cover most of it for weeks."""
    day, east, north = date.fromisoformat(inputs["target_date"]), inputs["longitude"], inputs["latitude"]
    meta = {
        "year": day.year,
        "season": _SEASONS[day.month % 12 // 3],
        "month": f"{day:%Y-%m}",
        "week": f"{day:%G-W%V}",
        "block": f"{floor(east)}/{floor(north)}@{day:%Y-%m}",
        "wide_block": f"{floor(east / 2) * 2}/{floor(north / 2) * 2}@{day.year}-Q{(day.month + 2) // 3}",
        "fold": fold_of(item_id),
    }
    return Item(item_id, f"{day:%Y-%m}", inputs, label, meta)


def _notes(scored: Samples, training: Samples, validation: Samples, items: list[Item]) -> list[str]:
    parts = {"Scoring": scored, "training on": training, "validating on": validation}
    notes = ["; ".join(f"{use} {len(part):,} samples ({part.fire.sum():,} fires)" for use, part in parts.items()) + "."]
    if scored.fire.all() or not scored.fire.any():
        notes.append("Every scored sample has the same label, so AUPRC says nothing.")
    if not 0 < training.fire.sum() < len(training):
        notes.append("The training years lack fires or negatives, so the base rate is that of Mesogeos, 2006-2019.")
    if lacking := sum(bool(item.flags) for item in items):
        notes.append(f"Flagged {lacking:,} items whose month is missing from the training years.")
    return notes


def both_labels(items: list[Item], limit: int, seed: int) -> list[Item]:
    """A seeded sample with the whole set's share of fires, on which AUPRC and calibration depend."""
    shuffled = random.Random(seed).sample(items, len(items))
    fires, others = ([item.id for item in shuffled if item.answer == label] for label in (1, 0))
    wanted = max(min(round(limit * len(fires) / len(items)), limit - 1), 1, limit - len(others))
    kept = set((fires[:wanted] + others)[:limit])
    return [item for item in items if item.id in kept]


# What the other arms add to the prompt


def masked(_: Inputs) -> dict[str, Any]:
    return {"masked": True}


def stated_rate(inputs: Inputs) -> dict[str, Any]:
    """The training years' rate: the scored items' own would hand over part of their answers."""
    return {"base_rate": inputs["training_rate"]}
