"""What needs no model: the two constant answers, and how much the picture changed since the reference frame."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ai4fire.data.images import image_path, in_threads, prepare_once
from ai4fire.task import Array, Comparator, Inputs, Skipped


class Example(NamedTuple):
    frame: str
    reference: str
    fire: str
    smoke: bool


def mean_difference(frame: str, reference: str) -> float:
    """The mean of |frame - reference| in 8-bit grey. FIgLib's terms keep it out of the run: it stays in the cache."""

    def measure() -> dict[str, float]:
        from PIL import Image, ImageChops, ImageStat

        with Image.open(image_path(frame)) as now, Image.open(image_path(reference)) as before:
            change = ImageChops.difference(now.convert("L"), before.convert("L").resize(now.size))
        return {"mean": ImageStat.Stat(change).mean[0]}

    return float(prepare_once(("smoke difference 1", frame, reference), measure)["mean"])


def best_cut(scores: Array, smoke: Array) -> float:
    """The cut with the highest accuracy for `score >= cut`; of several, the middle one."""
    levels = np.unique(scores)
    cuts = np.concatenate([[-np.inf], (levels[:-1] + levels[1:]) / 2, [np.inf]])
    right = np.searchsorted(np.sort(scores[~smoke]), cuts) - np.searchsorted(np.sort(scores[smoke]), cuts)
    tied = cuts[right == right.max()]
    return float(tied[(len(tied) - 1) // 2])


def _frame_difference(inputs: Sequence[Inputs], examples: Sequence[Example] | None) -> list[bool | None]:
    if examples is None:
        raise Skipped("the release holds no frames")
    fires_of: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for example in examples:
        fires_of[example.frame, example.reference].add(example.fire)
    differences = in_threads(lambda pair: mean_difference(*pair), fires_of)
    scores = np.array([differences[example.frame, example.reference] for example in examples])
    smoke = np.array([example.smoke for example in examples])
    fires = np.array([example.fire for example in examples])

    @cache
    def cut_without(*held_out: str) -> float:
        others = ~np.isin(fires, held_out)
        if not others.any():
            raise Skipped("its cut is fitted on the other fires, and there are none")
        return best_cut(scores[others], smoke[others])

    pairs = [(item["frame"], item["reference"]) if "reference" in item else None for item in inputs]
    return [differences[pair] >= cut_without(*fires_of[pair]) if pair else None for pair in pairs]


always_clear = Comparator("always_clear", lambda inputs, _: [False] * len(inputs), "never reports smoke")
always_smoke = Comparator("always_smoke", lambda inputs, _: [True] * len(inputs), "always reports smoke")
frame_difference = Comparator(
    "frame_difference",
    _frame_difference,
    "smoke if the frame differs enough from its reference; the cut is fitted on the other fires",
)
