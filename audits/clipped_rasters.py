"""Rasters whose highest or lowest value is a sensor's limit: many pixels sit on it, or several frames share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Check, Data, Finding, Inapplicable
from ai4fire.data.images import decode_image, read_image_file
from ai4fire.errors import InputError, some
from ai4fire.task import Array

from .methods.files import source_files
from .methods.piles import piles
from .methods.plots import distribution

TOLERANCE = 0.0005
NEXT_VALUES = MANY_PIXELS = 10


@dataclass(frozen=True)
class Extreme:
    name: str
    value: float
    pixels: int  # at that value
    beside: float  # the mean number of pixels at each of the next values inward
    most_beside: int

    @property
    def piled(self) -> bool:
        return self.pixels >= 4 and self.pixels >= 3 * self.beside and self.pixels > self.most_beside


def find(data: Data, files: Sequence[str], thresholds: Sequence[float] = ()) -> Iterator[Finding]:
    tops, bottoms, unreadable = [], [], []
    for path in source_files(data, files):
        name = path.relative_to(data.source).as_posix() if data.source and data.source.is_dir() else path.name
        try:
            levels, counts = _histogram(path)
        except InputError:
            unreadable.append(name)
            continue
        if len(levels) > NEXT_VALUES:
            tops.append(_extreme(name, levels[::-1], counts[::-1]))
            bottoms.append(_extreme(name, levels, counts))
    if not tops:
        raise Inapplicable("the source has no readable single-band raster")
    if unreadable:
        message = f"{len(unreadable):,} rasters cannot be read: {some(unreadable, 3)}."
        yield Finding("warning", None, message, "Download them again.", {"count": len(unreadable)}, ids=unreadable)
    yield from _limits(tops, "ceiling", sorted(thresholds))
    yield from _limits(bottoms, "floor", sorted(thresholds))


def _histogram(path: Path) -> tuple[Array, Array]:
    pixels = np.asarray(decode_image(read_image_file(path), path))
    return np.unique(pixels[np.isfinite(pixels)] if pixels.ndim == 2 else np.zeros(0), return_counts=True)


def _extreme(name: str, levels: Array, counts: Array) -> Extreme:
    on = int((abs(levels.astype(float) - float(levels[0])) <= TOLERANCE).sum())
    beside = counts[on : on + NEXT_VALUES] if on < len(counts) else counts[:1]
    return Extreme(name, float(levels[0]), int(counts[:on].sum()), float(beside.mean()), int(beside.max()))


def _limits(extremes: Sequence[Extreme], side: str, thresholds: Sequence[float]) -> Iterator[Finding]:
    word = "maximum" if side == "ceiling" else "minimum"
    values = np.array([extreme.value for extreme in extremes])
    order = np.argsort(values)
    sets = np.split(order, np.flatnonzero(np.diff(values[order]) > 2 * TOLERANCE) + 1)
    shared = {pile.first for pile in piles(values[[same[0] for same in sets]], np.array([*map(len, sets)]), 0)}
    for number, same in enumerate(sets):
        frames = [extremes[place] for place in sorted(same.tolist())]
        value, pixels = round(frames[0].value, 3), [frame.pixels for frame in frames]
        across = number in shared or len(frames) >= max(3, len(extremes) / 3)
        piled = [frame.pixels for frame in frames if frame.piled]
        if not value or not (across or len(piled) >= len(frames) / 2 or max(piled, default=0) >= MANY_PIXELS):
            continue
        crossed = [cut for cut in thresholds if (value < cut if side == "ceiling" else value >= cut)]
        # One frame's peak can repeat by luck, or be a small even patch.
        sure = len(frames) > 1 or pixels[0] >= MANY_PIXELS
        count = f"{min(pixels):,}" + f" to {max(pixels):,}" * (max(pixels) > min(pixels))
        message = f"{len(frames):,} of {len(extremes):,} rasters have their {word} at {value:g}, on {count} pixels: "
        message += f"a {side}." if sure else f"perhaps a {side}."
        if crossed:
            cuts = " and ".join(f"{cut:g}" for cut in crossed)
            message += f" It falls {'under' if side == 'ceiling' else 'at or over'} the label threshold {cuts}."
        elif thresholds:
            message += " It crosses no label threshold."
        yield Finding(
            "hazard" if crossed and len(frames) > 1 else "warning" if sure or crossed else "note",
            word,
            message,
            f"Read it as '{'at least' if side == 'ceiling' else 'at most'} {value:g}'. Distrust labels that need more.",
            {
                "kind": side,
                "value": value,
                "rasters": len(frames),
                "pixels": pixels[:100],
                "thresholds_crossed": crossed,
            },
            ids=[frame.name for frame in frames],
            detail=f"{value:g}",
            plot=partial(
                distribution,
                Column.of_numbers(f"{word} of each raster", values),
                {f"at {value:g}": same, "the rest": np.setdiff1d(order, same)},
                {f"threshold {cut:g}": cut for cut in thresholds},
            ),
        )


check = Check(find, reads_source=True)
